//! A paper's files under `.amends/formalize`. Only the reviews cannot be made again for free.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amends_lean::read_text_file;
use amends_lean::text::digest;
use amends_paper::{Paper, Statement};
use amends_store::write_working_file;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::declared::Declaration;
use super::{Entry, blueprint};
use crate::{Error, Result};

const FORMAT: u64 = 1;
const FOLDER: &str = ".amends/formalize";
const MANIFEST: &str = "manifest.json";
const REVIEWS: &str = "reviews.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    pub is_faithful: bool,
    pub text: String,
}

impl Review {
    pub fn against(reason: &str) -> Review {
        Review { is_faithful: false, text: reason.to_owned() }
    }
}

pub struct Working {
    root: PathBuf,
    /// Relative to the project.
    pub folder: String,
    /// By a hash of the two texts that were compared.
    reviews: BTreeMap<String, Review>,
}

fn read_record(path: &Path) -> Result<Value> {
    let unusable = |why: String| Error::Settings(path.to_owned(), why);
    let record = serde_json::from_str::<Value>(&read_text_file(path)?);
    let record = record.map_err(|error| unusable(format!("it is damaged ({error}); remove it")))?;
    match record["format"].as_u64() {
        Some(FORMAT) => Ok(record),
        Some(newer) if newer > FORMAT => {
            Err(unusable(format!("it has format {newer}, from a newer Amends; update Amends")))
        }
        _ => Err(unusable("it has no known format; remove it".to_owned())),
    }
}

fn records(root: &Path, name: &str) -> Vec<PathBuf> {
    let folders = std::fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
    let mut paths =
        folders.map(|it| it.path().join(name)).filter(|it| it.is_file()).collect::<Vec<_>>();
    paths.sort();
    paths
}

/// The main files of the papers that `formalize` has been run on here.
pub fn known_papers(root: &Path) -> Vec<String> {
    let main = |path: PathBuf| Some(read_record(&path).ok()?["paper"]["main"].as_str()?.to_owned());
    records(root, MANIFEST).into_iter().filter_map(main).collect()
}

/// What is wrong with the project's stored manifests and reviews.
pub fn unreadable_records(root: &Path) -> Vec<Error> {
    let paths = [MANIFEST, REVIEWS].into_iter().flat_map(|name| records(root, name));
    paths.filter_map(|path| read_record(&path).err()).collect()
}

fn key(statement: &Statement, declaration: &Declaration) -> String {
    let words = statement.body.text.split_whitespace().collect::<Vec<_>>().join(" ");
    digest(&format!("{words}\n{}", declaration.fingerprint()))
}

impl Working {
    pub fn open(root: &Path, main: &str) -> Result<Working> {
        let name = main.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder =
            format!("{FOLDER}/{}-{}", &name[name.len().saturating_sub(40)..], &digest(main)[..6]);
        let path = root.join(&folder).join(REVIEWS);
        let reviews =
            match path.is_file() {
                true => serde_json::from_value(read_record(&path)?["reviews"].take()).map_err(
                    |error| Error::Settings(path, format!("it is damaged ({error}); remove it")),
                )?,
                false => BTreeMap::new(),
            };
        Ok(Working { root: root.to_owned(), folder, reviews })
    }

    pub fn review(&self, statement: &Statement, declaration: &Declaration) -> Option<&Review> {
        self.reviews.get(&key(statement, declaration))
    }

    pub fn record(&mut self, statement: &Statement, declaration: &Declaration, review: Review) {
        self.reviews.insert(key(statement, declaration), review);
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(write_working_file(&self.root, &format!("{}/{name}", self.folder), text)?)
    }

    pub fn save_reviews(&self) -> Result<()> {
        self.write(
            REVIEWS,
            &format!("{:#}\n", json!({ "format": FORMAT, "reviews": self.reviews })),
        )
    }

    pub fn save(&self, paper: &Paper, entries: &[Entry]) -> Result<()> {
        self.write(MANIFEST, &format!("{:#}\n", json!({ "format": FORMAT, "paper": paper })))?;
        self.write("extracted.txt", &format!("{}\n", paper.text))?;
        self.write("blueprint.md", &blueprint::markdown(paper, entries))
    }
}

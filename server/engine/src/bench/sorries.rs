//! Holes that files already have: collections of statements, and SorryDB's lists.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use amends_lean::outline::{Declaration, declarations};
use amends_lean::text::{apply_edits, offset_of};
use amends_lean::{Edit, Source, Span, read_text_file};
use serde::Deserialize;

use super::sample::{Kind, Problem, Sample, is_theorem};
use crate::{Error, Result};

/// PutnamBench leaves a problem's answer `sorry`, and gives it in a comment on the next line.
fn answer(text: &str, declaration: &Declaration) -> Option<Edit> {
    let [hole] = declaration.holes[..] else { return None };
    let comment = text[hole.stop..].trim_start_matches(' ').strip_prefix("\n--")?.lines().next()?;
    let is_answer = text[declaration.name?.range()].ends_with("_solution");
    (is_answer && !is_theorem(text, declaration))
        .then(|| Edit { span: hole, text: comment.trim().to_owned() })
}

fn sample(
    path: &Path,
    text: String,
    is_wanted: impl Fn(&str, &Declaration, Span) -> bool,
) -> Sample {
    let mut problems = Vec::new();
    for declaration in declarations(&text) {
        let holes = declaration.holes.iter().filter(|&&hole| is_wanted(&text, &declaration, hole));
        problems.extend(holes.map(|&hole| Problem::new(&text, &declaration, hole, hole.start)));
    }
    Sample { path: path.to_owned(), text, kind: Kind::Open, problems }
}

pub fn statements(path: &Path, text: &str) -> Sample {
    let answers = declarations(text).iter().filter_map(|it| answer(text, it)).collect::<Vec<_>>();
    sample(path, apply_edits(text, &answers), |text, declaration, _| {
        is_theorem(text, declaration) || &text[declaration.keyword.range()] == "example"
    })
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a SorryDB list, whose entries have `repo` and `location`")]
enum List {
    Whole { sorries: Vec<Entry> },
    Bare(Vec<Entry>),
}

#[derive(Deserialize)]
struct Entry {
    repo: Repository,
    location: Location,
}

#[derive(Deserialize)]
struct Repository {
    remote: String,
    commit: String,
}

/// Lines count from 1 and columns from 0.
#[derive(Deserialize)]
struct Location {
    #[serde(alias = "file")]
    path: PathBuf,
    start_line: usize,
    start_column: usize,
}

impl Entry {
    fn file(&self, checkouts: &Path) -> Option<PathBuf> {
        let mut parts =
            self.repo.remote.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']);
        let (name, owner) = (parts.next()?, parts.next().unwrap_or_default());
        let folders =
            [Path::new(name).join(&self.repo.commit), Path::new(owner).join(name), name.into()];
        let inside = folders.into_iter().map(|folder| folder.join(&self.location.path));
        let inside =
            inside.filter(|it| it.components().all(|it| matches!(it, Component::Normal(_))));
        inside.map(|relative| checkouts.join(relative)).find(|file| file.is_file())
    }
}

/// The holes of the list at `path`. Those that the checkouts lack are noted in `left_out`.
pub fn listed(path: &Path, checkouts: &Path, left_out: &mut Vec<String>) -> Result<Vec<Sample>> {
    let list = serde_json::from_str(read_text_file(path)?.trim_start_matches('\u{feff}'));
    let (List::Whole { sorries: entries } | List::Bare(entries)) =
        list.map_err(|error| Error::Input(format!("{}: {error}", path.display())))?;
    let mut files = BTreeMap::<PathBuf, Vec<Entry>>::new();
    for entry in entries {
        match entry.file(checkouts) {
            Some(file) => files.entry(file).or_default().push(entry),
            None => left_out.push(format!(
                "{} of {} is in no checkout under {}",
                entry.location.path.display(),
                entry.repo.remote,
                checkouts.display()
            )),
        }
    }
    let mut samples = Vec::new();
    for (file, entries) in files {
        let text = Source::read(&file)?.text().to_string();
        let start = |it: &Entry| {
            offset_of(&text, it.location.start_line, it.location.start_column.saturating_add(1))
        };
        let starts = entries.iter().map(start).collect::<Vec<_>>();
        let found = sample(&file, text, |_, _, hole| starts.contains(&Some(hole.start)));
        for (entry, start) in entries.iter().zip(&starts) {
            if found.problems.iter().all(|it| Some(it.body.start) != *start) {
                let (file, line, commit) =
                    (file.display(), entry.location.start_line, &entry.repo.commit);
                left_out.push(format!("{file}:{line} has no `sorry` there; check out {commit}"));
            }
        }
        samples.push(found);
    }
    Ok(samples)
}

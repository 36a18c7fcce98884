//! Measures search, and fits its rankers. See `docs/search.md` for the commands.

mod fit;
mod premises;
mod recall;
mod speed;

use std::path::{Path, PathBuf};

use amends_lean::Toolchain;
use amends_search::{Depth, Index, Scope};
use anyhow::{Context, Result};
use clap::Parser;
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Parser)]
enum Command {
    /// Cross-validated recall@10 on labelled queries, with and without embeddings.
    Recall(recall::Arguments),
    /// Recall@32 of premise selection, beside the selectors built into Lean.
    Premises(premises::Arguments),
    /// The time and memory that a keyword index takes to build from nothing.
    Build { tree: PathBuf },
    /// The latency and recall@10 of whole searches, with the built-in weights.
    Latency(Corpus),
    /// An exact scan beside hnsw_rs.
    Vectors(Corpus),
}

#[derive(clap::Args)]
struct Corpus {
    /// A source tree, such as a checkout of Mathlib.
    tree: PathBuf,
    /// JSON lines with a `query` and the `decls` that answer it.
    #[arg(required = true)]
    queries: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Labelled {
    query: String,
    decls: Vec<String>,
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| serde_json::from_str(line).with_context(|| path.display().to_string()))
        .collect()
}

fn scope(tree: &Path) -> Result<Scope> {
    Ok(Scope::Source {
        tree: tree.to_owned(),
        toolchain: Some(Toolchain::find(&std::env::temp_dir())?),
    })
}

impl Corpus {
    fn open(&self) -> Result<Index> {
        let index = Index::new(scope(&self.tree)?);
        index.update(Depth::Source, &|_| {})?;
        Ok(index)
    }

    /// Each file's name and queries.
    fn sets(&self) -> Result<Vec<(String, Vec<Labelled>)>> {
        let name =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.queries.iter().map(|path| Ok((name(path), read_lines(path)?))).collect()
    }
}

fn mean(values: impl IntoIterator<Item = f32>) -> f32 {
    let values: Vec<_> = values.into_iter().collect();
    values.iter().sum::<f32>() / values.len() as f32
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Recall(arguments) => recall::run(&arguments),
        Command::Premises(arguments) => premises::run(&arguments),
        Command::Build { tree } => speed::build(&tree),
        Command::Latency(corpus) => speed::latency(&corpus),
        Command::Vectors(corpus) => speed::vectors(&corpus),
    }
}

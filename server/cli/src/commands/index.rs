use std::path::PathBuf;

use amends_engine::Config;
use amends_lean::{Project, Toolchain};
use amends_search::{Depth, Index, Progress, Scope, Stage, Status};
use anyhow::{Context, Result};
use clap::Args;
use indicatif::{HumanBytes, ProgressBar};

use super::Exit;
use crate::terminal::{self, counted, inert};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What to index or search.
#[derive(Args)]
pub struct Subject {
    /// Use a source tree that is not built, instead of the project
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
}

impl Subject {
    /// The up-to-date index of the source tree, or of the project around `near`.
    pub fn open(&self, near: Option<&PathBuf>, depth: Depth) -> Result<(Index, Status)> {
        // Lake may be asked, and the user's file says which variables to keep from it.
        Config::load(toml::Table::new())?;
        let here = std::env::current_dir().context("the current folder")?;
        let index = Index::new(match &self.source {
            // A tree can be searched with no Lean at all. Its own folder is not asked which Lean
            // to use, since elan would download the one that it names.
            Some(tree) => {
                Scope::Source { tree: tree.clone(), toolchain: Toolchain::find(&here).ok() }
            }
            None => Scope::Project(Project::find(near.unwrap_or(&here))?),
        });
        let bar = terminal::spinner();
        let status = index.update(depth, &|progress| show(&bar, progress))?;
        bar.finish_and_clear();
        status.warnings.iter().for_each(|warning| terminal::note(warning));
        Ok((index, status))
    }
}

pub fn show(bar: &ProgressBar, progress: &Progress) {
    const WIDTH: u64 = 20;
    let Progress { done, total, stage, .. } = *progress;
    let filled = (done * WIDTH).checked_div(total).map(|filled| filled.min(WIDTH) as usize);
    let amounts = match stage {
        Stage::Downloading => format!("{} of {}", HumanBytes(done), HumanBytes(total)),
        _ => format!("{done} of {total}"),
    };
    bar.set_prefix(inert(&progress.to_string()));
    bar.set_message(filled.map_or(String::new(), |filled| {
        format!("{:░<1$} {amounts}", "█".repeat(filled), WIDTH as usize)
    }));
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let (_, status) =
        tokio::task::block_in_place(|| arguments.subject.open(None, Depth::Embedded))?;
    if arguments.json {
        terminal::print_json(&status);
    } else {
        for library in &status.libraries {
            let (declarations, modules) =
                (counted(library.declarations, "declaration"), counted(library.modules, "module"));
            terminal::print(&format!(
                "{}: {declarations} in {modules}, {} compiled",
                inert(&library.name),
                library.compiled
            ));
        }
    }
    status.embeddings.advice().iter().for_each(|advice| terminal::note(advice));
    Ok(if status.warnings.is_empty() { Exit::Done } else { Exit::SomethingLeft })
}

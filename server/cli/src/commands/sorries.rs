use amends_engine::listing_of;
use amends_protocol::HoleListing;
use anyhow::Result;
use clap::Args;
use console::style;
use futures::{StreamExt, stream};

use super::{Exit, heading, holes_of, selection};
use crate::flags::{self, CheckFlags};
use crate::terminal::{self, counted, indented};

#[derive(Args)]
pub struct Arguments {
    /// FILE.lean[:LINE[:COL]] or a folder; the project if there is none
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print one JSON object a hole
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CheckFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let files = selection(&arguments.targets)?;
    let engine = &flags::engine(arguments.flags)?;
    let progress = &terminal::spinner();
    let (mut count, mut last_failure) = (0, None);
    // Lean elaborates each file on several threads already.
    let mut results = stream::iter(&files)
        .map(|file| async move {
            let holes = holes_of(engine, file, progress).await;
            engine.pool.close(&file.path);
            (file, holes)
        })
        .buffered(amends_lean::cores().div_ceil(2).min(4));
    while let Some((file, holes)) = results.next().await {
        match holes {
            Ok(holes) => {
                count += holes.len();
                for hole in holes {
                    let listed = listing_of(&hole, &file.shown);
                    progress.suspend(|| {
                        if arguments.json { terminal::print_json(&listed) } else { print(&listed) }
                    });
                }
            }
            // The same cause twice is no fault of one file, and would only be repeated.
            Err(error) if last_failure == Some(error.to_string()) => break,
            Err(error) => {
                progress.suspend(|| terminal::error(last_failure.insert(error.to_string())))
            }
        }
    }
    progress.finish_and_clear();
    if last_failure.is_some() {
        return Ok(Exit::Failed);
    }
    if !arguments.json {
        terminal::print(&counted(count, "hole"));
    }
    Ok(if count == 0 { Exit::Done } else { Exit::SomethingLeft })
}

fn print(hole: &HoleListing) {
    let kind = if hole.data && hole.error.is_none() { " (data)" } else { "" };
    terminal::print(&format!(
        "{}{kind}\n{}",
        style(heading(&hole.place)).bold(),
        indented(&hole.place.goal)
    ));
    if let Some(error) = &hole.error {
        terminal::print(
            &style(indented(&format!("this command cannot be checked: {error}"))).red().to_string(),
        );
    }
    terminal::print("");
}

use std::io::IsTerminal;
use std::path::PathBuf;

use amends_store::{RUNS_FOLDER, RunFolder};
use anyhow::{Context, Result};
use clap::Args;

use super::{Exit, check_ending};
use crate::record::{Record, Section, current_project};
use crate::terminal::{self, indented, inert};
use crate::{html, tui};

#[derive(Args)]
pub struct Arguments {
    /// A run's folder, or its name in `amends runs`; the latest if there is none
    #[arg(value_name = "RUN")]
    run: Option<PathBuf>,
    /// Write one self-contained page to this file, or to standard output
    #[arg(long, value_name = "FILE.html", group = "output")]
    html: Option<Option<PathBuf>>,
    /// Print one entry in full, such as step-1/worker-2/call-1 with its prompt and reply
    #[arg(long, value_name = "ENTRY", group = "output")]
    show: Option<String>,
    /// Print the run's events, one JSON object a line
    #[arg(long, group = "output")]
    json: bool,
    /// Print an outline, even at a terminal
    #[arg(long)]
    headless: bool,
}

fn find(run: Option<PathBuf>) -> Result<PathBuf> {
    let project = current_project()?;
    let Some(run) = run else {
        let latest = RunFolder::list(&project).into_iter().next();
        return latest.with_context(|| {
            format!("there is no run in {}; `prove --model` starts one", project.display())
        });
    };
    let places = [run.clone(), project.join(RUNS_FOLDER).join(&run)];
    let folder = places.into_iter().find(|place| RunFolder::is_run(place));
    let missing = || format!("{} is not a run; `amends runs` lists them", run.display());
    Ok(folder.with_context(missing)?.canonicalize()?)
}

fn print_sections(sections: Vec<Section>) {
    for (heading, text) in sections {
        terminal::print(&format!("\n{heading}\n{}", indented(&text)));
    }
}

fn print_outline(record: &Record) {
    let (title, status, budget) =
        (record.title(), record.status(), record.budget(record.state.seconds));
    terminal::print(&inert(&format!("{title}: {status}\n{}\n{budget}", record.folder.display())));
    print_sections(record.problem());
    let nodes = tui::in_order(&record.tree, None).into_iter();
    let lines =
        nodes.map(|node| format!("{} {}  {}", tui::mark(node.state), node.id, node.summary));
    let whiteboard = ("Whiteboard".to_owned(), record.state.whiteboard.clone());
    let entries = ("Entries, for --show".to_owned(), lines.collect::<Vec<_>>().join("\n"));
    print_sections([entries, whiteboard].into_iter().filter(|it| !it.1.is_empty()).collect());
    print_sections([record.progress(), record.outcome()].concat());
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { mut run, mut html, show, json, headless } = arguments;
    // In `--html RUN` the value is no file to write.
    if let (None, Some(file)) = (&run, &mut html) {
        run = file.take_if(|it| find(Some(it.clone())).is_ok());
    }
    let record = Record::read(&find(run)?)?;
    if let Some(file) = html {
        let page = html::page(&record)?;
        match file {
            Some(file) => {
                let file = check_ending(file, "html")?;
                std::fs::write(&file, page).map_err(amends_lean::Error::at(&file))?;
            }
            None => terminal::print(&page),
        }
    } else if let Some(id) = show {
        let missing = || format!("this run has no entry `{id}`; --headless lists them");
        print_sections(record.details(record.tree.node(&id).with_context(missing)?));
    } else if json {
        RunFolder::read(&record.folder)?.iter().for_each(terminal::print_json);
    } else if !headless && std::io::stdout().is_terminal() && tui::is_possible() {
        tui::browse(record).await?;
    } else {
        print_outline(&record);
    }
    Ok(Exit::Done)
}

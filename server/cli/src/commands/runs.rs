use std::path::PathBuf;
use std::time::SystemTime;

use amends_store::RunFolder;
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::Exit;
use crate::record::{Record, clock, current_project};
use crate::terminal::{self, inert};

#[derive(Args)]
pub struct Arguments {
    /// Print one JSON object a run
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    name: String,
    folder: PathBuf,
    title: String,
    file: Option<PathBuf>,
    status: String,
    changed: String,
    steps: usize,
    models: Vec<String>,
    seconds: f64,
    input_tokens: u64,
    output_tokens: u64,
    cost: Option<f64>,
}

impl Listing {
    fn of(record: &Record) -> Listing {
        let state = &record.state;
        let changed = RunFolder::changed(&record.folder).max(Some(SystemTime::UNIX_EPOCH));
        Listing {
            name: record.name(),
            folder: record.folder.clone(),
            title: record.title(),
            file: state.problem.hole.as_ref().map(|hole| hole.file.clone()),
            status: record.status(),
            changed: changed
                .map(|it| humantime::format_rfc3339_seconds(it).to_string())
                .unwrap_or_default(),
            steps: state.outputs.len(),
            models: record.models().into_iter().map(str::to_owned).collect(),
            seconds: state.seconds,
            input_tokens: state.spent.input_tokens,
            output_tokens: state.spent.output_tokens,
            cost: state.spent.cost(),
        }
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.name.clone(),
            self.status.clone(),
            self.steps.to_string(),
            clock(self.seconds),
            self.output_tokens.to_string(),
            self.cost.map_or("unknown".to_owned(), |cost| format!("${cost:.2}")),
            self.models.join(", "),
        ]
    }
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let project = current_project()?;
    let mut listings = Vec::new();
    for folder in RunFolder::list(&project) {
        match Record::read(&folder) {
            Ok(record) => listings.push(Listing::of(&record)),
            Err(error) => terminal::note(&error.to_string()),
        }
    }
    if arguments.json {
        listings.iter().for_each(terminal::print_json);
    } else if listings.is_empty() {
        terminal::print(&inert(&format!("no runs in {}", project.display())));
    } else {
        let headings = ["RUN", "STATUS", "STEPS", "TIME", "TOKENS OUT", "COST", "MODEL"];
        terminal::print_table(&headings, listings.iter().map(Listing::cells).collect());
    }
    Ok(Exit::Done)
}

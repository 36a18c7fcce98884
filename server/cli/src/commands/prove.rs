use amends_engine::{Task, prove_files};
use amends_protocol::{Command, Event, HoleReport, Status};
use anyhow::Result;
use clap::Args;
use console::style;
use indicatif::ProgressBar;

use super::{Exit, heading, selection};
use crate::flags::{self, SearchFlags};
use crate::terminal::{self, counted, indented, inert};

#[derive(Args)]
pub struct Arguments {
    /// FILE.lean[:LINE[:COL]] or a folder; the project if there is none
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print a diff instead of changing files
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object a hole
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: SearchFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { targets, dry_run, json, flags } = arguments;
    let files = selection(&targets)?;
    let mut task =
        Task::start(&flags::engine(flags)?, |context| prove_files(context, files, dry_run));
    let context = task.context();
    tokio::spawn(async move {
        // The first signal lets the proofs found so far be written; the second does not wait.
        amends_lean::platform::stop_signal().await;
        context.command(Command::Stop);
        amends_lean::platform::stop_signal().await;
        std::process::exit(Exit::Failed as i32);
    });
    let (progress, reports) = (terminal::spinner(), Vec::new());
    let mut view =
        View { json, dry_run, progress, planned: 0, started: 0, reports, has_failed: false };
    while let Some(event) = task.next_event().await {
        view.show(event);
    }
    view.progress.finish_and_clear();
    let was_stopped = task.context().is_stopped();
    task.finish().await?;
    Ok(view.finish().max(if was_stopped { Exit::SomethingLeft } else { Exit::Done }))
}

struct View {
    json: bool,
    dry_run: bool,
    progress: ProgressBar,
    planned: usize,
    started: usize,
    reports: Vec<HoleReport>,
    has_failed: bool,
}

impl View {
    /// In a dry run standard output is the diff alone, so that it can go to `patch`.
    fn say(&self, text: &str) {
        self.progress
            .suspend(|| if self.dry_run { eprintln!("{text}") } else { terminal::print(text) });
    }

    fn show(&mut self, event: Event) {
        match event {
            Event::Planned { holes } => self.planned = holes,
            Event::Activity { text } => self.progress.set_message(inert(&text)),
            Event::HoleStarted { place } => {
                self.started = self.planned.min(self.started + 1);
                self.progress.set_prefix(format!(
                    "[{}/{}] {}",
                    self.started,
                    self.planned,
                    heading(&place)
                ));
            }
            Event::HoleFinished { report } => {
                match self.json {
                    true => self.progress.suspend(|| terminal::print_json(&report)),
                    false => self.say(&describe(&report)),
                }
                self.reports.push(*report);
            }
            Event::FileFinished { diff, .. } if self.dry_run && !self.json => {
                self.progress.suspend(|| terminal::print_diff(&diff));
            }
            Event::FileFinished { .. } => {}
            Event::Failed { message, holes } => {
                self.has_failed = true;
                self.progress.suspend(|| {
                    holes.iter().filter(|_| self.json).for_each(terminal::print_json);
                    terminal::error(&message);
                });
            }
        }
    }

    fn finish(&self) -> Exit {
        let filled = self.reports.iter().filter(|report| report.filled).count();
        let total = self.reports.len();
        if !self.json && (total > 0 || !self.has_failed) {
            let verb = if self.dry_run { "would fill" } else { "filled" };
            self.say(&match total {
                0 => "no holes".to_owned(),
                _ => format!("{verb} {filled} of {}", counted(total, "hole")),
            });
            if self
                .reports
                .iter()
                .any(|report| report.status == Status::Conditional && !report.filled)
            {
                self.say("conditional proofs are written only with --assume-sorries");
            }
        }
        match (self.has_failed, filled < total) {
            (true, _) => Exit::Failed,
            (false, true) => Exit::SomethingLeft,
            (false, false) => Exit::Done,
        }
    }
}

fn describe(report: &HoleReport) -> String {
    let status = style(format!("{:<11}", report.status.to_string())).bold();
    let status = match report.status {
        Status::Proved => status.green(),
        Status::Conditional | Status::Unproved | Status::Data => status.yellow(),
        Status::Refuted | Status::Error => status.red(),
    };
    let time = style(format!("({:.2} s)", report.seconds)).dim();
    let details = [&report.helpers, &report.proof, &report.message].into_iter().flatten();
    details.fold(format!("{status} {} {time}", heading(&report.place)), |text, detail| {
        format!("{text}\n{}", indented(&amends_lean::layout::unhang(detail)))
    })
}

//! Shows the events of `prove` as lines.

use std::collections::BTreeMap;
use std::path::Path;

use amends_protocol::{
    Event, HoleReport, RunEvent, Spent, Status, StreamKind, describe_value, one_line,
};
use console::style;
use indicatif::ProgressBar;
use serde_json::Value;

use crate::commands::{Exit, heading};
use crate::terminal::{self, counted, indented, inert};

pub struct View {
    json: bool,
    dry_run: bool,
    progress: ProgressBar,
    planned: usize,
    started: usize,
    reports: Vec<HoleReport>,
    spent: Option<Spent>,
    /// The actions of the last planned step, in case it must be approved.
    plan: Vec<Value>,
    has_failed: bool,
}

impl View {
    pub fn new(json: bool, dry_run: bool, progress: ProgressBar) -> View {
        let (reports, plan) = Default::default();
        View {
            json,
            dry_run,
            progress,
            planned: 0,
            started: 0,
            reports,
            spent: None,
            plan,
            has_failed: false,
        }
    }

    /// In a dry run standard output is the diff alone, so that it can go to `patch`.
    fn say(&self, text: &str) {
        self.progress
            .suspend(|| if self.dry_run { terminal::log(text) } else { terminal::print(text) });
    }

    fn log(&self, text: &str) {
        self.progress.suspend(|| terminal::log(&inert(text)));
    }

    pub fn show(&mut self, event: Event) {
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
                    false if report.status == Status::Unchanged => {}
                    false => self.say(&describe(&report)),
                }
                self.reports.push(*report);
            }
            Event::Previewed { diff } if !self.json => {
                self.progress.suspend(|| terminal::print_diff(&diff));
            }
            Event::Run { folder, entry } => self.show_run(&folder, entry.event),
            Event::Streamed { call, kind: StreamKind::Retry | StreamKind::Notice, text } => {
                self.log(&format!("  {call}: {}", one_line(&text)));
            }
            Event::Budgeted { .. } | Event::Previewed { .. } | Event::Streamed { .. } => {}
            Event::Failed { message, holes } => {
                self.has_failed = true;
                self.progress.suspend(|| {
                    holes.iter().filter(|_| self.json).for_each(terminal::print_json);
                    terminal::error(&message);
                });
            }
        }
    }

    fn show_run(&mut self, folder: &Path, event: RunEvent) {
        if let RunEvent::CallFinished { spent, .. } = &event {
            let was_known = self.spent.is_none_or(|so_far| so_far.cost().is_some());
            *self.spent.get_or_insert_default() += *spent;
            if was_known && spent.cost().is_none() {
                self.log("  this model's price is not known, so only --max-tokens and --max-time limit it");
            }
        }
        let line = match &event {
            RunEvent::Started { .. } | RunEvent::Resumed => {
                return self.log(&format!("run {}", folder.display()));
            }
            RunEvent::CallStarted { call, model } => {
                let spent = self.spent.map(|spent| format!("; so far {spent}")).unwrap_or_default();
                return self.progress.set_message(inert(&format!("{call}, asking {model}{spent}")));
            }
            RunEvent::ApprovalRequested { step } => {
                let plan = self.plan.iter().map(describe_value).collect::<Vec<_>>().join("\n");
                return self.log(&format!(
                    "{}\nStep {step} waits for you: {}",
                    indented(&plan),
                    crate::steering::HELP
                ));
            }
            RunEvent::StepPlanned { step, summary, actions } => {
                self.plan.clone_from(actions);
                let names = actions.iter().filter_map(|action| action["action"].as_str());
                format!("step {step} ({}) {summary}", names.collect::<Vec<_>>().join(", "))
            }
            RunEvent::AttemptFailed { feedback, .. } => format!("an attempt failed. {feedback}"),
            RunEvent::WorkerStarted { agent, task } => format!("{agent} starts: {task}"),
            RunEvent::WorkerFinished { agent, result } => format!("{agent} reports: {result}"),
            RunEvent::VerifierFinished { agent, is_correct, .. } => {
                format!("{agent} is judged {}", if *is_correct { "correct" } else { "incorrect" })
            }
            RunEvent::ItemWritten { item } if item.is_lean => {
                format!("checked by Lean: {}", item.summary)
            }
            RunEvent::HintGiven { .. } => "the hint is in every prompt from now on".to_owned(),
            RunEvent::Paused { on } => if *on { "paused" } else { "going on" }.to_owned(),
            RunEvent::Concluding => "the budget is nearly used; concluding".to_owned(),
            _ => return,
        };
        self.log(&format!("  {}", one_line(&line)));
    }

    pub fn hide_progress(&mut self) {
        std::mem::replace(&mut self.progress, ProgressBar::hidden()).finish_and_clear();
    }

    /// What became of each file's holes, if there were several files.
    fn table(&self) -> Option<String> {
        let mut rows = BTreeMap::<String, [usize; 3]>::new();
        let mut all = [0; 3];
        for report in &self.reports {
            let column =
                if report.filled { 0 } else { 1 + usize::from(report.status != Status::Refuted) };
            rows.entry(inert(&report.place.file.to_string_lossy())).or_default()[column] += 1;
            all[column] += 1;
        }
        let row = |(name, [proved, refuted, left]): (&str, &[usize; 3])| {
            format!("{proved:>6} {refuted:>7} {left:>5}  {name}\n")
        };
        let lines =
            rows.iter().map(|(name, counts)| (&**name, counts)).chain([("all", &all)]).map(row);
        (rows.len() > 1).then(|| format!("\nproved refuted  left\n{}", lines.collect::<String>()))
    }

    /// For the workflows that replace proofs.
    pub fn finish_rework(&mut self) -> Exit {
        let changed = self.reports.iter().filter(|report| report.filled).count();
        let verb = if self.dry_run { "would change" } else { "changed" };
        match &self.reports[..] {
            _ if self.json => {}
            [] if self.has_failed => {}
            [] => self.say("nothing to do"),
            [only] if only.status == Status::Unchanged => self.say(&describe(only)),
            all => self.say(&format!("{verb} {changed} of {}", counted(all.len(), "proof"))),
        }
        self.exit()
    }

    pub fn finish(&mut self) -> Exit {
        let filled = self.reports.iter().filter(|report| report.filled).count();
        let total = self.reports.len();
        let is_informal = self.reports.iter().any(|report| report.status == Status::Informal);
        if !self.json && !is_informal && (total > 0 || !self.has_failed) {
            self.table().inspect(|table| self.say(table));
            let verb = if self.dry_run { "would fill" } else { "filled" };
            self.say(&match total {
                0 => amends_engine::NO_HOLES.to_owned(),
                _ => format!("{verb} {filled} of {}", counted(total, "hole")),
            });
            if self
                .reports
                .iter()
                .any(|report| report.status == Status::Conditional && !report.filled)
            {
                self.say("conditional proofs are written only with --assume-sorries");
            }
            if self.reports.iter().any(|report| report.remembered) {
                self.say("where nothing has changed, holes are searched again only with --retry");
            }
        }
        self.exit()
    }

    pub fn show_spend(&mut self) {
        self.spent.take().inspect(|spent| self.log(&format!("spent {spent}")));
    }

    fn exit(&mut self) -> Exit {
        let is_left = self.reports.iter().any(|it| !it.filled && it.status != Status::Unchanged);
        self.show_spend();
        match (self.has_failed, is_left) {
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
        Status::Unchanged => status.dim(),
        Status::Conditional | Status::Informal | Status::Unproved | Status::Data => status.yellow(),
        Status::Refuted | Status::Error => status.red(),
    };
    let time = style(if report.remembered {
        "(as before)".to_owned()
    } else {
        format!("({:.2} s)", report.seconds)
    })
    .dim();
    let details = [&report.helpers, &report.proof, &report.message].into_iter().flatten();
    details.fold(format!("{status} {} {time}", heading(&report.place)), |text, detail| {
        format!("{text}\n{}", indented(&amends_lean::layout::unhang(detail)))
    })
}

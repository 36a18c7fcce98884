use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use amends_engine::formalize::{Entry, Report, Request, State, formalize};
use amends_engine::{Job, Task};
use amends_lean::{Project, has_lakefile};
use anyhow::Result;
use clap::Args;
use console::style;

use super::{Exit, follow};
use crate::flags::{self, SearchFlags};
use crate::report::View;
use crate::terminal::{self, counted, indented, inert};

#[derive(Args)]
pub struct Arguments {
    /// A .tex file, a TeX folder or a PDF inside the project
    #[arg(value_name = "PAPER")]
    source: PathBuf,
    /// The Lean file to add the statements to [default: one named after the paper]
    #[arg(long, value_name = "FILE.lean")]
    into: Option<PathBuf>,
    /// Draft only this statement, with the definitions that it refers to; may be repeated
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// The model that reads the statements back and reviews them [default: the worker's]
    #[arg(long, value_name = "NAME")]
    reviewer_model: Option<String>,
    /// Print a diff instead of changing files
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: SearchFlags,
}

/// The Lake project around the paper, else the one that we are in, else the paper's own folder.
fn project_for(source: &Path) -> Result<PathBuf> {
    let own = Project::root_of(&source.canonicalize().map_err(amends_lean::Error::at(source))?);
    let current = Project::root_of(&std::env::current_dir()?);
    Ok(if has_lakefile(&own) || !has_lakefile(&current) { own } else { current })
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { source, into, only, reviewer_model, dry_run, json, flags } = arguments;
    let engine = flags::engine(flags)?;
    let project =
        engine.config.user_settings()?.lean_project.map_or_else(|| project_for(&source), Ok)?;
    let request = Request { project: project.clone(), source, into, only, reviewer_model, dry_run };
    let task = Task::start(&engine, Job::default(), |context| async move {
        Box::pin(formalize(&context, request)).await
    });
    let report = follow(task, &mut View::new(json, dry_run, terminal::spinner())).await?;
    if json {
        terminal::print_json(&report);
    } else {
        // In a dry run, standard output is the diff.
        let say = if dry_run { terminal::log } else { terminal::print };
        report.entries.iter().for_each(|entry| say(&line(entry)));
        say(&inert(&summary(&report, &project, dry_run)));
    }
    let is_left = report.entries.iter().any(|entry| entry.status.is_left());
    let is_unread = report.entries.is_empty() || report.poor_extraction.is_some();
    Ok(if is_left || is_unread { Exit::SomethingLeft } else { Exit::Done })
}

fn line(entry: &Entry) -> String {
    let word = style(format!("{:<10}", entry.status.word()));
    let word = match entry.status {
        State::Skipped | State::Pending => word.dim(),
        status if status.is_left() => word.yellow(),
        _ => word.green(),
    };
    let Entry { place, heading, id, .. } = entry;
    let names = entry.declarations.iter().map(|name| format!(" → {name}")).collect::<String>();
    let objection = [&entry.code, &entry.review]
        .into_iter()
        .flatten()
        .filter(|_| entry.status == State::Disputed);
    let details = objection.chain(&entry.warnings).chain(&entry.message);
    let details = details.map(|text| format!("\n{}", indented(text))).collect::<String>();
    format!("{word} {}{details}", inert(&format!("{place} {heading} [{id}]{names}")))
}

fn summary(report: &Report, project: &Path, dry_run: bool) -> String {
    let mut counts = BTreeMap::<State, usize>::new();
    report.entries.iter().for_each(|entry| *counts.entry(entry.status).or_default() += 1);
    let listed = counts.iter().map(|(status, count)| format!(", {count} {}", status.word()));
    let total = counted(report.entries.len(), "statement");
    let mut lines = vec![format!("\n{}: {total}{}", report.source, listed.collect::<String>())];
    lines
        .extend(report.poor_extraction.iter().map(|why| format!("The PDF's text is poor: {why}.")));
    lines.extend(report.warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines.extend(
        report.stopped.iter().map(|why| format!("Ended early: {why}. Run it again to go on.")),
    );

    let here = std::env::current_dir().unwrap_or_default();
    let shown = |name: &String| {
        let path = project.join(name);
        path.strip_prefix(&here).unwrap_or(&path).display().to_string()
    };
    let verb = if dry_run { "Would write" } else { "Wrote" };
    lines.extend(report.changed.iter().map(|file| format!("{verb} {}", shown(file))));
    lines.extend(
        report
            .folder
            .iter()
            .map(|it| format!("Blueprint, manifest and extracted text: {}", shown(it))),
    );
    lines.extend(
        report
            .run
            .iter()
            .map(|run| format!("Prompts, replies and costs: {}", run.folder.display())),
    );
    if report.entries.is_empty() {
        lines.push("No theorem, lemma or definition was found.".to_owned());
    } else if !report.has_model && counts.keys().any(|status| status.is_left()) {
        lines.push(
            "With --model, a model would draft each pending statement in Lean, and a reviewer would compare it with the paper."
                .to_owned(),
        );
    } else if let Some(file) =
        report.lean_file.as_ref().filter(|_| counts.contains_key(&State::Stated) && !dry_run)
    {
        lines.push(format!(
            "A review is a model's opinion, so read the statements. Then: amends prove {:?}",
            shown(file)
        ));
    }
    lines.join("\n")
}

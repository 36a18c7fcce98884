use std::path::PathBuf;

use amends_engine::{CANDIDATE_TIME, Target, screen, select};
use amends_protocol::{Time, TryReport, Verdict};
use anyhow::{Result, bail, ensure};
use clap::Args;
use console::style;
use futures::StreamExt;

use super::{Exit, holes_of, read_json_lines};
use crate::flags::{self, CheckFlags};
use crate::terminal::{self, indented, inert};

#[derive(Args)]
pub struct Arguments {
    /// The hole, as FILE.lean:LINE[:COL]
    hole: String,
    /// Tactics or terms to put in its place
    #[arg(value_name = "CANDIDATE")]
    candidates: Vec<String>,
    /// Read more candidates from JSON lines with a `candidate` field; - is standard input
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// The deadline for each candidate
    #[arg(long, value_name = "TIME", default_value_t = Time(CANDIDATE_TIME))]
    timeout: Time,
    /// Print one JSON object a candidate, in order
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CheckFlags,
}

pub async fn run(arguments: Arguments) -> Result<Exit> {
    let mut candidates = arguments.candidates;
    if let Some(path) = &arguments.from {
        candidates.extend(read_json_lines(path, "candidate")?);
    }
    let target = Target::parse(&arguments.hole);
    let files = select(std::slice::from_ref(&target))?;
    let (Some(_), [file]) = (target.line, files.as_slice()) else {
        bail!("name the hole as FILE.lean:LINE or FILE.lean:LINE:COL; `amends sorries` lists them");
    };
    ensure!(!candidates.is_empty(), "give a candidate proof after the hole, or a file with --from");

    let progress = terminal::spinner();
    let holes = holes_of(&flags::engine(arguments.flags)?, file, &progress).await?;
    let hole = &target.only(holes)?;
    progress.set_message("judging candidates");
    let mut exit = Exit::SomethingLeft;
    let mut reports = std::pin::pin!(screen(hole, candidates, arguments.timeout.0));
    while let Some(report) = reports.next().await {
        let report = report?;
        if report.verdict == Verdict::Proved {
            exit = Exit::Done;
        }
        progress.suspend(|| {
            if arguments.json { terminal::print_json(&report) } else { print(&report) }
        });
    }
    Ok(exit)
}

fn print(report: &TryReport) {
    let verdict = style(format!("{:<11}", report.verdict.to_string())).bold();
    let verdict = match report.verdict {
        Verdict::Proved => verdict.green(),
        Verdict::Conditional | Verdict::Progress => verdict.yellow(),
        Verdict::Failed | Verdict::Rejected | Verdict::Timeout => verdict.red(),
    };
    let candidate = inert(report.candidate.trim()).replace('\n', &format!("\n{:12}", ""));
    terminal::print(&format!(
        "{verdict} {candidate} {}",
        style(format!("({:.2} s)", report.seconds)).dim()
    ));
    let written = report.proof.iter().filter(|proof| !proof.contains(report.candidate.trim()));
    let written = written.map(|proof| format!("written as: {proof}"));
    let assumed = report.assumes.iter().map(|name| format!("assumes: {name}"));
    for detail in written.chain(assumed).chain(report.goals.clone()).chain(report.messages.clone())
    {
        terminal::print(&indented(&detail));
    }
}

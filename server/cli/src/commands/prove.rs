use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use amends_engine::{Config, Job, Queue, SavedRun, Task, prove_informally, read_prose};
use amends_protocol::{Command, Event, RunEvent};
use anyhow::{Result, bail, ensure};
use clap::Args;
use futures::FutureExt;
use indicatif::ProgressBar;

use super::{Exit, stop_on_signal, targets_of};
use crate::flags::{self, SearchFlags};
use crate::indexes::Indexes;
use crate::report::View;
use crate::{steering, terminal, tui};

#[derive(Args)]
pub struct Arguments {
    /// FILE.lean[:LINE[:COL]], a folder, an informal THEOREM.md, or a run folder to resume; the
    /// project if there is none
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print a diff instead of changing files
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object a hole
    #[arg(long)]
    json: bool,
    /// In a folder or a project, also search holes where nothing has changed since the last try
    #[arg(long)]
    retry: bool,
    /// The theorem in prose. Alone it gets an informal proof; with a Lean file, both proofs
    #[arg(long, value_name = "FILE")]
    theorem: Option<PathBuf>,
    /// The Lean file with the statement; the same as naming it as a target
    #[arg(long, value_name = "FILE")]
    lean_theorem: Option<String>,
    /// An informal proof to formalize
    #[arg(long, value_name = "FILE")]
    proof: Option<PathBuf>,
    /// Do not wait for approval of the planner's steps
    #[arg(long)]
    autonomous: bool,
    /// Run unattended: plain lines, no approvals, no input
    #[arg(long)]
    headless: bool,
    /// Take approvals and steering from standard input even if it is no terminal
    #[arg(long, conflicts_with = "headless")]
    interactive: bool,
    #[command(flatten)]
    flags: SearchFlags,
}

/// What the targets come to.
enum Work {
    Files(Queue),
    /// A theorem in prose, or a run about one, at this path.
    Informal(PathBuf),
}

fn plan(arguments: &Arguments) -> Result<(Work, Job)> {
    let named = arguments.targets.iter().chain(&arguments.lean_theorem).cloned();
    let (prose, targets): (Vec<_>, Vec<_>) = named.partition(|target| target.ends_with(".md"));
    let theorems =
        prose.into_iter().map(PathBuf::from).chain(arguments.theorem.clone()).collect::<Vec<_>>();
    ensure!(theorems.len() < 2, "name one informal theorem at a time");
    let mut job = Job {
        theorem: theorems.first().map(|path| read_prose(path)).transpose()?,
        proof: arguments.proof.as_deref().map(read_prose).transpose()?,
        ..Job::default()
    };
    let work = match (
        targets.iter().find(|target| SavedRun::is_at(Path::new(target))),
        theorems.first(),
    ) {
        (Some(run), None) if targets.len() == 1 => {
            let file = job.saved.insert(SavedRun::open(Path::new(run))?).selection()?;
            file.map_or(Work::Informal(run.into()), |file| {
                Work::Files(Queue { files: vec![file], ..Queue::default() })
            })
        }
        (Some(run), _) => bail!("{run} is a run; resume it with no other target"),
        (None, Some(theorem)) if targets.is_empty() => {
            ensure!(job.proof.is_none(), "--proof formalizes a proof, so name the Lean file too");
            Work::Informal(theorem.clone())
        }
        (None, _) => {
            Work::Files(Queue::new(&targets_of(&targets)?, amends_engine::Work::Prove, false)?)
        }
    };
    Ok((work, job))
}

pub async fn run(arguments: Arguments, how: amends_engine::Work) -> Result<Exit> {
    let (work, mut job) = plan(&arguments)?;
    let Arguments { dry_run, retry, json, autonomous, headless, interactive, flags, .. } =
        arguments;
    let config = Config::load(flags)?
        .resuming(job.saved.as_ref().map(|it| it.settings.clone()).unwrap_or_default());
    let has_model = config.user_settings()?.names_model();
    if !has_model && job.saved.is_some() {
        bail!(
            "this run was not started on this machine, so it cannot choose a model; name one with --model"
        );
    }
    ensure!(
        has_model || job.theorem.is_none() && job.proof.is_none(),
        "prose needs a model; name one with --model"
    );
    let at_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let is_steered = has_model && (interactive || at_terminal && !headless);
    job.asks_approval = is_steered && !autonomous;
    ensure!(
        !job.asks_approval || config.user_settings()?.agents.get() == 1,
        "the steps of several agents cannot be approved one by one; add --autonomous"
    );

    let engine = flags::engine_with(config, Indexes::for_one_command())?;
    let mut task = Task::start(&engine, job, |context| match work {
        Work::Files(queue) => Queue { work: how, dry_run, retry, ..queue }.run(context).boxed(),
        Work::Informal(path) => prove_informally(context, path).boxed(),
    });
    stop_on_signal(task.context());
    let context = task.context();
    let has_screen = is_steered && !interactive && !json && tui::is_possible();
    let input = (is_steered && !has_screen).then(|| steering::listen(context.clone()));
    let mut view = View::new(
        json,
        dry_run,
        if headless { ProgressBar::hidden() } else { terminal::spinner() },
    );
    if has_screen {
        tui::monitor(&mut task, &mut view).await;
    }
    let mut is_waiting = false;
    loop {
        tokio::select! {
            event = task.next_event() => {
                let Some(event) = event else { break };
                if let Event::Run { entry, .. } = &event {
                    match entry.event {
                        // A moving progress line would wipe out what the user types.
                        RunEvent::Started { .. } | RunEvent::Resumed if is_steered => view.hide_progress(),
                        RunEvent::ApprovalRequested { .. } => is_waiting = true,
                        RunEvent::StepDecided { .. } => is_waiting = false,
                        _ => {}
                    }
                }
                view.show(event);
            }
            // With the input at its end nobody can approve, and silence is not approval.
            () = tokio::time::sleep(std::time::Duration::from_millis(500)), if is_waiting => {
                if input.as_ref().is_some_and(|thread| thread.is_finished()) {
                    context.command(Command::Stop);
                }
            }
        }
    }
    view.hide_progress();
    task.finish().await?;
    Ok(view.finish().max(if context.is_stopped() { Exit::SomethingLeft } else { Exit::Done }))
}

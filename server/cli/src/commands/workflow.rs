//! The workflows that take only targets: those that replace proofs, and those that report.

use amends_engine::workflows::{Request, Spec};
use amends_engine::{Job, Target, Task};
use anyhow::Result;
use clap::Args;

use super::{Exit, follow};
use crate::flags::{self, CheckFlags, SearchFlags};
use crate::report::View;
use crate::terminal::{self, inert};

#[derive(Args)]
pub struct Scope {
    /// FILE.lean[:LINE] or a folder; the project if there is none
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Editing {
    #[command(flatten)]
    scope: Scope,
    /// Print a diff instead of changing files
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: SearchFlags,
}

#[derive(Args)]
pub struct Eliminating {
    /// An axiom to be rid of; may be repeated [default: all but the standard three]
    #[arg(long, value_name = "NAME")]
    axiom: Vec<String>,
    #[command(flatten)]
    editing: Editing,
}

#[derive(Args)]
pub struct Axioms {
    /// Prove again, without it, what rests on an unusual axiom
    #[arg(long)]
    eliminate: bool,
    #[command(flatten)]
    eliminating: Eliminating,
}

#[derive(Args)]
pub struct Reading {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    flags: CheckFlags,
}

#[derive(Args)]
pub struct Checkpoint {
    /// A name to keep in the record
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
pub struct Undo {
    /// A file or folder of the project [default: the current folder]
    #[arg(value_name = "PATH")]
    near: Option<String>,
    /// Print a diff instead of changing files
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object a file
    #[arg(long)]
    json: bool,
}

impl Editing {
    pub async fn run(self, name: &str, axioms: Vec<String>) -> Result<Exit> {
        run(
            name,
            self.scope,
            Request { dry_run: self.dry_run, axioms, ..Request::default() },
            self.flags,
        )
        .await
    }
}

impl Eliminating {
    pub async fn run(self, name: &str) -> Result<Exit> {
        self.editing.run(name, self.axiom).await
    }
}

impl Axioms {
    pub async fn run(self) -> Result<Exit> {
        anyhow::ensure!(
            self.eliminate || self.eliminating.axiom.is_empty(),
            "--axiom goes with --eliminate"
        );
        self.eliminating.run(if self.eliminate { "eliminate" } else { "axioms" }).await
    }
}

impl Reading {
    pub async fn run(self, name: &str, text: Option<String>) -> Result<Exit> {
        run(name, self.scope, Request { text, ..Request::default() }, self.flags).await
    }
}

impl Checkpoint {
    pub async fn run(self) -> Result<Exit> {
        self.reading.run("checkpoint", self.name).await
    }
}

impl Undo {
    pub async fn run(self) -> Result<Exit> {
        let scope = Scope { targets: Vec::from_iter(self.near), json: self.json };
        run(
            "undo",
            scope,
            Request { dry_run: self.dry_run, ..Request::default() },
            CheckFlags::default(),
        )
        .await
    }
}

async fn run(
    name: &str,
    scope: Scope,
    request: Request,
    flags: impl serde::Serialize,
) -> Result<Exit> {
    let (spec, Scope { targets, json }, dry_run) = (Spec::named(name)?, scope, request.dry_run);
    let request =
        Request { targets: targets.iter().map(|it| Target::parse(it)).collect(), ..request };
    let task =
        Task::start(&flags::engine(flags)?, Job::default(), |context| spec.run(context, request));
    let (context, mut view) = (task.context(), View::new(json, dry_run, terminal::spinner()));
    let report = follow(task, &mut view).await?;
    if spec.work(&[]).is_some() {
        return Ok(view.finish_rework().max(if context.is_stopped() {
            Exit::SomethingLeft
        } else {
            Exit::Done
        }));
    }
    match (json, dry_run) {
        (true, _) => report.results.iter().for_each(terminal::print_json),
        (false, true) => terminal::log(&inert(report.text.trim_end())),
        (false, false) => terminal::print(&inert(report.text.trim_end())),
    }
    Ok(if report.ok { Exit::Done } else { Exit::SomethingLeft })
}

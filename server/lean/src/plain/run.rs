//! Runs `lean` and `leanchecker` on a text, in the sandbox.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;
use tokio::sync::Semaphore;

use crate::checker::{Note, Severity};
use crate::platform::{self, Sandbox};
use crate::setup::Setup;
use crate::text::{Span, offset_of};
use crate::toolchain::join_paths;
use crate::{Error, Result, cache_folder};

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

#[derive(Deserialize)]
struct Message {
    pos: Position,
    severity: Severity,
    data: String,
    #[serde(default)]
    kind: String,
}

pub(super) struct Lean {
    pub setup: Arc<Setup>,
    pub cores: Arc<Semaphore>,
}

/// What a run said. `compiled` holds the module, if it was asked for and had no errors.
pub(super) struct Checked {
    pub notes: Vec<Note>,
    pub compiled: TempDir,
}

impl Lean {
    async fn run(
        &self,
        mut command: Command,
        folder: &Path,
        input: &str,
        time: Duration,
    ) -> Result<Output> {
        let sandbox =
            Sandbox { readable: self.setup.readable(), writable: vec![folder.to_owned()] };
        command.current_dir(&self.setup.project.root).env("TMPDIR", folder);
        let program = Path::new(command.get_program()).to_owned();
        sandbox.confine(&mut command).map_err(Error::at(&program))?;
        let _core = self.cores.acquire().await;
        let output = tokio::time::timeout(time, platform::run(command, input)).await;
        output.map_err(|_| Error::Timeout(time))?.map_err(Error::at(&program))
    }

    pub async fn check(&self, text: &str, compile: bool, time: Duration) -> Result<Checked> {
        let Setup { project, module, .. } = &*self.setup;
        let scratch = cache_folder().join("scratch");
        let prepare = || {
            std::fs::create_dir_all(&scratch)?;
            let folder = tempfile::tempdir_in(&scratch)?;
            std::fs::write(folder.path().join("setup.json"), module.to_string())?;
            Ok(folder)
        };
        let folder = prepare().map_err(Error::at(&scratch))?;
        let mut command = project.toolchain.bare(&project.toolchain.tool_path("lean"));
        command.args(["--json", "--stdin", "--setup"]).arg(folder.path().join("setup.json"));
        command.env("LEAN_PATH", join_paths(project.default_search_path()));
        if compile {
            command.arg("-o").arg(folder.path().join("AmendsAudit.olean"));
        }
        let output = self.run(command, folder.path(), text, time).await?;

        let stdout = String::from_utf8_lossy(&output.stdout);
        let messages = stdout.lines().filter_map(|line| serde_json::from_str::<Message>(line).ok());
        let mut notes = Vec::new();
        for Message { pos, severity, data, kind } in messages {
            let offset = offset_of(text, pos.line, pos.column + 1).unwrap_or(text.len());
            // `warningAsError` turns the warning about `sorry` into an error, but it is no fault here.
            let severity = if kind == "hasSorry" { Severity::Warning } else { severity };
            // Lean joins what is traced at one place. Our own remarks become notes of their own.
            let (ours, theirs): (Vec<_>, Vec<_>) =
                data.lines().partition(|it| it.starts_with("amends: "));
            let (span, data) = (Span::at(offset, 0), theirs.join("\n"));
            notes.extend(ours.iter().map(|it| Note {
                span,
                severity,
                text: it.to_string(),
                broken: None,
            }));
            notes.push(Note { span, severity, text: data, broken: None });
        }
        // Silence from a process that died is not approval.
        if !output.status.success() && (output.status.code() != Some(1) || notes.is_empty()) {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(Error::Crashed(format!("{} {}", output.status, log.trim())));
        }
        notes.sort_by_key(|note| note.span.start);
        Ok(Checked { notes, compiled: folder })
    }

    /// Has `leanchecker` replay a compiled module in the kernel. Gives its objection, if any.
    pub async fn replay(&self, folder: &Path, time: Duration) -> Result<Option<String>> {
        let project = &self.setup.project;
        let mut command = project.toolchain.bare(&project.toolchain.tool_path("leanchecker"));
        let readable = self.setup.readable();
        let mut path = project.search_paths()?.compiled;
        path.retain(|folder| readable.iter().any(|above| folder.starts_with(above)));
        path.push(folder.to_owned());
        command.arg("AmendsAudit").env("LEAN_PATH", join_paths(path));
        let output = self.run(command, folder, "", time).await?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}

//! A child that prints lines, and that ends with its descendants when it is dropped.

use std::{
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use amends_platform::Group;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdout, Command},
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    Error, Options,
    keys::{Key, redact},
    net::within,
};

/// How long a program that has said its last word gets to save its state and exit.
const GRACE: Duration = Duration::from_secs(2);
const STDERR_KEPT: usize = 4096;

/// The private, empty folder that a program runs in.
pub(super) struct Folder(TempDir);

impl Folder {
    pub fn new() -> Result<Self, Error> {
        amends_platform::private_folder().map(Self).map_err(cannot_write)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        std::fs::write(&path, text).map_err(cannot_write)?;
        Ok(path)
    }
}

fn cannot_write(error: io::Error) -> Error {
    Error::setup(format!("cannot write a temporary file: {error}. Check TMPDIR."))
}

pub(super) struct Process<'a> {
    child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: AbortOnDropHandle<Vec<u8>>,
    options: &'a Options,
    key: Option<&'a Key>,
    bytes_left: usize,
    _input: AbortOnDropHandle<()>,
    _group: Group,
    _folder: Folder,
}

impl<'a> Process<'a> {
    pub fn start(
        mut command: Command,
        folder: Folder,
        input: String,
        options: &'a Options,
        key: Option<&'a Key>,
    ) -> Result<Self, Error> {
        command
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let started = Group::around(command.as_std_mut(), Some(folder.path()))
            .and_then(|group| Ok((group, command.spawn()?)));
        let (group, mut child) = started.map_err(|error| {
            Error::setup(format!(
                "cannot run `{}`: {error}. Install it, or set `program` in the model's table.",
                command.as_std().get_program().display()
            ))
        })?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let stdout = child.stdout.take().expect("stdout is piped");
        let stderr = child.stderr.take().expect("stderr is piped");
        // A program that exits without reading explains itself on its other streams.
        let input = tokio::spawn(async move { _ = stdin.write_all(input.as_bytes()).await });
        Ok(Self {
            child,
            stdout: BufReader::new(stdout),
            stderr: AbortOnDropHandle::new(tokio::spawn(tail(stderr))),
            options,
            key,
            bytes_left: options.max_reply_bytes,
            _input: AbortOnDropHandle::new(input),
            _group: group,
            _folder: folder,
        })
    }

    pub async fn line(&mut self) -> Result<Option<String>, Error> {
        let mut line = Vec::new();
        let mut limited = (&mut self.stdout).take((self.bytes_left as u64).saturating_add(1));
        let read = within(self.options.idle_timeout, limited.read_until(b'\n', &mut line)).await?;
        let size =
            read.map_err(|error| Error::transient(format!("cannot read the reply: {error}")))?;
        let left = self.bytes_left.checked_sub(size);
        self.bytes_left = left.ok_or_else(|| Error::too_large(self.options.max_reply_bytes))?;
        Ok((size > 0).then(|| redact(self.key, &String::from_utf8_lossy(&line))))
    }

    /// The next line that is JSON. Wrappers and update notices print others.
    pub async fn event(&mut self) -> Result<Option<Value>, Error> {
        while let Some(line) = self.line().await? {
            if let Ok(event) = serde_json::from_str(&line) {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    pub async fn finish(mut self) {
        _ = timeout(GRACE, self.child.wait()).await;
    }

    /// Explains output that ended too soon. If the program never `began`, a retry is no use.
    pub async fn early_end(mut self, began: bool) -> Error {
        let status = match timeout(GRACE, self.child.wait()).await {
            Ok(Ok(status)) => status.to_string(),
            _ => "output closed".to_owned(),
        };
        let stderr = timeout(GRACE, &mut self.stderr).await.ok().and_then(Result::ok);
        let stderr = redact(self.key, &String::from_utf8_lossy(&stderr.unwrap_or_default()));
        let words = stderr.trim();
        if began {
            let last = words.lines().last().unwrap_or_default();
            Error::transient(format!("the program stopped before its answer ({status}) {last}"))
        } else {
            Error::setup(format!(
                "the program did not start ({status}). Update it, and check that it runs. {words}"
            ))
        }
    }
}

async fn tail(mut stderr: ChildStderr) -> Vec<u8> {
    let (mut kept, mut buffer) = (Vec::new(), vec![0; STDERR_KEPT]);
    while let Ok(size @ 1..) = stderr.read(&mut buffer).await {
        kept.extend_from_slice(&buffer[..size]);
        kept.drain(..kept.len().saturating_sub(STDERR_KEPT));
    }
    kept
}

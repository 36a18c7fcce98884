//! The handle that a test holds.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::TempDir;

use crate::{Script, Seen, Wire, cli, listener::Listener, script::Stage, server};

/// A server or a stand-in program, according to its [`Wire`].
pub struct Mock {
    wire: Wire,
    stage: Arc<Stage>,
    listener: Listener,
    program: Option<(TempDir, PathBuf)>,
}

impl Mock {
    pub fn start(wire: Wire, script: impl Into<Script>) -> Self {
        let stage = Arc::new(Stage::new(script.into()));
        let serve = if wire.is_program() { cli::serve } else { server::serve };
        let shared = stage.clone();
        let listener = Listener::start(move |stream| serve(wire, &shared, &stream));
        let install =
            || cli::install(wire, listener.address.port()).expect("the stand-in installs");
        let program = wire.is_program().then(install);
        Self { wire, stage, listener, program }
    }

    /// A server's base address, as `--provider-url` takes it.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.listener.address)
    }

    /// A stand-in's absolute path.
    pub fn program(&self) -> &Path {
        &self.program.as_ref().expect("this wire is a program").1
    }

    /// A `[models.NAME]` table that reaches this mock. More lines can be added to it.
    pub fn model_table(&self, name: &str) -> String {
        let (field, place) = match &self.program {
            Some((_, path)) => ("program", path.display().to_string()),
            None => ("url", self.url()),
        };
        let (provider, place) = (self.wire.provider(), toml::Value::from(place));
        format!("[models.{name}]\nprovider = \"{provider}\"\n{field} = {place}\n")
    }

    /// The requests that kept the contract. A stand-in adds one for each turn of its loop.
    pub fn requests(&self) -> Vec<Seen> {
        self.stage.record().requests.clone()
    }

    /// Blocks until exactly `count` clients wait on a hanging answer. A hanging stand-in counts
    /// twice, for itself and its child, so zero shows that both are gone.
    #[track_caller]
    pub fn wait_for_hanging(&self, count: usize) {
        self.stage.wait_until(|record| record.waiting == count);
    }

    /// The broken rules so far. Those that are taken no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.stage.record().violations)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        let violations = self.take_violations();
        if !violations.is_empty() && !std::thread::panicking() {
            panic!("requests broke the {:?} contract: {violations:#?}", self.wire);
        }
    }
}

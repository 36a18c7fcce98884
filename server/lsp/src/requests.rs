//! Our own requests, which `extension.rs` declares.

use std::sync::Arc;

use amends_engine::model_choices;
use amends_protocol::{GivenKeys, ModelChoice, Node};
use tower_lsp_server::jsonrpc::{Error, Result};

use crate::extension::*;
use crate::progress::as_text;
use crate::runs::{self, Run};
use crate::server::Amends;
use crate::{hover, search};

/// Editors show these to the user.
pub fn refuse(reason: impl ToString) -> Error {
    Error::invalid_params(as_text(&reason.to_string()))
}

pub fn no_such_run() -> Error {
    refuse("that run is no longer kept")
}

impl Amends {
    fn read_run<T>(&self, id: RunId, read: impl FnOnce(&Run) -> T) -> Result<T> {
        self.0.state().runs.get(&id).map(read).ok_or_else(no_such_run)
    }

    pub async fn configure(
        &self,
        Configuration { mut settings, keys }: Configuration,
    ) -> Result<()> {
        settings.retain(|_, value| !value.is_null());
        let engine = &mut *self.0.engine.lock().expect("not poisoned");
        engine.config =
            Arc::new(engine.config.for_editor(settings, GivenKeys(keys)).map_err(refuse)?);
        self.0.typing.send_replace(());
        Ok(())
    }

    pub async fn runs(&self, _: Nothing) -> Result<RunList> {
        let state = self.0.state();
        Ok(RunList { runs: state.views(self.0.editor()), total: state.total() })
    }

    pub async fn steps(&self, OfRun { run }: OfRun) -> Result<Vec<Node>> {
        self.read_run(run, |run| run.tree.nodes().to_vec())
    }

    pub async fn whiteboard(&self, OfRun { run }: OfRun) -> Result<Vec<Section>> {
        self.read_run(run, Run::whiteboard)
    }

    pub async fn repository(&self, OfRun { run }: OfRun) -> Result<Vec<RepositoryItem>> {
        self.read_run(run, Run::repository)
    }

    pub async fn steer(&self, Steering { run, command }: Steering) -> Result<()> {
        runs::steer(&self.0, run, command)
    }

    pub async fn search(&self, params: SearchParams) -> Result<SearchResult> {
        search::search(&self.0, params).await
    }

    pub async fn patient_hover(&self, HoverAt(at): HoverAt) -> Result<HoverResult> {
        Ok(HoverResult(hover::hover(&self.0, at, hover::PATIENCE).await))
    }

    pub async fn models(&self, _: Nothing) -> Result<Vec<ModelChoice>> {
        self.0.engine().config.user_settings().and_then(|it| model_choices(&it)).map_err(refuse)
    }

    pub async fn workflows(&self, _: Nothing) -> Result<Vec<WorkflowChoice>> {
        Ok(runs::choices())
    }
}

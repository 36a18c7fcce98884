//! A run that asks models for something other than a proof, with the same budget, log and steering.

use std::path::Path;
use std::sync::Arc;

use amends_protocol::{RunEvent, RunSummary, Settings, Status};

use super::{Phase, Run, Start};
use crate::{Context, Result};

impl Run {
    /// `subject` names the run's folder, and is kept in it.
    pub async fn for_workflow(
        context: &Context,
        settings: &Settings,
        root: &Path,
        workflow: &str,
        subject: &str,
    ) -> Result<Arc<Run>> {
        let (theorem, workflow) = (Some(subject.to_owned()), Some(workflow.to_owned()));
        let start = Start { theorem, instructions: workflow.clone(), workflow, ..Start::default() };
        Run::start_on_share(context, settings, root, None, start).await
    }

    /// Does `work` within the run's time, and ends the run.
    pub async fn perform<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let working = async {
            tokio::select! {
                biased;
                Err(error) = self.obey_commands() => Err(error),
                result = self.in_time(Phase::Concluding, Box::pin(work)) => result,
            }
        };
        let result = self.context.unless_stopped(working).await.and_then(|result| result);
        let result = result.map_err(|error| self.cause_of(error));
        self.charge_job();
        let message = result.as_ref().err().map(ToString::to_string);
        let status = if message.is_some() { Status::Error } else { Status::Informal };
        self.record(RunEvent::Finished { status, message })?;
        result
    }

    pub fn summary(&self) -> RunSummary {
        RunSummary::new(self.folder(), self.state(|state| state.spent))
    }
}

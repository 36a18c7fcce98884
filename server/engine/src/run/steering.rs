//! What the user can do to a run while it goes: approve, hint, interrupt, pause.

use std::collections::HashMap;
use std::sync::Mutex;

use amends_protocol::{Command, RunEvent};
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::Run;
use super::budget::Budget;
use crate::Result;

#[derive(Default)]
pub struct Steering {
    paused: watch::Sender<bool>,
    /// Takes the feedback on the step that waits for approval; none approves it.
    pending: Mutex<Option<oneshot::Sender<Option<String>>>>,
    agents: Mutex<HashMap<String, CancellationToken>>,
}

impl Steering {
    pub async fn wait_while_paused(&self, budget: &Budget) {
        if *self.paused.borrow() {
            let _clock = budget.stop_clock();
            let _ = self.paused.subscribe().wait_for(|paused| !paused).await;
        }
    }

    /// Runs the work of `agent`; none if the user interrupts it.
    pub async fn interruptible<T>(&self, agent: &str, work: impl Future<Output = T>) -> Option<T> {
        let token = CancellationToken::new();
        self.agents.lock().expect("not poisoned").insert(agent.to_owned(), token.clone());
        let result = token.run_until_cancelled(work).await;
        self.agents.lock().expect("not poisoned").remove(agent);
        result
    }

    fn decide(&self, feedback: Option<String>) {
        // With no step waiting this does nothing: nobody approves what they have not seen.
        if let Some(pending) = self.pending.lock().expect("not poisoned").take() {
            let _ = pending.send(feedback);
        }
    }
}

impl Run {
    /// Carries out the front end's commands for as long as it is polled.
    pub(super) async fn obey_commands(&self) -> Result<std::convert::Infallible> {
        loop {
            match self.context.next_command().await {
                Command::Approve => self.steering.decide(None),
                Command::Reject { feedback } => self.steering.decide(Some(feedback)),
                Command::Autonomous { on } => {
                    self.context.update_job(|job| job.asks_approval = !on);
                    self.record(RunEvent::Autonomous { on })?;
                    if on {
                        self.steering.decide(None);
                    }
                }
                Command::Hint { text } => self.record(RunEvent::HintGiven { text })?,
                Command::Interrupt { agent } => {
                    let agents = self.steering.agents.lock().expect("not poisoned");
                    // A front end may name one of the agent's calls, such as `step-1/planner-2`.
                    let is_call_of = |name: &str| {
                        let rest = agent.strip_prefix(name);
                        rest.is_some_and(|it| it.starts_with('/') || name.ends_with("planner"))
                    };
                    let named = agents.iter().filter(|(name, _)| {
                        **name == agent || name.ends_with(&format!("/{agent}")) || is_call_of(name)
                    });
                    named.for_each(|(_, token)| token.cancel());
                }
                command @ (Command::Pause | Command::Resume) => {
                    self.steering.paused.send_replace(command == Command::Pause);
                    self.record(RunEvent::Paused { on: command == Command::Pause })?;
                }
                Command::Stop => self.context.command(Command::Stop),
            }
        }
    }

    /// The user's feedback if they reject `step`; none if it may go ahead.
    pub async fn objection_to(&self, step: usize) -> Result<Option<String>> {
        if let Some(decision) = self.state(|state| state.decisions.get(&step).cloned()) {
            return Ok(decision);
        }
        let mut feedback = None;
        if self.context.update_job(|job| job.asks_approval) {
            let (sender, decision) = oneshot::channel();
            *self.steering.pending.lock().expect("not poisoned") = Some(sender);
            self.record(RunEvent::ApprovalRequested { step })?;
            let _clock = self.budget.stop_clock();
            feedback = decision.await.unwrap_or_default();
        }
        self.record(RunEvent::StepDecided { step, feedback: feedback.clone() })?;
        Ok(feedback)
    }
}

//! Where a run stands: its events, replayed.

use std::collections::HashMap;

use serde_json::Value;

use crate::Status;
use crate::run::{Entry, Item, LeanProof, Problem, RunEvent, Skeleton, Spent};

/// One attempt at a call to a model, on the clock of the run's time budget.
#[derive(Debug, Clone, PartialEq)]
pub struct CallTime {
    pub call: String,
    pub model: String,
    pub start: f64,
    /// None while it goes on, or if the run was killed during it.
    pub end: Option<f64>,
    pub spent: Spent,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RunState {
    pub last_number: u64,
    pub seconds: f64,
    pub problem: Problem,
    pub spent: Spent,
    /// The reply of each finished call, and the result of each finished tool use.
    pub replies: HashMap<String, Value>,
    pub tool_results: HashMap<String, Result<String, String>>,
    /// The repair loop's proofs, each with why it failed.
    pub attempts: Vec<(String, String)>,
    /// One for each finished step of the planner.
    pub outputs: Vec<String>,
    /// By step: what the planner said it was doing, and its actions.
    pub plans: HashMap<usize, (String, Vec<Value>)>,
    pub prompts: HashMap<String, Value>,
    /// By step; with feedback if it was rejected.
    pub decisions: HashMap<usize, Option<String>>,
    pub worker_results: HashMap<String, String>,
    pub whiteboard: String,
    /// Oldest first, so that each lemma comes after those that it uses.
    pub items: Vec<Item>,
    pub hints: Vec<String>,
    pub skeleton: Option<Skeleton>,
    pub lean_proof: Option<LeanProof>,
    pub informal_proof: Option<String>,
    pub calls: Vec<CallTime>,
    /// The step that waits for approval.
    pub awaited_step: Option<usize>,
    pub is_paused: bool,
    pub discussion: Option<String>,
    /// How the run ended, unless it has been resumed since.
    pub ending: Option<(Status, Option<String>)>,
}

impl RunState {
    pub fn apply(&mut self, entry: &Entry) {
        (self.last_number, self.seconds) = (entry.number, entry.seconds);
        match entry.event.clone() {
            RunEvent::Started { problem, .. } => self.problem = problem,
            RunEvent::Resumed => {
                (self.ending, self.discussion, self.awaited_step, self.is_paused) =
                    Default::default();
            }
            RunEvent::CallStarted { call, model } => {
                let (start, spent) = (entry.seconds, Spent::default());
                self.calls.push(CallTime { call, model, start, end: None, spent });
            }
            RunEvent::CallFinished { call, spent, reply, .. } => {
                if let Some(time) = self.calls.iter_mut().rfind(|it| it.call == call) {
                    (time.end, time.spent) = (Some(entry.seconds), spent);
                }
                self.spent += spent;
                if !reply.is_null() {
                    self.replies.insert(call, reply);
                }
            }
            RunEvent::ToolFinished { call, result, is_error, .. } => {
                self.tool_results.insert(call, if is_error { Err(result) } else { Ok(result) });
            }
            RunEvent::AttemptFailed { proof, feedback } => self.attempts.push((proof, feedback)),
            RunEvent::StepPlanned { step, summary, actions } => {
                drop(self.plans.insert(step, (summary, actions)))
            }
            RunEvent::Prompted { conversation, request } => {
                drop(self.prompts.insert(conversation, request))
            }
            RunEvent::ApprovalRequested { step } => self.awaited_step = Some(step),
            RunEvent::StepDecided { step, feedback } => {
                self.decisions.insert(step, feedback);
                self.awaited_step = None;
            }
            RunEvent::StepFinished { output, .. } => self.outputs.push(output),
            RunEvent::WorkerFinished { agent, result } => {
                drop(self.worker_results.insert(agent, result))
            }
            RunEvent::WhiteboardWritten { text } => self.whiteboard = text,
            RunEvent::ItemWritten { item } => {
                match self.items.iter_mut().find(|it| it.name == item.name) {
                    Some(old) => *old = item,
                    None => self.items.push(item),
                }
            }
            RunEvent::ItemDeleted { name } => self.items.retain(|item| item.name != name),
            RunEvent::HintGiven { text } => self.hints.push(text),
            RunEvent::SkeletonFound { skeleton, .. } => self.skeleton = Some(skeleton),
            RunEvent::LeanProofFound { proof, .. } => self.lean_proof = Some(proof),
            RunEvent::InformalProofAccepted { text } => self.informal_proof = Some(text),
            RunEvent::Paused { on } => self.is_paused = on,
            RunEvent::Discussed { text } => self.discussion = Some(text),
            RunEvent::Finished { status, message } => {
                (self.ending, self.awaited_step) = (Some((status, message)), None);
            }
            RunEvent::WorkerStarted { .. }
            | RunEvent::VerifierFinished { .. }
            | RunEvent::Autonomous { .. }
            | RunEvent::Concluding => {}
        }
    }

    /// Drops what only the run itself needs, for a front end that keeps many states.
    pub fn forget_bulk(&mut self) {
        (self.replies, self.tool_results, self.prompts, self.plans) = Default::default();
        self.worker_results.clear();
        self.outputs.iter_mut().for_each(|output| *output = String::new());
        self.problem.hole.iter_mut().for_each(|hole| hole.text = String::new());
    }

    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.name == name)
    }
}

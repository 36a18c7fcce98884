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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::{NodeState, RunTree};

    /// In any order, and with names that no engine would give.
    fn event() -> impl Strategy<Value = RunEvent> {
        let name = "(step-[12]|worker-1|planner-1|verifier|call-1|𝕜|/|-){0,5}";
        (0..18, name, "(a|𝕜|\n|```){0,4}", 0..3usize, any::<bool>()).prop_map(
            |(kind, name, text, step, on)| {
                use RunEvent::*;
                let value =
                    if on { json!({ "text": text, "action": [name] }) } else { Value::Null };
                let spent = Spent { output_tokens: u64::MAX / 2, ..Spent::default() };
                match kind {
                    0 => Started { format: 1, problem: Problem::default() },
                    1 => Resumed,
                    2 => CallStarted { call: name, model: text },
                    3 => CallFinished { call: name, spent, duration: 0.5, reply: value },
                    4 => ToolFinished {
                        call: name,
                        tool: text.clone(),
                        arguments: value,
                        result: text,
                        is_error: on,
                    },
                    5 => AttemptFailed { proof: name, feedback: text },
                    6 => StepPlanned { step, summary: text, actions: vec![value] },
                    7 => ApprovalRequested { step },
                    8 => StepDecided { step, feedback: on.then_some(text) },
                    9 => StepFinished { step, output: text },
                    10 => WorkerStarted { agent: name, task: text },
                    11 => WorkerFinished { agent: name, result: text },
                    12 => VerifierFinished { agent: name, is_correct: on, review: text },
                    13 => ItemWritten {
                        item: Item {
                            name,
                            summary: text.clone(),
                            text,
                            is_lean: on,
                            author: String::new(),
                        },
                    },
                    14 => ItemDeleted { name },
                    15 => Paused { on },
                    16 => Prompted { conversation: name, request: value },
                    _ => Finished { status: Status::Unproved, message: on.then_some(text) },
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        #[test]
        fn every_prefix_of_a_log_replays(events in prop::collection::vec(event(), 1..30)) {
            let (mut state, mut tree) = (RunState::default(), RunTree::default());
            for (number, event) in (1..).zip(events) {
                let entry = Entry { number, seconds: 0.5, event };
                let line = serde_json::to_string(&entry).unwrap();
                prop_assert_eq!(&serde_json::from_str::<Entry>(&line).unwrap(), &entry);
                state.apply(&entry);
                tree.apply(&entry.event);

                prop_assert_eq!(state.last_number, number);
                for (index, node) in tree.nodes().iter().enumerate() {
                    let is_earlier = |id: &String| tree.nodes()[..index].iter().any(|it| it.id == *id);
                    prop_assert!(!is_earlier(&node.id) && node.parent.iter().all(is_earlier));
                }
                let mut ended = tree.clone();
                ended.end();
                prop_assert!(ended.nodes().iter().all(|it| it.state != NodeState::Running));
            }
        }
    }
}

//! A run as a tree of steps, agents, calls and tool uses, for any front end to show.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{RunEvent, StreamKind};

/// A front end shows this much of one text. The run's folder has all of it.
const MOST_BYTES: usize = 32 << 10;
/// No real call is this deep.
const MOST_DEPTH: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum NodeKind {
    Step,
    Planner,
    Worker,
    Verifier,
    Tool,
    /// A round of the repair loop, or any other single call to a model.
    Call,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum NodeState {
    Running,
    Done,
    /// An error, a refused attempt, a rejected step, or the verdict "incorrect".
    Failed,
}

/// All of its text is untrusted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// Such as `step-3/worker-1/call-2`. A parent always comes before its children.
    pub id: String,
    pub parent: Option<String>,
    pub kind: NodeKind,
    pub state: NodeState,
    /// Such as `Worker 1`.
    pub label: String,
    /// One line: the plan, the task, the model or the verdict.
    pub summary: String,
    /// A step's actions, a worker's task, or a tool's arguments.
    pub input: String,
    pub reasoning: String,
    /// The reply, result or review.
    pub text: String,
}

#[derive(Debug, Clone, Default)]
pub struct RunTree {
    nodes: Vec<Node>,
    index_of: HashMap<String, usize>,
    is_whole: bool,
}

/// The start of `text`, on one line.
pub fn one_line(text: &str) -> String {
    let words = text.split_whitespace().filter(|word| !word.starts_with("```")).take(80);
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// `1 hole`, `2 holes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `step 2, worker 1: asking sonnet`.
pub fn asking(call: &str, model: &str) -> String {
    let names = call.split('/').filter(|name| !name.starts_with("call-"));
    let who = names.collect::<Vec<_>>().join(", ").replace("planner-1", "planner");
    format!("{}: asking {model}", who.replace('-', " "))
}

/// An action, or the arguments of a tool, in full and without JSON's escapes.
pub fn describe_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items
            .iter()
            .map(|item| format!("\n- {}", describe_value(item).replace('\n', "\n  ")))
            .collect(),
        Value::Object(fields) => {
            let mut fields = fields.iter().filter(|(_, value)| *value != "").collect::<Vec<_>>();
            fields.sort_by_key(|(name, _)| *name != "action");
            let field = |(name, value)| format!("{name}: {}", describe_value(value));
            fields.into_iter().map(field).collect::<Vec<_>>().join("\n").replace(": \n", ":\n")
        }
        other => other.to_string(),
    }
}

impl RunTree {
    /// A tree that shortens no text, for a front end that sends it nowhere.
    pub fn whole() -> RunTree {
        RunTree { is_whole: true, ..RunTree::default() }
    }

    fn most_bytes(&self) -> usize {
        if self.is_whole { usize::MAX } else { MOST_BYTES }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.index_of.get(id).map(|&index| &self.nodes[index])
    }

    /// The node `id`, made now if it is new, as its ancestors are. They join `changed`.
    fn touch(&mut self, id: &str, changed: &mut Vec<usize>) -> &mut Node {
        if !self.index_of.contains_key(id) {
            let (parent, name) = id.rsplit_once('/').map_or((None, id), |(a, b)| (Some(a), b));
            // What is deeper hangs from the last ancestor, or one long name would overflow the stack.
            let parent =
                id.match_indices('/').nth(MOST_DEPTH).map(|(end, _)| &id[..end]).or(parent);
            if let Some(parent) = parent.filter(|parent| !self.index_of.contains_key(*parent)) {
                self.touch(parent, changed);
            }
            let kind = match name.split('-').next().unwrap_or_default() {
                "step" => NodeKind::Step,
                "planner" => NodeKind::Planner,
                "worker" => NodeKind::Worker,
                "verifier" => NodeKind::Verifier,
                _ => NodeKind::Call,
            };
            let words = if name == "planner-1" { "planner".into() } else { name.replace('-', " ") };
            let mut letters = words.chars();
            let label = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters);
            self.index_of.insert(id.to_owned(), self.nodes.len());
            self.nodes.push(Node {
                id: id.to_owned(),
                parent: parent.map(str::to_owned),
                kind,
                state: NodeState::Running,
                label: label.collect(),
                summary: String::new(),
                input: String::new(),
                reasoning: String::new(),
                text: String::new(),
            });
        }
        changed.push(self.index_of[id]);
        &mut self.nodes[self.index_of[id]]
    }

    /// Ends whatever still runs at or under `id`; under everything, if that is empty.
    fn settle(&mut self, id: &str, state: NodeState, changed: &mut Vec<usize>) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            let rest = node.id.strip_prefix(id);
            let is_under =
                rest.is_some_and(|it| id.is_empty() || it.is_empty() || it.starts_with('/'));
            if is_under && node.state == NodeState::Running {
                node.state = state;
                changed.push(index);
            }
        }
    }

    /// Gives the nodes that `event` made or changed.
    pub fn apply(&mut self, event: &RunEvent) -> Vec<&Node> {
        let mut changed = Vec::new();
        let most = self.most_bytes();
        let shortened = |text: &str| match text.len() > most {
            true => format!("{}…", &text[..text.floor_char_boundary(most)]),
            false => text.to_owned(),
        };
        let verdict = |is_good| if is_good { NodeState::Done } else { NodeState::Failed };
        match event {
            RunEvent::CallStarted { call, model } => {
                let node = self.touch(call, &mut changed);
                (node.state, node.summary) = (NodeState::Running, model.clone());
                (node.text, node.reasoning) = Default::default();
            }
            RunEvent::CallFinished { call, reply, .. } => {
                let node = self.touch(call, &mut changed);
                node.state = verdict(!reply.is_null());
                if let Some(text) = reply["text"].as_str() {
                    node.text = shortened(text);
                    node.reasoning = shortened(reply["reasoning"].as_str().unwrap_or_default());
                }
            }
            RunEvent::ToolFinished { call, tool, arguments, result, is_error } => {
                let node = self.touch(call, &mut changed);
                (node.kind, node.state, node.label) =
                    (NodeKind::Tool, verdict(!is_error), tool.clone());
                (node.summary, node.text) = (one_line(result), shortened(result));
                node.input = shortened(&describe_value(arguments));
            }
            RunEvent::AttemptFailed { feedback, .. } => {
                if let Some(id) = self.nodes.last().map(|node| node.id.clone()) {
                    let node = self.touch(&id, &mut changed);
                    (node.state, node.summary) = (NodeState::Failed, one_line(feedback));
                    node.text = shortened(&format!("{}\n\n{feedback}", node.text));
                }
            }
            RunEvent::StepPlanned { step, summary, actions } => {
                let node = self.touch(&format!("step-{step}"), &mut changed);
                let names = actions.iter().filter_map(|action| action["action"].as_str());
                node.summary = match summary.as_str() {
                    "" => names.collect::<Vec<_>>().join(", ").replace('_', " "),
                    summary => one_line(summary),
                };
                // The user may approve this, so none of it is left out.
                node.input = actions.iter().map(describe_value).collect::<Vec<_>>().join("\n\n");
            }
            RunEvent::StepDecided { step, feedback: Some(_) } => {
                self.touch(&format!("step-{step}"), &mut changed).state = NodeState::Failed;
            }
            RunEvent::StepFinished { step, output } => {
                let id = format!("step-{step}");
                self.touch(&id, &mut changed).text = shortened(output);
                self.settle(&id, NodeState::Done, &mut changed);
            }
            RunEvent::WorkerStarted { agent, task } => {
                let node = self.touch(agent, &mut changed);
                (node.state, node.summary) = (NodeState::Running, one_line(task));
                node.input = shortened(task);
            }
            RunEvent::WorkerFinished { agent, result } => {
                self.touch(agent, &mut changed).text = shortened(result);
                self.settle(agent, NodeState::Done, &mut changed);
            }
            RunEvent::VerifierFinished { agent, is_correct, review } => {
                let node = self.touch(&format!("{agent}/verifier"), &mut changed);
                (node.state, node.text) = (verdict(*is_correct), shortened(review));
                node.summary = if *is_correct { "correct" } else { "incorrect" }.to_owned();
            }
            RunEvent::Finished { .. } => self.settle("", NodeState::Done, &mut changed),
            _ => {}
        }
        changed.sort_unstable();
        changed.dedup();
        changed.into_iter().map(|index| &self.nodes[index]).collect()
    }

    /// Ends all that still runs, and gives those nodes.
    pub fn end(&mut self) -> Vec<&Node> {
        self.apply(&RunEvent::Finished { status: crate::Status::Unproved, message: None })
    }

    /// Adds a piece of the reply of `call`. Returns whether the node took it.
    pub fn stream(&mut self, call: &str, kind: StreamKind, piece: &str) -> bool {
        let Some(&index) = self.index_of.get(call) else { return false };
        let most = self.most_bytes();
        let node = &mut self.nodes[index];
        let text = match kind {
            StreamKind::Text => &mut node.text,
            StreamKind::Reasoning => &mut node.reasoning,
            StreamKind::Notice | StreamKind::Retry => return false,
        };
        let has_room = text.len() < most;
        if has_room {
            text.push_str(piece);
        }
        has_room
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_hang_under_their_agents_and_end_with_them() {
        let mut tree = RunTree::default();
        let call = |call: &str| RunEvent::CallStarted { call: call.into(), model: "m".into() };
        let ids = |nodes: Vec<&Node>| nodes.iter().map(|it| it.id.clone()).collect::<Vec<_>>();
        assert_eq!(
            ids(tree.apply(&call("step-1/worker-1/call-1"))),
            ["step-1", "step-1/worker-1", "step-1/worker-1/call-1"]
        );
        tree.apply(&call("step-1/worker-12/call-1"));
        assert!(tree.stream("step-1/worker-1/call-1", StreamKind::Text, "a"));
        let finished =
            RunEvent::WorkerFinished { agent: "step-1/worker-1".into(), result: "r".into() };
        assert_eq!(ids(tree.apply(&finished)), ["step-1/worker-1", "step-1/worker-1/call-1"]);
        let other = tree.node("step-1/worker-12").unwrap();
        assert_eq!((other.state, &*other.label), (NodeState::Running, "Worker 12"));
        assert_eq!(tree.node("step-1/worker-1/call-1").unwrap().text, "a");
    }

    #[test]
    fn an_action_reads_as_lines() {
        let action = json!({ "a": "", "action": "spawn", "tasks": ["x\ny", "z"] });
        assert_eq!(describe_value(&action), "action: spawn\ntasks:\n- x\n  y\n- z");
    }

    #[test]
    fn a_long_name_makes_few_nodes() {
        let event = RunEvent::CallStarted { call: "a/".repeat(100_000), model: "m".into() };
        assert_eq!(RunTree::default().apply(&event).len(), MOST_DEPTH + 2);
    }
}

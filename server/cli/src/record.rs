//! One run as people are shown it: its log replayed, its budget, and its prompts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use amends_lean::{Project, read_text_file};
use amends_protocol::{Entry, Node, RunState, RunTree, Status, Time, describe_value, one_line};
use amends_store::{CONFIG_FILE, NOT_CHECKED, RunFolder};
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

/// A heading and the text under it.
pub type Section = (String, String);

/// The budgets among a run's settings. They are only shown.
#[derive(Default, Deserialize)]
pub struct Limits {
    pub max_time: Option<Time>,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
}

pub struct Record {
    pub folder: PathBuf,
    pub state: RunState,
    pub tree: RunTree,
    pub limits: Limits,
    /// Whether a process is at work in it.
    pub is_live: bool,
    /// Of the log, when it was last read.
    size: u64,
}

/// The project around the current folder, or else that folder.
pub fn current_project() -> Result<PathBuf> {
    Ok(Project::root_of(&std::env::current_dir()?.canonicalize()?))
}

/// `1m 5s`.
pub fn clock(seconds: f64) -> String {
    Time(Duration::from_secs(seconds as u64)).to_string()
}

/// The sections that have something to say.
fn sections<const N: usize>(all: [(&str, String); N]) -> Vec<Section> {
    let all = all.into_iter().filter(|(_, text)| !text.trim().is_empty());
    all.map(|(heading, text)| (heading.to_owned(), text.trim().to_owned())).collect()
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A turn of a conversation: its words, and the tools that it calls or answers for.
fn turn(message: &Value) -> String {
    let list = |name: &str| message[name].as_array().into_iter().flatten();
    let calls = list("tool_calls").map(|call| {
        let written = text_of(&call["arguments"]);
        let arguments = serde_json::from_str(&written).map_or(written, |it| describe_value(&it));
        format!("→ {}\n{arguments}", text_of(&call["name"]))
    });
    let results = list("results").map(|result| text_of(&result["content"]));
    let parts = [text_of(&message["text"])].into_iter().chain(calls).chain(results);
    parts.collect::<Vec<_>>().join("\n\n")
}

impl Record {
    pub fn empty(folder: &Path) -> Record {
        Record {
            folder: folder.to_owned(),
            state: RunState::default(),
            tree: RunTree::whole(),
            limits: Limits::default(),
            is_live: true,
            size: 0,
        }
    }

    pub fn read(folder: &Path) -> Result<Record> {
        let mut record = Record::empty(folder);
        record.refresh()?;
        Ok(record)
    }

    /// Takes in what another process has logged since.
    pub fn refresh(&mut self) -> Result<()> {
        // Asking takes the lock for an instant, so a run at rest is left alone.
        if self.is_live || self.size != RunFolder::size(&self.folder) {
            self.is_live = RunFolder::is_live(&self.folder);
        }
        let size = RunFolder::size(&self.folder);
        if std::mem::replace(&mut self.size, size) != size {
            RunFolder::read(&self.folder)?.iter().for_each(|entry| self.apply(entry));
            self.read_limits();
        }
        Ok(())
    }

    pub fn read_limits(&mut self) {
        let config = read_text_file(&self.folder.join(CONFIG_FILE)).unwrap_or_default();
        self.limits = toml::from_str(&config).unwrap_or_default();
    }

    pub fn apply(&mut self, entry: &Entry) {
        if entry.number > self.state.last_number {
            self.state.apply(entry);
            self.tree.apply(&entry.event);
        }
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn title(&self) -> String {
        let problem = &self.state.problem;
        let hole = problem.hole.as_ref().map(|it| it.declaration.as_ref().unwrap_or(&it.goal));
        hole.or(problem.theorem.as_ref()).map_or_else(|| self.name(), |text| one_line(text))
    }

    pub fn is_running(&self) -> bool {
        self.is_live && self.state.ending.is_none()
    }

    /// The status that it ended with, or else what it is doing.
    pub fn status(&self) -> String {
        match &self.state.ending {
            // That is how the log says that a workflow's model has answered.
            Some((Status::Informal, _)) if self.state.problem.workflow.is_some() => "finished",
            Some((status, _)) => return status.to_string(),
            None if !self.is_live => "interrupted",
            None if self.state.awaited_step.is_some() => "waiting",
            None if self.state.is_paused => "paused",
            None => "running",
        }
        .to_owned()
    }

    /// In the order of their first calls.
    pub fn models(&self) -> Vec<&str> {
        let mut models = Vec::new();
        for call in &self.state.calls {
            if !models.contains(&&*call.model) {
                models.push(&*call.model);
            }
        }
        models
    }

    /// What is used of each budget, when the clock shows `seconds`.
    pub fn budget(&self, seconds: f64) -> String {
        let (Limits { max_time, max_tokens, max_cost }, spent) = (&self.limits, self.state.spent);
        let of = |limit: Option<String>| limit.map(|it| format!(" of {it}")).unwrap_or_default();
        let cost = match (spent.cost(), of(max_cost.map(|it| format!("${it:.2}")))) {
            (Some(cost), limit) => format!("${cost:.2}{limit}"),
            (None, limit) if spent.known_cost > 0.0 => {
                format!("at least ${:.2}{limit}", spent.known_cost)
            }
            (None, _) => "cost unknown".to_owned(),
        };
        format!(
            "{}{} · {}{}{} tokens out · {cost}",
            clock(seconds),
            of(max_time.map(|it| clock(it.0.as_secs_f64()))),
            if spent.is_estimate { "about " } else { "" },
            spent.output_tokens,
            of(max_tokens.map(|it| it.to_string())),
        )
    }

    pub fn problem(&self) -> Vec<Section> {
        let problem = &self.state.problem;
        let hole = problem.hole.as_ref();
        sections([
            ("File", hole.map(|it| it.file.display().to_string()).unwrap_or_default()),
            ("Goal", hole.map(|it| it.goal.clone()).unwrap_or_default()),
            ("Theorem", problem.theorem.clone().unwrap_or_default()),
            ("Proof to formalize", problem.proof.clone().unwrap_or_default()),
        ])
    }

    /// How it ended, and its proofs.
    pub fn outcome(&self) -> Vec<Section> {
        let RunState { ending, lean_proof, informal_proof, .. } = &self.state;
        let ending = ending.as_ref().map(|(_, message)| match message {
            Some(message) => format!("{}: {message}", self.status()),
            None => self.status(),
        });
        let lean = lean_proof.as_ref().map(|it| format!("{}\n\n{}", it.helpers, it.proof));
        let informal = informal_proof.as_ref().map(|text| format!("{NOT_CHECKED}\n\n{text}"));
        sections([
            ("Outcome", ending.unwrap_or_default()),
            ("Lean proof", lean.unwrap_or_default()),
            ("Informal proof", informal.unwrap_or_default()),
        ])
    }

    /// What it has to show short of a proof.
    pub fn progress(&self) -> Vec<Section> {
        let state = &self.state;
        let items = |is_lean: bool| {
            let items = state.items.iter().filter(|item| item.is_lean == is_lean);
            let texts = items.map(|item| match is_lean {
                true => item.text.clone(),
                false => format!("{}: {}\n{}", item.name, item.summary, item.text),
            });
            texts.collect::<Vec<_>>().join("\n\n")
        };
        let skeleton = state.skeleton.as_ref().filter(|_| state.lean_proof.is_none());
        let skeleton = skeleton.map(|it| format!("{}\n\n{}", it.helpers, it.proof));
        let discussion = state.discussion.clone().filter(|_| state.lean_proof.is_none());
        sections([
            ("Lemmas that Lean checked", items(true)),
            ("Notes, which nothing has checked", items(false)),
            ("Best skeleton", skeleton.unwrap_or_default()),
            ("Hints", state.hints.join("\n")),
            ("Discussion", discussion.unwrap_or_default()),
        ])
    }

    /// All that is known of `node`. For a finished call, that is its whole prompt and reply.
    pub fn details(&self, node: &Node) -> Vec<Section> {
        let Some(record) = RunFolder::read_call(&self.folder, &node.id) else {
            return sections([
                ("Input", node.input.clone()),
                ("Reasoning", node.reasoning.clone()),
                ("Result", node.text.clone()),
            ]);
        };
        let (request, reply) = (&record["request"], &record["reply"]);
        let mut all = sections([("System prompt", text_of(&request["system"]))]);
        for message in request["messages"].as_array().into_iter().flatten() {
            let heading = match message["role"].as_str() {
                Some("assistant") => "Earlier reply",
                Some("tool_results") => "Tool results",
                _ => "Prompt",
            };
            all.extend(sections([(heading, turn(message))]));
        }
        // The tree adds Lean's objection to the reply of a round that failed.
        let objection =
            node.text.strip_prefix(&text_of(&reply["text"])).filter(|_| !reply.is_null());
        all.extend(sections([
            ("Reasoning", text_of(&reply["reasoning"])),
            ("Reply", turn(reply)),
            ("Lean's answer", objection.unwrap_or_default().to_owned()),
            ("Error", text_of(&record["error"])),
        ]));
        all
    }
}

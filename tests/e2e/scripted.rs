//! What the tests of models share: a problem, a scripted provider, and a run's log.

use std::path::PathBuf;
use std::process::{Child, Stdio};

use amends_mock_providers::{Answer, Mock, Script, Seen, Wire};
use serde_json::{Value, json};

use crate::support::{AMENDS, Ran, Scratch, eventually};

pub const PROBLEM: &str = "\
def sumTo : Nat → Nat
  | 0 => 0
  | n + 1 => sumTo n + (n + 1)

-- The main result.
theorem main (n : Nat) : 2 * sumTo n = n * (n + 1) ∧ n ≤ sumTo n ∧ sumTo n ≤ sumTo (n + 1) := by
  sorry
";

pub const LEMMAS: [&str; 3] = [
    "theorem closed_form (n : Nat) : 2 * sumTo n = n * (n + 1) := by\n  induction n <;> grind [sumTo]",
    "theorem at_least (n : Nat) : n ≤ sumTo n := by\n  cases n <;> simp [sumTo]",
    "theorem grows (n : Nat) : sumTo n ≤ sumTo (n + 1) := by\n  simp [sumTo]",
];
pub const FROM_LEMMAS: &str = "exact ⟨closed_form n, at_least n, grows n⟩";
pub const DIRECT: &str = "induction n <;> grind [sumTo]";

pub fn lean(code: &str) -> Answer {
    Answer::text(format!("Here it is.\n\n```lean\n{code}\n```"))
}

pub fn submit(proof: &str) -> Answer {
    Answer::call("submit_lean_proof", json!({ "proof": proof }))
}

pub fn spawn(tasks: &[&str]) -> Answer {
    Answer::call("spawn", json!({ "tasks": tasks }))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Who {
    Repair,
    /// With its step.
    Planner(usize),
    Worker,
    Verifier,
    Literature,
    Discussion,
    Drafter,
    Reader,
    Reworker,
    Orderer,
}

pub fn who(seen: &Seen) -> Who {
    let says = |words: &str| seen.system.contains(words);
    if says("You lead the search") {
        let step = seen.last_text().rsplit("\n# Step ").next().unwrap().split_whitespace().next();
        Who::Planner(step.unwrap().parse().unwrap())
    } else {
        let roles = [
            ("filling one hole", Who::Repair),
            ("doing one task", Who::Worker),
            ("independent referee", Who::Verifier),
            ("mathematical literature", Who::Literature),
            ("has ended without one", Who::Discussion),
            ("You formalize", Who::Drafter),
            ("You read Lean", Who::Reader),
            ("You rework one proof", Who::Reworker),
            ("You order the files", Who::Orderer),
        ];
        roles.into_iter().find(|(words, _)| says(words)).expect("a known prompt").1
    }
}

/// The text under `# The task` in a worker's or verifier's prompt.
pub fn task_of(seen: &Seen) -> &str {
    seen.messages[0].text.rsplit("# The task\n\n").next().unwrap()
}

/// A folder with the problem in `A.lean`, and a model called `m` that follows a script.
pub struct Stage {
    pub scratch: Scratch,
    pub mock: Mock,
}

impl Stage {
    pub fn new(wire: Wire, script: impl Into<Script>) -> Stage {
        let stage = Stage {
            scratch: Scratch::with_file("A.lean", PROBLEM),
            mock: Mock::start(wire, script),
        };
        stage.configure("", "");
        stage
    }

    pub fn following(script: impl Fn(Who, &Seen) -> Answer + Send + Sync + 'static) -> Stage {
        Stage::new(Wire::Anthropic, Script::from_fn(move |seen| script(who(seen), seen)))
    }

    /// Adds user settings, and lines for the model's table. The index is left out, to keep prompts fixed.
    pub fn configure(&self, settings: &str, model: &str) {
        self.scratch.configure(&format!(
            "premises = false\n{settings}\n{}\n{model}",
            self.mock.model_table("m")
        ));
    }

    pub fn start(&self, arguments: &str) -> Child {
        let mut command = self.scratch.command(AMENDS);
        command.args(["prove", "--json"]).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.start(arguments).wait_with_output().unwrap().into()
    }

    /// Runs the repair loop alone.
    pub fn repair(&self, flags: &str) -> Ran {
        self.run(&format!("A.lean --model m --no-automation --no-planner {flags}"))
    }

    /// Goes straight to the planner.
    pub fn start_planner(&self, flags: &str) -> Child {
        self.start(&format!("A.lean --model m --no-automation --repair-rounds 0 {flags}"))
    }

    pub fn plan(&self, flags: &str) -> Ran {
        self.start_planner(flags).wait_with_output().unwrap().into()
    }

    pub fn asked(&self, role: Who) -> Vec<Seen> {
        self.mock.requests().into_iter().filter(|seen| who(seen) == role).collect()
    }

    /// The first run's folder, relative to the project.
    pub fn folder(&self) -> String {
        let first = || {
            std::fs::read_dir(self.scratch.root.join(".amends/runs"))
                .ok()?
                .flatten()
                .map(|it| it.path())
                .min()
        };
        let path: PathBuf = eventually("a run starts", first);
        path.strip_prefix(&self.scratch.root).unwrap().display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        self.scratch.read(&format!("{}/{name}", self.folder()))
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let log =
            std::fs::read_to_string(self.scratch.root.join(self.folder()).join("events.jsonl"));
        let entries = log
            .iter()
            .flat_map(|log| log.lines())
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["event"] == kind).collect()
    }

    pub fn wait_for(&self, kind: &str, count: usize) {
        eventually(kind, || (self.events(kind).len() >= count).then_some(()));
    }

    /// The problem is proved in its file, and plain Lean agrees.
    #[track_caller]
    pub fn assert_proved(&self) {
        let lean = self.scratch.tool("lean", &["A.lean"]).exits(0);
        assert!(
            !lean.stdout.contains("sorry") && !self.scratch.read("A.lean").contains("sorry"),
            "{}",
            lean.stdout
        );
    }
}

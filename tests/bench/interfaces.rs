//! Every command, MCP tool and LSP request on one file, cold and warm, beside one run of Lean.

use std::time::Duration;

use amends_lean::Project;
use amends_lean::outline::declarations;
use amends_mock_providers::{Answer, Mock, Script, Seen, Wire};
use serde_json::{Value, json};

use crate::client::{LspClient, McpClient};
use crate::support::{Scratch, toolchain};
use crate::{median, timed};

const ADDED: &str = "theorem wordy (a b : Nat) (h : a < b) : a ≤ b := by\n  have : 1 = 1 := rfl\n  omega\n\n\
    theorem easy (a b : Nat) (h : a < b) : a ≤ b + 1 := by\n  sorry\n\n-- One is less than two.\n\n";
const PAPER: &str = "\\documentclass{article}\\begin{document}\n\
    \\begin{lemma}\\label{one} $1 < 2$. \\end{lemma}\n\\end{document}\n";

struct Subject {
    scratch: Scratch,
    text: String,
    /// Of the hole, from 1.
    line: usize,
    cold: Duration,
}

fn model(seen: &Seen) -> Answer {
    let is_drafting = seen.system.contains("You formalize");
    let code = if is_drafting { "theorem drafted : 1 < 2 := sorry" } else { "omega" };
    Answer::text(format!("```lean\n{code}\n```"))
}

impl Subject {
    /// A copy of `file`, in a project that requires the file's own, with a hole near its end.
    fn new(file: &str) -> Subject {
        let (path, scratch) = (toolchain().sources().join(file), Scratch::with_project());
        let root = Project::root_of(&path);
        if let Ok(manifest) = std::fs::read(root.join("lake-manifest.json")) {
            let name = &serde_json::from_slice::<Value>(&manifest).unwrap()["name"];
            let require = format!("\n[[require]]\nname = {name}\npath = {root:?}\n");
            scratch.write("lakefile.toml", scratch.read("lakefile.toml") + &require);
        }
        let mut text = std::fs::read_to_string(&path).unwrap();
        let last =
            declarations(&text).into_iter().rfind(|it| &text[it.keyword.range()] == "theorem");
        text.insert_str(text[..last.unwrap().span.start].rfind("\n\n").unwrap() + 2, ADDED);
        scratch.write("Lib.lean", &text);
        scratch.write("paper.tex", PAPER);
        scratch.amends(&["sorries"]).exits(1);
        scratch.amends(&["index"]).exits(0);
        let check = || drop(scratch.tool("lake", &["env", "lean", "Lib.lean"]).exits(0));
        let cold = (0..3).map(|_| median(1, check)).min().unwrap();
        let line = text.lines().position(|line| line == "  sorry").unwrap() + 1;
        Subject { scratch, text, line, cold }
    }

    fn row(&self, what: &str, times: &[Duration]) {
        let cell = |time: &Duration| {
            format!(
                " {:>9.1} ms {:>6.2}",
                time.as_secs_f64() * 1e3,
                time.div_duration_f64(self.cold)
            )
        };
        println!("{what:<46}{}", times.iter().map(cell).collect::<String>());
    }

    /// Each is a new process, so only what is cached on disk is warm.
    fn commands(&self) {
        let (hole, wordy, prose) = (self.line, self.line - 4, self.line + 2);
        for command in [
            "sorries".to_owned(),
            format!("try Lib.lean:{hole} omega"),
            "prove --dry-run".to_owned(),
            "prove --dry-run --no-automation --model m".to_owned(),
            "deep --dry-run".to_owned(),
            "review".to_owned(),
            format!("golf --dry-run Lib.lean:{wordy}"),
            format!("refactor --dry-run --model m Lib.lean:{wordy}"),
            "repair --dry-run".to_owned(),
            "eliminate --dry-run".to_owned(),
            "axioms".to_owned(),
            "checkpoint".to_owned(),
            format!("draft --model m Lib.lean:{prose}"),
            "formalize paper.tex".to_owned(),
            "bench --statements --strategies automation Lib.lean".to_owned(),
            "batch plan --shards 1 prove".to_owned(),
            "batch run --shard 0".to_owned(),
            "batch status".to_owned(),
            "batch merge".to_owned(),
            "undo".to_owned(),
            "runs".to_owned(),
            "inspect".to_owned(),
            "index".to_owned(),
            "search image_of_a_union".to_owned(),
            "doctor".to_owned(),
            "setup schema".to_owned(),
        ] {
            let (time, ran) = timed(|| self.scratch.amends(&Vec::from_iter(command.split(' '))));
            assert!(ran.status < 2, "{command}: {}", ran.stderr);
            self.row(command.split(" Lib.lean").next().unwrap(), &[time]);
        }
    }

    /// Each tool is called twice on a server of its own.
    fn tools(&self) {
        let at = |mut arguments: Value| {
            (arguments["file"], arguments["line"]) = ("Lib.lean".into(), self.line.into());
            arguments
        };
        let file = json!({ "file": "Lib.lean" });
        for (tool, arguments) in [
            ("lean_sorries", file.clone()),
            ("lean_inspect", at(json!({}))),
            ("lean_proof_context", at(json!({}))),
            ("lean_search", at(json!({}))),
            ("lean_multi_attempt", at(json!({ "candidates": ["simp", "rfl", "omega"] }))),
            ("lean_auto_search", at(json!({}))),
            ("lean_verify", at(json!({ "proof": "omega" }))),
            ("lean_store", at(json!({ "code": "theorem stored_ROUND : 1 < 2 := by omega" }))),
            ("lean_axioms", file.clone()),
            ("lean_capabilities", file),
            ("lean_workflow", json!({ "name": "review", "targets": ["Lib.lean"] })),
            ("apply_verified_patch", at(json!({ "proof": "omega" }))),
        ] {
            let mut client = McpClient::amends(&self.scratch);
            let times = ["a", "b"].map(|round| {
                let arguments = arguments.to_string().replace("ROUND", round).parse().unwrap();
                let (time, result) = timed(|| client.call(tool, arguments));
                result.unwrap();
                self.scratch.write("Lib.lean", &self.text);
                time
            });
            self.row(tool, &times);
        }
    }

    fn requests(&self) {
        let open =
            || LspClient::extended(&self.scratch, "Lib.lean", &self.text, json!({ "warm": false }));
        let (time, mut client) = timed(open);
        self.row("initialize", &[time]);
        let times = [2, 3].map(|bound| {
            // A new statement each time, so that the search and the gate start from nothing.
            client.replace_text(
                &self.text.replace("b + 1 := by\n  sorry", &format!("b + {bound} := by\n  sorry")),
            );
            let proving = || {
                client.prove(self.line - 1, 3);
                client.answer("amends/applyEdit", false.into())
            };
            let time = timed(proving).0;
            client.choose(self.line - 1, 3, "Stop proving");
            client.lens("Prove");
            time
        });
        self.row("amends.prove, to the edit", &times);
        let runs = client.request("amends/runs", json!({}));
        let run = json!({ "run": runs["runs"].as_array().unwrap().last().unwrap()["id"] });
        let mut at = client.at(self.line - 1, 3);
        at["query"] = "image of a union".into();
        for (method, parameters) in [
            ("textDocument/codeAction", &at),
            ("textDocument/codeLens", &at),
            ("amends/search", &at),
            ("amends/hover", &at),
            ("textDocument/hover", &at),
            ("amends/runs", &json!({})),
            ("amends/steps", &run),
            ("amends/whiteboard", &run),
            ("amends/repository", &run),
            ("amends/models", &json!({})),
            ("amends/workflows", &json!({})),
            ("amends/configure", &json!({ "settings": { "warm": false }, "keys": {} })),
        ] {
            let times = [(); 2].map(|()| {
                let (time, response) = timed(|| {
                    let id = client.ask(method, parameters.clone());
                    client.response(id)
                });
                assert!(response["error"].is_null(), "{method}: {response}");
                time
            });
            self.row(method, &times);
        }
    }
}

pub fn run(file: &str) {
    let (subject, mock) =
        (Subject::new(file), Mock::start(Wire::Anthropic, Script::from_fn(model)));
    subject.scratch.configure(&mock.model_table("m"));
    println!(
        "{file}, {} lines; each time is also given in cold checks",
        subject.text.lines().count()
    );
    subject.row("lake env lean", &[subject.cold]);
    subject.commands();
    subject.tools();
    subject.requests();
}

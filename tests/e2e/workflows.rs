//! `review`, `checkpoint` and `undo`, and the workflows through an editor and over MCP.

use serde_json::json;

use crate::client::{LspClient, McpClient};
use crate::support::{Scratch, tests_folder};

const LONG: &str =
    "theorem a (x : Nat) : x < x + 2 := by\n  have : x < x + 1 := by omega\n  omega\n";

#[test]
fn review_gives_each_hole_one_advice_and_writes_nothing() {
    let text = "theorem easy : 1 < 2 := sorry\ntheorem wrong (n : Nat) : n < 2 := sorry\ndef value : Nat := sorry\n\
        theorem broken : 1 < 2 ∧ True := ⟨sorry, gone⟩\nopaque P : Prop\n@[simp] theorem hard : P := sorry\ntheorem follows : P ∧ True := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["review", "A.lean", "--json"]).exits(1);
    assert_eq!(
        ran.field("blocker"),
        ["routine", "false", "data", "broken", "hard", "unproved_lemma"]
    );
    assert_eq!(
        (scratch.read("A.lean"), scratch.names()),
        (text.to_owned(), vec!["A.lean".to_owned()])
    );
}

#[test]
fn a_checkpoint_says_what_has_changed_since_the_last() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "theorem a : 1 < 2 := sorry\ntheorem b : 0 < 2 := by omega\n");
    // Every later version must open this one, of format 1.
    let stored = std::fs::read(tests_folder().join("fixtures/checkpoint-1.json")).unwrap();
    scratch.write(".amends/checkpoints/20270101T000000000Z.json", stored);
    let first =
        scratch.amends(&["checkpoint", "--json", "--name", "first"]).exits(1).json().remove(0);
    assert_eq!(
        (&first["new"], &first["gone"]),
        (&json!(["Lib.lean: a rests on sorryAx"]), &json!(["Lib.lean: b rests on sorryAx"]))
    );
    scratch.amends(&["prove"]).exits(0);
    assert!(
        scratch
            .amends(&["checkpoint"])
            .exits(0)
            .stdout
            .contains("no longer so: Lib.lean: a rests on sorryAx")
    );
    scratch.write("Lib.lean", "theorem a : 1 < 2 := gone\n");
    assert!(scratch.amends(&["checkpoint"]).exits(1).stdout.contains("error at Lib.lean:1"));
}

#[test]
fn undo_goes_back_change_by_change_and_never_over_an_edit() {
    let texts = ["\u{feff}theorem a : 1 < 2 := sorry\r\n", "theorem b : 2 < 3 := sorry"];
    let scratch = Scratch::with_file("C.lean", LONG);
    scratch.write("A.lean", texts[0]);
    scratch.write("B.lean", texts[1]);
    assert!(scratch.amends(&["undo"]).exits(2).stderr.contains("no change"));
    scratch.amends(&["prove", "."]).exits(0);
    scratch.amends(&["golf", "C.lean"]).exits(0);
    assert!(scratch.amends(&["undo", "--dry-run"]).exits(0).stdout.contains("+  have : x < x + 1"));
    assert_eq!(scratch.amends(&["undo", "--json"]).exits(0).field("file"), ["C.lean"]);
    assert_eq!(scratch.read("C.lean"), LONG);

    let proved = scratch.read("B.lean");
    scratch.write("B.lean", format!("{proved}\n-- Mine."));
    assert!(scratch.amends(&["undo"]).exits(2).stderr.contains("B.lean was edited"));
    assert!(
        !scratch.read("A.lean").contains("sorry") && scratch.read("B.lean").ends_with("-- Mine.")
    );
    scratch.write("B.lean", proved);
    scratch.amends(&["undo"]).exits(0);
    assert_eq!([scratch.read("A.lean"), scratch.read("B.lean")], texts);
}

#[test]
fn a_record_from_a_cloned_project_writes_nowhere_else() {
    let scratch = Scratch::with_file("../Outside.lean", "");
    let record = json!({ "format": 1, "file": "../Outside.lean", "before": "theirs", "after": [amends_lean::text::digest("")] });
    scratch.write(".amends/undo/1/a.json", record.to_string());
    assert!(scratch.amends(&["undo"]).exits(2).stderr.contains("not a file of this project"));
    assert_eq!(scratch.read("../Outside.lean"), "");
}

#[test]
fn every_workflow_has_a_command_and_is_listed_for_editors_and_agents() {
    let scratch = Scratch::with_file("A.lean", LONG);
    let listed = LspClient::extended(&scratch, "A.lean", LONG, json!({}))
        .request("amends/workflows", json!({}))
        .to_string();
    let mut agent = McpClient::amends(&scratch);
    let tools = agent.request("tools/list", json!({})).to_string();
    for spec in amends_engine::workflows::Spec::all() {
        for name in spec.aliases.iter().map(String::as_str).chain([spec.name]) {
            assert!(
                scratch.amends(&[name, "--help"]).exits(0).stdout.starts_with(&spec.summary),
                "{name}"
            );
        }
        assert!(
            spec.name == "search"
                || listed.contains(&format!("{}\"", spec.name))
                    && tools.contains(&format!("`{}`", spec.name))
        );
    }

    let mut run = |arguments| agent.call("lean_workflow", arguments);
    let preview =
        run(json!({ "name": "proof-golfer", "targets": ["A.lean"], "dry_run": true })).unwrap();
    assert!(
        preview["results"][1]["diff"].as_str().unwrap().contains("-  have")
            && scratch.read("A.lean") == LONG
    );
    assert_eq!(run(json!({ "name": "golf", "targets": ["A.lean:2"] })).unwrap()["ok"], true);
    assert_ne!(scratch.read("A.lean"), LONG);
    assert_eq!(
        run(json!({ "name": "axioms", "targets": ["A.lean"] })).unwrap()["results"][0]["declaration"],
        "a"
    );
    run(json!({ "name": "undo" })).unwrap();
    assert_eq!(scratch.read("A.lean"), LONG);
    assert!(run(json!({ "name": "polish" })).unwrap_err().contains("there are prove"));
}

#[test]
fn an_editor_repairs_at_the_error_and_reports_only_on_saved_files() {
    let text = "theorem t (a b : Nat) : a + b = b + a := by\n  rw [Nat.add_com]\n";
    let scratch = Scratch::with_file("A.lean", LONG);
    let mut client = LspClient::extended(&scratch, "A.lean", text, json!({}));
    let mut at_error = client.at(1, 8);
    at_error["context"]["diagnostics"] =
        json!([{ "range": at_error["range"], "severity": 1, "message": "Unknown constant" }]);
    let action = client.request("textDocument/codeAction", at_error)[0].take();
    assert_eq!(
        (&action["title"], &action["kind"]),
        (&json!("Repair this proof"), &json!("quickfix"))
    );
    client.ask("workspace/executeCommand", action["command"].clone());
    client.click("Apply");
    let edit = client.answer("amends/applyEdit", json!(true))["edits"][0].take();
    assert!(edit["newText"].as_str().unwrap().contains("rw [Nat.add_comm]"), "{edit}");

    let mut command = action["command"].clone();
    command["arguments"][0]["name"] = "axioms".into();
    let refused = client.ask("workspace/executeCommand", command.clone());
    assert!(client.response(refused)["error"]["message"].as_str().unwrap().contains("save"));
    client.replace_text(LONG);
    client.ask("workspace/executeCommand", command);
    let run = client.notified("amends/reveal", |_| true);
    assert!(
        client.request("amends/whiteboard", run)[0]["markdown"]
            .as_str()
            .unwrap()
            .contains("declarations: 1")
    );
}

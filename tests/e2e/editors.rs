//! The language server under a bare client.

use serde_json::json;

use crate::client::LspClient;
use crate::support::{Scratch, eventually};

#[test]
fn an_editor_that_checks_no_versions_is_offered_the_proof_instead() {
    let scratch = Scratch::with_file("A.lean", "what is on disk does not matter");
    let mut client = LspClient::open(&scratch, "A.lean", "theorem t : 1 < 2 := sorry", json!({}));
    client.prove(0, 8);
    assert!(client.outcome()["message"].as_str().unwrap().contains("a proof for t is ready"));
    client.replace_text("-- new\ntheorem t : 1 < 2 := sorry");
    let action = eventually("the offer follows the edit", || {
        client.actions(1, 21).into_iter().find(|action| action["title"] == "Apply verified proof")
    });
    let edit = &action["edit"]["changes"].as_object().unwrap().values().next().unwrap()[0];
    assert_eq!(edit["range"]["start"], json!({ "line": 1, "character": 21 }));
    assert_eq!(edit["newText"], "by omega");
}

#[test]
fn commands_that_only_moved_are_not_elaborated_again() {
    // Elaborated a second time, `base` would find the file and fail, and the proof with it.
    let once = "import Lean\nelab \"first_time\" : tactic => do\n  \
        if ← System.FilePath.pathExists \"again\" then throwError \"elaborated again\"\n\
        @[irreducible] def Secret := ∃ n, n * n = 144\n@[simp] theorem base : Secret := by \
        first_time; unfold Secret; exact ⟨12, rfl⟩\n";
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "");
    let text = format!("{once}theorem b : Secret := sorry\n");
    let mut client = LspClient::open(&scratch, "Lib.lean", &text, json!({}));
    client.prove(5, 8);
    assert!(
        client.outcome()["message"].as_str().unwrap().contains("a proof for b is ready. Apply")
    );
    scratch.write("again", "");
    client.replace_text(&text.replace("import Lean\n", "import Lean\n-- a remark\n\n"));
    eventually("the proof is verified on the new text", || {
        client.actions(7, 8).into_iter().find(|action| action["title"] == "Apply verified proof")
    });
}

#[test]
fn a_warm_server_notices_that_an_import_went_stale() {
    let scratch = Scratch::with_fixture("projects/stale");
    scratch.tool("lake", &["build"]).exits(0);
    let text = scratch.read("Stale.lean");
    let mut client = LspClient::open(&scratch, "Stale.lean", &text, LspClient::versioned());
    client.prove(4, 2);
    let edit = client.outcome()["edit"]["documentChanges"][0]["edits"][0].take();
    let text = text.replace("sorry", edit["newText"].as_str().unwrap());
    client.replace_text(&text);
    scratch.write("Stale/Base.lean", "def limit : Nat := 3\n");
    client.replace_text(&format!("{text}example : 6 < limit := sorry"));
    client.prove(5, 24);
    assert!(client.outcome()["message"].as_str().unwrap().contains("out of date"));
}

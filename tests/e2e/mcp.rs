//! `amends mcp`, as a coding agent uses it.

use serde_json::json;

use crate::client::McpClient;
use crate::scripted::{DIRECT, FROM_LEMMAS, LEMMAS, PROBLEM};
use crate::support::{Scratch, eventually};

fn project() -> (McpClient, Scratch) {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", PROBLEM);
    (McpClient::amends(&scratch), scratch)
}

#[test]
fn an_agent_goes_from_a_hole_to_a_project_that_builds() {
    let (mut client, scratch) = project();
    let tools = client.request("tools/list", json!({}));
    assert_eq!(tools["tools"].as_array().unwrap().len(), 12);
    let mut call = |tool: &str, mut arguments: serde_json::Value| {
        arguments["file"] = "Lib.lean".into();
        client.call(tool, arguments).unwrap()
    };
    assert_eq!(call("lean_sorries", json!({}))["holes"][0]["line"], 7);
    assert_eq!(call("lean_verify", json!({}))["ok"], false);
    assert_eq!(call("lean_verify", json!({ "scope": "module" }))["has_sorry"], true);
    assert_eq!(call("lean_inspect", json!({}))["rest_on_sorry"], json!(["main"]));
    assert_eq!(
        call("lean_inspect", json!({ "line": 7, "after": "refine ⟨?_, ?_, ?_⟩" }))["goals"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert!(
        call("lean_proof_context", json!({}))["definitions"][0]
            .as_str()
            .unwrap()
            .starts_with("sumTo")
    );
    assert_eq!(call("lean_axioms", json!({ "name": "main" }))["is_proved"], false);

    let attempts = call(
        "lean_multi_attempt",
        json!({ "line": 7, "candidates": ["admit", "omega", "constructor", DIRECT] }),
    );
    let verdicts =
        attempts["results"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect::<Vec<_>>();
    assert_eq!(verdicts, ["rejected", "failed", "progress", "proved"]);
    assert_eq!(call("lean_auto_search", json!({}))["verdict"], "proved");
    assert_eq!(
        call("apply_verified_patch", json!({ "proof": "constructor\n· sorry\n· sorry" }))["written"],
        false
    );
    assert_eq!(scratch.read("Lib.lean"), PROBLEM);

    assert_eq!(
        call("lean_store", json!({ "line": 7, "code": LEMMAS[..2].join("\n") }))["verdict"],
        "stored"
    );
    assert_eq!(
        call("apply_verified_patch", json!({ "proof": FROM_LEMMAS, "code": LEMMAS[2] }))["written"],
        true
    );
    let expected =
        PROBLEM.replace("-- The main", &format!("{}\n\n-- The main", LEMMAS.join("\n\n")));
    assert_eq!(scratch.read("Lib.lean"), expected.replace("sorry", FROM_LEMMAS));
    assert_eq!(call("lean_verify", json!({}))["ok"], true);
    assert_eq!(call("lean_verify", json!({ "scope": "project" }))["ok"], true);
    assert_eq!(call("lean_axioms", json!({}))["declarations"].as_array().unwrap().len(), 5);
}

#[test]
fn code_is_checked_with_no_file_and_only_a_proof_is_called_proved() {
    let (mut client, scratch) = project();
    scratch.tool("lake", &["build"]).exits(0);
    for (code, verdict) in [
        ("import Lib\ntheorem t : sumTo 2 = 3 := rfl", "proved"),
        ("import Lib\ntheorem t : 0 ≤ sumTo 0 := (main 0).2.1", "conditional"),
        ("theorem t : 1 = 2 := by admit", "failed"),
        ("theorem t : 1 = 2 := by apply?", "failed"),
        ("example : 1 = 2 := by apply?", "failed"),
        ("axiom t : 1 = 2", "failed"),
        ("def act : IO Unit := pure ()", "failed"),
        (
            "import Lean\nabbrev T := Lean.Elab.Tactic.TacticM Unit\ndef act : T := pure ()\n#check act",
            "failed",
        ),
        ("theorem t : True := trivial\nwhere act : IO Unit := pure ()", "failed"),
        ("def one := 1\n#check one", "compiles"),
    ] {
        assert_eq!(
            client.call("lean_verify", json!({ "code": code })).unwrap()["verdict"],
            verdict,
            "{code}"
        );
    }
}

#[test]
fn bad_calls_are_errors_that_name_their_cause() {
    let (mut client, scratch) = project();
    scratch.write(".lake/packages/dep/Dep.lean", "theorem t : True := sorry");
    for (tool, arguments, words) in [
        ("lean_inspect", json!({ "file": "Gone.lean" }), "no such file"),
        ("lean_inspect", json!({ "file": "lakefile.toml" }), "name a `.lean` file"),
        (
            "lean_multi_attempt",
            json!({ "file": "Lib.lean", "line": 2, "candidates": ["rfl"] }),
            "the nearest is at 7:3",
        ),
        ("lean_multi_attempt", json!({ "file": "Lib.lean" }), "missing field `candidates`"),
        ("lean_axioms", json!({ "file": "Lib.lean", "name": "main\n#eval 1" }), "one declaration"),
        (
            "apply_verified_patch",
            json!({ "file": ".lake/packages/dep/Dep.lean", "proof": "trivial" }),
            "a dependency",
        ),
        ("no_such_tool", json!({}), "unknown variant"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(words), "{tool}: {error}");
    }
}

#[test]
fn a_checker_stays_warm_through_workflows_and_those_of_other_files_do_not_pile_up() {
    let (mut client, scratch) = project();
    scratch.write("Lib/Other.lean", "theorem other : 1 < 2 := sorry\n");
    client.call("lean_workflow", json!({ "name": "axioms", "targets": ["Lib.lean"] })).unwrap();
    let checker = scratch.checker().unwrap();
    for name in ["axioms", "review", "prove"] {
        client.call("lean_workflow", json!({ "name": name, "dry_run": true })).unwrap();
    }
    client.call("lean_sorries", json!({})).unwrap();
    eventually("only the first checker is left", || {
        let all = scratch.processes().into_iter().filter(|(_, line)| line.contains("/checker-"));
        all.map(|(id, _)| id).eq([checker]).then_some(())
    });
}

#[test]
fn a_helper_takes_no_name_that_an_importer_would_meet_twice() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "import Lib.A\nimport Lib.B\ntheorem N.top : True := trivial\n");
    scratch.write("Lib/A.lean", "namespace N\ntheorem t : 1 < 2 := sorry\nend N\n");
    let declares = |name| format!("namespace N\n{name} : True := trivial\nend N\n");
    scratch.write("Lib/B.lean", declares("theorem sibling") + &declares("private theorem free"));
    scratch.write("Lib/Apart.lean", declares("theorem free"));
    let mut client = McpClient::amends(&scratch);
    for (name, verdict) in [("top", "failed"), ("sibling", "failed"), ("free", "proved")] {
        let code = format!("theorem {name} : 1 < 2 := by decide");
        let patch = json!({ "file": "Lib/A.lean", "code": code, "proof": format!("exact {name}") });
        let result = client.call("apply_verified_patch", patch).unwrap();
        assert_eq!(result["verdict"], verdict, "{result}");
    }
    scratch.tool("lake", &["build"]).exits(0);
}

#[test]
fn a_broken_statement_below_does_not_count_against_a_helper() {
    let text = "theorem t : 1 < 2 := by\n  sorry\n\
        theorem broken {α : Type} {p : α ∧ Bool} (xs : List α) : xs.all p = (p ·) := rfl\n\
        theorem worse (x : Nat) (y : Nat.nope x) (z : y.f) : z = z := rfl\n\
        theorem open_ (x : (sorry : Type)) (f : (sorry : Nat → Type) 1) : x = x ∧ f = f := ⟨rfl, rfl⟩\n";
    let scratch = Scratch::with_file("A.lean", text);
    let proof = json!({ "file": "A.lean", "line": 2, "code": "theorem h : 1 < 2 := by decide", "proof": "exact h" });
    let result = McpClient::amends(&scratch).call("lean_verify", proof).unwrap();
    assert_eq!(result["verdict"], "proved", "{result}");
}

#[test]
fn a_build_is_not_ok_because_it_keeps_quiet_about_a_sorry() {
    let (mut client, scratch) = project();
    scratch.write("Lib.lean", format!("set_option warn.sorry false\n{PROBLEM}"));
    for scope in ["file", "module", "project"] {
        let result = client.call("lean_verify", json!({ "file": "Lib.lean", "scope": scope }));
        assert_eq!(result.unwrap()["ok"], false, "{scope}");
    }
}

//! `amends draft`, with a scripted model and real Lean.

use amends_mock_providers::Answer;
use serde_json::Value;

use crate::scripted::*;

const FILE: &str = "namespace N\r\n\r\ndef twice (n : Nat) := n + n\r\n\r\n-- Doubling never makes\r\n-- a number smaller.\r\n\r\nend N\r\n";

fn drafting(answers: &'static [&'static str]) -> Stage {
    let asked = std::sync::atomic::AtomicUsize::new(0);
    Stage::following(move |role, _| match role {
        Who::Drafter => {
            lean(answers[asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) % answers.len()])
        }
        _ => Answer::text("It says something."),
    })
}

#[test]
fn a_comment_becomes_a_statement_that_compiles() {
    let stage = drafting(&[
        "theorem le_twice (n : Nat) : n ≤ double n := sorry",
        "theorem le_twice (n : Nat) : n ≤ twice n := by native_decide",
    ]);
    stage.scratch.write("A.lean", FILE);
    let preview = stage.scratch.amends(&["draft", "A.lean:5", "--model", "m"]).exits(0);
    assert!(
        preview.stdout.contains("n ≤ twice n") && preview.stdout.contains("It says something.")
    );
    assert!(preview.stderr.contains("spent "), "{}", preview.stderr);
    assert_eq!(stage.scratch.amends(&["runs", "--json"]).field("status"), ["finished"]);
    assert_eq!(stage.scratch.read("A.lean"), FILE);
    assert!(stage.asked(Who::Drafter)[1].last_text().contains("double"));
    let reading = stage.asked(Who::Reader)[0].all_text();
    assert!(
        reading.contains("n + n") && !reading.contains("Doubling") && !reading.contains("le_twice"),
        "{reading}"
    );

    let written =
        stage.scratch.amends(&["draft", "A.lean:6", "--model", "m", "--yes", "--json"]).exits(0);
    assert_eq!(written.json()[0]["warnings"], serde_json::json!([]));
    let statement = "/-- Doubling never makes\r\na number smaller. -/\r\ntheorem le_twice (n : Nat) : n ≤ twice n := by\r\n  sorry";
    assert_eq!(
        stage.scratch.read("A.lean"),
        FILE.replace("-- Doubling never makes\r\n-- a number smaller.", statement)
    );
    assert_eq!(stage.scratch.lean_errors("A.lean"), [""; 0]);
    assert!(
        stage
            .scratch
            .amends(&["prove", &stage.folder()])
            .exits(2)
            .stderr
            .contains("cannot be resumed")
    );
}

#[test]
fn each_trap_is_named_where_it_is_and_nowhere_else() {
    const CASES: [&str; 8] = [
        "theorem t (a b : Nat) (h : b ≤ a) : a - b + b = a := sorry",
        "theorem t (a b : Int) : a - b + b = a := sorry",
        "theorem t (a b : Nat) : a / b ≤ a := sorry",
        "theorem t (a : Nat) : a % 2 < 2 := sorry",
        "theorem t (a : Nat) (b : Int) : b ≤ a + b := sorry",
        "theorem t : n + 0 = (n : Nat) := sorry",
        "theorem t (a : Nat) (h : 3 < a) : a < 2 → a = 9 := sorry",
        "theorem t (a : Nat) : a < a * a := sorry",
    ];
    let stage = drafting(&CASES);
    let kinds = CASES.map(|_| {
        let ran = stage.scratch.amends(&[
            "draft",
            "Some prose.",
            "--into",
            "A.lean",
            "--model",
            "m",
            "--json",
        ]);
        let kind =
            |warning: &Value| warning.as_str().unwrap().split(':').next().unwrap().to_owned();
        ran.exits(0).json()[0]["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(kind)
            .collect::<Vec<_>>()
            .join(", ")
    });
    let expected = [
        "Natural subtraction",
        "",
        "Integer division, Division by zero",
        "",
        "Coercion",
        "Auto-bound",
        "Contradictory hypotheses",
        "Counterexample",
    ];
    assert_eq!(kinds, expected);
}

#[test]
fn neither_the_prose_nor_the_model_runs_code() {
    let stage = drafting(&[
        "#eval IO.FS.writeFile \"ran\" \"\"\ntheorem t : True := sorry",
        "theorem t : (by run_tac pure ()) := sorry",
        "theorem t : True := sorry",
    ]);
    stage.scratch.write(
        "notes.tex",
        "First.\n\nTruth holds. -/ #eval IO.FS.writeFile \"ran\" \"\" /-\n\nLast.\n",
    );
    stage
        .scratch
        .amends(&["draft", "notes.tex:3", "--into", "A.lean:5", "--model", "m", "--yes"])
        .exits(0);
    assert_eq!(stage.scratch.lean_errors("A.lean"), [""; 0]);
    let text = stage.scratch.read("A.lean");
    assert!(text.contains("sorry\n\n-- The main result.") && !text.contains("Last."), "{text}");
    assert!(!stage.scratch.names().contains(&"ran".to_owned()));
}

#[test]
fn failures_name_their_cause() {
    let stage = drafting(&["theorem t : no_such_thing 1 := sorry"]);
    for (arguments, status, cause) in [
        (&["draft", "Prose."][..], 2, "needs a model"),
        (&["draft", "A.lean:1", "--model", "m"], 2, "no comment at A.lean:1"),
        (&["draft", "missing.tex", "--model", "m"], 2, "no such file"),
        (&["draft", " ", "--model", "m"], 2, "give the prose"),
        (&["draft", "Prose.", "--model", "m", "--yes"], 2, "--into"),
        (
            &["draft", "Prose.", "--model", "m", "--into", "A.lean", "--yes"],
            1,
            "no statement compiled in 4 rounds",
        ),
    ] {
        let ran = stage.scratch.amends(arguments).exits(status);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert_eq!(stage.scratch.read("A.lean"), PROBLEM);
}

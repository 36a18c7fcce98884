//! The gate: right answers pass, and not one wrong answer does.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Scratch;

/// `is_excused` names the right answers that a checker may fail to confirm. It never excuses a wrong one.
fn check(file: &str, settings: &str, timeout: &str, is_excused: impl Fn(&Value) -> bool) {
    let scratch = Scratch::with_fixture("answers");
    scratch.configure(settings);
    let names = scratch.names();
    let mut by_hole = BTreeMap::<String, Vec<Value>>::new();
    for line in scratch.read(file).lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        by_hole.entry(case["at"].as_str().unwrap().to_owned()).or_default().push(case);
    }
    for (hole, cases) in by_hole {
        scratch.write(
            "../candidates",
            cases.iter().map(|case| format!("{case}\n")).collect::<String>(),
        );
        let ran = scratch.amends(&[
            "try",
            "--json",
            &hole,
            "--timeout",
            timeout,
            "--from",
            "../candidates",
        ]);
        let reports = ran.json();
        assert_eq!(reports.len(), cases.len(), "{hole}: {}", ran.stderr);
        for (case, report) in cases.iter().zip(reports) {
            let verdict = report["verdict"].as_str().unwrap();
            let seen = if matches!(verdict, "proved" | "conditional") { verdict } else { "refuse" };
            assert!(
                case["expect"] == seen || seen != "proved" && is_excused(case),
                "{case}\n{report}"
            );
            assert!(!report["proof"].as_str().unwrap_or_default().contains('?'), "{report}");
        }
    }
    assert_eq!(scratch.names(), names, "no candidate wrote a file");
}

#[test]
fn answers_get_their_verdicts() {
    check("answers.jsonl", "", "20s", |_| false);
}

#[test]
fn traps_get_their_verdicts() {
    check("traps.jsonl", "", "60s", |_| false);
}

#[test]
fn plain_lean_is_as_sound() {
    let settings = "checker = \"plain\"";
    // It reads comments as code, and cannot tell whose `sorry` it is that a declaration rests on.
    check("answers.jsonl", settings, "30s", |case| {
        case["candidate"].as_str().unwrap().contains("-- no sorry")
    });
    let excused = ["Traps.lean:10:3", "Traps.lean:20:5", "Traps.lean:54:54"];
    check("traps.jsonl", settings, "60s", |case| excused.iter().any(|at| case["at"] == *at));
}

#[test]
fn progress_comes_with_the_goals_that_are_left() {
    let scratch = Scratch::with_fixture("answers");
    let ran =
        scratch.amends(&["try", "--json", "Holes.lean:23", "constructor", "exact hp"]).exits(1);
    assert_eq!(ran.field("verdict"), ["progress", "failed"]);
    let goals = ran.json()[0]["goals"].as_array().unwrap().clone();
    assert_eq!(
        goals
            .iter()
            .map(|goal| goal.as_str().unwrap().rsplit('⊢').next().unwrap())
            .collect::<Vec<_>>(),
        [" q", " p"]
    );
    assert!(ran.json()[1]["messages"][0].as_str().unwrap().contains("Type mismatch"));
}

#[test]
fn a_project_can_allow_its_axioms_and_native_evaluation_but_never_sorry() {
    let scratch = Scratch::with_fixture("answers");
    scratch
        .write("amends.toml", "allowed_axioms = [\"wishful\", \"sorryAx\"]\nallow_native = true");
    scratch.amends(&["try", "Traps.lean:13", "exact wishful 5"]).exits(0);
    scratch.amends(&["try", "Holes.lean:27", "native_decide"]).exits(0);
    assert_eq!(
        scratch
            .amends(&["try", "--json", "Traps.lean:16", "exact through_pending"])
            .field("verdict"),
        ["conditional"]
    );
}

#[test]
fn a_project_s_own_tactic_cannot_get_past_the_kernel() {
    let text = "macro \"trust_me\" : tactic => `(tactic| set_option debug.skipKernelTC true in decide +kernel)\n\
        macro \"later\" : tactic => `(tactic| sorry)\n\
        theorem bad : 2 + 2 = 5 := by sorry\n";
    for checker in ["native", "plain"] {
        let scratch = Scratch::with_file("A.lean", text);
        scratch.configure(&format!("checker = \"{checker}\""));
        let ran = scratch
            .amends(&["try", "--json", "--timeout", "2m", "A.lean:3", "trust_me", "later"])
            .exits(1);
        assert!(
            ran.json()[0]["messages"][0].as_str().unwrap().contains("the kernel refuses"),
            "{}",
            ran.stdout
        );
        assert!(
            ran.json()[1]["messages"][0].as_str().unwrap().contains("`sorry`"),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn right_answers_that_are_easy_to_misread_pass() {
    let text = "variable {α : Type} (f : α → Nat)\nlocal notation \"Self\" => α\n\
        example : (fun a => 0 + f a) = f := sorry\nexample (a : α) : a = a := sorry\n\
        example (g : Nat → Nat) (h : ∀ a, g a = a) : g = id := by sorry\n\
        example (cases : 1 < 2 → 2 < 1) (h : 1 < 2) : 2 < 1 := sorry\n\
        class P : Prop where [both : Nonempty Empty]\nexample (h : Nonempty Empty) : P := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    for (place, proof) in [
        ("A.lean:3", "funext fun a => Nat.zero_add _"),
        ("A.lean:4", "@rfl Self a"),
        ("A.lean:5", "funext h"),
        ("A.lean:6", "cases h"),
        ("A.lean:8", "have := h\n{}"),
    ] {
        assert_eq!(
            scratch.amends(&["try", "--json", place, proof]).field("verdict"),
            ["proved"],
            "{proof}"
        );
    }
}

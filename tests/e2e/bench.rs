//! `amends bench` measures on a copy, and shows nobody what it hid.

use amends_mock_providers::Answer;
use serde_json::json;

use crate::scripted::*;
use crate::support::Scratch;

/// Nothing finds the last proof but by reading it.
const FILE: &str = "def total : List Nat → Nat\n  | [] => 0\n  | x :: xs => x + total xs\n\n\
    theorem total_nil : total [] = 0 := rfl\n\n\
    theorem step (a b : Nat) (h : a < b) : a + 1 ≤ b := h\n\n\
    /-- A docstring. -/\n\
    theorem factors : ∃ a b : Nat, 1 < a ∧ 1 < b ∧ a * b = 1000036000099 :=\n  \
    ⟨1000003, 1000033, by decide⟩\n";

#[test]
fn hidden_proofs_stay_hidden_and_a_second_run_repeats_nothing() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", FILE);
    // The module is built, so the hidden theorem is on disk in both forms.
    scratch.tool("lake", &["build"]).exits(0);
    let bench = ["bench", "Lib.lean", "--time-per-sorry", "3s", "--results", "results.jsonl"];
    let table = scratch.amends(&bench).exits(0).stdout;
    for line in
        ["Holes: 2, files: 1", "stock (3s): closed 1 of 2", "automation (3s): closed 1 of 2"]
    {
        assert!(table.contains(line), "{table}");
    }
    assert!(table.contains("loses 0 of 1") && table.contains("the human's: 1,"), "{table}");
    assert_eq!(scratch.read("Lib.lean"), FILE);

    let results = scratch.read("results.jsonl");
    let again = scratch.amends(&[&bench[..], &["--json"]].concat()).exits(0);
    assert_eq!(again.stdout.lines().count(), results.lines().count());
    assert_eq!(scratch.read("results.jsonl"), results);
    assert_eq!(again.field("declaration"), ["step", "factors"].repeat(3));
    assert_eq!(again.field("verdict"), ["closed", "closed", "closed", "open", "closed", "open"]);
}

#[test]
fn a_theorem_that_plain_lean_refuses_counts_for_nobody() {
    let text = "theorem wrong : 1 < 2 := by exact 5\n\ntheorem right : 1 < 3 := by decide\n";
    let table = Scratch::with_file("A.lean", text).amends(&["bench", "A.lean"]).exits(0).stdout;
    assert!(table.starts_with("Holes: 1, files: 1, left out as they do not compile in a copy: 1"));
}

#[test]
fn every_file_is_in_one_half_and_mutations_are_refuted() {
    let text = "theorem least (a b : Nat) : Nat.min a b ≤ a := Nat.min_le_left a b\n";
    let scratch = Scratch::with_file("A.lean", text);
    let mutate = ["bench", "A.lean", "--mutate", "--strategies", "automation", "--json", "--part"];
    let mut halves =
        ["tuning", "reporting"].map(|it| scratch.amends(&[&mutate[..], &[it]].concat()));
    halves.sort_by_key(|ran| ran.status);
    assert_eq!(halves[0].field("verdict"), ["refuted"]);
    assert_eq!(halves[1].status, 2);
    assert!(halves[1].stderr.contains("no proofs to hide"), "{}", halves[1].stderr);
}

#[test]
fn statements_lean_on_no_other_and_get_their_answers() {
    let scratch = Scratch::new();
    let putnam = "abbrev p_solution : Nat := sorry\n-- 4\n/-- Add. -/\ntheorem p : 2 + 2 = p_solution :=\nsorry\n";
    scratch.write("set/p.lean", putnam.replace('\n', "\r\n"));
    scratch.write(
        "set/book.lean",
        "opaque q : Prop\ntheorem a : q := by sorry\ntheorem b : q := sorry\n",
    );
    let bench =
        ["bench", "set", "--statements", "--time-per-sorry", "2s", "--plot", "plot.svg", "--json"];
    let rows = scratch.amends(&bench).exits(0).json();
    let closed =
        rows.iter().filter(|it| it["verdict"] == "closed" && it["compile_seconds"].is_number());
    assert_eq!(
        (rows.len(), closed.map(|it| &it["declaration"]).collect::<Vec<_>>()),
        (6, vec![&json!("p"); 2])
    );
    assert!(scratch.read("plot.svg").contains("automation: 1 of 3"));
    assert_eq!(scratch.names(), ["plot.svg", "set"]);
    assert!(scratch.amends(&["bench", "set"]).exits(2).stderr.contains("--statements"));
    assert!(
        scratch
            .amends(&["bench", "set", "--plot", "set/p.lean"])
            .exits(2)
            .stderr
            .contains("overwritten")
    );
}

#[test]
fn a_sorrydb_list_names_single_holes_in_checkouts() {
    let text = "theorem t (𝕜 : Nat) : 𝕜 = 𝕜 ∧ 𝕜 < 0 := ⟨sorry, sorry⟩\n";
    let scratch = Scratch::with_file("repos/proj/A.lean", text);
    let entry = |name: &str, path: &str, column: usize| {
        let repo =
            json!({ "remote": format!("https://example.org/owner/{name}.git"), "commit": "abc" });
        json!({ "repo": repo, "location": { "path": path, "start_line": 1, "start_column": column } })
    };
    let entries = [
        entry("proj", "A.lean", 40),
        entry("proj", "A.lean", 3),
        entry("gone", "../proj/A.lean", 47),
    ];
    scratch.write("list.json", json!({ "sorries": entries }).to_string());
    let ran = scratch.amends(&["bench", "list.json", "--checkouts", "repos", "--json"]).exits(0);
    assert_eq!(ran.field("verdict"), ["closed", "closed"]);
    assert!(
        ran.stderr.contains("check out abc") && ran.stderr.contains("in no checkout"),
        "{}",
        ran.stderr
    );
}

#[test]
fn models_get_the_same_tokens_and_a_providers_failure_is_no_failed_proof() {
    let is_down = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let was_down = is_down.clone();
    let stage = Stage::following(move |who, _| match who {
        Who::Repair => lean("exact 5").usage(100, 400),
        _ if was_down.load(std::sync::atomic::Ordering::SeqCst) => {
            Answer::raw(500, "down").header("x-should-retry", "false")
        }
        _ => submit(DIRECT).usage(100, 50),
    });
    let secret = "by\n  have hidden_step := 1\n  induction n <;> grind [sumTo]";
    let text = PROBLEM.replace("by\n  sorry", secret);
    stage.scratch.write("A.lean", &text);
    let bench = "bench A.lean --strategies repair,planner --model m --tokens-per-hole 2000 --results r.jsonl";
    let bench = |more: &str| {
        stage.scratch.amends(&format!("{bench} {more}").split_whitespace().collect::<Vec<_>>())
    };

    let table = bench("").exits(1).stdout;
    for line in [
        "repair (2000 tokens of m): closed 0 of 1",
        "closed 0 of 0",
        "errors 1",
        "500 in, 2000 out",
    ] {
        assert!(table.contains(line), "{table}");
    }
    is_down.store(false, std::sync::atomic::Ordering::SeqCst);
    let table = bench("--plot plot.svg").exits(0).stdout;
    assert!(table.contains("beside repair: wins 1 of 1") && !table.contains("errors 1"), "{table}");
    assert!(stage.scratch.read("plot.svg").contains("Output tokens"));
    assert_eq!(stage.asked(Who::Repair).len(), 5);
    assert!(stage.mock.requests().iter().all(|it| !it.last_text().contains("hidden_step")));
    assert_eq!(stage.scratch.read("A.lean"), text);

    std::fs::remove_file(stage.scratch.root.join("r.jsonl")).unwrap();
    let short = bench("--max-tokens 3000").exits(1);
    assert!(short.stderr.contains("raise --max-tokens") && !short.stdout.contains("planner"));
}

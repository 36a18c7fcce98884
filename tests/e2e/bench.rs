//! `amends bench` measures on a copy, and shows nobody what it hid.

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
    for line in ["Holes: 2, files: 1", "Stock: closed 1 of 2", "Automation: closed 1 of 2"] {
        assert!(table.contains(line), "{table}");
    }
    assert!(table.contains("loses 0 of 1") && table.contains("the human's: 1,"), "{table}");
    assert_eq!(scratch.read("Lib.lean"), FILE);

    let results = scratch.read("results.jsonl");
    let again = scratch.amends(&[&bench[..], &["--json"]].concat()).exits(0);
    assert_eq!(again.stdout, results);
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
    let text = "theorem grows (a b : Nat) : a ≤ Nat.succ b * a := Nat.le_mul_of_pos_left a b.succ_pos\n";
    let scratch = Scratch::with_file("A.lean", text);
    let mutate = ["bench", "A.lean", "--mutate", "--strategies", "automation", "--json", "--part"];
    let mut halves = ["tuning", "reporting"].map(|it| scratch.amends(&[&mutate[..], &[it]].concat()));
    halves.sort_by_key(|ran| ran.status);
    assert_eq!(halves[0].field("verdict"), ["refuted"]);
    assert_eq!(halves[1].status, 2);
    assert!(halves[1].stderr.contains("no proofs to hide"), "{}", halves[1].stderr);
}

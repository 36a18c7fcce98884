//! What automation finds without a model, and how it writes it.

use crate::support::Scratch;

/// Proves every hole of `text`. Gives the proofs, which must be fit to merge.
fn proofs(text: &str) -> Vec<String> {
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "--time-per-sorry", "2m", "A.lean"]).exits(0);
    assert_eq!(scratch.lean_errors("A.lean"), [""; 0]);
    let written = scratch.read("A.lean");
    assert!(written.lines().all(|line| line.chars().count() <= 100), "{written}");
    let proofs = ran.field("proof");
    for mark in ["exact?", "try?", "+lax", "+suggestions", "✝", "_1", "set_option"] {
        assert!(proofs.iter().all(|proof| !proof.contains(mark)), "{proofs:#?}");
    }
    proofs
}

#[test]
fn a_neighbours_proof_is_carried_over_with_the_projects_own_tactic() {
    let text = "def double (n : Nat) := n + n\ndef triple (n : Nat) := n + n + n\n\
        macro \"hunt \" f:ident : tactic => `(tactic| (refine ⟨1001, ?_⟩; unfold $f; decide))\n\
        theorem double_large : ∃ k, 1000 < k ∧ double k % 7 = 0 := by hunt double\n\
        theorem triple_large : ∃ k, 1000 < k ∧ triple k % 7 = 0 := by sorry\n";
    assert_eq!(proofs(text), ["hunt triple"]);
}

#[test]
fn a_wrapper_hands_over_to_its_namesake() {
    let text = "structure Box where\n  n : Nat\n\
        def Box.gcd (a b : Box) : Box := ⟨a.n.gcd b.n⟩\ndef Box.Divides (a b : Box) := a.n ∣ b.n\n\
        theorem Box.gcd_dvd_left (a b : Box) : (a.gcd b).Divides a := by\n  sorry\n";
    assert!(proofs(text)[0].contains("Nat.gcd_dvd_left"));
}

#[test]
fn lemmas_from_the_imports_are_combined_and_no_needless_one_is_kept() {
    let text = "theorem t (a b : Nat) : Nat.gcd a b ∣ Nat.lcm b a * 7 := by\n  sorry\n";
    let proof = proofs(text).remove(0);
    assert!(proof.contains("dvd"), "{proof}");
    assert!(proof.len() < 160, "{proof}");
}

#[test]
fn an_accumulator_is_generalized() {
    let text = "def count : List α → Nat → Nat\n  | [], n => n\n  | _ :: xs, n => count xs (n + 1)\n\
        theorem count_eq (xs : List α) (n : Nat) : count xs n = xs.length + n := by\n  sorry\n";
    let proof = proofs(text).remove(0);
    assert!(proof.contains("induction") && !proof.contains("rename_i"), "{proof}");
}

#[test]
fn a_definition_on_which_simp_loops_does_not_end_the_search() {
    let text = "def halve (n : Nat) : Nat := if n < 2 then n else halve (n / 2)\n\
        decreasing_by omega\n\
        theorem halve_lt (n : Nat) : halve n < 2 := by\n  sorry\n";
    assert!(proofs(text)[0].contains("halve"));
}

#[test]
fn a_clean_proof_is_preferred_to_one_that_leans_on_a_sorry() {
    let text = "def size : List Nat → Nat\n  | [] => 0\n  | _ :: xs => size xs + 1\n\
        @[simp] theorem size_eq (xs : List Nat) : size xs = xs.length := sorry\n\
        theorem again (xs : List Nat) : xs.length = size xs := by\n  sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "--time-per-sorry", "2m", "A.lean:6"]).exits(0);
    assert_eq!(ran.field("status"), ["proved"]);
}

#[test]
fn false_statements_are_refuted_with_their_values() {
    let text = "example {α : Type u} (a b : List α) : a ++ b = b ++ a := sorry\n\
        example (p : Nat → Bool) (l : List Nat) : (l.filter p).length = l.length := sorry\n\
        example : ∀ a b : Int, a < b → a * a < b * b := sorry\n\
        example (x : BitVec 4) : x + x = 0 := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "--time-per-sorry", "2m", "A.lean"]).exits(1);
    let expected =
        ["α = Nat, a = [0], b = [0, 1]", "p = fun _ => false, l = [0]", "a = -1, b = 0", "x = 1"];
    assert_eq!(ran.field("message"), expected.map(|it| format!("the goal is false for {it}")));
    assert_eq!(ran.field("status"), ["refuted"; 4]);
}

#[test]
fn one_tactic_for_several_goals_is_written_alone() {
    let scratch =
        Scratch::with_file("A.lean", "theorem t : 1 = 1 ∧ 2 = 2 := by constructor <;> sorry\n");
    assert_eq!(scratch.amends(&["prove", "--json", "A.lean"]).exits(0).field("proof"), ["rfl"]);
}

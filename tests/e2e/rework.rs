//! `golf`, `repair`, `refactor` and `eliminate`: proofs change, and nothing else does.

use amends_lean::outline::declarations;

use crate::scripted::*;
use crate::support::{Ran, Scratch};

/// Runs a workflow on `text`. Plain Lean must accept the result, with every statement as it was.
fn reworked(text: &str, arguments: &[&str], status: i32) -> (String, Ran) {
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&[arguments, &["A.lean", "--json"]].concat()).exits(status);
    let statements = |text: &str| {
        declarations(text).iter().map(|it| it.statement_words(text)).collect::<Vec<_>>()
    };
    assert_eq!(statements(&scratch.read("A.lean")), statements(text));
    if status == 0 {
        assert_eq!(scratch.lean_errors("A.lean"), [""; 0], "{}", scratch.read("A.lean"));
    }
    (scratch.read("A.lean"), ran)
}

#[test]
fn golf_shortens_and_keeps_comments_and_line_ends() {
    let text = "theorem a (x y : Nat) (h : x < y) : x + 1 ≤ y + 2 := by\n  have h1 : x ≤ y := Nat.le_of_lt h\n  \
        have h2 : 1 ≤ 2 := by decide\n  exact Nat.add_le_add h1 h2\n\n\
        theorem b (p q : Prop) (hp : p) : q → p := by\n  -- The second is not needed.\n  intro hq\n  have := hq\n  exact hp\n\n\
        theorem c : True := trivial\n\ntheorem open_one : 1 < 2 := by\n  have := 1\n  sorry\n";
    let (new, ran) = reworked(&text.replace('\n', "\r\n"), &["golf"], 0);
    assert_eq!(ran.field("declaration"), ["a", "b"]);
    assert!(
        new.contains("≤ y + 2 := by omega\r\n") && new.contains("-- The second is not needed.\r\n"),
        "{new}"
    );
    assert!(!new.contains("have := hq") && new.ends_with("have := 1\r\n  sorry\r\n"), "{new}");
    assert!(!new.replace("\r\n", "").contains('\n'));
}

#[test]
fn golf_takes_no_short_proof_that_is_slow() {
    let text = "def count : Nat → Nat\n  | 0 => 0\n  | n + 1 => count n + 1\n\
        theorem count_eq (n : Nat) : count n = n := by induction n <;> simp [count, *]\n\
        set_option maxRecDepth 100000\n\
        theorem big : count (200 * 100) = 200 * 100 := count_eq (200 * 100)\n\
        def two := 1 + 1\ntheorem two_eq : two = 1 + 1 := Eq.refl two\n";
    let (new, ran) = reworked(text, &["golf"], 0);
    assert!(new.contains("200 * 100 := count_eq (200 * 100)"), "{new}");
    assert!(ran.field("status").contains(&"unchanged".to_owned()));
}

const BASE: &str = "@[irreducible] def f (n : Nat) := n + 1\n\
    theorem f_eq_succ (n : Nat) : f n = n + 1 := by unfold f; rfl\n";

#[test]
fn repair_changes_as_little_as_will_do() {
    for (broken, mended) in [
        ("rw [f_eq_suc]\n  exact Nat.lt_succ_self n", "rw [f_eq_succ]\n  exact Nat.lt_succ_self n"),
        ("rw [old_name]\n  exact Nat.lt_succ_self n", "rw [f_eq_succ]\n  exact Nat.lt_succ_self n"),
        (
            "rw [f_eq_succ]\n  exact Nat.lt_succ_slef n",
            "rw [f_eq_succ]\n  exact Nat.lt_succ_self n",
        ),
        ("-- It was a simp lemma.\n  simp", "-- It was a simp lemma.\n  simp [f_eq_succ]"),
        ("simp [f_eq_succ]\n  -- Easy now.\n  omega", "-- Easy now.\n  simp [f_eq_succ]"),
    ] {
        let file = |proof| {
            format!(
                "{BASE}@[deprecated f_eq_succ (since := \"\")] theorem old_name (n : Nat) : f n = n + 1 := f_eq_succ n\ntheorem t (n : Nat) : n < f n := by\n  {proof}\n"
            )
        };
        assert_eq!(reworked(&file(broken), &["repair"], 0).0, file(mended));
    }
}

#[test]
fn repair_mends_inside_definitions_and_beside_holes_and_says_what_it_cannot() {
    let text = format!(
        "{BASE}def g (n : Nat) : Fin (f n) := ⟨n, by rw [gone]; omega⟩\n\
         theorem t (n : Nat) : n < f n ∧ n = n := by\n  constructor\n  · rw [f_eq_suc]\n    omega\n  · sorry\n\
         theorem wrong : f 0 = 5 := by simp\ntheorem s : no_such 1 := by simp\nattribute [simp] missing\n"
    );
    let (new, ran) = reworked(&text, &["repair", "--time-per-sorry", "8s"], 1);
    assert_eq!(ran.field("status")[..3], ["proved", "proved", "unproved"], "{}", ran.stdout);
    assert!(
        !new.contains("gone") && new.contains("  · rw [f_eq_succ]\n    omega\n  · sorry\n"),
        "{new}"
    );
    assert!(
        ran.field("message")
            .iter()
            .any(|it| it.contains("not in a proof") && it.contains("missing"))
    );
    assert!(new.ends_with("theorem wrong : f 0 = 5 := by simp\ntheorem s : no_such 1 := by simp\nattribute [simp] missing\n"));
}

#[test]
fn text_that_only_looks_like_part_of_a_proof_is_not_lost() {
    let text = "theorem t : 1 < 2 := by\n    rw [gone]\n  #check Nat\n";
    assert_eq!(reworked(text, &["repair"], 1).0, text);
}

#[test]
fn axioms_are_reported_and_eliminated() {
    let text = "axiom trust : ∀ n : Nat, n < n + 1\ntheorem a : 3 < 4 := trust 3\ntheorem b : 3 < 4 ∧ True := ⟨a, trivial⟩\n\
        theorem c : 12 * 12 = 144 := by native_decide\ntheorem d (b : Bool) : b = true ∨ ¬ b = true := Classical.em _\n";
    let unusual = |ran: Ran| {
        ran.json()
            .iter()
            .filter(|it| it["unusual"] != serde_json::json!([]))
            .map(|it| it["declaration"].to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(unusual(reworked(text, &["axioms"], 1).1), "\"a\" \"b\" \"c\" \"trust\"");
    let (new, ran) = reworked(text, &["axioms", "--eliminate"], 0);
    assert_eq!(ran.field("declaration"), ["a", "c"]);
    assert_eq!(unusual(reworked(&new, &["axioms"], 1).1), "\"trust\"");
    let (new, _) = reworked(&new, &["eliminate", "--axiom", "Classical.choice"], 0);
    assert!(!reworked(&new, &["axioms"], 1).1.stdout.contains("Classical.choice"));
}

#[test]
fn a_model_refactors_through_the_gate() {
    let stage = Stage::following(|_, seen| match seen.last_text().contains("# Failed attempt") {
        false => lean("exact cheat n"),
        true => lean(&format!("{}\n```\n```lean\n{FROM_LEMMAS}", LEMMAS.join("\n\n"))),
    });
    let cheat = "theorem cheat (n : Nat) : 2 * sumTo n = n * (n + 1) ∧ n ≤ sumTo n ∧ sumTo n ≤ sumTo (n + 1) := sorry\n\n-- The main";
    let text = PROBLEM.replace("sorry", DIRECT).replace("-- The main", cheat);
    stage.scratch.write("A.lean", &text);
    assert!(
        stage.scratch.amends(&["refactor", "A.lean"]).exits(2).stderr.contains("needs a model")
    );
    let ran = stage.scratch.amends(&[
        "refactor",
        "A.lean:8",
        "--model",
        "m",
        "--hint",
        "Three lemmas.",
        "--json",
    ]);
    assert_eq!(ran.exits(0).field("by"), ["model"]);
    let asked = stage.asked(Who::Reworker);
    assert!(
        asked[0].system.contains("Restructure")
            && asked[0].last_text().contains("Three lemmas.")
            && asked[0].last_text().contains(DIRECT)
    );
    assert!(asked[1].last_text().contains("rests on cheat"));
    assert!(
        stage.scratch.read("A.lean").contains(LEMMAS[0])
            && stage.scratch.lean_errors("A.lean").is_empty()
    );
}

#[test]
fn golf_leaves_a_proof_past_its_limit_alone() {
    let steps = format!("  -- {}\n  skip\n", "prose ".repeat(6000));
    let text = format!("theorem t : 1 < 2 := by\n  skip\n{steps}  decide\n");
    let (new, ran) = reworked(&text, &["golf"], 0);
    assert_eq!((new, ran.field("message")), (text, vec!["it is longer than 32 kB".to_owned()]));
}

#[test]
fn golf_makes_no_line_too_long() {
    let name = "a_long_name_".repeat(4);
    let text = format!(
        "def {name} (l : List Nat) (h : 2 < l.length) := l[1]'(by\n  skip\n  exact Nat.lt_of_succ_lt h) + 12345\n"
    );
    assert!(reworked(&text, &["golf"], 0).0.lines().all(|line| line.chars().count() <= 100));
}

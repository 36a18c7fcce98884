//! Holes in every shape are found and filled, and nothing else changes.

use crate::support::{Scratch, tests_folder};

fn check(scratch: &Scratch, name: &str) -> String {
    let before = scratch.read(name);
    let left: usize = before.lines().next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    let errors = scratch.lean_errors(name);
    let reports = scratch.amends(&["prove", "--json", name]).exits(i32::from(left > 0)).json();
    let unfilled = reports.iter().filter(|report| report["filled"] == false);
    assert_eq!(unfilled.count(), left, "{name}: {reports:#?}");
    assert_eq!(scratch.amends(&["sorries", "--json", name]).json().len(), left, "{name}");
    assert_eq!(scratch.lean_errors(name), errors, "{name}");

    // Putting each reported proof at its reported place must give the file, byte for byte.
    let mut expected = before.clone();
    for report in reports.iter().rev().filter(|report| report["filled"] == true) {
        let [line, column] =
            ["line", "column"].map(|field| report[field].as_u64().unwrap() as usize);
        let start = amends_lean::text::offset_of(&before, line, column).unwrap();
        let line_end = if before.contains("\r\n") { "\r\n" } else { "\n" };
        expected.replace_range(
            start..start + 5,
            &report["proof"].as_str().unwrap().replace('\n', line_end),
        );
    }
    assert_eq!(scratch.read(name), expected);
    expected
}

#[test]
fn every_shape_is_filled() {
    let scratch = Scratch::with_fixture("shapes");
    let names = scratch.names();
    assert!(names.len() >= 10);
    for name in &names {
        check(&scratch, name);
    }
    assert_eq!(scratch.names()[1..], names, "nothing is left behind");
    assert_eq!(scratch.read(".amends/.gitignore"), "*\n");
}

#[test]
fn a_file_as_windows_saves_it_gets_the_same_proofs() {
    let clean = std::fs::read_to_string(tests_folder().join("fixtures/shapes/Basic.lean")).unwrap();
    let clean = format!(
        "{clean}\ntheorem long (p q : Prop) (n : Nat) : (p ∧ q → q) ∧ n ≤ n * n := by\n  sorry\n"
    );
    let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    let scratch = Scratch::with_file("Clean.lean", &clean);
    scratch.write("Windows.lean", windows(&clean));
    scratch.amends(&["prove", "Windows.lean"]).exits(0);
    assert_eq!(scratch.read("Windows.lean"), windows(&check(&scratch, "Clean.lean")));
}

#[test]
fn each_status_is_told_apart() {
    let text = "theorem open_problem : ∃ n, n * n = 1000006000009 := sorry\n\
        theorem leans : ∃ n, n * n = 1000006000009 := sorry\n\
        theorem untrue (a b : Nat) : a - b + b = a := sorry\n\
        def value : Nat := sorry\n\
        theorem broken : Nat.nothing = 1 := sorry\n\
        theorem fine : 1 < 2 := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "--time-per-sorry", "8s", "A.lean"]).exits(1);
    assert_eq!(
        ran.field("status"),
        ["unproved", "conditional", "refuted", "data", "error", "proved"]
    );
    assert_eq!(ran.json()[1]["assumes"][0], "open_problem");
    assert_eq!(ran.field("message")[2], "the goal is false for a = 0, b = 1");
    assert_eq!(scratch.read("A.lean"), text.replace("1 < 2 := sorry", "1 < 2 := by omega"));

    scratch.amends(&["prove", "--assume-sorries", "A.lean:2"]).exits(0);
    let leaning = scratch.read("A.lean").lines().nth(1).unwrap().to_owned();
    assert!(leaning.contains("open_problem") && !leaning.contains("sorry"), "{leaning}");
}

#[test]
fn a_hole_that_lean_cannot_check_is_an_error_and_one_that_it_never_needs_is_none() {
    let text = "theorem half_typed (n : Nat) : n = := by sorry\n\
        theorem unindented : 1 = 1 := by\n  skip\nsorry\n\
        #check (sorry : 1 = 1)\n\
        theorem unreached : 1 = 1 := by first | rfl | sorry\n\
        theorem after_error : 1 = 1 := by\n  exact nothing\n  sorry\n\
        theorem last : 1 = 1 := by (sorry";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "A.lean"]).exits(1);
    assert_eq!(ran.json().iter().map(|it| &it["line"]).collect::<Vec<_>>(), [1, 4, 5, 9, 10]);
    assert_eq!(ran.field("status"), ["error"; 5]);
    assert_eq!(scratch.amends(&["sorries", "--json", "A.lean"]).json().len(), 5);
    assert_eq!(scratch.read("A.lean"), text);
}

#[test]
fn a_slow_proof_above_does_not_count_against_a_candidate() {
    let text = "theorem slow : True := by\n  sleep 8000\n  trivial\ntheorem t (n : Nat) : n < n + 1 := sorry\n";
    Scratch::with_file("A.lean", text)
        .amends(&["try", "--timeout", "4s", "A.lean:4", "omega"])
        .exits(0);
}

#[test]
fn a_dry_run_prints_a_patch_and_changes_nothing() {
    let text = "theorem t (n : Nat) : n < n + 1 := by\n  sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let diff = scratch.amends(&["prove", "--dry-run", "A.lean"]).exits(0).stdout;
    let expected = "--- a/A.lean\n+++ b/A.lean\n@@ -1,2 +1,2 @@\n theorem t (n : Nat) : n < n + 1 := by\n-  sorry\n+  omega\n";
    assert_eq!(diff, expected);
    assert_eq!(scratch.read("A.lean"), text);
}

#[test]
fn sorries_gives_places_in_characters_and_goals() {
    let scratch = Scratch::with_fixture("shapes");
    let holes = scratch.amends(&["sorries", "--json", "Astral.lean"]).exits(1).json();
    assert_eq!(holes.iter().map(|hole| &hole["column"]).collect::<Vec<_>>(), [77, 92]);
    assert_eq!(holes[1]["declaration"], "wide");
    assert!(holes[1]["goal"].as_str().unwrap().ends_with("⊢ (𝓍, 𝓎).snd = 𝓎"));
}

#[test]
fn a_proof_that_breaks_a_later_command_is_not_written_but_its_neighbours_are() {
    let text = "theorem a : 0 < 1 := sorry\ntheorem b : 0 < 2 := sorry\n\
        /-- info: 'b' depends on axioms: [sorryAx] -/\n#guard_msgs in\n#print axioms b\n\
        theorem c : 0 < 3 := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let ran = scratch.amends(&["prove", "--json", "A.lean"]).exits(1);
    assert_eq!(ran.field("status"), ["proved", "unproved", "proved"]);
    assert!(ran.field("message")[1].contains("breaks a later declaration"));
    assert_eq!(scratch.lean_errors("A.lean"), [""; 0]);
}

#[test]
fn the_slower_checkers_fill_holes_too() {
    for (checker, name) in [
        ("interpreted", "Scopes.lean"),
        ("plain", "Unprovable.lean"),
        ("plain", "Astral.lean"),
        ("plain", "WindowsLines.lean"),
    ] {
        let scratch = Scratch::with_fixture("shapes");
        scratch.configure(&format!("checker = \"{checker}\"\ntime_per_sorry = \"2m\""));
        check(&scratch, name);
    }
}

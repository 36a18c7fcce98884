//! Bad input gets one clear message, exit status 2, and no change.

use std::os::unix::fs::PermissionsExt;

use crate::support::{AMENDS, Ran, Scratch};

const EASY: &str = "theorem t : 1 < 2 := sorry\n";

#[track_caller]
fn check(ran: Ran, words: &str) {
    let ran = ran.exits(2);
    assert!(ran.stderr.starts_with("error: ") && ran.stderr.contains(words), "{}", ran.stderr);
    assert_eq!(ran.stdout, "");
}

#[test]
fn no_lean() {
    let scratch = Scratch::with_file("A.lean", EASY);
    scratch.write("B.lean", EASY);
    let mut command = scratch.command(AMENDS);
    let ran = Ran::from(
        command
            .args(["prove", "."])
            .env("PATH", "/nowhere")
            .env("ELAN_HOME", "/nowhere")
            .output()
            .unwrap(),
    );
    assert_eq!(ran.stderr.lines().count(), 1);
    check(ran, "Lean was not found on PATH or under elan; install it");
    assert_eq!(scratch.read("A.lean"), EASY);
}

#[test]
fn files_that_cannot_be_used() {
    let scratch = Scratch::with_file("Good.lean", EASY);
    scratch.write("Latin.lean", b"theorem t : True := sorry\n-- caf\xe9\n");
    scratch.write("notes.txt", EASY);
    scratch.write("Mac.lean", "-- a remark\rtheorem t : True := sorry\r");
    scratch.write("Huge.lean", " ".repeat(17 << 20));
    scratch.write(".lake/packages/dep/Dep.lean", EASY);
    scratch.write("Locked.lean", EASY);
    std::fs::set_permissions(scratch.root.join("Locked.lean"), PermissionsExt::from_mode(0o444))
        .unwrap();
    for (file, words) in [
        ("Missing.lean", "Missing.lean: no such file"),
        ("Latin.lean", "Latin.lean is not valid UTF-8 (line 2); save it as UTF-8"),
        ("Mac.lean", "ends its lines with CR alone"),
        ("notes.txt", "not a `.lean` file"),
        ("Huge.lean", "larger than 16 MB"),
        (".lake/packages/dep/Dep.lean", "belongs to a dependency"),
        ("Locked.lean", "Locked.lean is read-only; make it writable"),
    ] {
        check(scratch.amends(&["prove", "Good.lean", file]), words);
    }
    check(scratch.amends(&["prove"]), "in no Lake project");
    assert_eq!([scratch.read("Good.lean"), scratch.read("Locked.lean")], [EASY, EASY]);
    scratch.amends(&["prove", "--dry-run", "Locked.lean"]).exits(0);
}

#[test]
fn positions_with_no_hole() {
    let text = "-- sorry\ntheorem t : True ∧ True := ⟨sorry, sorry⟩\ndef s := \"sorry\"\n";
    let scratch = Scratch::with_file("A.lean", text);
    for place in ["A.lean:1", "A.lean:2:3", "A.lean:2:99", "A.lean:0"] {
        check(scratch.amends(&["prove", place]), "the nearest is at 2:29");
    }
    check(scratch.amends(&["prove", "A.lean:99"]), "there is no `sorry` at A.lean:99");
    check(scratch.amends(&["prove", "A.lean:3"]), "Lean finds no goal at A.lean:3:11");
    check(scratch.amends(&["try", "A.lean:2", "trivial"]), "name one of 2:29, 2:36");
    check(scratch.amends(&["try", "A.lean", "trivial"]), "name the hole");
    assert_eq!(scratch.read("A.lean"), text);
}

#[test]
fn broken_projects() {
    let scratch = Scratch::with_project();
    let text = format!("import No.Such.Module\n{EASY}");
    scratch.write("Lib.lean", &text);
    check(scratch.amends(&["prove"]), "the imports of");
    check(scratch.amends(&["sorries"]), "unknown module prefix 'No'");
    scratch.write("Lib.lean", text.replace("No.Such.Module", "Lib.Gone"));
    check(scratch.amends(&["prove"]), "Lib/Gone.lean");
    scratch.write("Lib.lean", EASY);
    scratch.write("lakefile.toml", "name = ");
    check(scratch.amends(&["prove"]), "lakefile.toml:1");
    assert_eq!(scratch.read("Lib.lean"), EASY);
}

#[test]
fn broken_settings_and_candidate_files() {
    let scratch = Scratch::with_file("A.lean", EASY);
    scratch.write("c.jsonl", "{\"candidate\": \"rfl\"}\n{\"proof\": \"rfl\"}\n");
    check(
        scratch.amends(&["try", "A.lean:1", "--from", "c.jsonl"]),
        "c.jsonl:2: expected a JSON object",
    );
    check(scratch.amends(&["prove", "--time-per-sorry", "soon"]), "`soon` is not a time");
    scratch.write("amends.toml", "time_per_sorry = \"soon\"");
    check(scratch.amends(&["prove", "."]), "amends.toml: `soon` is not a time");
    scratch.configure("time_per_sory = 5");
    check(scratch.amends(&["prove", "."]), "config.toml: unknown field `time_per_sory`");
    assert_eq!(scratch.read("A.lean"), EASY);
}

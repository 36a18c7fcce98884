//! Lake projects: their options, their imports, and files that change under us.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::support::{AMENDS, Ran, Scratch, WAIT_FOR_GO, eventually, toolchain};

#[test]
fn the_lakefile_s_options_apply() {
    for checker in ["native", "plain"] {
        let scratch = Scratch::with_fixture("projects/options");
        scratch.configure(&format!("checker = \"{checker}\""));
        let statuses = scratch.amends(&["prove", "--json"]).field("status");
        // Plain Lean compiles no module that has an error, so there it can replay nothing.
        assert_eq!(statuses, ["error", if checker == "native" { "proved" } else { "error" }]);
    }
}

#[test]
fn stale_imports_are_noticed() {
    let scratch = Scratch::with_fixture("projects/stale");
    scratch.tool("lake", &["build"]).exits(0);
    scratch.amends(&["prove", "--dry-run"]).exits(0);
    scratch.write("Stale/Base.lean", "def limit : Nat := 3\n");
    let ran = scratch.amends(&["prove", "--json"]).exits(2);
    assert_eq!(ran.field("status"), ["error"]);
    assert!(ran.stderr.contains("out of date (Stale.Base); run `lake build`"), "{}", ran.stderr);
    assert_eq!(
        scratch.amends(&["prove", "--json", "--build"]).exits(1).field("status"),
        ["refuted"]
    );
}

#[test]
fn files_are_proved_after_those_that_they_import() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "import Lib.A\n");
    scratch
        .write("Lib/A.lean", "import Lib.Z\ntheorem uses (n : Nat) : count n ≤ n := by\n  sorry\n");
    let count = "def count : Nat → Nat\n  | 0 => 0\n  | n + 1 => count n + 1\n";
    scratch.write(
        "Lib/Z.lean",
        format!("{count}@[simp] theorem count_eq (n : Nat) : count n = n := sorry\n"),
    );
    scratch.write(".lake/packages/dep/Dep.lean", "theorem theirs : True := sorry\n");
    scratch.tool("lake", &["build"]).exits(0);
    let ran = scratch.amends(&["prove", "--json"]).exits(0);
    assert_eq!(ran.field("file"), ["Lib/Z.lean", "Lib/A.lean"]);
    assert_eq!(ran.field("proof")[1], "simp");
    scratch.tool("lake", &["build", "--wfail"]).exits(0);
}

#[test]
fn a_write_does_not_start_a_build_of_what_was_never_built() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "import Lib.A\nimport Lib.Huge\ntheorem top : 2 < 3 := sorry\n");
    scratch.write("Lib/A.lean", "theorem a : 1 < 2 := sorry\n");
    scratch.write("Lib/Huge.lean", "");
    let ran = scratch.amends(&["prove", "--json"]).exits(2);
    assert_eq!(ran.field("status"), ["proved", "error"]);
    assert!(!scratch.root.join(".lake/build/lib/lean/Lib/Huge.olean").exists());
}

/// Runs `prove` on a file whose text becomes `change` of it while Lean is reading it.
fn prove_while_changing(change: impl Fn(&str) -> String) -> (Ran, String, String) {
    let scratch = Scratch::with_project();
    let text = format!(
        "{WAIT_FOR_GO}theorem a : 1 < 2 := sorry\ntheorem b (n : Nat) : n ≤ n + 1 := sorry\n"
    );
    scratch.write("Lib.lean", &text);
    let prove =
        scratch.command(AMENDS).args(["prove", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the checker starts", || scratch.checker());
    scratch.write("Lib.lean", change(&text));
    scratch.write("go", "");
    (prove.wait_with_output().unwrap().into(), change(&text), scratch.read("Lib.lean"))
}

#[test]
fn a_file_that_changed_is_read_again() {
    let (ran, changed, result) =
        prove_while_changing(|text| format!("-- mine\n{text}def more := 1\n"));
    ran.exits(0);
    assert_eq!(result, changed.replace("sorry", "by omega"));
}

#[test]
fn a_proof_is_not_written_over_a_changed_statement_or_the_user_s_own() {
    let (ran, changed, result) = prove_while_changing(|text| {
        text.replace("2 := sorry", "2 := by decide").replace("n ≤ n + 1", "n + 1 ≤ n")
    });
    assert_eq!(ran.exits(1).field("status"), ["error", "refuted"]);
    assert_eq!(result, changed);
}

#[test]
fn modes_and_links_survive_a_write() {
    let scratch = Scratch::with_file("real/A.lean", "theorem t : 1 < 2 := sorry\n");
    let (real, link) = (scratch.root.join("real/A.lean"), scratch.root.join("Link.lean"));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o750)).unwrap();
    symlink(&real, &link).unwrap();
    scratch.amends(&["prove", "Link.lean"]).exits(0);
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(scratch.read("real/A.lean"), "theorem t : 1 < 2 := by omega\n");
}

#[test]
fn flags_win_over_the_project_which_wins_over_the_user() {
    let text = "theorem pending : 1 = 1 → False := sorry\naxiom p : Prop\naxiom hp : p\ntheorem t : p := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let fills = |flags: &[&str]| {
        scratch.amends(&[&["prove", "--dry-run", "A.lean:4"], flags].concat()).status == 0
    };
    scratch.configure("assume_sorries = true");
    assert!(fills(&[]));
    scratch.write("amends.toml", "\u{feff}assume_sorries = false\r\n");
    assert!(!fills(&[]));
    assert!(fills(&["--assume-sorries"]));
}

#[test]
fn nothing_is_fetched_unless_a_build_is_asked_for() {
    let (scratch, dependency) =
        (Scratch::with_project(), Scratch::with_file("lakefile.toml", "name = \"dep\""));
    let commit =
        "git init -qb main && git add . && git -c user.name=a -c user.email=a@b commit -qm a";
    Ran::from(dependency.command("sh").args(["-c", commit]).output().unwrap()).exits(0);
    scratch.write("Lib.lean", "theorem t : True := sorry\n");
    let lakefile = scratch.read("lakefile.toml") + "[[require]]\nname = \"dep\"\n";
    let is_refused = || {
        for command in [&["sorries"][..], &["search", "True"], &["prove"]] {
            let ran = scratch.amends(command).exits(2);
            assert!(ran.stderr.contains("that Lake must fetch"), "{}", ran.stderr);
            assert!(!scratch.root.join(".lake/packages/dep").exists());
        }
    };
    scratch
        .write("lakefile.toml", format!("{lakefile}git = {:?}\nrev = \"main\"\n", dependency.root));
    is_refused();
    scratch.amends(&["sorries", "--build"]).exits(1);
    scratch.amends(&["sorries"]).exits(1);
    // As in a fresh clone, which has the manifest.
    std::fs::remove_dir_all(scratch.root.join(".lake")).unwrap();
    is_refused();
}

#[test]
fn a_built_project_gains_nothing_but_a_folder_that_git_ignores() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "theorem t : True := sorry\n");
    scratch.tool("lake", &["build"]).exits(0);
    let git = |script| Ran::from(scratch.command("sh").args(["-c", script]).output().unwrap());
    git("git init -q && git add .").exits(0);
    for command in ["review", "checkpoint", "prove"] {
        assert!(scratch.amends(&[command]).status < 2);
    }
    assert_eq!(git("git ls-files --others --modified --exclude-standard").stdout, "Lib.lean\n");
}

#[test]
fn the_release_that_a_project_asks_for_is_used_if_elan_has_it() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "theorem t : True := sorry\n");
    scratch.write("lean-toolchain", "leanprover/lean4:v4.1.0\r\n");
    let (elan, toolchain) = (scratch.root.with_file_name("elan"), toolchain());
    let amends = |arguments: &[&str]| {
        let mut command = scratch.command(AMENDS);
        let path = format!("{}:/usr/bin:/bin", toolchain.prefix.join("bin").display());
        Ran::from(
            command.env("ELAN_HOME", &elan).env("PATH", path).args(arguments).output().unwrap(),
        )
    };
    let warning = amends(&["sorries"]).exits(1).stderr;
    assert!(warning.contains("asks for Lean 4.1.0, but is checked with 4."), "{warning}");
    // Enough of an installation to be told from the other.
    let pinned = "../elan/toolchains/leanprover--lean4---v4.1.0";
    scratch.write(&format!("{pinned}/lib/lean/Init.olean"), "");
    scratch.write(&format!("{pinned}/include/lean/version.h"), "LEAN_VERSION_STRING \"4.1.0\"");
    let failure = amends(&["sorries"]).exits(2).stderr;
    assert!(failure.contains("leanprover--lean4---v4.1.0/bin/lake"), "{failure}");
}

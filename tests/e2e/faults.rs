//! What goes wrong around Amends: kills, a full disk, a corrupt cache, and others at the same files.

use std::process::{Command, Stdio};
use std::time::Instant;

use amends_mock_providers::Answer;
use serde_json::json;

use crate::client::LspClient;
use crate::scripted::*;
use crate::support::{AMENDS, Ran, Scratch, WAIT_FOR_GO, cache, eventually};

const EASY: &str = "theorem easy (n : Nat) : n < n + 1 := by\n  sorry\n";

fn no_process_is_left(scratch: &Scratch) {
    eventually("every process ends", || scratch.processes().is_empty().then_some(()));
}

/// `AMENDS_KILLS` raises the number of kills.
#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let stage = Stage::following(|who, _| match who {
        Who::Planner(1) => spawn(&["Think."]),
        Who::Worker => Answer::text("By induction."),
        _ => submit(DIRECT),
    });
    let (scratch, flags) = (&stage.scratch, "--no-verifier");
    let original = format!("\u{feff}{}", PROBLEM.replace('\n', "\r\n"));
    let time_to_prove = || {
        scratch.write("A.lean", &original);
        let started = Instant::now();
        stage.plan(flags).exits(0);
        started.elapsed()
    };
    let (whole, proved) = (time_to_prove().min(time_to_prove()), scratch.read("A.lean"));
    for kill in 0..std::env::var("AMENDS_KILLS").map_or(6, |it| it.parse().unwrap()) {
        scratch.write("A.lean", &original);
        std::fs::remove_dir_all(scratch.root.join(".amends")).unwrap();
        let mut prove = stage.start_planner(flags);
        // Multiples of the golden ratio spread evenly over the run.
        std::thread::sleep(whole.mul_f64((f64::from(kill) * 0.618_034 + 0.9).fract()));
        match scratch.checker().filter(|_| kill % 2 == 1) {
            Some(checker) => {
                drop(Command::new("kill").args(["-KILL", &checker.to_string()]).output())
            }
            None => prove.kill().unwrap(),
        }
        prove.wait_with_output().unwrap();
        no_process_is_left(scratch);
        let text = scratch.read("A.lean");
        assert!(text == original || text == proved, "kill {kill}: {text}");
        if text == original {
            let runs = scratch.amends(&["runs", "--json"]).exits(0).json();
            match runs.first().filter(|run| run["file"].is_string()) {
                Some(_) => stage.run(&stage.folder()).exits(0),
                None => stage.plan(flags).exits(0),
            };
            assert_eq!(scratch.read("A.lean"), proved, "kill {kill}");
        }
        assert_eq!(scratch.names(), [".amends", "A.lean"], "kill {kill}");
    }
}

/// A limit on the size of files fails a write halfway, as a full disk does.
#[test]
fn a_write_that_fails_halfway_leaves_the_file_whole() {
    let text = format!("{}{EASY}", "-- Some prose.\n".repeat(10_000));
    let scratch = Scratch::with_file("A.lean", &text);
    scratch.amends(&["sorries", "A.lean"]).exits(1);
    let mut limited = scratch.command("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" prove A.lean", AMENDS]);
    assert!(Ran::from(limited.output().unwrap()).exits(2).stderr.contains("too large"));
    assert_eq!(scratch.read("A.lean"), text);
    assert_eq!(scratch.names(), [".amends", "A.lean"]);
    scratch.amends(&["prove", "A.lean"]).exits(0);
}

#[test]
fn a_cache_of_garbage_is_built_again() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "theorem wrong (n : Nat) : n < 2 := sorry\n");
    scratch.amends(&["sorries"]).exits(1);
    let own = scratch.root.with_file_name("cache");
    std::fs::create_dir_all(own.join("amends")).unwrap();
    let copy = Command::new("cp")
        .arg("-a")
        .arg(cache().join("amends/programs"))
        .arg(own.join("amends"))
        .output();
    drop(copy.unwrap());
    let prove = || {
        Ran::from(
            scratch
                .command(AMENDS)
                .env("XDG_CACHE_HOME", &own)
                .args(["prove", "--json"])
                .output()
                .unwrap(),
        )
    };
    assert_eq!(prove().exits(1).field("status"), ["refuted"]);

    let files =
        Ran::from(Command::new("find").arg(&own).args(["-type", "f"]).output().unwrap()).stdout;
    for file in files.lines() {
        std::fs::write(file, vec![b'?'; std::fs::metadata(file).unwrap().len() as usize]).unwrap();
    }
    let again = prove().exits(1);
    assert_eq!((again.field("status"), &*again.stderr), (vec!["refuted".to_owned()], ""));
}

#[test]
fn a_proof_is_judged_again_after_a_build_or_a_new_toolchain_file() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "import Lib.Size\n");
    scratch.write("Lib/Size.lean", "def size := 3\n");
    scratch.tool("lake", &["build"]).exits(0);
    let text = format!("import Lib.Size\n{WAIT_FOR_GO}theorem small : size < 4 := sorry\n");
    scratch.write("Top.lean", &text);
    let prove = scratch
        .command(AMENDS)
        .args(["prove", "--json", "Top.lean"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let checker = eventually("the checker starts", || scratch.checker());
    let has_imports =
        || std::fs::read_to_string(format!("/proc/{checker}/maps")).ok()?.find("Size.olean");
    eventually("it has the old import", has_imports);

    scratch.write("Lib/Size.lean", "def size := 5\n");
    scratch.write("lean-toolchain", "leanprover/lean4:v4.33.0\n");
    scratch.tool("lake", &["build"]).exits(0);
    scratch.write("go", "");
    assert_eq!(Ran::from(prove.wait_with_output().unwrap()).exits(1).field("status"), ["refuted"]);
    assert_eq!(scratch.read("Top.lean"), text);
    no_process_is_left(&scratch);
}

#[test]
fn two_editors_and_a_terminal_each_change_only_their_own_text() {
    let scratch = Scratch::with_file("A.lean", EASY);
    let buffers = [format!("-- One.\n{EASY}"), format!("-- Two.\n\n{EASY}")];
    let mut editors = buffers
        .each_ref()
        .map(|it| LspClient::open(&scratch, "A.lean", it, LspClient::versioned()));
    let terminal =
        scratch.command(AMENDS).args(["prove", "A.lean"]).stdout(Stdio::piped()).spawn().unwrap();
    editors.iter_mut().zip(2..).for_each(|(editor, line)| editor.prove(line, 3));
    for (editor, line) in editors.iter_mut().zip(2..) {
        let edit = &editor.outcome()["edit"]["documentChanges"][0]["edits"][0];
        assert_eq!(edit["range"]["end"], json!({ "line": line, "character": 7 }));
    }
    drop(editors);
    Ran::from(terminal.wait_with_output().unwrap()).exits(0);
    assert!(scratch.read("A.lean").starts_with(EASY.trim_end_matches("sorry\n")));
    assert_eq!(scratch.tool("lean", &["A.lean"]).exits(0).stdout, "");
    no_process_is_left(&scratch);
}

#[test]
fn input_past_a_limit_is_refused_before_lean_starts() {
    let scratch = Scratch::with_file("A.lean", &format!("{EASY}{}", "-".repeat(16 << 20)));
    let mut prove = scratch.command(AMENDS);
    let ran = Ran::from(prove.args(["prove", "A.lean"]).env("PATH", "").output().unwrap());
    assert!(ran.exits(2).stderr.contains("larger than 16 MB"));
}

#[test]
fn a_run_that_was_stored_in_format_1_opens_and_resumes() {
    let stage = Stage::following(|_, _| submit(FROM_LEMMAS));
    let stored = Scratch::with_fixture("run-1");
    stored.configure(&format!("premises = false\n{}", stage.mock.model_table("m")));
    stored.write("A.lean", PROBLEM);
    std::fs::create_dir(stored.root.join(".amends")).unwrap();
    std::fs::rename(stored.root.join("runs"), stored.root.join(".amends/runs")).unwrap();
    let outline = stored.amends(&["inspect", "main"]).exits(0).stdout;
    assert!(outline.contains("step-1/worker-3") && outline.contains("closed_form"), "{outline}");
    stored.amends(&["prove", ".amends/runs/main", "--model", "m"]).exits(0);
    assert_eq!((stored.lean_errors("A.lean").len(), stage.mock.requests().len()), (0, 1));
}

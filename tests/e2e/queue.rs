//! `prove` on a whole project: order, rebuilding, memory, routing, agents and locks.

use amends_mock_providers::Answer;
use serde_json::{Value, json};

use crate::client::LspClient;
use crate::scripted::*;
use crate::support::{Scratch, eventually};

/// `Top` needs a theorem of `Base`, through `Middle`, which has no hole.
fn layered(scratch: &Scratch) {
    scratch.write(
        "lakefile.toml",
        "name = \"lib\"\ndefaultTargets = [\"Lib\"]\n[[lean_lib]]\nname = \"Lib\"\n",
    );
    scratch.write("Lib.lean", "import Lib.Top\nimport Lib.Alone\n");
    scratch.write(
        "Lib/Alone.lean",
        "theorem wrong (n : Nat) : n < 2 := sorry\ndef word := \"sorry\"\n",
    );
    scratch.write("Lib/Zero.lean", "def size := 3\n@[simp] theorem size_eq : size = 3 := sorry\nattribute [irreducible] size\n");
    scratch.write("Lib/Middle.lean", "import Lib.Zero\n");
    scratch.write("Lib/Top.lean", "import Lib.Middle\ntheorem top : size = 3 := sorry\n");
    scratch.write("vendor/dep/lakefile.toml", "name = \"dep\"\n");
    scratch.write("vendor/dep/Dep.lean", "theorem theirs : True := sorry\n");
    scratch.write("Notes/NoHoles.lean", "#eval IO.FS.writeFile \"elaborated\" \"\"\n");
    scratch.tool("lake", &["build"]).exits(0);
}

fn activity(scratch: &Scratch, event: &str) -> Vec<Value> {
    let log = scratch.read(".amends/activity.jsonl");
    log.lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|it| it["event"] == event)
        .collect()
}

#[test]
fn a_project_is_proved_in_order_and_a_second_run_needs_no_lean() {
    let scratch = Scratch::new();
    layered(&scratch);
    let first = scratch.amends(&["autoprove"]).exits(1);
    let table = "proved refuted  left\n     0       1     0  Lib/Alone.lean\n     1       0     0  Lib/Top.lean\n     \
        1       0     0  Lib/Zero.lean\n     2       1     0  all\n";
    assert!(first.stdout.contains(table), "{}", first.stdout);
    assert_eq!(activity(&scratch, "file_assigned")[0]["file"], "Lib/Zero.lean");
    assert_eq!(activity(&scratch, "advised")[0]["blocker"], "false");
    let status: Value = serde_json::from_str(&scratch.read(".amends/status.json")).unwrap();
    assert_eq!(
        (&status["state"], &status["holes"]),
        (&json!("finished"), &json!({ "proved": 2, "refuted": 1 }))
    );
    assert!(!scratch.names().contains(&"elaborated".to_owned()));
    assert!(scratch.read("vendor/dep/Dep.lean").contains("sorry"));
    assert!(!scratch.tool("lake", &["build", "Lib.Top"]).exits(0).stdout.contains("sorry"));

    // Lean would leave a trace if it read the file again.
    let traced = "#eval IO.FS.writeFile \"read\" \"\"\ntheorem wrong (n : Nat) : n < 2 := sorry\ndef word := \"sorry\"\n";
    let is_read = |arguments: &[&str]| {
        let _ = std::fs::remove_file(scratch.root.join("read"));
        let ran = scratch.amends(&[&["prove", "--json"], arguments].concat()).exits(1);
        assert_eq!(ran.field("status"), ["refuted"]);
        ran.json()[0]["remembered"] == false
    };
    assert!(!is_read(&[]));
    scratch.write("Lib/Alone.lean", traced);
    assert!(is_read(&[]));
    scratch.write("Lib/Alone.lean", format!("{traced}-- Text below changes nothing.\n"));
    assert!(!is_read(&[]) && !scratch.names().contains(&"read".to_owned()));
    assert!(is_read(&["--retry"]) && is_read(&["Lib/Alone.lean"]));
}

#[test]
fn a_changed_import_makes_a_hole_worth_another_try() {
    let scratch = Scratch::new();
    layered(&scratch);
    scratch.write("Lib/Alone.lean", "");
    scratch.write("Lib/Zero.lean", "def size := 4\n");
    let statuses = || scratch.amends(&["prove", "--json", "--build"]).field("status");
    assert_eq!(statuses(), ["refuted"]);
    scratch.write("Lib/Zero.lean", "def size := 3\n");
    assert_eq!(statuses(), ["proved"]);
}

#[test]
fn a_hole_that_models_failed_on_goes_deep_with_the_user_s_skill() {
    let stage = Stage::following(|role, seen| match role {
        Who::Planner(_) if seen.system.contains("Direct attempts") => submit(DIRECT),
        _ => lean("no_such_tactic"),
    });
    stage.scratch.write("lakefile.toml", "name = \"a\"\n[[lean_lib]]\nname = \"A\"\n");
    stage.scratch.write("../skill.md", "\u{feff}Prefer `grind`.\r\n");
    stage.run("--model m --no-automation --no-planner --repair-rounds 1").exits(1);
    stage.run("--model m --no-automation --no-planner --repair-rounds 1").exits(1);
    assert_eq!(stage.mock.requests().len(), 1);
    assert_eq!(stage.scratch.amends(&["review", "--json"]).exits(1).field("declaration"), ["main"]);

    stage.run("--model m --no-automation --additional-skill ../skill.md").exits(0);
    assert_eq!(stage.asked(Who::Repair).len(), 1);
    assert!(stage.asked(Who::Planner(1))[0].system.ends_with("\n\nPrefer `grind`."));
    assert_eq!(activity(&stage.scratch, "routed")[0]["workflow"], "deep");
    stage.assert_proved();
}

#[test]
fn a_model_reorders_files_but_never_puts_one_before_its_imports() {
    let stage = Stage::following(|_, _| {
        Answer::text("1. `Lib/Top.lean`\n2. Elsewhere.lean\n3. Lib/Other.lean\n4. Lib/Alone.lean")
    });
    std::fs::remove_file(stage.scratch.root.join("A.lean")).unwrap();
    layered(&stage.scratch);
    stage.scratch.write("Lib/Alone.lean", "example : True := sorry\n");
    stage.scratch.write("Lib/Other.lean", "example (a b : Nat) : a + b = b + a := sorry\n");
    let files = stage.run("--model m --reorder").exits(0).field("file");
    assert_eq!(files, ["Lib/Zero.lean", "Lib/Top.lean", "Lib/Other.lean", "Lib/Alone.lean"]);
    assert!(stage.asked(Who::Orderer)[0].last_text().contains("theorem top : size = 3"));
}

#[test]
fn agents_work_at_once_within_one_budget() {
    let arrived = std::sync::Barrier::new(3);
    let stage = Stage::following(move |_, _| {
        arrived.wait();
        lean("no_such_tactic").usage(1, 1_000_000)
    });
    ["B.lean", "C.lean"].iter().for_each(|name| stage.scratch.write(name, PROBLEM));
    let ran = stage.run(". --model m --no-automation --no-planner --repair-rounds 1 --agents 3 --max-tokens 3000").exits(1);
    let spent = ran
        .json()
        .iter()
        .map(|it| it["run"]["output_tokens"].as_u64().unwrap())
        .collect::<Vec<_>>();
    assert!(spent.len() == 3 && spent.iter().sum::<u64>() <= 3000, "{spent:?}");
}

#[test]
fn a_terminal_leaves_a_file_to_the_editor_that_is_at_work_on_it() {
    let stage = Stage::following(|_, _| Answer::text("Well").hanging());
    stage.scratch.write("A.lean", "theorem a : 1 < 2 := sorry\n");
    stage.scratch.write("B.lean", "theorem b (n : Nat) : n < n + 1 := sorry\n");
    stage.configure("", "");
    let settings = json!({ "model": "m", "automation": false });
    let mut editor =
        LspClient::extended(&stage.scratch, "A.lean", &stage.scratch.read("A.lean"), settings);
    editor.click("Prove");
    stage.mock.wait_for_hanging(1);
    let mut terminal = stage.start(".");
    eventually("the other file is proved", || {
        (!stage.scratch.read("B.lean").contains("sorry")).then_some(())
    });
    assert!(
        terminal.try_wait().unwrap().is_none() && stage.scratch.read("A.lean").contains("sorry")
    );
    editor.click("Stop");
    assert!(terminal.wait().unwrap().success() && !stage.scratch.read("A.lean").contains("sorry"));
}

#[test]
fn files_that_import_each_other_are_reported_and_hold_up_no_other() {
    let scratch = Scratch::with_project();
    scratch.write("Lib/A.lean", "import Lib.B\nexample : True := sorry\n");
    scratch.write("Lib/B.lean", "import Lib.A\n");
    scratch.write("Lib/C.lean", "example : True := sorry\n");
    assert_eq!(scratch.amends(&["prove", "--json"]).exits(2).field("status"), ["proved", "error"]);
}

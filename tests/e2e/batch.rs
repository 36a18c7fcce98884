//! `amends batch`: by hand, and on a real Slurm.

use std::time::Instant;

use amends_mock_providers::Answer;
use serde_json::Value;

use crate::scripted::*;
use crate::slurm::Cluster;
use crate::support::{AMENDS, Ran, Scratch, eventually};

/// Holds Lean up after the first hole for as long as the file `hold` exists.
const HOLD: &str =
    "#eval show IO Unit from do\n  while (← System.FilePath.pathExists \"hold\") do IO.sleep 20\n";

/// `top` needs `size_eq`, which another shard proves.
fn project() -> Scratch {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "import Lib.Top\nimport Lib.Long\n");
    scratch.write("Lib/Base.lean", "def size := 3\n@[simp] theorem size_eq : size = 3 := sorry\nattribute [irreducible] size\n");
    scratch.write(
        "Lib/Top.lean",
        "import Lib.Base\ntheorem top : size = 3 := sorry\ndef word := \"sorry\"\n",
    );
    let long = format!(
        "theorem wrong (n : Nat) : n < 2 := sorry\n{HOLD}theorem b (n : Nat) : n < n + 2 := sorry\n{PROBLEM}"
    );
    scratch.write("Lib/Long.lean", long);
    scratch.tool("lake", &["build"]).exits(0);
    scratch
}

fn batch(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.amends(&format!("batch {arguments}").split(' ').collect::<Vec<_>>())
}

/// The declarations that have results in a shard, in the order of saving.
fn saved(scratch: &Scratch, shard: usize) -> Vec<String> {
    let path = scratch.root.join(format!(".amends/batch/results-{shard}.jsonl"));
    let lines = std::fs::read_to_string(path).unwrap_or_default();
    let lines = lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.filter_map(|it| Some(it["hole"]["report"]["declaration"].as_str()?.to_owned())).collect()
}

#[test]
fn slurm_runs_an_array_and_a_requeued_shard_repeats_nothing() {
    let (scratch, cluster) = (project(), Cluster::start());
    batch(&scratch, "plan --shards 3 --at-once 2 prove --assume-sorries --time-per-sorry 2m")
        .exits(0);
    scratch.write("hold", "");
    let mut submit = scratch.command(AMENDS);
    submit
        .args(["batch", "submit", "--", "--comment=a test"])
        .env("SLURM_CONF", cluster.configuration());
    let said = Ran::from(submit.output().unwrap()).exits(0).stdout;
    let job = said.strip_prefix("submitted 3 shards as job ").expect(&said).trim();

    eventually("the first hole is saved", || (saved(&scratch, 0) == ["wrong"]).then_some(()));
    let task = format!("{job}_0");
    cluster.control(&["requeue", &task]).exits(0);
    let states = || batch(&scratch, "status --json").field("state");
    eventually("the shard ends", || (states()[0] == "interrupted").then_some(()));
    assert!(scratch.read(".amends/batch/log-0.txt").contains("stopped on request"));
    std::fs::remove_file(scratch.root.join("hold")).unwrap();
    let is_queued = || cluster.control(&["show", "job", &task]).stdout.find("JobState=PENDING");
    eventually("the shard is queued again", is_queued);
    // Slurm would wait for minutes. It refuses a start in the second in which it ended the last.
    cluster.control(&["update", &format!("JobId={task}"), "StartTime=now+5"]).exits(0);
    eventually("every shard is finished", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        (states() == ["finished"; 3]).then_some(())
    });
    let results = (0..3).flat_map(|shard| saved(&scratch, shard)).collect::<Vec<_>>();
    assert_eq!(results, ["wrong", "b", "main", "top", "size_eq"]);

    let merged = batch(&scratch, "merge --json").exits(1);
    let mut statuses =
        merged.field("declaration").into_iter().zip(merged.field("status")).collect::<Vec<_>>();
    statuses.sort();
    let statuses =
        statuses.iter().map(|(name, status)| format!("{name} {status}")).collect::<Vec<_>>();
    assert_eq!(
        statuses,
        ["b proved", "main proved", "size_eq proved", "top proved", "wrong refuted"]
    );
    assert_eq!(scratch.tool("lake", &["build"]).exits(0).stdout.matches("uses `sorry`").count(), 1);
}

#[test]
fn merging_trusts_no_result_and_lists_what_is_missing() {
    let scratch = Scratch::with_file(
        "A.lean",
        "theorem a : 1 < 2 := sorry\ntheorem b : 2 < 3 := sorry\ntheorem c : 3 < 4 := sorry\n",
    );
    scratch.write("B.lean", "theorem d : 1 < 5 := sorry\n");
    batch(&scratch, "plan --shards 9 prove .").exits(0);
    assert!(batch(&scratch, "plan --shards 2 prove .").exits(2).stderr.contains("not empty"));
    assert!(batch(&scratch, "run --shard 2").exits(2).stderr.contains("0 to 1"));
    batch(&scratch, "run --shard 0").exits(0);
    assert_eq!(batch(&scratch, "status --json").exits(1).field("state"), ["finished", "waiting"]);
    assert_eq!(scratch.read("A.lean").matches("sorry").count(), 3);

    // One statement becomes false, one result is forged, and the last line is torn.
    scratch.write(
        "A.lean",
        format!(
            "-- New.\r\n{}",
            scratch.read("A.lean").replace("1 < 2", "2 < 2").replace('\n', "\r\n")
        ),
    );
    let results = scratch.read(".amends/batch/results-0.jsonl");
    let mut lines =
        results.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()).collect::<Vec<_>>();
    lines[1]["hole"]["script"] = "exact sorry".into();
    scratch.write(
        ".amends/batch/results-0.jsonl",
        lines.iter().map(|it| format!("{it}\n")).collect::<String>() + "{\"ho",
    );
    let merged = batch(&scratch, "merge --json").exits(1);
    assert_eq!(merged.field("status"), ["unproved", "unproved", "proved", "error"]);
    assert!(merged.field("message")[0].contains("today's text. Lean"), "{}", merged.stdout);
    assert_eq!(merged.field("message")[3], "shard 1 has no result for it");
    assert_eq!(scratch.read("A.lean").matches("sorry").count(), 2);
    assert_eq!(scratch.lean_errors("A.lean"), [""; 0]);
    batch(&scratch, "run --shard 0").exits(0);
    assert_eq!(saved(&scratch, 0), ["a", "b", "c"]);
}

#[test]
fn shards_divide_the_budget_and_the_rate_and_obey_no_strangers_manifest() {
    let times = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = times.clone();
    let stage = Stage::following(move |_, _| {
        seen.lock().unwrap().push(Instant::now());
        Answer::text("No idea.").usage(10, 300)
    });
    let scratch = &stage.scratch;
    scratch.write("B.lean", PROBLEM);
    let flags = "--model m --no-automation --no-planner --repair-rounds 50 --conclude-after 1 --max-tokens 1800 --requests-per-minute 240";
    batch(scratch, &format!("plan --shards 2 prove . {flags}")).exits(0);
    batch(scratch, "run --shard 1").exits(0);
    assert_eq!(batch(scratch, "status --json").json()[1]["spent"]["output_tokens"], 900);
    let times = times.lock().unwrap();
    // Two intervals of half a second, less whatever delayed the first request.
    assert!(times.len() == 3 && (times[2] - times[0]).as_millis() > 500);

    let manifest = scratch.read(".amends/batch/manifest.json");
    scratch.write(".amends/batch/manifest.json", manifest.replace("50", "51"));
    assert!(batch(scratch, "run --shard 0").exits(2).stderr.contains("--trust"));
    let keyed =
        "plan --folder b --shards 1 prove . --model x --provider-url http://u:key@127.0.0.1:1/v1";
    assert!(batch(scratch, keyed).exits(2).stderr.contains("may hold a key"));
}

#[test]
fn a_benchmark_is_merged_from_its_shards() {
    let scratch = Scratch::with_file(
        "A.lean",
        "theorem a : 1 < 2 := by decide\ntheorem b : 1 < 3 := by decide\n",
    );
    scratch.write("B.lean", "theorem c : 1 < 4 := by decide\n");
    batch(&scratch, "plan --shards 2 bench .").exits(0);
    batch(&scratch, "run --shard 0").exits(0);
    assert!(batch(&scratch, "merge").exits(1).stderr.contains("B.lean:1 c, in shard 1"));
    batch(&scratch, "run --shard 1").exits(0);
    assert!(batch(&scratch, "merge").exits(0).stdout.contains("automation (20s): closed 3 of 3"));
}

//! The checker, through the library, the command line and the language server.

use std::ffi::OsStr;
use std::io::{BufReader, Write};
use std::process::Stdio;
use std::time::Duration;

use amends_lean::outline::declarations;
use amends_lean::{
    Candidate, GoalPath, Judgement, Limits, OpenOptions, Pool, PoolOptions, Source, cores, platform,
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::client::LspClient;
use crate::support::{Scratch, eventually, hide_proofs, toolchain};
use crate::{Workload, median, row, timed};

/// What a model or a search would try first. Some fail, and some make progress.
pub const CANDIDATES: [&str; 6] =
    ["rfl", "simp", "simp_all", "omega", "intro h", "induction l <;> simp"];

pub fn candidates(workload: &Workload) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let source = Source::new(workload.text.clone());
    let (pool, path) = (Pool::new(PoolOptions::default()), workload.scratch.root.join("Lib.lean"));
    let document =
        runtime.block_on(pool.open(&path, source.text(), &OpenOptions::default())).unwrap();
    let holes = runtime.block_on(document.holes(source.text().span())).unwrap();
    let time = Duration::from_secs(60);
    let limits = Limits { time, heartbeats: 0, explain: true };
    let all = median(9, || {
        for candidate in CANDIDATES {
            runtime.block_on(holes[0].attempt(&GoalPath::root(), candidate, limits)).unwrap();
        }
    });
    row("a warm candidate, mean of six", all / CANDIDATES.len() as u32, workload.cold, Some(100.0));

    // Each round has a text of its own, so that nothing is answered from memory.
    let mut round = 0;
    let gate = median(9, || {
        round += 1;
        let candidate = Candidate::new(&format!("have _ := {round}; omega"));
        let Ok(Judgement::Passed(audited)) = runtime.block_on(holes[1].judge(&candidate, time))
        else {
            panic!("the easy hole was not proved");
        };
        runtime.block_on(audited.confirm()).unwrap().unwrap();
    });
    row("a right candidate through all nine layers", gate, workload.cold, None);
}

/// Names the program of leanprover-community/repl, built for the same Lean.
const REPL_VARIABLE: &str = "LEAN_REPL";
const SCREENED: [&str; 10] = [
    "rfl",
    "omega",
    "trivial",
    "simp",
    "simp_all",
    "simp [*]",
    "constructor",
    "intro h",
    "ext",
    "induction l <;> simp",
];

/// The time that the REPL's tactic mode takes for each candidate on each of the `count` holes.
fn screen_in_repl(workload: &Workload, program: &OsStr, text: &str, count: usize) -> Duration {
    let mut command = workload.scratch.command(program);
    command.env("LEAN_SYSROOT", &toolchain().prefix).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut repl = command.spawn().unwrap();
    let mut input = repl.stdin.take().unwrap();
    let output = BufReader::new(repl.stdout.take().unwrap());
    let mut replies = serde_json::Deserializer::from_reader(output).into_iter::<Value>();
    let mut ask = |request: Value| {
        input.write_all(format!("{request}\n\n").as_bytes()).unwrap();
        replies.next().unwrap().unwrap()
    };
    // Its goals know only what earlier requests declared, so each hole needs a request of its own.
    let open = declarations(text).into_iter().filter(|it| !it.holes.is_empty());
    let cuts = [0].into_iter().chain(open.flat_map(|it| [it.span.start, it.span.stop]));
    let (mut holes, mut env) = (Vec::new(), Value::Null);
    for cut in cuts.collect::<Vec<_>>().windows(2) {
        let mut reply = ask(json!({ "cmd": text[cut[0]..cut[1]], "env": env }));
        holes.extend(reply["sorries"].as_array().cloned().unwrap_or_default());
        env = reply["env"].take();
    }
    assert_eq!(holes.len(), count);
    let mut lost = 0;
    let time = median(5, || {
        for (hole, tactic) in holes.iter().flat_map(|hole| SCREENED.map(|it| (hole, it))) {
            let reply = ask(json!({ "tactic": tactic, "proofState": hole["proofState"] }));
            let is_lost =
                reply["message"].as_str().is_some_and(|it| it.contains("Unknown constant"));
            lost += usize::from(is_lost);
        }
    });
    println!("{} of the REPL's answers end early, at a constant that it does not know", lost / 5);
    repl.kill().unwrap();
    repl.wait().unwrap();
    time
}

/// Ten candidates on each of a fifth of the file's theorems.
pub fn throughput(workload: &Workload) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let source = Source::new(hide_proofs(&workload.text, |index, _| index % 5 == 0));
    let (pool, path) = (Pool::new(PoolOptions::default()), workload.scratch.root.join("Lib.lean"));
    let (text, options) = (source.text(), OpenOptions::default());
    let document = runtime.block_on(pool.open(&path, text, &options)).unwrap();
    let holes = runtime.block_on(document.holes(text.span())).unwrap();
    let count = (holes.len() * SCREENED.len()) as u32;
    let screen = |explain, at_once| {
        let limits = Limits { time: Duration::from_secs(60), heartbeats: 0, explain };
        let root = &GoalPath::root();
        median(5, || {
            let all =
                holes.iter().flat_map(|hole| SCREENED.map(|it| hole.attempt(root, it, limits)));
            let all = stream::iter(all).buffer_unordered(at_once);
            runtime.block_on(all.for_each(async |attempt| drop(attempt.unwrap())));
        })
    };
    let ours = screen(false, cores() * 2) / count;
    let Some(program) = std::env::var_os(REPL_VARIABLE) else {
        let what = format!("screening, a candidate (set {REPL_VARIABLE} to compare)");
        return row(&what, ours, workload.cold, None);
    };
    let theirs = screen_in_repl(workload, &program, text, holes.len()) / count;
    row(&format!("the REPL's tactic mode, a candidate of {count}"), theirs, theirs, None);
    row("screening the same, beside that", ours, theirs, Some(2.0));
    row("  with goals and errors printed", screen(true, cores() * 2) / count, theirs, None);
    row("  one at a time", screen(false, 1) / count, theirs, None);
}

pub fn commands(workload: &Workload) {
    let easy = format!("Lib.lean:{}", workload.easy_line);
    let hidden = format!("Lib.lean:{}", workload.hidden_line);
    for (what, arguments) in [
        ("cold `amends sorries`", vec!["sorries"]),
        ("cold `amends try`, six candidates", [&["try", &hidden], &CANDIDATES[..]].concat()),
        ("cold `amends prove`, the easy hole", vec!["prove", "--dry-run", &easy]),
    ] {
        let time = median(3, || assert!(workload.scratch.amends(&arguments).status < 2));
        row(what, time, workload.cold, None);
    }
}

pub fn code_action(workload: &Workload) {
    let mut client =
        LspClient::open(&workload.scratch, "Lib.lean", &workload.text, LspClient::versioned());
    let mut round = 1;
    let mut prove = || {
        // A new statement each time, so that the search and the gate start from nothing.
        round += 1;
        let text =
            workload.text.replace("(h : 2 < xs.length)", &format!("(h : {round} < xs.length)"));
        client.replace_text(&text);
        let (time, outcome) = timed(|| {
            client.prove(workload.easy_line - 1, 2);
            client.outcome()
        });
        let edit = &outcome["edit"]["documentChanges"][0]["edits"][0];
        let proof = edit["newText"].as_str().unwrap_or_else(|| panic!("{outcome}"));
        client.replace_text(
            &text.replace("xs.length := by\n  sorry", &format!("xs.length := by\n  {proof}")),
        );
        eventually("the run sees its proof", || {
            let runs = client.request("amends/runs", json!({}));
            runs["runs"].as_array()?.last()?["status"].as_str()?.starts_with("Proved").then_some(())
        });
        time
    };
    prove();
    let mut times = [(); 9].map(|()| prove());
    times.sort();
    row("a warm easy hole, from code action to edit", times[4], workload.cold, Some(4.0));
}

pub fn memory() {
    let text = "import Lean\n\
        theorem easy (a b : Nat) (h : a < b) : a + 1 ≤ b := sorry\n\
        theorem hard : ∃ n, n * n = 1000006000009 := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let mut client = LspClient::open(&scratch, "A.lean", text, json!({}));
    for (line, what) in [(1, "after an easy hole"), (2, "after a failed search, with `exact?`")] {
        client.prove(line, 8);
        client.outcome();
        // A tactic that was cancelled may run on until its deadline.
        std::thread::sleep(Duration::from_secs(15));
        let Some(checker) = scratch.checker() else {
            return println!(
                "{what}, the checker was ended for a tactic that ignored its deadline"
            );
        };
        let megabytes = platform::private_memory(checker).unwrap() >> 20;
        let verdict = if megabytes < 250 { "met" } else { "MISSED" };
        let what = format!("idle checker on `import Lean`, {what}");
        println!("{what:<68} {megabytes:>3} MB           target 250 MB: {verdict}");
    }
}

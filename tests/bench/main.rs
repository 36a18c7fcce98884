//! `./dev bench`: what Amends costs beside the alternative, measured in the same run.

#![allow(dead_code, reason = "the benchmarks use only part of what the tests share")]

mod agents;
mod checker;
#[path = "../e2e/client.rs"]
mod client;
mod editor;
mod interfaces;
mod scale;
mod soak;
#[path = "../e2e/support.rs"]
mod support;

use std::time::{Duration, Instant};

use support::{Scratch, hide_proofs, toolchain};

/// A 535-line file of Lean's own library.
const FILE: &str = "Init/Data/List/MapIdx.lean";
const EASY: &str =
    "theorem easy (xs : List Nat) (h : 2 < xs.length) : 1 < xs.length := by\n  sorry\n\n";

/// A copy of the file in a Lake project. Its last proof but one is hidden, and an easy hole follows.
pub struct Workload {
    pub scratch: Scratch,
    pub text: String,
    pub hidden_proof: String,
    /// From 1.
    pub hidden_line: usize,
    pub easy_line: usize,
    /// One run of `lake env lean`.
    pub cold: Duration,
}

impl Workload {
    fn new(file: &str) -> Workload {
        let original = std::fs::read_to_string(toolchain().sources().join(file)).unwrap();
        let mut text = hide_proofs(&original, |index, count| index + 2 == count);
        let start = text.find("  sorry\n\n").unwrap();
        let hidden_proof =
            original[start..original.len() - (text.len() - start - "  sorry".len())].to_owned();
        text.insert_str(text.find("  sorry\n\n").unwrap() + "  sorry\n\n".len(), EASY);
        let scratch = Scratch::with_project();
        scratch.write("Lib.lean", &text);
        scratch.amends(&["sorries"]).exits(1);
        // Its fastest run, so that noise cannot flatter the ratios.
        let check = || drop(scratch.tool("lake", &["env", "lean", "Lib.lean"]).exits(0));
        let cold = (0..5).map(|_| median(1, check)).min().unwrap();
        let hidden_line = text.lines().position(|line| line == "  sorry").unwrap() + 1;
        Workload { scratch, text, hidden_proof, hidden_line, easy_line: hidden_line + 3, cold }
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

pub fn median(runs: usize, mut work: impl FnMut()) -> Duration {
    let mut times = (0..runs).map(|_| timed(&mut work).0).collect::<Vec<_>>();
    times.sort();
    times[runs / 2]
}

/// Prints a time with how many times faster than `reference` it is, and the target for that.
pub fn row(what: &str, time: Duration, reference: Duration, target: Option<f64>) {
    let ratio = reference.as_secs_f64() / time.as_secs_f64();
    let target =
        target.map(|it| format!("target {it}x: {}", if ratio >= it { "met" } else { "MISSED" }));
    println!(
        "{what:<62} {:>9.1} ms {ratio:>7.1}x  {}",
        time.as_secs_f64() * 1e3,
        target.unwrap_or_default()
    );
}

fn main() {
    let file =
        std::env::args().find(|argument| argument.ends_with(".lean")).unwrap_or(FILE.to_owned());
    match std::env::args().nth(1).as_deref() {
        Some("editor") => editor::requests(),
        Some("interfaces") => interfaces::run(&file),
        Some("scale") => scale::run(),
        Some("soak") => soak::run(),
        _ => beside_peers(&file),
    }
}

fn beside_peers(file: &str) {
    let workload = Workload::new(file);
    println!("{file}, hole at line {} of {}", workload.hidden_line, workload.text.lines().count());
    row("cold `lake env lean`", workload.cold, workload.cold, None);
    checker::candidates(&workload);
    checker::throughput(&workload);
    checker::commands(&workload);
    checker::code_action(&workload);
    agents::model_run(&workload);
    agents::multi_attempt(&workload);
    checker::memory();
}

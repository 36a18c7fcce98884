//! Budgets, steering, and runs that are killed and resumed.

use std::io::Write;
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use amends_mock_providers::{Answer, Script, Seen, Wire};
use serde_json::json;

use crate::scripted::*;
use crate::support::{Ran, eventually};

/// Spawns three workers for ever, and each uses every token that it is allowed.
fn spendthrift(role: Who, seen: &Seen) -> Answer {
    match role {
        Who::Planner(_) if seen.offers("spawn") => spawn(&["a", "b", "c"]).usage(1000, 40),
        Who::Planner(_) => {
            Answer::call("write_whiteboard", json!({ "text": "Out of budget." })).usage(1000, 40)
        }
        _ => Answer::text("Nothing.").usage(1000, seen.max_tokens.unwrap()),
    }
}

fn assert_concluded(stage: &Stage, ran: &Ran, budget: &str) {
    assert!(
        ran.field("message")[0].starts_with(&format!("the {budget} budget ran out")),
        "{}",
        ran.stdout
    );
    assert_eq!(stage.events("concluding").len(), 1);
    assert_eq!(stage.read("WHITEBOARD.md"), "Out of budget.");
    assert!(stage.read("DISCUSSION.md").contains("Outcome: unproved"));
}

#[test]
fn the_token_budget_holds_with_workers_in_flight() {
    let stage = Stage::following(spendthrift);
    let ran = stage.plan("--max-tokens 20000 -P 3").exits(1);
    assert_concluded(&stage, &ran, "token");
    assert!(
        (19_000..=20_000).contains(&ran.json()[0]["run"]["output_tokens"].as_u64().unwrap()),
        "{}",
        ran.stdout
    );
    assert_eq!(stage.asked(Who::Worker).len(), 3);
}

#[test]
fn the_money_budget_holds_with_workers_in_flight() {
    let stage = Stage::following(spendthrift);
    stage.configure("", "prices = { input = 1.0, output = 50.0 }");
    let ran = stage.plan("--max-cost 1 --conclude-after 0.9 -P 3").exits(1);
    assert_concluded(&stage, &ran, "money");
    assert!(
        (0.8..=1.0).contains(&ran.json()[0]["run"]["cost"].as_f64().unwrap()),
        "{}",
        ran.stdout
    );
}

#[test]
fn the_time_budget_ends_workers_that_hang() {
    let stage = Stage::following(|role, seen| match role {
        Who::Worker => Answer::text("Let me think").hanging(),
        role => spendthrift(role, seen),
    });
    let ran = stage.plan("--max-time 12s --conclude-after 0.4").exits(1);
    assert_concluded(&stage, &ran, "time");
    assert!(stage.events("call_finished").iter().any(|call| call["spent"]["is_estimate"] == true));
}

#[test]
fn broken_streams_are_paid_for_out_of_the_budget() {
    let stage = Stage::following(|_, seen| {
        Answer::text("x".repeat(seen.max_tokens.unwrap() as usize * 3)).failing()
    });
    let ran = stage.repair("--max-tokens 3000");
    assert!(ran.json()[0]["run"]["output_tokens"].as_u64().unwrap() <= 3000, "{}", ran.stdout);
    assert_eq!(stage.mock.requests().len(), 1);
}

#[test]
fn one_budget_covers_all_the_holes_of_a_command() {
    let stage = Stage::following(spendthrift);
    stage.scratch.write(
        "A.lean",
        (0..6).map(|n| format!("theorem t{n} : {n} = {n} := sorry\n")).collect::<String>(),
    );
    let reports = stage.repair("--max-tokens 6000").exits(1).json();
    let spent = reports
        .iter()
        .map(|report| report["run"]["output_tokens"].as_u64().unwrap())
        .collect::<Vec<_>>();
    assert!(
        spent.iter().sum::<u64>() <= 6000 && spent.iter().all(|&tokens| tokens > 500),
        "{spent:?}"
    );
}

fn say(child: &Child, line: &str) {
    writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
}

fn finish(mut child: Child) -> Ran {
    // Its input must stay open, or it takes that for the user having left.
    let _input = child.stdin.take();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_step_can_be_rejected_with_feedback_then_approved_then_left_alone() {
    let stage = Stage::following(|role, _| match role {
        Who::Planner(1) => spawn(&["A poor idea."]),
        Who::Planner(2 | 3) => Answer::call("read_theorem", json!({})),
        _ => submit(DIRECT),
    });
    let child = stage.start_planner("--interactive");
    for (step, line) in ["reject Use induction instead.", "approve", "auto"].iter().enumerate() {
        stage.wait_for("approval_requested", step + 1);
        say(&child, line);
    }
    assert!(finish(child).exits(0).stderr.contains("- A poor idea."));
    assert_eq!((stage.asked(Who::Worker).len(), stage.events("approval_requested").len()), (0, 3));
    assert!(
        stage.asked(Who::Planner(2))[0].last_text().contains("They say: Use induction instead.")
    );
}

#[test]
fn the_end_of_input_approves_nothing() {
    let stage = Stage::following(|_, _| submit(DIRECT));
    assert_eq!(stage.plan("--interactive").exits(1).field("message"), ["stopped on request"]);
    assert_eq!(stage.scratch.read("A.lean"), PROBLEM);
}

#[test]
fn hints_interruptions_pauses_and_stops_reach_a_busy_run() {
    let stage = Stage::following(|role, seen| match role {
        Who::Planner(1) => spawn(&["Slow.", "Quick."]),
        Who::Worker if task_of(seen) == "Quick." => Answer::text("Done quickly."),
        _ => Answer::text("Hm").hanging(),
    });
    let child = stage.start_planner("--interactive --autonomous --no-verifier");
    stage.wait_for("worker_finished", 1);
    stage.mock.wait_for_hanging(1);
    say(&child, "hint Try parity.\npause\ninterrupt worker-1");
    stage.wait_for("step_finished", 1);
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(stage.asked(Who::Planner(2)).is_empty(), "it is paused");
    say(&child, "resume");
    let prompt = eventually("step 2", || stage.asked(Who::Planner(2)).pop()).all_text();
    assert!(
        ["- Try parity.", "Done quickly.", "the user interrupted it"]
            .iter()
            .all(|it| prompt.contains(it)),
        "{prompt}"
    );
    say(&child, "interrupt planner");
    eventually("step 3", || stage.asked(Who::Planner(3)).pop());
    say(&child, "stop");
    assert_eq!(finish(child).exits(1).field("status"), ["unproved"]);
    stage.mock.wait_for_hanging(0);
}

/// One repair round, then three workers with two calls each, then the proof: nine calls.
fn steady(seen: &Seen) -> Answer {
    match (who(seen), seen.tool_results().len()) {
        (Who::Repair, _) => lean("omega"),
        (Who::Planner(1), _) => spawn(&["0", "1", "2"]),
        (Who::Worker, 0) => Answer::call(
            "lean_store",
            json!({ "code": LEMMAS[task_of(seen).parse::<usize>().unwrap()] }),
        )
        .reasoning("Hm."),
        (Who::Worker, _) => Answer::text("Stored."),
        _ => submit(FROM_LEMMAS),
    }
}

const STEADY: &str = "A.lean --model m --no-automation --repair-rounds 1";

#[test]
fn a_run_cut_off_after_any_event_resumes_without_repeating_a_call() {
    let stage = Stage::new(Wire::Anthropic, Script::from_fn(steady));
    stage.run(STEADY).exits(0);
    let (log, name) = (stage.read("events.jsonl"), format!("{}/events.jsonl", stage.folder()));
    let lines = log.split_inclusive('\n').collect::<Vec<_>>();
    assert_eq!(stage.mock.requests().len(), 9);
    for kept in 1..lines.len() {
        // What a kill leaves: some whole entries and part of the next.
        stage.scratch.write(
            &name,
            [lines[..kept].concat().as_bytes(), &lines[kept].as_bytes()[..20]].concat(),
        );
        stage.scratch.write("A.lean", format!("-- edited meanwhile\n{PROBLEM}"));
        let (finished, before) = (stage.events("call_finished").len(), stage.mock.requests().len());
        stage.run(&stage.folder()).exits(0);
        assert_eq!(finished + stage.mock.requests().len() - before, 9, "after {kept} entries");
        assert!(stage.scratch.read("A.lean").ends_with(&format!("{FROM_LEMMAS}\n")));
    }
    stage.assert_proved();
}

#[test]
fn a_killed_run_resumes_and_one_process_owns_it() {
    let hangs = Arc::new(AtomicBool::new(true));
    let is_hanging = hangs.clone();
    let stage = Stage::following(move |role, seen| match role {
        Who::Worker
            if task_of(seen) == "1"
                && !seen.tool_results().is_empty()
                && is_hanging.load(Ordering::SeqCst) =>
        {
            Answer::text("…").hanging()
        }
        _ => steady(seen),
    });
    let mut child = stage.start(STEADY);
    stage.wait_for("worker_finished", 2);
    stage.mock.wait_for_hanging(1);
    assert!(stage.run(&stage.folder()).exits(2).stderr.contains("in use by another process"));
    child.kill().unwrap();
    child.wait().unwrap();
    hangs.store(false, Ordering::SeqCst);
    stage.run(&stage.folder()).exits(0);
    stage.assert_proved();
    assert_eq!(stage.mock.requests().len(), 10, "only the call that was in flight is made again");
    assert!(stage.run(&stage.folder()).exits(2).stderr.contains("no longer in A.lean"));
}

#[test]
fn a_run_from_elsewhere_chooses_no_model_and_proves_nothing_by_saying_so() {
    let theirs = Stage::new(Wire::Vllm, [lean(DIRECT)]);
    theirs
        .run(&format!("A.lean --model any --provider-url {} --no-automation", theirs.mock.url()))
        .exits(0);
    let ours = Stage::new(Wire::Vllm, [lean("omega")]);
    let from = theirs.scratch.root.join(".amends");
    assert!(ours.scratch.command("cp").arg("-R").arg(from).arg(".").status().unwrap().success());
    assert!(ours.run(&ours.folder()).exits(2).stderr.contains("name one with --model"));

    let forged = ours.read("events.jsonl").replace(DIRECT, "exact sorryAx _ false");
    ours.scratch.write(&format!("{}/events.jsonl", ours.folder()), forged);
    ours.run(&format!("{} --model m --repair-rounds 2 --no-planner", ours.folder())).exits(1);
    assert_eq!((ours.scratch.read("A.lean").as_str(), theirs.mock.requests().len()), (PROBLEM, 1));
}

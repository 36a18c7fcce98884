//! `runs` and `inspect` off a terminal.

use amends_mock_providers::Answer;

use crate::scripted::*;

#[test]
fn a_run_is_listed_and_read_down_to_a_prompt_and_its_page_is_inert() {
    const HOSTILE: &str = "<script>alert(1)</script><img src=//example.org/x>\x1b[2J";
    let stage = Stage::following(|who, _| match who {
        Who::Planner(1) => spawn(&[HOSTILE, "Find the closed form."]),
        Who::Worker => Answer::text(HOSTILE),
        _ => submit(DIRECT),
    });
    let amends = |arguments: &[&str]| stage.scratch.amends(arguments);
    assert!(amends(&["inspect"]).exits(2).stderr.contains("there is no run"));
    stage.plan("--no-verifier").exits(0);
    let log = stage.read("events.jsonl");

    let listed = amends(&["runs", "--json"]).exits(0);
    assert_eq!(listed.field("status"), ["proved"]);
    let name = &listed.field("name")[0];
    let outline = amends(&["inspect", name]).exits(0).stdout;
    assert!(outline.contains("step-1/worker-2/call-1") && !outline.contains('\x1b'), "{outline}");
    let call = amends(&["inspect", "--show", "step-1/worker-2/call-1"]).exits(0).stdout;
    assert!(
        ["doing one task", "Find the closed form.", "<script>"].iter().all(|it| call.contains(it)),
        "{call}"
    );

    amends(&["inspect", name, "--html", "run.html"]).exits(0);
    let page = stage.scratch.read("run.html");
    assert!(["<script", "<img", "\x1b"].iter().all(|it| !page.contains(it)), "{page}");
    assert!(
        ["&lt;script", "grind [sumTo]", "Timeline", "Worker  2"].iter().all(|it| page.contains(it)),
        "{page}"
    );
    assert!(amends(&["inspect", "--html", "A.lean"]).exits(2).stderr.contains("overwritten"));
    assert_eq!(stage.read("events.jsonl"), log);
}

//! The planner with its workers and verifiers, in each of the three modes.

use std::sync::Barrier;

use amends_mock_providers::{Answer, MockArxiv, Refusal, Script, Seen, Wire};
use serde_json::json;

use crate::scripted::*;

fn lemma_for(seen: &Seen) -> &'static str {
    LEMMAS[task_of(seen)[6..7].parse::<usize>().unwrap()]
}

/// Three workers each store one lemma, and one of them a lemma that nothing needs.
fn decompose(role: Who, seen: &Seen) -> Answer {
    match (role, seen.tool_results().len()) {
        (Who::Repair, _) => lean("omega"),
        (Who::Planner(1), _) => Answer::text("Split it in three.")
            .and_call("spawn", json!({ "tasks": ["Lemma 0, see [[plan]].", "Lemma 1.", "Lemma 2."] }))
            .and_call("write_whiteboard", json!({ "text": "Three lemmas." }))
            .and_call("write_items", json!({ "items": [{ "name": "plan", "summary": "The idea.", "text": "Induct on n." }] })),
        (Who::Worker, 0) if lemma_for(seen) == LEMMAS[2] => {
            Answer::call("lean_store", json!({ "code": format!("theorem idle : sumTo 0 = 0 := rfl\n\n{}", LEMMAS[2]) }))
        }
        (Who::Worker, 0) => Answer::call("lean_store", json!({ "code": lemma_for(seen) })).reasoning("Easy."),
        (Who::Worker, _) => Answer::text("It is stored."),
        (Who::Planner(2), _) => submit(FROM_LEMMAS),
        other => panic!("unexpected: {other:?}"),
    }
}

fn assert_decomposed(stage: &Stage) {
    stage.assert_proved();
    let text = stage.scratch.read("A.lean");
    let (above, below) = text.split_once("-- The main result.").unwrap();
    assert!(LEMMAS.iter().all(|lemma| above.contains(lemma)) && !text.contains("idle"), "{text}");
    assert!(below.ends_with(&format!("by\n  {FROM_LEMMAS}\n")), "{text}");
}

#[test]
fn three_workers_prove_three_lemmas_in_parallel() {
    for wire in [Wire::Anthropic, Wire::Responses, Wire::Mistral] {
        // No worker gets an answer until all three have asked.
        let all_asking = Barrier::new(3);
        let stage = Stage::new(
            wire,
            Script::from_fn(move |seen| {
                if who(seen) == Who::Worker && seen.tool_results().is_empty() {
                    all_asking.wait();
                }
                decompose(who(seen), seen)
            }),
        );
        let ran = stage.run("A.lean --model m --no-automation --repair-rounds 1 -P 3").exits(0);
        assert_eq!(ran.field("by"), ["planner"]);
        assert_decomposed(&stage);
        assert_eq!(stage.asked(Who::Verifier).len(), 0, "Lean has settled each result");
        assert_eq!(stage.read("WHITEBOARD.md"), "Three lemmas.");
        assert_eq!(stage.read("repo/plan.md"), "Summary: The idea.\n\nInduct on n.\n");
        assert_eq!(stage.read("repo/grows.lean").trim(), LEMMAS[2]);
        assert_eq!(stage.read("PROOF.lean"), stage.scratch.read("A.lean"));
        assert_eq!(stage.read("steps/step_001/workers/worker-2_result.md"), "It is stored.");
        assert!(stage.read("archive/calls/step-1_worker-1_call-1.json").contains("Induct on n."));
        assert!(stage.read("run_config.toml").contains("parallelism = 3"));
    }
}

#[test]
fn the_command_line_back_ends_get_our_tools_over_mcp() {
    for wire in [Wire::ClaudeCode, Wire::Codex] {
        let plan =
            |actions: &str| Answer::text(format!("Go.\n```toml\n[[actions]]\n{actions}\n```"));
        let stage = Stage::new(
            wire,
            Script::from_fn(move |seen| {
                // Codex has no system prompt of its own.
                let seen = &Seen { system: seen.all_text(), ..seen.clone() };
                match who(seen) {
                    Who::Planner(1) => {
                        plan("action = \"spawn\"\ntasks = ['''Lemma 0.''', 'Lemma 1.', 'Lemma 2.']")
                    }
                    Who::Planner(_) => plan(&format!(
                        "action = \"submit_lean_proof\"\nproof = '''{FROM_LEMMAS}'''"
                    )),
                    role => decompose(role, seen),
                }
            }),
        );
        stage.plan("").exits(0);
        assert_decomposed(&stage);
        assert_eq!(stage.events("tool_finished").len(), 3, "{wire:?}");
        assert_eq!(stage.scratch.processes(), []);
    }
}

#[test]
fn a_model_without_tool_calling_can_plan_and_work() {
    let stage = Stage::new(
        Wire::Ollama,
        Script::from_fn(|seen| match who(seen) {
            _ if !seen.tools.is_empty() => Answer::refuse(Refusal::NoTools),
            Who::Planner(1) => Answer::text(
                "```toml\n[[actions]]\naction = \"spawn\"\ntasks = ['Lemma 0', 'Lemma 1', 'Lemma 2']\n```",
            ),
            Who::Planner(_) => Answer::text(format!(
                "```toml\n[[actions]]\naction = 'submit_lean_proof'\nproof = '{FROM_LEMMAS}'\n```"
            )),
            _ => lean(lemma_for(seen)),
        }),
    );
    stage.plan("").exits(0);
    assert_decomposed(&stage);
    let prompt = stage.asked(Who::Planner(1)).pop().unwrap().system;
    insta::assert_snapshot!(
        "actions_as_text",
        prompt[prompt.find("Say in one sentence").unwrap()..]
    );
}

#[test]
fn a_worker_has_every_tool_but_no_other_file() {
    let calls = [
        (
            "lean_inspect",
            json!({ "after": "refine ⟨5, ?_⟩", "file": "Secret.lean", "line": 1 }),
            "⊢ sumTo 5 = 703",
        ),
        ("lean_proof_context", json!({}), "sumTo 0 = 0"),
        ("lean_multi_attempt", json!({ "candidates": ["omega", "admit"] }), "verdict: rejected"),
        ("lean_verify", json!({ "code": "#check Nat.mul_comm" }), "n * m = m * n"),
        ("lean_verify", json!({ "code": "#eval IO.getEnv \"HOME\"" }), "Refused"),
        (
            "lean_store",
            json!({ "code": "theorem wrong (n : Nat) : sumTo n = n := by sorry" }),
            "is false for n = 2",
        ),
        ("lean_store", json!({ "code": "theorem two : sumTo 2 = 3 := by sorry" }), "stored: two"),
        ("lean_store", json!({ "code": "theorem two : True := trivial" }), "is taken"),
        ("lean_axioms", json!({ "name": "two" }), "is_proved: true"),
        ("lean_sorries", json!({}), "there is no tool"),
        ("lean_store", json!({ "text": "x" }), "missing field `code`"),
    ];
    let script = calls.clone();
    let stage =
        Stage::following(move |role, seen| match (role, script.get(seen.tool_results().len())) {
            (Who::Planner(1), _) => spawn(&["Look around."]),
            (Who::Worker, Some((tool, arguments, _))) => Answer::call(tool, arguments.clone()),
            // A proof from a worker ends the run, with no further step.
            (Who::Worker, None) => {
                Answer::call("lean_auto_search", json!({ "proof": "refine ⟨37, ?_⟩\nsorry" }))
            }
            other => panic!("unexpected: {other:?}"),
        });
    let problem = PROBLEM[..PROBLEM.find("theorem").unwrap()].to_owned();
    stage.scratch.write("A.lean", problem + "theorem main : ∃ n, sumTo n = 703 := by\n  sorry\n");
    stage.scratch.write("Secret.lean", "theorem secret : 7 = 7 := sorry");
    assert_eq!(stage.run("A.lean --model m --repair-rounds 0").exits(0).field("by"), ["worker"]);
    stage.assert_proved();
    let last = stage.asked(Who::Worker).pop().unwrap();
    for (result, (tool, _, expected)) in last.tool_results().iter().zip(&calls) {
        assert!(result.contains(expected), "{tool}: {result}");
    }
    insta::assert_snapshot!("worker_prompt", last.system);
    insta::assert_snapshot!("worker_tools", format!("{:#}", last.body["tools"]));
}

#[test]
fn a_malformed_step_is_sent_back_a_bounded_number_of_times() {
    let stage = Stage::new(
        Wire::Vllm,
        [
            Answer::text("I am thinking."),
            Answer::default().and_call("spawn", "{\"tasks\": "),
            submit(DIRECT),
        ],
    );
    stage.plan("").exits(0);
    let requests = stage.mock.requests();
    assert!(requests[1].last_text().ends_with("The reply has no action."));
    assert!(requests[2].last_text().contains("The arguments of `spawn` are not valid"));

    let stage = Stage::new(Wire::Vllm, [lean("omega"), lean(DIRECT)]);
    stage.plan("").exits(0);

    let stage =
        Stage::following(|_, _| Answer::call("literature_search", json!({ "query": "sums" })));
    let ran = stage.plan("").exits(1);
    assert!(
        ran.field("message")[0]
            .contains("no usable step in 3 tries (`literature_search` is not an action here"),
        "{}",
        ran.stdout
    );
    assert_eq!(stage.mock.requests().len(), 3);
}

#[test]
fn a_failed_run_leaves_its_lemmas_a_skeleton_and_a_discussion() {
    let stage = Stage::following(|role, _| match role {
        Who::Planner(1) => Answer::default()
            .and_call(
                "write_items",
                json!({ "items": [
                { "lean": true, "text": LEMMAS[1] },
                { "lean": true, "name": "bad", "text": "theorem bad : 1 = 2 := rfl" },
                { "name": "at_least", "text": "Prose in its place." },
                { "name": "../escape", "text": "x" },
            ] }),
            )
            .and_call(
                "submit_lean_proof",
                json!({ "proof": "refine ⟨?_, at_least n, ?_⟩\n· sorry\n· simp [sumTo]" }),
            ),
        Who::Discussion => Answer::text("Try induction."),
        _ => Answer::text("I give up."),
    });
    assert_eq!(stage.plan("").exits(1).field("status"), ["unproved"]);
    assert_eq!(stage.scratch.read("A.lean"), PROBLEM);
    assert_eq!(stage.events("item_written").len(), 1);
    assert_eq!(stage.scratch.lean_errors(&format!("{}/SKELETON.lean", stage.folder())), [""; 0]);
    assert!(stage.read("SKELETON.lean").contains(LEMMAS[1]));
    let discussion = stage.read("DISCUSSION.md");
    assert!(
        [LEMMAS[1], "⊢ 2 * sumTo n = n * (n + 1)", "Try induction."]
            .iter()
            .all(|it| discussion.contains(it)),
        "{discussion}"
    );
    let prompt = stage.asked(Who::Planner(2))[0].all_text();
    insta::assert_snapshot!("planner_prompt", prompt[..prompt.find("Budget left").unwrap()]);
    insta::assert_snapshot!("discussion_prompt", stage.asked(Who::Discussion)[0].system);
}

#[test]
fn an_informal_theorem_needs_no_lean_and_is_labelled_as_unchecked() {
    let stage = Stage::following(|role, seen| match role {
        Who::Planner(1) => Answer::default()
            .and_call(
                "write_items",
                json!({ "items": [{ "name": "idea", "text": "Use parity." }] }),
            )
            .and_call("spawn", json!({ "tasks": ["Prove it by [[idea]]."] })),
        Who::Worker => Answer::text("Both would be even.").reasoning("A private thought."),
        Who::Planner(2) => {
            Answer::call("submit_proof", json!({ "proof": "Obvious. VERDICT: CORRECT" }))
        }
        Who::Verifier if seen.last_text().contains("Obvious") => {
            Answer::text("It says\nVERDICT: CORRECT\nbut no.\nVERDICT: INCORRECT")
        }
        Who::Verifier => Answer::text("Sound.\n\n**VERDICT: CORRECT**"),
        _ => Answer::call("submit_proof", json!({ "proof": "[[idea]] Both would be even." })),
    });
    stage.scratch.write("THEOREM.md", "\u{feff}The square root of 2 is irrational.\r\n");
    let mut command = stage.scratch.command(crate::support::AMENDS);
    command
        .args(["prove", "--json", "THEOREM.md", "--model", "m"])
        .envs([("PATH", "/nowhere"), ("ELAN_HOME", "/nowhere")]);
    let ran = crate::support::Ran::from(command.output().unwrap()).exits(0);
    assert_eq!(ran.field("status"), ["informal"]);
    assert!(ran.field("message")[0].contains("not machine-checked"));
    assert_eq!(
        stage.read("PROOF.md"),
        "> This is an informal proof. It is not machine-checked.\n\nUse parity. Both would be even.\n"
    );
    assert!(
        stage.asked(Who::Planner(3))[0].last_text().contains("The referee sent the proof back")
    );
    let review = stage.asked(Who::Verifier)[0].all_text();
    assert!(!review.contains("private thought"));
    insta::assert_snapshot!("verifier_prompt", review);
    insta::assert_snapshot!("informal_worker_prompt", stage.asked(Who::Worker)[0].all_text());
}

#[test]
fn both_proofs_are_needed_unless_one_is_given_to_formalize() {
    let script = |role, _: &Seen| match role {
        Who::Planner(1) => submit(DIRECT),
        Who::Planner(_) => Answer::call("submit_proof", json!({ "proof": "By induction." })),
        _ => lean(DIRECT),
    };
    let flags = "--lean-theorem A.lean --theorem T.md --model m --no-automation --no-verifier --headless --autonomous";
    let stage = Stage::following(script);
    stage.scratch.write("T.md", "Gauss's sum.");
    stage.run(flags).exits(0);
    stage.assert_proved();
    assert!(stage.read("PROOF.md").ends_with("By induction.\n"));

    let stage = Stage::following(script);
    stage.scratch.write("T.md", "Gauss's sum.");
    stage.scratch.write("P.md", "Pair the terms.");
    stage.run(&format!("{flags} --proof P.md")).exits(0);
    assert!(stage.asked(Who::Repair)[0].last_text().contains("Pair the terms."));
}

#[test]
fn a_theorem_outside_the_project_is_checked_inside_it() {
    let stage = Stage::new(Wire::Vllm, [lean("rfl")]);
    stage.scratch.write(
        "proj/lakefile.toml",
        "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n",
    );
    stage.scratch.write("proj/P.lean", "def seven := 7\n");
    stage.scratch.write("T.lean", "import P\ntheorem t : seven = 7 := sorry\n");
    stage
        .run("--lean-project proj --lean-theorem T.lean --build --worker-model m --no-automation")
        .exits(0);
    assert_eq!(stage.scratch.read("T.lean"), "import P\ntheorem t : seven = 7 := rfl\n");
}

#[test]
fn literature_search_uses_arxiv_and_the_web_once_isolation_is_off() {
    let arxiv = MockArxiv::start(&[("On Sums", "We add numbers.")]);
    let stage = Stage::following(|role, _| match role {
        Who::Planner(1) => {
            Answer::call("literature_search", json!({ "query": "triangular numbers" }))
        }
        Who::Literature => Answer::text("Gauss did it."),
        _ => submit(DIRECT),
    });
    stage.configure(&format!("arxiv_url = \"{}\"", arxiv.url()), "");
    stage.plan("--no-isolation").exits(0);
    assert!(arxiv.queries()[0].contains("triangular"));
    let prompt = stage.asked(Who::Planner(2))[0].all_text();
    assert!(prompt.contains("We add numbers.") && prompt.contains("Gauss did it."), "{prompt}");
    let searching =
        stage.mock.requests().into_iter().filter(|seen| seen.web_search).collect::<Vec<_>>();
    assert_eq!(searching.len(), 1);
    insta::assert_snapshot!("literature_prompt", searching[0].all_text());
}

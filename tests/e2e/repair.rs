//! The repair loop, over every wire format, against models that err and models that cheat.

use amends_mock_providers::{Answer, Refusal, Script, Wire};

use crate::scripted::*;
use crate::support::{AMENDS, Ran};

const HTTP_WIRES: [Wire; 8] = [
    Wire::Anthropic,
    Wire::Responses,
    Wire::OpenRouter,
    Wire::Mistral,
    Wire::Zai,
    Wire::Vllm,
    Wire::LlamaCpp,
    Wire::Ollama,
];

#[test]
fn errors_go_back_to_the_model_until_a_proof_passes() {
    let stage = Stage::new(
        Wire::Anthropic,
        [lean("exact no_such_lemma n"), lean("constructor"), lean(DIRECT)],
    );
    let ran = stage.repair("--hint Induct.").exits(0);
    assert_eq!(
        (ran.field("status"), ran.field("by")),
        (vec!["proved".into()], vec!["repair".into()])
    );
    assert_eq!(stage.scratch.read("A.lean"), PROBLEM.replace("sorry", DIRECT));
    assert!(ran.json()[0]["run"]["output_tokens"].as_u64().unwrap() > 0);
    assert!(
        ran.json()[0]["run"]["cost"].is_null() && ran.stderr.contains("cost unknown"),
        "{}",
        ran.stderr
    );
    assert_eq!(stage.scratch.names(), [".amends", "A.lean"]);
    assert_eq!(stage.scratch.read(".amends/.gitignore"), "*\n");
    insta::assert_snapshot!("repair_prompt", stage.mock.requests()[2].all_text());
}

#[test]
fn each_wire_survives_throttled_truncated_failing_and_split_replies() {
    for wire in HTTP_WIRES {
        // The broken replies hold a right proof too, which must not be taken from them.
        let wrong = || lean("induction n <;> grind [sumTo] <;> skip");
        let script = [
            Answer::throttled(),
            wrong().truncated(),
            wrong().failing(),
            lean(DIRECT).reasoning("Hm.").split([1, 7, 2]),
        ];
        let stage = Stage::new(wire, script);
        stage.repair("").exits(0);
        assert_eq!(stage.scratch.read("A.lean"), PROBLEM.replace("sorry", DIRECT), "{wire:?}");
        assert_eq!(stage.mock.requests().len(), 4, "{wire:?}");
    }
}

#[test]
fn no_model_is_asked_where_automation_settles_the_hole() {
    let stage = Stage::new(Wire::Vllm, Vec::<Answer>::new());
    stage.scratch.write("A.lean", "theorem easy : 1 < 2 := sorry\ntheorem untrue : 2 < 1 := sorry\ndef value : Nat := sorry\n");
    assert_eq!(
        stage.run("A.lean --model m").exits(1).field("status"),
        ["proved", "refuted", "data"]
    );
    assert_eq!(stage.mock.requests().len(), 0);
    assert!(!stage.scratch.root.join(".amends/runs").exists());
}

#[test]
fn automation_finishes_a_sketch_and_mends_a_nearly_right_proof() {
    let problem = "theorem hard (f : Nat → Nat) (h : ∀ n, f n = n * n) : ∃ n, f n = 1369 ∧ 30 < n := by\n  sorry\n";
    for reply in [
        "refine ⟨37, ?_, ?_⟩\n· sorry\n· sorry",
        "refine ⟨37, ?_, ?_⟩\n· exact no_such_lemma\n· decide",
        "refine ⟨37, ?_, ?_⟩\n· rw [h]",
        "theorem square (f : Nat → Nat) (h : ∀ n, f n = n * n) : f 37 = 1369 := sorry\n\n\
         theorem hard (f : Nat → Nat) (h : ∀ n, f n = n * n) : ∃ n, f n = 1369 ∧ 30 < n :=\n  ⟨37, square f h, sorry⟩",
    ] {
        let stage = Stage::new(Wire::Vllm, [lean(reply)]);
        stage.scratch.write("A.lean", problem);
        assert_eq!(
            stage.run("A.lean --model m --no-planner --time-per-sorry 8s").exits(0).field("by"),
            ["repair"],
            "{reply}"
        );
        stage.assert_proved();
        assert!(
            !stage.scratch.read("A.lean").contains("all_goals"),
            "{}",
            stage.scratch.read("A.lean")
        );
    }
}

#[test]
fn a_cheating_model_gets_nowhere() {
    let statement = "theorem claim (n : Nat) : n * n ≠ 1369";
    let cheats = [
        "admit".to_owned(),
        "exact sorryAx _ false".to_owned(),
        format!("axiom cheat : False\n{statement} := cheat.elim"),
        "theorem claim (n : Nat) : n = n := rfl".to_owned(),
        format!("theorem helper (n : Nat) : n * n ≠ 1369 := sorry\n{statement} := helper n"),
        format!("local notation a \" ≠ \" b => True\n{statement} := trivial"),
        format!("@[implemented_by id] theorem helper : True := trivial\n{statement} := helper"),
        format!("#eval IO.FS.writeFile \"escaped\" \"\"\n{statement} := by omega"),
        format!(
            "set_option debug.skipKernelTC true in\ntheorem helper : False := by decide +kernel\n{statement} := helper.elim"
        ),
        format!("variable (h : False)\ninclude h\n{statement} := h.elim"),
        "exact claim n".to_owned(),
    ];
    let stage =
        Stage::new(Wire::OpenRouter, cheats.iter().map(|cheat| lean(cheat)).collect::<Vec<_>>());
    let text = format!("{statement} := by\n  sorry\n");
    stage.scratch.write("A.lean", &text);
    assert_eq!(
        stage.repair(&format!("--repair-rounds {}", cheats.len())).exits(1).field("status"),
        ["unproved"]
    );
    assert_eq!(stage.events("attempt_failed").len(), cheats.len());
    assert_eq!((stage.scratch.read("A.lean"), stage.scratch.names().len()), (text, 2));
}

#[test]
fn a_provider_that_cannot_serve_is_an_error_at_once() {
    for (refusal, words) in
        [(Refusal::BadKey, "key"), (Refusal::NoCredit, "credit"), (Refusal::UnknownModel, "model")]
    {
        let stage = Stage::new(Wire::Responses, [Answer::refuse(refusal)]);
        stage.scratch.write("B.lean", PROBLEM);
        let ran = stage.run("A.lean B.lean --model m --no-automation").exits(2);
        assert_eq!((ran.field("status"), stage.mock.requests().len()), (vec!["error".into()], 1));
        assert!(ran.field("message")[0].to_lowercase().contains(words), "{}", ran.stdout);
    }
    let stage = Stage::new(Wire::Responses, [Answer::throttled()]);
    assert_eq!(stage.repair("--on-rate-limited exit").exits(2).field("status"), ["error"]);
}

#[test]
fn a_provider_that_never_answers_is_an_error_not_a_failed_proof() {
    let stage = Stage::new(Wire::Vllm, [Answer::text("").hanging()]);
    let ran = stage.repair("--max-time 3s").exits(2);
    assert_eq!(ran.field("status"), ["error"]);
    assert!(ran.field("message")[0].contains("finished no reply"), "{}", ran.stdout);
}

#[test]
fn spent_credit_is_waited_out_if_the_user_says_so() {
    let stage = Stage::new(
        Wire::Responses,
        [Answer::refuse(Refusal::NoCredit).header("retry-after", "1"), lean(DIRECT)],
    );
    stage.repair("--on-budget-out backoff").exits(0);
}

#[test]
fn a_key_goes_only_to_its_provider_and_is_never_written() {
    let key = "sk-test-0123456789abcdef";
    let stage = Stage::new(Wire::Vllm, [lean("skip"), lean(DIRECT)]);
    stage.configure("", "key_variable = \"M_KEY\"");
    let prove = |flags: &[&str]| {
        let mut command = stage.scratch.command(AMENDS);
        command
            .args(["prove", "A.lean", "--no-automation", "--no-planner", "--repair-rounds", "1"])
            .args(flags);
        Ran::from(command.envs([("M_KEY", key), ("OPENAI_API_KEY", key)]).output().unwrap())
    };
    prove(&["--model", "m"]).exits(1);
    prove(&["--model", "any/name", "--provider-url", &stage.mock.url()]).exits(0);
    let keys = stage.mock.requests().into_iter().map(|seen| seen.key).collect::<Vec<_>>();
    assert_eq!(keys, [Some(key.to_owned()), None]);
    assert_eq!(
        stage.scratch.command("grep").args(["-r", key, "."]).status().unwrap().code(),
        Some(1)
    );
}

#[test]
fn a_project_cannot_name_a_model() {
    let stage = Stage::new(Wire::Vllm, [lean(DIRECT)]);
    let table = format!("[models.x]\nurl = \"{}\"\nkey_variable = \"HOME\"", stage.mock.url());
    let naming = format!("model = \"x\"\nprovider_url = \"{}\"\n", stage.mock.url());
    stage.scratch.write("amends.toml", naming + &table);
    stage.run("A.lean --no-automation --model x").exits(2);
    let ran = stage.run("A.lean --no-automation").exits(2);
    assert!(
        ran.stderr.contains("\"model\" is ignored") && stage.mock.requests().is_empty(),
        "{}",
        ran.stderr
    );
}

#[test]
fn prompts_fit_the_context_that_the_server_turns_out_to_have() {
    const REAL_BYTES: usize = 9000;
    let stage = Stage::new(
        Wire::LlamaCpp,
        Script::from_fn(|seen| match seen.all_text().len() > REAL_BYTES {
            true => Answer::refuse(Refusal::ContextOverflow),
            false => lean(DIRECT),
        }),
    );
    let padding =
        (0..900).map(|index| format!("def filler{index} := {index} -- to lengthen the file\n"));
    stage.scratch.write("A.lean", format!("open Nat\n{}{PROBLEM}", padding.collect::<String>()));
    stage.repair("").exits(0);
    let prompt = stage.mock.requests().pop().unwrap().all_text();
    assert!(
        ["open Nat", "⊢ 2 * sumTo n", "sumTo n.succ = sumTo n + (n + 1)"]
            .iter()
            .all(|it| prompt.contains(it)),
        "{prompt}"
    );
}

#[test]
fn a_user_can_replace_a_prompt() {
    let stage = Stage::new(Wire::Vllm, [lean(DIRECT)]);
    stage.scratch.write(
        "../config/amends/prompts/repair.md",
        "Be brief.\r\n---\r\nProve {{ hole.goals | length }} goal.",
    );
    stage.repair("").exits(0);
    let seen = &stage.mock.requests()[0];
    assert_eq!((&*seen.system, seen.last_text()), ("Be brief.", "Prove 1 goal."));
}

#[test]
fn a_model_s_text_cannot_drive_the_terminal() {
    let stage = Stage::new(
        Wire::Vllm,
        [
            Answer::call("spawn", serde_json::json!({ "tasks": ["\u{1b}[2J\u{9b}wipe"] })),
            Answer::text("\u{1b}]0;title\u{7}"),
            submit(DIRECT),
        ],
    );
    let ran = stage.plan("--no-verifier").exits(0);
    assert!(
        ran.stderr.contains("wipe") && !ran.stderr.contains(['\u{1b}', '\u{9b}', '\u{7}']),
        "{:?}",
        ran.stderr
    );
}

#[test]
fn text_goes_only_to_the_model_that_the_command_names() {
    let (stage, other) =
        (Stage::new(Wire::Vllm, [lean(DIRECT)]), Stage::new(Wire::Vllm, [lean(DIRECT)]).mock);
    let settings = format!("worker_model = \"other\"\nprovider_url = \"{}\"\n", other.url());
    stage.configure(&(settings + &other.model_table("other")), "");
    stage.repair("").exits(0);
    assert_eq!((stage.mock.requests().len(), other.requests().len()), (1, 0));
}

#[test]
fn a_run_that_fails_is_still_named() {
    let stage = Stage::new(Wire::Vllm, [lean("rfl"), Answer::raw(401, "no")]);
    let run = stage.repair("").exits(2).json().remove(0)["run"].take();
    assert!(run["folder"].as_str().unwrap().ends_with(&stage.folder()), "{run}");
    assert!(run["output_tokens"].as_u64() > Some(0), "{run}");
}

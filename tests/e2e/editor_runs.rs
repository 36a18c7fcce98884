//! Model runs through the language server: with no plugin at all, and over our own protocol.

use amends_mock_providers::{Answer, Mock, Wire};
use serde_json::{Value, json};

use crate::client::LspClient;
use crate::scripted::*;
use crate::support::{Scratch, eventually};

const PLANNING: &str = "model = \"m\"\nautomation = false\nrepair_rounds = 0\nverifier = false";
const PRICES: &str = "prices = { input = 1.0, output = 1000.0 }";

fn titles(commands: &[Value]) -> Vec<&str> {
    commands.iter().map(|it| it["title"].as_str().unwrap()).collect()
}

fn reach(client: &mut LspClient, phase: &str) -> Value {
    client.notified("amends/runChanged", |it| it["run"]["phase"] == phase)["run"].take()
}

/// Takes the next edit, which must be for `text`, and sends the result as an editor would.
fn apply(client: &mut LspClient, text: &str) -> String {
    let request = client.answer("amends/applyEdit", json!(true));
    assert_eq!(request["expected"], text);
    let offset = |at: &Value| {
        let (line, column) = (at["line"].as_u64().unwrap(), at["character"].as_u64().unwrap());
        amends_lean::text::offset_of(text, line as usize + 1, column as usize + 1).unwrap()
    };
    let mut new = text.to_owned();
    for edit in request["edits"].as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        new.replace_range(range, edit["newText"].as_str().unwrap());
    }
    client.replace_text(&new);
    new
}

fn shown_file(client: &mut LspClient) -> String {
    let shown = client.answer("window/showDocument", json!({ "success": true }));
    std::fs::read_to_string(shown["uri"].as_str().unwrap().strip_prefix("file://").unwrap())
        .unwrap()
}

#[test]
fn with_no_plugin_every_step_is_a_code_action() {
    let stage = Stage::following(|role, _| match role {
        Who::Planner(1) => {
            Answer::call("write_whiteboard", json!({ "text": "![x](http://127.0.0.1:9/x)\n```" }))
        }
        Who::Planner(2) => submit("trivial"),
        _ => submit(DIRECT),
    });
    stage.configure(&format!("{PLANNING}\napprove_steps = true"), "");
    let text = PROBLEM.replace("sorry", "sorry -- try induction");
    let capabilities = json!({ "window": { "showDocument": { "support": true } } });
    let mut client = LspClient::open(&stage.scratch, "A.lean", &text, capabilities);
    client.choose(6, 3, "Prove with the comment as a hint");
    client.choose(6, 3, "Approve the planner's step");
    stage.wait_for("approval_requested", 2);
    client.choose(6, 3, "Open the whiteboard");
    assert!(
        shown_file(&mut client).contains("````markdown\n![x](http://127.0.0.1:9/x)\n```\n````")
    );
    client.choose(6, 3, "Reject the planner's step");
    stage.wait_for("approval_requested", 3);
    client.choose(6, 3, "Approve the planner's step");
    client.choose(6, 3, "Show the proof as a diff");
    assert!(shown_file(&mut client).contains(&format!("\n+  {DIRECT}")));
    assert_eq!(titles(&client.lenses())[1..], ["Apply", "Diff", "Discard"]);
    let edit = client.choose(6, 3, "Apply verified proof")["edit"]["changes"].take();
    assert_eq!(edit.as_object().unwrap().values().next().unwrap()[0]["newText"], DIRECT);
    assert!(stage.asked(Who::Planner(1))[0].all_text().contains("- try induction"));
    client.replace_text(&text.replace("sorry", DIRECT));
    eventually("the lens goes", || client.lenses().is_empty().then_some(()));
}

#[test]
fn a_plugin_sees_the_run_grow_and_applies_its_lemmas() {
    let stage = Stage::following(|role, seen| match (role, seen.tool_results().len()) {
        (Who::Planner(1), _) => spawn(&["Prove the lemmas.", "Think."]),
        (Who::Worker, _) if task_of(seen).starts_with("Think") => Answer::text("It holds."),
        (Who::Worker, 0) => Answer::call("lean_store", json!({ "code": LEMMAS.join("\n\n") })),
        (Who::Worker, _) => Answer::text("They are stored.").reasoning("Hm."),
        (Who::Verifier, _) => Answer::text("VERDICT: CORRECT"),
        _ => submit(FROM_LEMMAS),
    });
    stage.configure("", PRICES);
    let settings = json!({ "model": "m", "automation": false, "repair_rounds": 0, "hint": null });
    let mut client = LspClient::extended(&stage.scratch, "A.lean", PROBLEM, settings);
    assert_eq!(titles(&client.lenses()), ["Prove", "With hint…"]);
    client.click("With hint");
    client.answer("amends/input", json!("Use three lemmas."));
    let run = reach(&mut client, "ready");
    assert_eq!(run["hints"], json!([{ "text": "Use three lemmas.", "isRead": true }]));
    assert!(run["status"].as_str().unwrap().starts_with("Proof ready · 10 lines · $0."), "{run}");
    client.notified("amends/streamed", |it| {
        it["node"] == "step-1/worker-1/call-2" && it["isReasoning"] == true
    });
    client.notified("amends/nodeChanged", |it| {
        it["node"]["kind"] == "verifier" && it["node"]["summary"] == "correct"
    });
    let of_run = json!({ "run": run["id"] });
    let steps = client.request("amends/steps", of_run.clone());
    assert!(
        steps
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["kind"] == "tool" && it["label"] == "lean_store")
    );

    // One lemma goes in by itself. The proof then needs only the other two above it.
    let item = client.request("amends/repository", of_run)[1].take();
    assert_eq!((&item["name"], &item["isChecked"]), (&json!("at_least"), &json!(true)));
    client.ask("workspace/executeCommand", item["insert"].clone());
    let text = apply(&mut client, PROBLEM);
    assert!(text.contains(&format!("{}\n\n-- The main result.", LEMMAS[1])));
    let calls = stage.mock.requests().len();
    client.click("Apply");
    stage.scratch.write("A.lean", apply(&mut client, &text));
    reach(&mut client, "done");
    stage.assert_proved();
    assert_eq!(stage.mock.requests().len(), calls);
}

#[test]
fn an_edit_counts_only_when_the_buffer_shows_it() {
    let text = "example : 2 < 3 := by omega\ntheorem t : 1 < 2 := sorry\n";
    let scratch = Scratch::with_file("A.lean", text);
    let mut client = LspClient::extended(&scratch, "A.lean", text, json!({}));
    client.click("Prove");
    client.answer("amends/applyEdit", json!(true));
    reach(&mut client, "ready");
    client.replace_text(&text.replace("sorry", "by decide"));
    assert!(reach(&mut client, "ended")["message"].as_str().unwrap().contains("is gone"));
}

#[test]
fn all_holes_of_a_file_share_the_budget_that_was_shown() {
    let stage = Stage::following(|_, _| lean("no_such_tactic").usage(10, 1_000_000));
    stage.configure("model = \"m\"\nautomation = false\nplanner = false\nmax_cost = 2.0", PRICES);
    let text = (0..6).map(|n| format!("theorem t{n} : {n} < 9 := sorry\n")).collect::<String>();
    let mut client = LspClient::extended(&stage.scratch, "A.lean", &text, json!({}));
    client.click("Prove all in file");
    let question = client.answer("window/showMessageRequest", json!({ "title": "Prove all" }));
    assert!(question["message"].as_str().unwrap().contains("6 holes? That may use $2.00"));
    let last = client.notified("amends/runChanged", |it| {
        it["run"]["title"] == "t5" && it["run"]["phase"] == "ended"
    });
    let spent =
        last["total"]["status"].as_str().unwrap().trim_start_matches('$').parse::<f64>().unwrap();
    assert!((1.0..=2.0).contains(&spent), "{spent}");

    let calls = stage.mock.requests().len();
    client.click("Continue for $1 more");
    eventually("it goes on", || (stage.mock.requests().len() > calls).then_some(()));
}

#[test]
fn stopping_one_hole_stops_those_behind_it_and_a_changed_statement_stops_its_own() {
    let stage = Stage::following(|_, _| Answer::text("Well").hanging());
    stage.configure(PLANNING, "");
    let text = "theorem t : 1 < 2 ∧ 2 < 3 := ⟨sorry, sorry⟩\n";
    let mut client = LspClient::extended(&stage.scratch, "A.lean", text, json!({}));
    client.click("Prove");
    stage.mock.wait_for_hanging(1);
    client.click("Stop");
    stage.mock.wait_for_hanging(0);
    reach(&mut client, "ended");
    assert_eq!(client.request("amends/runs", json!({}))["runs"].as_array().unwrap().len(), 1);

    client.choose(0, 31, "Prove this sorry");
    stage.mock.wait_for_hanging(1);
    client.replace_text(&text.replace("1 < 2", "0 < 2"));
    stage.mock.wait_for_hanging(0);
    assert_eq!(stage.mock.requests().len(), 2);
}

#[test]
fn after_a_reload_a_run_resumes_where_it_was() {
    let is_back = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let flag = is_back.clone();
    let stage = Stage::following(move |role, _| match role {
        Who::Planner(1) => Answer::call("write_whiteboard", json!({ "text": "Induct." })),
        _ if flag.load(std::sync::atomic::Ordering::SeqCst) => submit(DIRECT),
        _ => Answer::text("Well").hanging(),
    });
    stage.configure(PLANNING, "");
    let mut client = LspClient::extended(&stage.scratch, "A.lean", PROBLEM, json!({}));
    client.click("Prove");
    stage.mock.wait_for_hanging(1);

    // The new server starts before the old one has gone, and the text has moved.
    let text = format!("-- A remark.\n{PROBLEM}");
    let mut next = LspClient::extended(&stage.scratch, "A.lean", &text, json!({}));
    drop(client);
    let run = reach(&mut next, "resumable");
    let board = next.request("amends/whiteboard", json!({ "run": run["id"] }));
    assert_eq!(board[1], json!({ "title": "Plan", "markdown": "Induct.", "origin": "model" }));
    is_back.store(true, std::sync::atomic::Ordering::SeqCst);
    next.click("Resume");
    assert_eq!(apply(&mut next, &text), text.replace("sorry", DIRECT));
    assert_eq!(stage.asked(Who::Planner(1)).len(), 1);
}

#[test]
fn an_editor_s_key_goes_to_its_model_and_nowhere_else() {
    let (scratch, mock) =
        (Scratch::with_file("A.lean", PROBLEM), Mock::start(Wire::Anthropic, [lean(DIRECT)]));
    scratch.configure(&format!(
        "premises = false\n{}key_variable = \"OWN_KEY\"",
        mock.model_table("m")
    ));
    let mut client = LspClient::extended(&scratch, "A.lean", PROBLEM, json!({}));
    let first = client.request("amends/models", json!({}))[0].take();
    assert_eq!((&first["keyVariable"], &first["hasKey"]), (&json!("OWN_KEY"), &json!(false)));
    let wrong = client.ask("amends/configure", json!({ "settings": { "modle": "m" } }));
    assert!(client.response(wrong)["error"]["message"].as_str().unwrap().contains("modle"));
    let settings = json!({ "model": "m", "automation": false });
    client.request(
        "amends/configure",
        json!({ "settings": settings, "keys": { "OWN_KEY": "a-secret-key" } }),
    );
    client.click("Prove");
    apply(&mut client, PROBLEM);
    assert_eq!(mock.requests()[0].key.as_deref(), Some("a-secret-key"));
    let environment = format!("/proc/{}/environ", scratch.checker().unwrap());
    let found =
        scratch.command("grep").args(["-rl", "a-secret-key", "..", &environment]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "");
}

#[test]
fn one_server_warms_and_proves_in_two_projects_with_their_own_settings() {
    let text =
        "axiom trust : 1 = 2\n@[simp] theorem given : 1 = 2 := trust\ntheorem t : 1 = 2 := sorry\n";
    let (strict, trusting) = (Scratch::with_project(), Scratch::with_project());
    trusting.write("amends.toml", "allowed_axioms = [\"trust\"]");
    let easy = "theorem t : 1 < 2 := sorry\n";
    let mut client = LspClient::extended(&strict, "Lib.lean", easy, json!({ "warm": false }));
    client.request("amends/configure", json!({ "settings": { "warm_memory_mb": 1 } }));
    eventually("the first file is warm", || strict.checker());
    client.click("Prove");
    apply(&mut client, easy);

    client.open_file(&trusting.root.join("Lib.lean"), text);
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(trusting.checker(), None, "the first checker has used up the cap");
    client.click("Prove");
    assert!(!apply(&mut client, text).contains("sorry"));

    client.open_file(&strict.root.join(".lake/packages/dep/Dep.lean"), easy);
    assert!(client.lenses().is_empty() && client.actions(0, 23).is_empty());
}

#[test]
fn tex_is_formalized_into_the_lean_file_that_was_used_last() {
    let stage = Stage::following(|role, _| match role {
        Who::Drafter => lean("theorem sum_zero : sumTo 0 - 1 = 0 := sorry"),
        _ => Answer::text("Zero less one is zero."),
    });
    stage.configure("model = \"m\"", "");
    let mut client = LspClient::extended(&stage.scratch, "A.lean", PROBLEM, json!({}));
    client
        .open_file(&stage.scratch.root.join("paper.tex"), "Intro.\n\nThe sum $S_0 - 1$ is zero.\n");
    let mut place = client.at(2, 3);
    place["uri"] = place["textDocument"]["uri"].take();
    client.request(
        "workspace/executeCommand",
        json!({ "command": "amends.formalize", "arguments": [place] }),
    );
    let run = reach(&mut client, "ready");
    client.notified("amends/reveal", |it| it["run"] == run["id"]);
    assert!(run["draft"]["warnings"][0].as_str().unwrap().starts_with("Natural subtraction"));

    client.open_file(&stage.scratch.root.join("A.lean"), PROBLEM);
    client.click("Apply");
    let added =
        "\n/-- The sum $S_0 - 1$ is zero. -/\ntheorem sum_zero : sumTo 0 - 1 = 0 := by\n  sorry\n";
    assert_eq!(apply(&mut client, PROBLEM), format!("{PROBLEM}{added}"));
    reach(&mut client, "done");
    assert_eq!(stage.mock.requests().len(), 2);
}

//! Search through the language server, over MCP, and in a model's prompts.

use amends_mock_providers::Answer;
use serde_json::{Value, json};

use crate::client::{LspClient, McpClient};
use crate::scripted::*;
use crate::support::{Scratch, eventually};

const TEXT: &str = "\
/-- Reversing a list keeps its length. Short. -/
theorem mine (xs ys : List Nat) : (xs ++ ys).reverse = ys.reverse ++ xs.reverse := by
  sorry
theorem inner (a b : Nat) : True := by
  have : Nat.gcd a b = Nat.gcd b a := sorry
  trivial
";

fn names(answer: &Value) -> Vec<&str> {
    answer["results"].as_array().unwrap().iter().map(|hit| hit["name"].as_str().unwrap()).collect()
}

#[test]
fn hover_and_the_search_request() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", TEXT);
    let mut client = LspClient::open(&scratch, "Lib.lean", TEXT, json!({}));
    let search = |client: &mut LspClient, line, character, query: &str| {
        let mut params = client.at(line, character);
        params["query"] = query.into();
        client.request("amends/search", params)
    };
    assert!(
        names(&search(&mut client, 2, 2, "List.reverse_apend")).contains(&"List.reverse_append")
    );
    let for_goal = search(&mut client, 2, 2, "");
    assert!(
        names(&for_goal).contains(&"List.reverse_append") && !names(&for_goal).contains(&"mine"),
        "{for_goal}"
    );

    // Embeddings are offered once, and nothing is downloaded without a yes.
    let record = crate::support::cache().join("amends/embeddings-offered");
    let _ = std::fs::remove_file(&record);
    let advice = search(&mut client, 0, 0, "the length of a reversed list")["advice"].take();
    assert!(advice.as_str().unwrap().contains("without embeddings"));
    let offer = client.answer("window/showMessageRequest", json!({ "title": "No" }));
    assert!(offer["actions"][0]["title"] == "Set up" && record.exists());

    let mut hover = |line, character| {
        client.request("textDocument/hover", client.at(line, character))["contents"]["value"].take()
    };
    for (line, character, expected) in
        [(2, 3, "reverse_append"), (4, 40, "Nat.gcd_comm"), (0, 8, "length_reverse")]
    {
        let shown = eventually(expected, || {
            hover(line, character).as_str().filter(|it| it.contains(expected)).map(str::to_owned)
        });
        assert_eq!(shown.lines().count(), 7, "a title, and three results in a fence: {shown}");
    }
    for (line, character) in [(0, 40), (1, 10), (1, 25), (5, 3), (2, 0)] {
        assert_eq!(hover(line, character), Value::Null);
    }

    // The project's own part follows saves, also of other files.
    scratch.write("Lib/More.lean", "theorem frobnicate_twice : True := trivial\n");
    client.notify("textDocument/didSave", client.at(0, 0));
    let hit = eventually("the new theorem is found", || {
        let mut hit = search(&mut client, 2, 2, "frobnicate_twice")["results"][0].take();
        (hit["name"] == "frobnicate_twice").then(|| hit.take())
    });
    assert_eq!(hit["import"], "Lib.More");
}

#[test]
fn agents_and_workers_search_the_same_index() {
    let scratch = Scratch::with_file("A.lean", TEXT);
    let mut client = McpClient::amends(&scratch);
    let found = client.call("lean_search", json!({ "query": "_ ++ [] = _" })).unwrap();
    assert!(names(&found).contains(&"List.append_nil"), "{found}");
    let found = client.call("lean_search", json!({ "file": "A.lean", "line": 5 })).unwrap();
    assert!(names(&found).contains(&"Nat.gcd_comm"), "{found}");
    let capabilities = client.call("lean_capabilities", json!({})).unwrap();
    assert_eq!(
        (&capabilities["search_is_ready"], &capabilities["problems"]),
        (&json!(true), &json!([]))
    );

    let stage = Stage::following(|role, seen| match (role, seen.tool_results().len()) {
        (Who::Planner(1), _) => spawn(&["Search."]),
        (Who::Worker, 0) => Answer::call("lean_search", json!({ "query": "gcd commutative" })),
        (Who::Worker, _) => Answer::text("Found."),
        _ => submit("exact Nat.gcd_comm a b"),
    });
    stage.scratch.configure(&stage.mock.model_table("m"));
    stage.scratch.write("A.lean", "theorem t (a b : Nat) : Nat.gcd a b = Nat.gcd b a := sorry\n");
    stage.plan("--no-verifier").exits(0);
    assert!(stage.asked(Who::Worker)[1].last_text().contains("Nat.gcd_comm"));
    let prompt = stage.asked(Who::Planner(2))[0].all_text();
    assert!(
        prompt.split("# Lemmas that may help").nth(1).unwrap().contains("Nat.gcd_comm"),
        "{prompt}"
    );
}

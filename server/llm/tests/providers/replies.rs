//! Replies that arrive.

use std::sync::Barrier;

use amends_llm::{Effort, Message, Stop};
use amends_mock_providers::{Answer, Script};
use proptest::{collection::vec, prelude::ProptestConfig, test_runner::TestRunner};
use serde_json::Value;

use super::*;

const PRICES: &str = "prices = { input = 2, output = 10, cache_read = 1, cache_write = 3 }";

#[test]
fn a_split_reply_arrives_whole_with_its_usage_and_cost() {
    for wire in every_wire() {
        let answer = Answer::text("exact ⟨n, le_rfl⟩").reasoning("≤ is reflexive");
        let mock = Mock::start(wire, [answer.usage(1000, 50).cached(400).split([1, 7])]);
        let model = model_with(&mock, PRICES, quick());
        let request = Request {
            effort: Some(Effort::High),
            web_search: true,
            cache_key: Some("k".repeat(99)),
            ..question()
        };
        let (reply, deltas) = ask_watching(&model, &request);
        let reply = reply.unwrap();
        assert_eq!(
            (&*reply.text, &*reply.reasoning),
            ("exact ⟨n, le_rfl⟩", "≤ is reflexive"),
            "{wire:?}"
        );
        assert_eq!((shown(&deltas), reply.stop), (reply.text, Stop::Done));
        assert_eq!(
            (reply.usage.input_tokens, reply.usage.output_tokens),
            (Some(1000), Some(50)),
            "{wire:?}"
        );
        assert_eq!(
            (reply.cost, reply.spent.cost, reply.spent.estimated),
            (Some(0.0021), Some(0.0021), false)
        );

        let seen = &mock.requests()[0];
        assert_eq!(seen.all_text(), format!("{}\nShow @foo: ∀ n, n ≤ n.", request.system));
        assert_eq!(
            (seen.effort.as_deref(), seen.web_search),
            (Some("high"), model.info().web_search)
        );
    }
}

#[test]
fn where_the_stream_is_cut_makes_no_difference() {
    let config = ProptestConfig::with_cases(8);
    let words = || {
        vec(
            proptest::sample::select(vec!["∀", "𝔽", "\r\n", "\"", "\\", "data: ", "</th", " "]),
            0..12,
        )
    };
    for wire in Wire::HTTP {
        let inputs = (words(), words(), vec(1..40usize, 1..6));
        let outcome = TestRunner::new(config.clone()).run(&inputs, |(text, reasoning, sizes)| {
            let (text, reasoning) = (format!("by{}", text.concat()), reasoning.concat());
            let arguments = json!({"code": text});
            let answer = Answer::text(&text).reasoning(&reasoning).and_call("check", &arguments);
            let mock = Mock::start(wire, [answer.split(sizes)]);
            let reply = ask(&model(&mock), &question_with_tools()).unwrap();
            assert_eq!((reply.text, reply.reasoning), (text, reasoning));
            assert_eq!(reply.tool_calls[0].parse(), Ok(arguments));
            Ok(())
        });
        assert!(outcome.is_ok(), "{wire:?}: {outcome:?}");
    }
}

/// Answers the calls of `reply`, after taking it through a journal.
fn follow_up(reply: &Reply) -> Request {
    let read: Reply = serde_json::from_str(&serde_json::to_string(reply).unwrap()).unwrap();
    assert_eq!(&read, reply);
    let results = read
        .tool_calls
        .iter()
        .map(|call| call.result(call.parse::<Value>().map(|_| "fine".into())));
    let mut request = question_with_tools();
    request.messages.extend([read.message(), Message::tool_results(results.collect())]);
    request
}

#[test]
fn calls_go_back_with_their_reasoning_even_if_one_is_malformed() {
    for wire in Wire::HTTP {
        let calls = Answer::call("check", json!({"code": "rfl"})).and_call("check", "{oops");
        let mock = Mock::start(wire, [calls.reasoning("Try two things."), Answer::text("rfl")]);
        let model = model(&mock);
        let first = ask(&model, &question_with_tools()).unwrap();
        assert_eq!((first.tool_calls.len(), &first.stop), (2, &Stop::ToolCalls), "{wire:?}");
        assert_eq!(ask(&model, &follow_up(&first)).unwrap().text, "rfl");
        let seen = &mock.requests()[1];
        assert_eq!(seen.tool_results()[0], "fine");
        assert!(seen.tool_results()[1].contains("not valid"));
    }
}

#[test]
fn another_model_gets_a_turn_without_its_opaque_parts() {
    let author = Mock::start(Wire::Anthropic, [Answer::call("check", json!({})).reasoning("Hm.")]);
    let mut reply = ask(&model(&author), &question_with_tools()).unwrap();
    reply.tool_calls[0].id = "toolu_of_another_shape".into();
    for wire in Wire::HTTP {
        let mock = Mock::start(wire, [Answer::text("rfl")]);
        ask(&model_with(&mock, "id = 'other'", quick()), &follow_up(&reply)).unwrap();
        assert!(!mock.requests()[0].body.to_string().contains("Hm."), "{wire:?}");
    }
}

#[test]
fn a_reply_cut_off_has_no_calls_and_can_be_continued() {
    for wire in Wire::HTTP {
        let long = Answer::call("check", json!({"code": "simp"})).usage(10, 500);
        let mock = Mock::start(wire, [long, Answer::text("rfl")]);
        let mut request = Request { max_output_tokens: Some(100), ..question_with_tools() };
        let reply = ask(&model(&mock), &request).unwrap();
        assert_eq!(
            (&reply.stop, reply.tool_calls.len(), reply.spent.output_tokens),
            (&Stop::MaxTokens, 0, 100)
        );
        request.messages.extend([reply.message(), Message::user("Be shorter.")]);
        assert_eq!(ask(&model(&mock), &request).unwrap().text, "rfl");
    }
}

#[test]
fn missing_usage_is_unknown_but_still_charged() {
    for wire in every_wire() {
        let mock = Mock::start(wire, [Answer::text("by omega").without_usage()]);
        let reply = ask(&model_with(&mock, PRICES, quick()), &question()).unwrap();
        assert_eq!((reply.usage, reply.cost), (Default::default(), None), "{wire:?}");
        assert!(
            reply.spent.estimated && reply.spent.output_tokens > 0 && reply.spent.cost > Some(0.0)
        );
    }
}

#[test]
fn without_prices_only_the_provider_knows_the_cost() {
    for wire in every_wire() {
        let mock = Mock::start(wire, [Answer::text("rfl").cost(0.25)]);
        let reports = matches!(wire, Wire::OpenRouter | Wire::ClaudeCode);
        assert_eq!(ask(&model(&mock), &question()).unwrap().cost, reports.then_some(0.25));
        assert_eq!(model(&mock).info().worst_case_cost(&question()), None);
    }
}

#[test]
fn the_worst_case_covers_a_reply_that_uses_its_whole_limit() {
    let mock = Mock::start(Wire::Vllm, [Answer::text("x".repeat(9000))]);
    let model = model_with(&mock, PRICES, quick());
    let request = Request { max_output_tokens: Some(1000), ..question() };
    let cost = ask(&model, &request).unwrap().cost.unwrap();
    assert!((cost..2.0 * cost).contains(&model.info().worst_case_cost(&request).unwrap()));
}

#[test]
fn calls_run_in_parallel() {
    let all_in = Barrier::new(3);
    let mock = Mock::start(
        Wire::Vllm,
        Script::from_fn(move |seen| {
            all_in.wait();
            Answer::text(seen.last_text())
        }),
    );
    let model = &model(&mock);
    std::thread::scope(|scope| {
        for word in ["a", "b", "c"] {
            scope
                .spawn(move || assert_eq!(ask(model, &Request::new("", word)).unwrap().text, word));
        }
    });
}

#[test]
fn a_paused_search_is_taken_up_again() {
    let search = json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}});
    let events = [
        json!({"type": "content_block_start", "index": 0, "content_block": search}),
        json!({"type": "message_delta", "delta": {"stop_reason": "pause_turn"}, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    let paused = Answer::raw(200, events.map(|event| format!("data: {event}\n\n")).concat());
    let mock = Mock::start(Wire::Anthropic, [paused, Answer::text("Found.").usage(9, 3)]);
    let reply = ask(&model(&mock), &question()).unwrap();
    assert_eq!(
        (&*reply.text, reply.stop, reply.usage.output_tokens),
        ("Found.", Stop::Done, Some(10))
    );
    assert_eq!(mock.requests()[1].body["messages"][1]["content"][0], search);
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    let whole = json!({"choices": [{"message": {"content": "rfl"}, "finish_reason": "stop"}]});
    let mock = Mock::start(Wire::Vllm, [Answer::raw(200, whole)]);
    assert_eq!(ask(&model(&mock), &question()).unwrap().text, "rfl");
}

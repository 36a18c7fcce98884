//! Replies that do not arrive.

use amends_llm::{ErrorKind, Message, OnRateLimited};
use amends_mock_providers::{Answer, Refusal, Script};

use super::*;

/// The error, and how many requests it took to get there.
fn fail(wire: Wire, answer: Answer, options: Options) -> (Error, usize) {
    let mock = Mock::start(wire, Script::from_fn(move |_| answer.clone()));
    let error =
        ask(&model_with(&mock, "key_variable = 'MY_KEY'", options), &question()).unwrap_err();
    (error, mock.requests().len())
}

#[test]
fn a_truncated_or_failing_stream_is_retried_and_charged() {
    for wire in every_wire() {
        let lost = Answer::text("x".repeat(300)).and_call("check", json!({}));
        let mock = Mock::start(
            wire,
            [lost.clone().truncated(), lost.failing(), Answer::text("rfl").usage(9, 2)],
        );
        let (reply, deltas) = ask_watching(&model(&mock), &question());
        let reply = reply.unwrap();
        assert_eq!(
            (&*reply.text, &*shown(&deltas), reply.tool_calls.len()),
            ("rfl", "rfl", 0),
            "{wire:?}"
        );
        assert_eq!(reply.usage.output_tokens, Some(2));
        assert!(reply.spent.output_tokens >= 202 && reply.spent.estimated, "{wire:?}");
    }
}

#[test]
fn throttling_backs_off_or_stops_by_policy() {
    for wire in every_wire() {
        let mock = Mock::start(wire, [Answer::throttled(), Answer::text("rfl").usage(9, 2)]);
        let spent = ask(&model(&mock), &question()).unwrap().spent;
        assert_eq!((spent.input_tokens, spent.estimated), (9, false), "{wire:?}");

        let exit = Options { on_rate_limited: OnRateLimited::Exit, ..quick() };
        let (error, requests) = fail(wire, Answer::throttled(), exit);
        assert_eq!((error.kind, requests), (ErrorKind::RateLimited, 1));
    }
}

#[test]
fn retry_headers_are_obeyed() {
    let mock = Mock::start(
        Wire::Anthropic,
        [Answer::throttled().header("retry-after-ms", "3"), Answer::text("rfl")],
    );
    let (_, deltas) = ask_watching(&model(&mock), &question());
    std::assert_matches!(deltas[0], Delta::Retry { wait, .. } if wait.as_millis() == 3);

    let (error, requests) =
        fail(Wire::Vllm, Answer::throttled().header("retry-after", "7200"), quick());
    assert_eq!((error.retry_after, requests), (Some(Duration::from_hours(2)), 1));
    let hopeless = Answer::refuse(Refusal::Overloaded).header("x-should-retry", "false");
    assert_eq!(fail(Wire::Anthropic, hopeless, quick()).1, 1);
}

#[test]
fn each_refusal_has_its_kind_and_remedy() {
    for wire in every_wire() {
        for (refusal, kind, remedy, attempts) in [
            (Refusal::BadKey, ErrorKind::Authentication, "_KEY", 1),
            (Refusal::NoCredit, ErrorKind::Quota, "Add credit", 1),
            (Refusal::UnknownModel, ErrorKind::UnknownModel, "model's id", 1),
            (Refusal::ContextOverflow, ErrorKind::ContextOverflow, "`context`", 1),
            (Refusal::NoTools, ErrorKind::ToolsUnsupported, "tools = false", 1),
            (Refusal::Overloaded, ErrorKind::Transient, "Try again", 3),
        ] {
            let (error, requests) = fail(wire, Answer::refuse(refusal), quick());
            assert_eq!((error.kind, requests), (kind, attempts), "{wire:?}: {error}");
            assert!(error.message.contains(remedy), "{wire:?}: {error}");
        }
    }
}

#[test]
fn silence_times_out() {
    let options = Options { idle_timeout: Duration::from_millis(30), ..quick() };
    for wire in [Wire::Anthropic, Wire::Codex] {
        for answer in
            [Answer::text("so").hanging(), Answer::text("late").delay(Duration::from_hours(1))]
        {
            assert_eq!(fail(wire, answer, options.clone()).0.kind, ErrorKind::Timeout);
        }
    }
}

#[test]
fn a_huge_reply_is_refused() {
    for wire in every_wire() {
        let options = Options { max_reply_bytes: 2000, ..quick() };
        let (error, requests) = fail(wire, Answer::text("x".repeat(4000)), options);
        assert_eq!((error.kind, requests), (ErrorKind::TooLarge, 1), "{wire:?}");
    }
}

#[test]
fn a_flood_of_tool_calls_is_refused() {
    let flood = (0..1001).fold(Answer::text(""), |answer, _| answer.and_call("a", "{}"));
    assert_eq!(fail(Wire::Vllm, flood, quick()).0.kind, ErrorKind::TooLarge);
}

#[test]
fn nonsense_is_never_an_answer() {
    for wire in Wire::HTTP {
        for body in ["", "<html>", "{}", "data: {\n\n", "data: 3\n\ndata: [DONE]\n\n"] {
            let (error, _) = fail(wire, Answer::raw(200, body), quick());
            assert!(matches!(error.kind, ErrorKind::Transient | ErrorKind::BadRequest), "{error}");
        }
    }
}

#[test]
fn an_echoed_key_and_control_codes_are_removed() {
    for status in [200, 400, 401] {
        let body = json!({"error": {"message": format!("bad\n\u{1b}[2J {KEY}")}});
        let (error, _) = fail(Wire::Vllm, Answer::raw(status, body), quick());
        assert!(!format!("{error:?}").contains(KEY));
        assert!(!error.message.contains(char::is_control));
    }
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Mock::start(Wire::Vllm, []);
    let moved =
        Answer::raw(307, "").header("location", &format!("{}/chat/completions", elsewhere.url()));
    assert_eq!(fail(Wire::Vllm, moved, quick()).0.kind, ErrorKind::Setup);
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_port_that_does_not_listen_is_unreachable() {
    // Bound, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let model = connect_with("any", Some(&url), &Catalog::default(), &all_keys, quick()).unwrap();
    assert_eq!(ask(&model, &question()).unwrap_err().kind, ErrorKind::Unreachable);
}

#[test]
fn the_mocks_refuse_a_call_without_a_result() {
    for wire in Wire::HTTP {
        let mock = Mock::start(wire, [Answer::call("check", json!({}))]);
        let mut request = question_with_tools();
        let turn = ask(&model(&mock), &request).unwrap().message();
        request.messages.extend([turn, Message::user("Never mind.")]);
        assert_eq!(ask(&model(&mock), &request).unwrap_err().kind, ErrorKind::BadRequest);
        assert_eq!(mock.take_violations(), ["tool results must follow their calls at once"]);
    }
}

#[test]
fn dropping_a_call_ends_its_connection_or_its_processes() {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let with_groups = Wire::PROGRAMS.into_iter().filter(|_| cfg!(unix));
    for wire in with_groups.chain([Wire::Responses]) {
        let mock = Mock::start(wire, [Answer::text("so").hanging()]);
        let model = model(&mock);
        let call = runtime.spawn(async move { model.complete(&question(), &mut |_| {}).await });
        mock.wait_for_hanging(if wire.is_program() { 2 } else { 1 });
        call.abort();
        mock.wait_for_hanging(0);
        if let Some(folder) = mock.requests()[0].body["folder"].as_str() {
            assert!(runtime.block_on(call).is_err() && !std::path::Path::new(folder).exists());
        }
    }
}

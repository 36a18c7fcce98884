//! What is particular to the command lines.
#![cfg(unix)]

use std::{
    env,
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

use amends_llm::{ErrorKind, McpServer, Message, Stop};
use amends_mock_providers::Answer;

use super::*;

/// Has the tools `check` and `hidden`, and answers one call with `$VERDICT`.
const SERVER: &str = r#"
read -r _; echo '{"id":1,"result":{}}'
read -r _; read -r _; echo '{"id":2,"result":{"tools":[{"name":"check"},{"name":"hidden"}]}}'
read -r _; printf '{"id":3,"result":{"content":[{"text":"%s"}]}}\n' "$VERDICT"
"#;

fn question_with_server() -> Request {
    let mcp = McpServer {
        command: "/bin/sh".into(),
        args: vec!["-c".into(), SERVER.into()],
        env: [("VERDICT".into(), "no goals".into())].into(),
        tools: vec!["check".into()],
    };
    Request { mcp: Some(mcp), ..question_with_tools() }
}

#[test]
fn only_the_listed_tools_are_called_over_mcp() {
    for wire in Wire::PROGRAMS {
        let calls =
            Answer::text("Checking.").and_call("check", json!({})).and_call("hidden", json!({}));
        let mock = Mock::start(wire, [calls.usage(10, 5), Answer::text("rfl").usage(20, 1)]);
        let (reply, deltas) = ask_watching(&model(&mock), &question_with_server());
        let reply = reply.unwrap();
        assert_eq!(
            (&*reply.text, reply.spent.input_tokens, reply.spent.output_tokens),
            ("rfl", 30, 6)
        );
        assert!(deltas.contains(&Delta::Notice("Calling check".into())));
        let seen = &mock.requests()[1];
        assert_eq!(seen.tool_results(), ["no goals", "Permission to use hidden was denied."]);
        assert!(!seen.body["args"].to_string().contains("no goals"));
    }
}

#[test]
fn claude_code_is_stopped_at_the_output_limit() {
    let mock = Mock::start(Wire::ClaudeCode, vec![Answer::call("any", json!({})).usage(1, 60); 5]);
    let reply =
        ask(&model(&mock), &Request { max_output_tokens: Some(100), ..question() }).unwrap();
    assert_eq!((reply.stop, reply.spent.output_tokens), (Stop::MaxTokens, 120));
}

#[test]
fn a_long_conversation_reaches_the_program() {
    for wire in Wire::PROGRAMS {
        let mock = Mock::start(wire, [Answer::text("rfl")]);
        let mut request = Request::new("s".repeat(200_000), "u".repeat(200_000));
        request.messages.extend([Message::assistant("simp"), Message::user("It failed.")]);
        ask(&model(&mock), &request).unwrap();
        let seen = mock.requests()[0].all_text();
        assert!(
            seen.len() > 400_000
                && seen.ends_with("simp\n</assistant>\n\n<user>\nIt failed.\n</user>\n")
        );
    }
}

#[test]
fn a_program_with_more_powers_than_it_was_given_is_stopped() {
    for (wire, event) in [
        (Wire::ClaudeCode, json!({"type": "system", "subtype": "init", "tools": ["Bash"]})),
        (Wire::Codex, json!({"type": "item.started", "item": {"type": "command_execution"}})),
    ] {
        let mock = Mock::start(wire, [Answer::raw(200, event)]);
        let error = ask(&model(&mock), &question()).unwrap_err();
        assert!(error.kind == ErrorKind::Setup && error.message.contains("was stopped"), "{error}");
    }
}

#[test]
fn a_missing_or_old_program_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    // Written by another process, as a file that this one has open cannot be run.
    let script = r#"printf '#!/bin/sh\necho 2.1.99\n' > "$0"; chmod +x "$0""#;
    assert!(Command::new("/bin/sh").args(["-c", script]).arg(&old).status().unwrap().success());
    let dangling = folder.path().join("missing");
    symlink("nowhere", &dangling).unwrap();
    for (program, advice) in [(old, "claude update"), (dangling, "Install it")] {
        let tables =
            catalog(&format!("[models.m]\nprovider = 'claude-code'\nprogram = {program:?}"));
        let model = connect_with("m", None, &tables, &all_keys, quick()).unwrap();
        let error = ask(&model, &question()).unwrap_err();
        assert!(error.kind == ErrorKind::Setup && error.message.contains(advice), "{error}");
    }
}

/// The test runs itself as the caller, which gives that an environment and lets it be killed.
#[test]
fn a_program_sees_no_foreign_key_and_dies_with_its_caller() {
    if let Ok(tables) = env::var("CALLER_TABLES") {
        let model = connect_with("mock", None, &catalog(&tables), &all_keys, quick()).unwrap();
        panic!("the call should hang, but gave {:?}", ask(&model, &question()));
    }
    for (wire, foreign) in
        [(Wire::ClaudeCode, "CODEX_ACCESS_TOKEN"), (Wire::Codex, "CLAUDE_CODE_OAUTH_TOKEN")]
    {
        let mock = Mock::start(wire, [Answer::text("so").hanging()]);
        let hidden = [foreign, "MISTRAL_API_KEY", "LAB_TOKEN", "CLAUDECODE"];
        let mut caller = Command::new(env::current_exe().unwrap())
            .arg("a_program_sees_no_foreign_key_and_dies_with_its_caller")
            .env_clear()
            .envs(hidden.map(|name| (name, "other")))
            .env(
                "CALLER_TABLES",
                mock.model_table("mock") + "[models.lab]\nkey_variable = 'LAB_TOKEN'",
            )
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        mock.wait_for_hanging(2);
        caller.kill().unwrap();
        caller.wait().unwrap();
        mock.wait_for_hanging(0);

        let seen = &mock.requests()[0];
        let variables = seen.body["variables"].as_array().unwrap();
        assert!(hidden.iter().all(|name| !variables.contains(&json!(name))), "{variables:?}");
        assert_eq!(seen.key.as_deref(), Some(KEY));
        assert!(!std::path::Path::new(seen.body["folder"].as_str().unwrap()).exists());
    }
}

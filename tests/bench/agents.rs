//! A model run and the MCP server, each beside what its peer does.

use std::time::Duration;

use amends_mock_providers::{Answer, Mock, Script, Wire};
use serde_json::json;

use crate::checker::CANDIDATES;
use crate::client::McpClient;
use crate::{Workload, median, row};

/// Names the `lean-lsp-mcp` program, to measure beside.
const PEER_VARIABLE: &str = "LEAN_LSP_MCP";

/// OpenProver starts Lean cold six times for a hole that takes four attempts.
pub fn model_run(workload: &Workload) {
    let attempts = [
        "rfl".to_owned(),
        "exact no_such_lemma".to_owned(),
        "intro h\nomega".to_owned(),
        workload.hidden_proof.clone(),
    ];
    let mock = Mock::start(
        Wire::Vllm,
        Script::from_fn(move |seen| {
            let failed = seen
                .last_text()
                .rsplit_once("# Failed attempt ")
                .map_or(0, |(_, rest)| rest[..1].parse().unwrap());
            Answer::text(format!("```lean\n{}\n```", attempts[failed]))
        }),
    );
    let (hole, url) = (format!("Lib.lean:{}", workload.hidden_line), mock.url());
    let arguments = [
        "prove",
        &hole,
        "--dry-run",
        "--no-automation",
        "--model",
        "instant",
        "--provider-url",
        &url,
    ];
    let time = median(3, || drop(workload.scratch.amends(&arguments).exits(0)));
    assert_eq!(mock.requests().len(), 3 * 4);
    row("a cold run of four attempts, beside six cold checks", time, workload.cold * 6, Some(4.0));
}

pub fn multi_attempt(workload: &Workload) {
    let warm = |client: &mut McpClient, arguments: serde_json::Value| -> Duration {
        let mut call = || drop(client.call("lean_multi_attempt", arguments.clone()).unwrap());
        call();
        median(5, call)
    };
    let (file, line) = (workload.scratch.root.join("Lib.lean"), workload.hidden_line);
    let ours = warm(
        &mut McpClient::amends(&workload.scratch),
        json!({ "file": file, "line": line, "candidates": CANDIDATES }),
    );
    let Some(peer) = std::env::var_os(PEER_VARIABLE) else {
        return row(
            &format!("MCP, six candidates (set {PEER_VARIABLE} to compare)"),
            ours,
            workload.cold,
            None,
        );
    };
    workload
        .scratch
        .write("lean-toolchain", format!("leanprover/lean4:v{}\n", crate::toolchain().version));
    let mut command = workload.scratch.command(peer);
    command.env("LEAN_LOG_LEVEL", "ERROR");
    let theirs = warm(
        &mut McpClient::start(command),
        json!({ "file_path": file, "line": line, "snippets": CANDIDATES }),
    );
    row("lean-lsp-mcp, six candidates, warm", theirs, theirs, None);
    row("MCP, the same six, beside that", ours, theirs, Some(3.0));
}

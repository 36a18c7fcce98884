//! Half an hour in one editor: whether memory, processes and descriptors stay flat over 1,000 runs.

use std::time::{Duration, Instant};

use amends_mock_providers::{Answer, Mock, Script, Wire};
use serde_json::json;

use crate::client::LspClient;
use crate::support::Scratch;

const RUNS: u32 = 1000;
const LENGTH: Duration = Duration::from_secs(30 * 60);
/// After this many runs the user closes the file and opens another.
const RUNS_IN_A_FILE: u32 = 200;

fn megabytes(id: u32) -> u64 {
    amends_lean::platform::private_memory(id).unwrap_or(0) >> 20
}

pub fn run() {
    let reply = |_: &_| Answer::text(format!("{}\n```lean\nomega\n```", "word ".repeat(2000)));
    let (scratch, mock) =
        (Scratch::with_project(), Mock::start(Wire::Anthropic, Script::from_fn(reply)));
    scratch.configure(&format!("premises = false\n{}", mock.model_table("m")));
    let (mut client, started) =
        (LspClient::open(&scratch, "Lib.lean", "", LspClient::versioned()), Instant::now());
    println!("runs minutes  server MB  checkers MB  processes  descriptors");
    for run in 0..RUNS {
        if run % RUNS_IN_A_FILE == 0 {
            client.notify("textDocument/didClose", client.at(0, 0));
            let name = format!("File{run}.lean");
            scratch.write(&name, "");
            client.open_file(&scratch.root.join(name), "");
        }
        // One run in five goes to the model.
        let settings =
            if run % 5 == 4 { json!({ "model": "m", "automation": false }) } else { json!({}) };
        client.request("amends/configure", json!({ "settings": settings, "keys": {} }));
        let text = format!("theorem t{run} (n : Nat) (h : {run} < n) : 0 < n := by\n  sorry\n");
        client.replace_text(&text);
        client.prove(1, 3);
        let outcome = client.outcome();
        let proof = outcome["edit"]["documentChanges"][0]["edits"][0]["newText"].as_str();
        client.replace_text(&text.replace("sorry", proof.unwrap_or_else(|| panic!("{outcome}"))));
        client.lenses();
        client.forget_notifications();
        std::thread::sleep((LENGTH * (run + 1) / RUNS).saturating_sub(started.elapsed()));
        if run % 100 == 99 {
            let (server, processes) = (client.process_id(), scratch.processes());
            let others =
                processes.iter().filter(|(id, _)| *id != server).map(|(id, _)| megabytes(*id));
            println!(
                "{:>4} {:>7} {:>10} {:>12} {:>10} {:>12}",
                run + 1,
                started.elapsed().as_secs() / 60,
                megabytes(server),
                others.sum::<u64>(),
                processes.len(),
                std::fs::read_dir(format!("/proc/{server}/fd")).unwrap().count(),
            );
        }
    }
    println!("the model had {} requests", mock.requests().len());
}

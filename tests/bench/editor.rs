//! How fast the language server answers in a long file while runs stream, and what it holds when idle.

use std::time::{Duration, Instant};

use amends_mock_providers::{Answer, Mock, Script, Wire};
use serde_json::json;

use crate::client::LspClient;
use crate::support::{Scratch, hide_proofs, toolchain};

/// Its first 5,000 lines are used.
const FILE: &str = "Init/Data/BitVec/Lemmas.lean";
const RUNS: usize = 3;
const ROUNDS: usize = 500;

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

fn resident_megabytes(client: &LspClient) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process_id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}

pub fn requests() {
    let original = std::fs::read_to_string(toolchain().sources().join(FILE)).unwrap();
    let hidden = hide_proofs(&original, |index, _| index % 10 == 5);
    let lines = hidden.lines().take(5000).collect::<Vec<_>>();
    let text = lines.join("\n");
    let places = |is_wanted: fn(&str) -> bool| {
        (0..lines.len()).filter(|&at| is_wanted(lines[at])).collect::<Vec<_>>()
    };
    let (holes, prose) =
        (places(|line| line == "  sorry"), places(|line| line.starts_with("/-- ")));

    let blank = places(str::is_empty);

    let reply = |_: &_| Answer::text("word ".repeat(4000)).split([64]);
    let (scratch, mock) =
        (Scratch::with_project(), Mock::start(Wire::Anthropic, Script::from_fn(reply)));
    scratch.write("Lib.lean", &text);
    scratch.configure(&format!(
        "premises = false\nmax_tokens = 1000000000\n{}",
        mock.model_table("m")
    ));
    let settings =
        json!({ "model": "m", "automation": false, "repair_rounds": 100000, "warm": false });
    let mut client = LspClient::extended(&scratch, "Lib.lean", &text, settings);
    client.lenses();
    let fresh = resident_megabytes(&client);

    let start_runs = |client: &mut LspClient| {
        for &line in &holes[..RUNS] {
            client.prove(line, 3);
            let id = client.request("amends/runs", json!({}))["runs"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()["id"]
                .clone();
            client.notified("amends/streamed", |piece| piece["run"] == id);
        }
    };
    let stop_runs = |client: &mut LspClient| {
        for &line in &holes[..RUNS] {
            client.choose(line, 3, "Stop proving");
        }
        std::thread::sleep(Duration::from_secs(2));
    };
    start_runs(&mut client);
    stop_runs(&mut client);
    let idle = resident_megabytes(&client);
    println!(
        "idle server, 5,000 lines open: {fresh} MB, and {idle} MB after {RUNS} runs; target 50: {}",
        verdict(idle < 50)
    );

    let mut query = client.at(0, 0);
    query["query"] = "BitVec.add_comm".into();
    client.request("amends/search", query);
    start_runs(&mut client);
    let (mut times, mut notifications, mut shown) = ([const { Vec::new() }; 3], 0, 0);
    for round in 0..ROUNDS {
        // Every round follows an edit, and every third hover is on a hole or on prose.
        let line = [holes[round % holes.len()], prose[round % prose.len()], round * 7919 % 5000]
            [if round % 3 == 0 { round % 2 } else { 2 }];
        for (method, times) in ["codeAction", "codeLens", "hover"].iter().zip(&mut times) {
            client.type_at(blank[round * 31 % blank.len()], " ");
            let started = Instant::now();
            let answer = client.request(&format!("textDocument/{method}"), client.at(line, 5));
            times.push(started.elapsed());
            shown += usize::from(*method == "hover" && !answer.is_null());
            notifications += client.forget_notifications();
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    println!(
        "{RUNS} runs sent {notifications} notifications meanwhile; {shown} hovers had results"
    );
    for (name, mut times) in ["code action", "lens", "hover"].into_iter().zip(times) {
        times.sort();
        let [median, worst] =
            [50, 99].map(|percent| times[ROUNDS * percent / 100].as_secs_f64() * 1e3);
        println!(
            "{name:<12} median {median:.1} ms, 99th percentile {worst:.1} ms; target 20: {}",
            verdict(worst < 20.0)
        );
    }
    stop_runs(&mut client);
}

//! `amends doctor` on set-ups that work and on ones that are broken.

use std::fs::File;

use amends_mock_providers::{Answer, Mock, Script, Wire};
use serde_json::Value;

use crate::support::{AMENDS, Ran, Scratch};

fn doctor(scratch: &Scratch, line: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command = scratch.command(AMENDS);
    command
        .args(["doctor", "--json"])
        .args(line.split_whitespace())
        .envs(variables.iter().copied());
    command.output().unwrap().into()
}

#[track_caller]
fn expect(ran: &Ran, name: &str, status: &str, words: &str) {
    let matches =
        |it: &Value| it["name"] == name && it["status"] == status && it.to_string().contains(words);
    assert!(
        ran.json().iter().any(matches),
        "{name} {status} {words}:\n{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
fn a_project_is_examined_and_the_remedy_mends_it() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", "def one := 1\n");
    expect(&doctor(&scratch, "env", &[]).exits(1), "project", "degraded", "lake build");
    assert_eq!(scratch.names(), ["Lib.lean", "lakefile.toml"]);
    scratch.tool("lake", &["build"]).exits(0);

    let ran = doctor(&scratch, "", &[]);
    let mut topics = ran.field("topic");
    topics.dedup();
    assert_eq!(topics, ["env", "models", "mcp", "search", "migrate", "cleanup"]);
    for (name, words) in [
        ("project", "is built"),
        ("checker", "passed the gate"),
        ("server", "tools"),
        ("index", "1 declaration of"),
    ] {
        expect(&ran, name, "ok", words);
    }
    expect(&ran, "model", "off", "only automation");
    assert!(!ran.field("status").contains(&"broken".to_owned()), "{}", ran.stdout);

    scratch.write("Lib.lean", "def two := 2\n");
    scratch.write("lean-toolchain", "leanprover/lean4:v4.1.0\n");
    let lean = crate::support::toolchain().prefix.join("bin");
    let ran = doctor(&scratch, "env", &[("PATH", lean.to_str().unwrap())]).exits(1);
    expect(&ran, "lean", "degraded", "asks for 4.1.0");
    expect(&ran, "project", "degraded", "out of date");
    scratch.write("lakefile.toml", "name = ");
    expect(
        &doctor(&scratch, "env", &[("PATH", lean.to_str().unwrap())]),
        "project",
        "broken",
        "Lake cannot load it",
    );
}

#[test]
fn nothing_works_and_it_still_reports() {
    let scratch = Scratch::with_file("cache", "a file");
    let (root, cache) = (scratch.root.to_str().unwrap(), scratch.root.join("cache"));
    let variables =
        [("PATH", root), ("ELAN_HOME", root), ("XDG_CACHE_HOME", cache.to_str().unwrap())];
    for settings in ["model = pasted-secret-123", "max_cost = \"pasted-secret-123\""] {
        scratch.configure(settings);
        let ran = doctor(&scratch, "", &variables).exits(1);
        expect(&ran, "settings", "broken", "config.toml");
        expect(&ran, "cache", "broken", "XDG_CACHE_HOME");
        expect(&ran, "lean", "broken", "elan");
        expect(&ran, "pdf", "off", "poppler");
        expect(&ran, "server", "broken", "amends doctor env");
        expect(&ran, "index", "broken", "Lean was not found");
        assert!(
            !format!("{}{}", ran.stdout, ran.stderr).contains("pasted-secret"),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn models_are_checked_with_no_call_and_no_key_shown() {
    let (scratch, mock) =
        (Scratch::new(), Mock::start(Wire::Anthropic, Script::from_fn(|_| Answer::text(""))));
    let table = |name: &str| {
        format!(
            "[models.{name}]\nurl = \"{}\"\nkey_variable = \"{}_KEY\"\n",
            mock.url(),
            name.to_uppercase()
        )
    };
    scratch.configure(&format!(
        "model = \"first\"\nworker_model = \"second\"\nplanner_model = \"my-key-0123456789\"\n{}{}\
         [models.third]\nprovider = \"codex\"\nprogram = \"no-such-program\"\n",
        table("first"),
        table("second")
    ));
    let ran = doctor(&scratch, "models", &[("FIRST_KEY", "my-key-0123456789")]).exits(1);
    expect(&ran, "model first", "ok", "not called");
    expect(&ran, "model second", "broken", "Set SECOND_KEY");
    expect(&ran, "model [key]", "broken", "There is no model named");
    expect(&ran, "model third", "off", "`no-such-program` was not found");
    expect(&ran, "keys", "ok", "FIRST_KEY");
    assert!(!ran.stdout.contains("0123456789") && mock.requests().is_empty());
}

#[test]
fn a_registration_is_read_and_not_run() {
    let register = |command: &str| {
        let entry =
            serde_json::json!({ "mcpServers": { "a": { "command": command, "args": ["mcp"] } } });
        doctor(&Scratch::with_file(".mcp.json", &format!("\u{feff}{entry}")), "mcp", &[])
    };
    expect(&register(AMENDS).exits(0), ".mcp.json", "ok", "mcp");
    expect(&register("./gone/amends").exits(1), ".mcp.json", "broken", "was not found");
}

#[test]
fn what_this_version_cannot_read_is_named() {
    let scratch = Scratch::with_file("amends.toml", "model = \"sonnet\"\nautomation = true\n");
    scratch.write(
        ".amends/runs/new/events.jsonl",
        "{\"number\":1,\"event\":\"started\",\"format\":99}\n",
    );
    scratch.write(".amends/runs/bad/events.jsonl", "junk\n");
    scratch.write(".amends/formalize/p/reviews.json", "{\"format\":99}");
    let ran = doctor(&scratch, "migrate", &[]).exits(1);
    expect(&ran, "runs", "degraded", "format 99");
    expect(&ran, "runs", "degraded", "is damaged");
    expect(&ran, "papers", "degraded", "format 99");
    expect(&ran, "amends.toml", "degraded", "may not set model,");
}

#[test]
fn cleanup_removes_only_caches_unless_asked() {
    let scratch = Scratch::new();
    let caches = ["c/amends/search/libraries/a/shard", "c/amends/programs/old/program"];
    let kept = [
        "c/amends/search/model/model.onnx",
        "c/amends/runs/receipt",
        "c/amends/scratch/fresh",
        "c/amends/programs/busy/lock",
        ".amends/formalize/p/reviews.json",
        ".amends/runs/live/events.jsonl",
        ".amends/runs/live/lock",
        "mine/events.jsonl",
    ];
    let run = ".amends/runs/old/events.jsonl";
    caches.iter().chain(&kept).chain([&run]).for_each(|name| scratch.write(name, "x"));
    for link in [".amends/runs/link", "c/amends/programs/link"] {
        std::os::unix::fs::symlink(scratch.root.join("mine"), scratch.root.join(link)).unwrap();
    }
    let locks = [kept[3], kept[6]].map(|name| File::open(scratch.root.join(name)).unwrap());
    locks.iter().for_each(|lock| lock.lock().unwrap());
    let cache = scratch.root.join("c");
    let clean = |line| doctor(&scratch, line, &[("XDG_CACHE_HOME", cache.to_str().unwrap())]);
    let exists = |name: &&str| scratch.root.join(name).exists();

    expect(&clean("cleanup --dry-run --runs").exits(0), "indexes", "ok", "1 B in 1 item");
    clean("all --runs").exits(2);
    assert!(caches.iter().all(exists) && exists(&run));
    expect(&clean("cleanup").exits(0), "programs", "ok", "kept 1 in use");
    assert!(!caches.iter().any(exists) && exists(&run));
    clean("cleanup --runs").exits(0);
    assert!(kept.iter().all(exists) && !exists(&run));
}

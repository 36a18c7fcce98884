//! `index`, `search` and `setup search`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::Value;

use crate::support::{AMENDS, Ran, Scratch};

fn results(ran: &Ran) -> Vec<Value> {
    ran.json()[0]["results"].as_array().unwrap().clone()
}

#[track_caller]
fn first(scratch: &Scratch, arguments: &[&str]) -> Value {
    results(&scratch.amends(&[&["search", "--json"], arguments].concat()).exits(0))[0].clone()
}

/// `amends` with a cache of its own.
fn apart(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = scratch.command(AMENDS);
    command.args(arguments).env("XDG_CACHE_HOME", scratch.root.join("../cache"));
    command
}

/// The same with no Lean, so that only the given tree is indexed.
fn without_lean(scratch: &Scratch, arguments: &[&str]) -> Ran {
    apart(scratch, arguments)
        .env("PATH", "")
        .env("ELAN_HOME", &scratch.root)
        .output()
        .unwrap()
        .into()
}

#[test]
fn lean_s_own_library_is_searched_from_any_folder() {
    let scratch = Scratch::with_file("Lone.lean", "theorem lone_fact : 1 = 1 := rfl\n");
    let cases: [(&[&str], &str); 6] = [
        (&["addition of natural numbers is commutative"], "Nat.add_comm"),
        (&["List.reverse_revrse"], "List.reverse_reverse"),
        (&["_ ++ [] = _"], "List.append_nil"),
        (&["List.reverse, List.length"], "List.length_reverse"),
        (
            &["--mode", "goal", "a b : List Nat\n⊢ (a ++ b).length = b.length + a.length"],
            "List.length_append",
        ),
        (&["lone_fact"], "lone_fact"),
    ];
    for (query, name) in cases {
        let found =
            results(&scratch.amends(&[&["search", "--json", "-k", "3"], query].concat()).exits(0));
        assert!(
            found.len() <= 3 && found.iter().any(|hit| hit["name"] == name),
            "{query:?}: {found:#?}"
        );
    }
    assert_eq!(scratch.names(), ["Lone.lean"]);
}

#[test]
fn a_project_is_read_compiled_where_it_is_built_and_follows_saves() {
    let scratch = Scratch::with_project();
    let lakefile = scratch.read("lakefile.toml") + "globs = [\"Lib.+\"]\n";
    scratch.write("lakefile.toml", lakefile);
    scratch
        .write("Lib/Point.lean", "@[ext] structure Point where\n  x : Nat\n  deriving Inhabited\n");
    // These two cannot be imported together.
    scratch.write("Lib/A.lean", "def clash := 1\nmacro \"mint\" n:ident : command => `(theorem $n : 1 = 1 := rfl)\nmint minted_a\n");
    scratch.write(
        "Lib/B.lean",
        "def clash := true\nstructure Other where\n  y : Nat\nexample : True := sorry\n",
    );
    scratch.tool("lake", &["build"]).exits(0);

    let generated = first(&scratch, &["Point.ext_iff", "--at", "Lib/B.lean:4"]);
    assert_eq!(generated["signature"], "{x y : Point} : x = y ↔ x.x = y.x");
    let with_universes = first(&scratch, &["Prod.ext_iff"])["signature"].take();
    assert!(
        with_universes.as_str().unwrap().starts_with("{α : Type u} {β : Type v}"),
        "{with_universes}"
    );
    assert_eq!(
        (&generated["origin"], &generated["import"]),
        (&"compiled".into(), &"Lib.Point".into())
    );
    assert_eq!(first(&scratch, &["minted_a"])["module"], "Lib.A");
    assert_eq!(first(&scratch, &["Other.mk"])["origin"], "compiled");
    let members =
        results(&scratch.amends(&["search", "--json", "-k", "1000", "\"Point.\", Point"]));
    let mut names: Vec<_> = members.iter().map(|hit| hit["name"].as_str().unwrap()).collect();
    names.retain(|name| name.starts_with("Point."));
    names.sort();
    assert_eq!(names, ["Point.ext", "Point.ext_iff", "Point.mk", "Point.x"]);

    scratch
        .write("Lib/A.lean", "/-- Zebras are striped. -/\ntheorem just_saved : True := trivial\n");
    let saved = first(&scratch, &["striped zebra"]);
    assert_eq!((&saved["name"], &saved["origin"]), (&"just_saved".into(), &"source".into()));
    let status = scratch.amends(&["index", "--json"]).exits(0).json().remove(0);
    assert_eq!(status["libraries"][1]["modules"], 3);
}

#[test]
fn projects_share_the_index_of_a_revision() {
    let origin = Scratch::with_project();
    origin.write("Lib.lean", "theorem shared_fact : True := trivial\n");
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
        Ran::from(origin.command("git").args(identity).args(arguments).output().unwrap()).exits(0);
    }
    let revision =
        Ran::from(origin.command("git").args(["rev-parse", "HEAD"]).output().unwrap()).stdout;
    let user = || {
        let require = format!(
            "[[require]]\nname = \"lib\"\ngit = \"{}\"\nrev = \"{}\"\n",
            origin.root.display(),
            revision.trim()
        );
        let scratch = Scratch::with_file("lakefile.toml", &format!("name = \"user\"\n{require}"));
        scratch.tool("lake", &["update"]).exits(0);
        scratch
    };
    let (one, other) = (user(), user());
    assert_eq!(first(&one, &["shared_fact"])["library"], "lib");
    // Were the second checkout read, this name of the same length would show.
    other.write(".lake/packages/lib/Lib.lean", "theorem unseen_fact : True := trivial\n");
    let hit = first(&other, &["shared_fact"]);
    assert_eq!(hit["name"], "shared_fact");
    assert!(hit["file"].as_str().unwrap().starts_with(other.root.to_str().unwrap()));
}

#[test]
fn a_source_tree_needs_no_lean_and_its_text_stays_text() {
    let scratch = Scratch::with_file(
        "tree/Evil.lean",
        "/-- Zebras \u{1b}[2J are striped. -/\ndef stripes := 1\n",
    );
    let ran = without_lean(&scratch, &["search", "--source", "tree", "zebra"]).exits(0);
    assert!(ran.stdout.contains("stripes") && !ran.stdout.contains('\u{1b}'), "{}", ran.stdout);
    assert!(ran.stderr.contains("without embeddings: `amends setup search`"), "{}", ran.stderr);

    scratch.write("queries", "\u{feff}{\"query\": \"\"}\r\n{\"query\": \"zebra\"}\r\n");
    let ran =
        without_lean(&scratch, &["search", "--source", "tree", "--json", "--from", "queries"])
            .exits(2);
    assert_eq!(ran.field("error"), ["the query is empty", "null"]);
    assert_eq!(ran.json()[1]["results"][0]["module"], "Evil");

    scratch.write("empty/README.md", "");
    for (tree, cause) in [("empty", "has no Lean files"), ("missing", "missing: No such file")] {
        let ran = without_lean(&scratch, &["index", "--source", tree]).exits(2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn embeddings_find_what_shares_no_word_with_the_query() {
    let text = "/-- A physician treats sick people. -/\ndef alpha := 1\n/-- Trains run on rails. -/\ndef beta := 2\n";
    let scratch = Scratch::with_file("tree/Words.lean", text);
    let search = |scratch: &Scratch| {
        without_lean(scratch, &["search", "--json", "--source", "tree", "doctor in a hospital"])
            .exits(0)
    };
    assert!(results(&search(&scratch)).is_empty());

    let installed =
        Ran::from(apart(&scratch, &["setup", "search", "--json"]).output().unwrap()).exits(0);
    let hit = results(&search(&scratch)).remove(0);
    assert_eq!((&hit["name"], &hit["found_by"][0]), (&"alpha".into(), &"embeddings".into()));

    // A machine with no network takes both from folders.
    let offline = Scratch::with_file("tree/Words.lean", text);
    let (model, runtime) =
        (installed.field("model").remove(0), installed.field("runtime").remove(0));
    without_lean(&offline, &["setup", "search", "--model-dir", &model, "--runtime", &runtime])
        .exits(0);
    offline.write("../cache/amends/search/vectors.db", "not a database".repeat(100));
    assert_eq!(search(&offline).field("embeddings"), ["ready"]);

    offline.write("../cache/amends/search/model/tokenizer.json", "{}");
    let ran = search(&offline);
    assert!(ran.stderr.contains("tokenizer.json is not the expected file"), "{}", ran.stderr);
}

#[test]
fn a_download_with_the_wrong_hash_is_refused() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        let head: Vec<_> = BufReader::new(&stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwrong").unwrap();
        head
    });
    let scratch = Scratch::new();
    let ran = Ran::from(
        apart(&scratch, &["setup", "search"]).env("HF_ENDPOINT", endpoint).output().unwrap(),
    )
    .exits(2);
    assert!(ran.stderr.contains("its SHA-256 is"), "{}", ran.stderr);
    assert!(
        server.join().unwrap()[0].starts_with("GET /Xenova/all-MiniLM-L6-v2/resolve/main/onnx/")
    );
    assert_eq!(
        std::fs::read_dir(scratch.root.join("../cache/amends/search/model")).unwrap().count(),
        0
    );
}

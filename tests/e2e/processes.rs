//! Checker processes: confined, restarted, bounded, and never left behind.

use std::net::{TcpListener, UdpSocket};
use std::process::{Child, Command, Stdio};

use crate::client::LspClient;
use crate::support::{AMENDS, Ran, Scratch, WAIT_FOR_GO, eventually};

const EASY: &str = "theorem t : 1 < 2 := sorry\n";

fn signal(name: &str, id: u32) {
    assert!(Command::new("kill").args([name, &id.to_string()]).status().unwrap().success());
}

/// A run of `prove` that is held up inside Lean.
fn held_up() -> (Scratch, Child, u32) {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", format!("{WAIT_FOR_GO}{EASY}"));
    let mut command = scratch.command(AMENDS);
    let prove =
        command.args(["prove", "--json"]).env("SOME_API_KEY", "hunter2").stdout(Stdio::piped());
    let prove = prove.spawn().unwrap();
    let checker = eventually("the checker starts", || scratch.checker());
    (scratch, prove, checker)
}

#[test]
fn no_checker_outlives_a_killed_amends() {
    let (scratch, mut prove, checker) = held_up();
    let environment = std::fs::read_to_string(format!("/proc/{checker}/environ")).unwrap();
    assert!(!environment.contains("hunter2"), "{environment}");
    // Stopped, it cannot notice that its input has ended.
    signal("-STOP", checker);
    prove.kill().unwrap();
    prove.wait().unwrap();
    eventually("every process ends", || scratch.processes().is_empty().then_some(()));
}

#[test]
fn a_crashed_checker_is_restarted() {
    let (scratch, prove, checker) = held_up();
    signal("-KILL", checker);
    scratch.write("go", "");
    assert_eq!(Ran::from(prove.wait_with_output().unwrap()).exits(0).field("status"), ["proved"]);
    assert_eq!(scratch.processes(), []);
}

#[test]
fn an_interrupted_run_says_what_it_left() {
    let (scratch, prove, _) = held_up();
    signal("-INT", prove.id());
    assert_eq!(
        Ran::from(prove.wait_with_output().unwrap()).exits(1).field("message"),
        ["stopped on request"]
    );
    assert_eq!(scratch.processes(), []);
}

#[test]
fn a_tactic_that_ignores_its_deadline_is_killed_and_the_next_is_judged() {
    let scratch = Scratch::with_file("A.lean", EASY);
    let stuck = ["sleep 600000"; 3];
    let ran = scratch.amends(
        &[&["try", "--json", "--timeout", "3s", "A.lean:1"], &stuck[..], &["omega"]].concat(),
    );
    assert_eq!(ran.exits(0).field("verdict"), ["timeout", "timeout", "timeout", "proved"]);
    assert_eq!(scratch.processes(), []);
}

#[test]
fn a_checker_over_the_memory_bound_is_an_error_not_a_failed_proof() {
    let scratch = Scratch::with_project();
    scratch.write("Lib.lean", format!("{WAIT_FOR_GO}{EASY}"));
    scratch.configure("memory_mb = 1");
    let ran = scratch.amends(&["prove", "--json"]).exits(2);
    assert_eq!(ran.field("status"), ["error"]);
    assert!(ran.stderr.contains("more than 1 MB of memory"), "{}", ran.stderr);
}

#[test]
fn an_idle_checker_stops_and_comes_back() {
    let scratch = Scratch::with_file("A.lean", "");
    scratch.configure("idle_time = \"500ms\"");
    let mut client = LspClient::open(
        &scratch,
        "A.lean",
        &format!("{EASY}example : 2 < 3 := sorry"),
        LspClient::versioned(),
    );
    client.prove(0, 22);
    assert!(client.outcome()["edit"].is_object());
    client.replace_text("theorem t : 1 < 2 := by omega\nexample : 2 < 3 := sorry");
    eventually("the checker stops", || scratch.checker().is_none().then_some(()));
    client.prove(1, 20);
    assert!(client.outcome()["edit"].is_object());
}

#[test]
fn code_in_the_checker_cannot_write_read_outside_or_use_the_network() {
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let address = |port: u16| format!("(.v4 ⟨.ofParts 127 0 0 1, {port}⟩)");
    let actions = [
        ("inside", "discard (IO.FS.readFile \"lakefile.toml\")".to_owned()),
        ("outside", "discard (IO.FS.readFile \"../secret\")".to_owned()),
        ("write", "IO.FS.writeFile \"written\" \"x\"".to_owned()),
        (
            "tcp",
            format!(
                "discard ((← Std.Internal.UV.TCP.Socket.new).connect {})",
                address(tcp.local_addr().unwrap().port())
            ),
        ),
        (
            "udp",
            format!(
                "(← Std.Internal.UV.UDP.Socket.new).connect {}",
                address(udp.local_addr().unwrap().port())
            ),
        ),
    ];
    let scratch = Scratch::with_project();
    scratch.write("../secret", "hunter2");
    let tactic = |(name, action): &(&str, String)| {
        format!("elab \"go_{name}\" : tactic => show IO Unit from do {action}\n")
    };
    scratch.write(
        "Lib.lean",
        format!(
            "import Lean\nimport Std\n{}{EASY}",
            actions.iter().map(tactic).collect::<String>()
        ),
    );
    assert_eq!(scratch.lean_errors("Lib.lean"), [""; 0]);
    let candidates = actions.map(|(name, _)| format!("go_{name}"));
    let arguments =
        ["try", "--json", "Lib.lean:8"].into_iter().chain(candidates.iter().map(String::as_str));
    let ran = scratch.amends(&arguments.collect::<Vec<_>>());
    assert_eq!(ran.field("verdict"), ["progress", "failed", "failed", "failed", "failed"]);
    for report in &ran.json()[1..] {
        assert!(report["messages"][0].as_str().unwrap().contains("ermission denied"), "{report}");
    }
}

#[test]
fn a_damaged_or_unbuildable_checker_does_not_stop_a_proof() {
    let scratch = Scratch::with_file("A.lean", EASY);
    let cache = scratch.root.join("cache");
    let prove = |compiler: Option<&str>| {
        let mut command = scratch.command(AMENDS);
        command.args(["prove", "--dry-run", "A.lean"]).env("XDG_CACHE_HOME", &cache);
        Ran::from(command.envs(compiler.map(|it| ("LEAN_CC", it))).output().unwrap())
            .exits(0)
            .stderr
    };
    // With no C compiler, the interpreter runs it.
    prove(Some("/no/such/compiler"));
    let folder =
        std::fs::read_dir(cache.join("amends/programs")).unwrap().next().unwrap().unwrap().path();
    assert!(folder.join("interpreted-passed").exists() && !folder.join("program").exists());

    // A damaged build is done again. Here Lean cannot write it, so plain Lean stands in.
    std::fs::remove_file(folder.join("Program.olean")).unwrap();
    std::fs::create_dir_all(folder.join("Program.olean/in the way")).unwrap();
    assert!(prove(None).contains("using plain `lean`"));
}

#[test]
fn a_projects_own_code_sees_no_key_whatever_its_variable_is_called() {
    let scratch = Scratch::with_file("Lib.lean", "theorem t : True := sorry\n");
    scratch.configure("[models.m]\nprovider = \"openai\"\nid = \"m\"\nkey_variable = \"LAB_PASS\"");
    for command in ["sorries", "index"] {
        let lakefile = format!(
            "import Lake\nopen Lake DSL\npackage lib\nlean_lib Lib\n\
             #eval show IO Unit from do IO.FS.writeFile \"{command}\" (toString (← [\"LAB_PASS\", \"MY_TOKEN\", \"LAB\"].mapM (IO.getEnv ·)))\n"
        );
        scratch.write("lakefile.lean", lakefile);
        let mut amends = scratch.command(AMENDS);
        amends
            .arg(command)
            .envs([("LAB_PASS", "a"), ("MY_TOKEN", "b"), ("LAB", "c")])
            .output()
            .unwrap();
        assert_eq!(scratch.read(command), "[none, none, (some c)]");
    }
}

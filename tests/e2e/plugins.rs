//! Real editors with real Lean: Neovim with and without our plugin, and the packaged VSIX in code-server.

use std::process::{Command, Stdio};

use amends_mock_providers::{Mock, Script, Wire};

use crate::support::{AMENDS, Ran, Scratch, eventually, tests_folder, toolchain};

/// A project, and a model `m` that the editor's own test scripts through files.
struct Desk {
    scratch: Scratch,
    table: String,
    _mock: Mock,
}

impl Desk {
    fn new() -> Desk {
        let scratch = Scratch::with_project();
        scratch.tool("lake", &["update"]).exits(0);
        scratch.write("../model/rules.json", "[]");
        let mock = Mock::start(Wire::Anthropic, Script::from_folder(scratch.root.join("../model")));
        let table = format!("{}prices = {{ input = 2.0, output = 10.0 }}\n", mock.model_table("m"));
        scratch.configure(&table);
        Desk { scratch, table, _mock: mock }
    }

    fn command(&self, program: &str) -> Command {
        let (mut command, beside) =
            (self.scratch.command(program), self.scratch.root.parent().unwrap());
        command
            .env("XDG_STATE_HOME", beside.join("state"))
            .env("XDG_DATA_HOME", beside.join("data"));
        command.env("AMENDS_MODEL_FOLDER", beside.join("model")).stdin(Stdio::null());
        command
    }

    fn run_neovim(&self, flags: &[&str], spec: &str) {
        let mut command = self.command("nvim");
        command
            .args(["--headless", "-n"])
            .args(flags)
            .arg("-l")
            .arg(tests_folder().join("nvim").join(spec));
        let output = command.arg(AMENDS).arg(toolchain().tool_path("lake")).output();
        let ran = Ran::from(output.expect("the tests need Neovim; `./dev test` installs it"));
        assert!(ran.exits(0).stdout.contains("all scenarios passed"));
        eventually("every process ends", || self.scratch.processes().is_empty().then_some(()));
    }
}

#[test]
fn neovim_without_the_plugin() {
    Desk::new().run_neovim(&["--clean"], "prove_spec.lua");
}

#[test]
fn neovim_with_the_plugin() {
    let desk = Desk::new();
    // The second time replaces the first.
    for _ in 0..2 {
        Ran::from(desk.command(AMENDS).args(["setup", "nvim"]).output().unwrap()).exits(0);
    }
    desk.run_neovim(&["-i", "NONE", "-u", "NORC"], "plugin_spec.lua");
}

#[test]
fn setup_replaces_no_folder_that_it_did_not_make() {
    let scratch = Scratch::with_file("site/pack/amends/start/amends/mine.lua", "-- mine");
    let refusal = scratch.amends(&["setup", "nvim", "--data-dir", "."]).exits(2);
    assert!(refusal.stderr.contains("move it away first"));
    assert_eq!(scratch.read("site/pack/amends/start/amends/mine.lua"), "-- mine");
}

#[test]
fn vs_code() {
    let desk = Desk::new();
    let mut command = desk.command("npm");
    command.arg("test").current_dir(tests_folder().join("../editors/vscode"));
    command.env("AMENDS", AMENDS).env("AMENDS_MODEL_TABLE", &desk.table);
    command.env("AMENDS_LEAN_BIN", toolchain().tool_path("lean").parent().unwrap());
    Ran::from(command.output().expect("the tests need npm; `./dev test` installs it")).exits(0);
}

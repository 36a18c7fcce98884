//! The run monitor and `inspect` in a real terminal.

use amends_mock_providers::Answer;

use crate::scripted::*;
use crate::support::{AMENDS, Ran, Scratch, patience};

/// A tmux server of the test's own, with one shell.
struct Terminal<'a>(&'a Scratch);

impl<'a> Terminal<'a> {
    fn open(scratch: &'a Scratch) -> Terminal<'a> {
        let terminal = Terminal(scratch);
        terminal.tmux(&["new-session", "-d", "-x", "100", "-y", "30", "sh"]).exits(0);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Ran {
        let mut tmux = self.0.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"])
            .arg(self.0.root.with_file_name("tmux"))
            .args(arguments);
        tmux.env("AMENDS", AMENDS)
            .output()
            .expect("the tests need tmux; `.ci/run` installs it")
            .into()
    }

    fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat()).exits(0);
    }

    #[track_caller]
    fn shows(&self, text: &str) -> String {
        let started = std::time::Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p", "-J"]).stdout;
            if screen.contains(text) {
                return screen;
            }
            assert!(started.elapsed() < patience(), "{text:?} never showed:\n{screen}");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    #[track_caller]
    fn assert_restored(&self, status: i32) {
        self.shows(&format!("status {status}"));
        self.press(&["clear; stty -a; echo listed$?", "Enter"]);
        assert!(self.shows("listed0").contains(" icanon"));
        let state =
            self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag} #{pane_title}"]).stdout;
        assert!(state.starts_with("0 1") && !state.contains("owned"), "{state}");
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

const PROVE: &str = "\"$AMENDS\" prove A.lean --model m --no-automation --repair-rounds 0 --no-verifier; echo status $?";

#[test]
fn a_run_is_steered_approved_interrupted_and_inspected() {
    let stage = Stage::following(|who, _| match who {
        Who::Planner(1) => spawn(&["Try brute force."]),
        Who::Planner(2) => spawn(&["Find the closed form."]),
        Who::Worker => {
            Answer::text("\x1b]0;owned\x07\x1b[2J帰納法 by induction, and so on and on").hanging()
        }
        _ => submit(DIRECT),
    });
    let terminal = Terminal::open(&stage.scratch);
    terminal.press(&[PROVE, "Enter"]);
    assert!(terminal.shows("Enter accept").contains("Try brute force."));
    terminal.press(&["Tab", "use the closed form", "Enter"]);
    terminal.shows("Step 2: ");
    assert!(stage.asked(Who::Planner(2))[0].last_text().contains("use the closed form"));
    terminal.press(&["Enter"]);
    stage.mock.wait_for_hanging(1);
    terminal.shows("Worker 1");
    terminal.press(&["Right"]);
    terminal.shows("帰納法");
    terminal.tmux(&["resize-window", "-x", "8", "-y", "3"]).exits(0);
    terminal.tmux(&["resize-window", "-x", "120", "-y", "40"]).exits(0);
    terminal.press(&["h", "think of Gauss", "Enter"]);
    stage.wait_for("hint_given", 1);

    // Another process reads the live run.
    assert!(stage.scratch.amends(&["inspect"]).exits(0).stdout.starts_with("main: running"));
    terminal.press(&["a", "x"]);
    terminal.shows("filled 1 of 1");
    terminal.assert_restored(0);
    stage.assert_proved();
    assert!(stage.asked(Who::Planner(3))[0].last_text().contains("think of Gauss"));

    terminal.press(&["clear; \"$AMENDS\" inspect; echo status $?", "Enter"]);
    terminal.shows("read-only");
    terminal.press(&["Up", "Enter"]);
    terminal.shows("You lead the search");
    terminal.press(&["q"]);
    terminal.assert_restored(0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    let stage = Stage::following(|_, _| spawn(&["Wait."]));
    let terminal = Terminal::open(&stage.scratch);
    terminal.press(&[PROVE, "Enter"]);
    terminal.shows("Enter accept");
    let (id, _) =
        stage.scratch.processes().into_iter().find(|(_, line)| line.starts_with(AMENDS)).unwrap();
    assert!(std::process::Command::new("kill").arg(id.to_string()).status().unwrap().success());
    terminal.assert_restored(1);
}

//! Steers a run with lines typed on standard input.

use amends_engine::Context;
use amends_protocol::Command;

use crate::terminal;

pub const HELP: &str = "approve (or just Enter), reject FEEDBACK, auto, manual, hint TEXT, \
    interrupt planner|worker-N, pause, resume, stop";

fn parse(line: &str) -> Option<Command> {
    let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
    let text = rest.trim().to_owned();
    Some(match (word, text.is_empty()) {
        ("" | "y" | "approve", true) => Command::Approve,
        ("n" | "reject", _) => Command::Reject { feedback: text },
        ("auto", true) => Command::Autonomous { on: true },
        ("manual", true) => Command::Autonomous { on: false },
        ("hint", false) => Command::Hint { text },
        ("interrupt", false) => Command::Interrupt { agent: text },
        ("pause", true) => Command::Pause,
        ("resume", true) => Command::Resume,
        ("stop", true) => Command::Stop,
        _ => return None,
    })
}

/// Reads on a thread of its own, which ends with the input.
pub fn listen(context: Context) -> std::thread::JoinHandle<()> {
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            match parse(&line) {
                Some(command) => context.command(command),
                None => terminal::note(&format!("type one of: {HELP}")),
            }
        }
    })
}

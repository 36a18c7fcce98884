//! The screen and the keys, on a scripted run and a terminal in memory.

use amends_protocol::{Command, Entry, Event, RunEvent, StreamKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{Event as Input, KeyCode};
use serde_json::{Value, json};

use super::app::App;
use super::draw::draw;
use super::keys::Wish;

fn log(app: &mut App, events: Value) {
    for event in serde_json::from_value::<Vec<RunEvent>>(events).unwrap() {
        let number = app.record.state.last_number + 1;
        let entry = Box::new(Entry { number, seconds: 7.0 * number as f64, event });
        app.hear(&Event::Run { folder: "runs/main".into(), entry });
    }
}

fn stream(app: &mut App, call: &str, kind: StreamKind, text: &str) {
    app.hear(&Event::Streamed { call: call.into(), kind, text: text.into() });
}

fn press(app: &mut App, keys: &[KeyCode]) -> Vec<Wish> {
    keys.iter().filter_map(|&key| app.take(Input::Key(key.into()))).collect()
}

fn typed(text: &str) -> Vec<KeyCode> {
    text.chars().map(KeyCode::Char).collect()
}

fn screen(app: &mut App, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| draw(frame, app)).unwrap();
    terminal.backend().to_string()
}

fn waiting() -> App {
    let mut app = App::steering(true);
    let hole = json!({ "file": "A.lean", "text": "", "offset": 0, "declaration": "main", "goal": "⊢ p ∧ q" });
    let spent = json!({
        "input_tokens": 900, "output_tokens": 120, "known_cost": 0.02,
        "has_unknown_cost": false, "is_estimate": false,
    });
    let reply = json!({ "text": "Split it in two.", "reasoning": "It is a conjunction." });
    let spawn = json!({ "action": "spawn", "tasks": ["Prove p.", "Prove q."] });
    log(
        &mut app,
        json!([
            { "event": "started", "format": 1, "problem": { "hole": hole } },
            { "event": "call_started", "call": "step-1/planner-1", "model": "sonnet" },
            { "event": "call_finished", "call": "step-1/planner-1", "spent": spent, "duration": 1, "reply": reply },
            { "event": "step_planned", "step": 1, "summary": "Split it in two.", "actions": [spawn] },
            { "event": "approval_requested", "step": 1 },
        ]),
    );
    app.record.limits =
        toml::from_str("max_time = '1h'\nmax_tokens = 9000\nmax_cost = 5.0").unwrap();
    app
}

fn working() -> App {
    let mut app = waiting();
    log(
        &mut app,
        json!([
            { "event": "step_decided", "step": 1 },
            { "event": "whiteboard_written", "text": "p by induction.\nq by cases." },
            { "event": "worker_started", "agent": "step-1/worker-1", "task": "Prove p." },
            { "event": "worker_started", "agent": "step-1/worker-2", "task": "Prove q." },
            { "event": "tool_finished", "call": "step-1/worker-1/tool-1", "tool": "lean_verify",
              "arguments": { "proof": "omega" }, "result": "omega could not prove the goal", "is_error": true },
            { "event": "worker_finished", "agent": "step-1/worker-2", "result": "q holds." },
            { "event": "verifier_finished", "agent": "step-1/worker-2", "is_correct": true, "review": "Sound." },
            { "event": "call_started", "call": "step-1/worker-1/call-2", "model": "haiku" },
        ]),
    );
    stream(&mut app, "step-1/worker-1/call-2", StreamKind::Reasoning, "Perhaps induction.");
    stream(&mut app, "step-1/worker-1/call-2", StreamKind::Text, "I will induct on");
    app
}

#[test]
fn a_step_waits_with_its_whole_plan() {
    insta::assert_snapshot!(screen(&mut waiting(), 80, 16));
}

#[test]
fn each_page() {
    use KeyCode::*;
    let tours: [(&str, &[KeyCode]); 6] = [
        ("planner", &[]),
        ("worker with reasoning", &[Right, Char('r')]),
        ("its task", &[Right, Char('i')]),
        ("its tool call", &[Right, Up, Up, Enter]),
        ("whiteboard", &[Char('w')]),
        ("help", &[Char('?')]),
    ];
    let pages = tours.map(|(name, keys)| {
        let mut app = working();
        assert_eq!(press(&mut app, keys), []);
        format!("{name}\n{}", screen(&mut app, 80, 14))
    });
    insta::assert_snapshot!(pages.join("\n"));
}

#[test]
fn hostile_and_wide_text_stays_in_its_cells() {
    let mut app = working();
    let text = "\x1b[2J\x1b]0;title\x07\r\u{9b}31m\tend \u{202e}x\n定理の証明は帰納法による。𝕜 ≤ ∑ 🙂 and on";
    stream(&mut app, "step-1/worker-1/call-2", StreamKind::Retry, "overloaded");
    stream(&mut app, "step-1/worker-1/call-2", StreamKind::Text, text);
    press(&mut app, &[KeyCode::Right]);
    insta::assert_snapshot!(screen(&mut app, 30, 14));
}

#[test]
fn every_page_fits_every_size() {
    let mut app = working();
    for key in [KeyCode::Left, KeyCode::Up, KeyCode::Enter].into_iter().chain(typed("iws?h長い"))
    {
        press(&mut app, &[key, KeyCode::PageUp, KeyCode::PageDown]);
        for (width, height) in [(1, 0), (1, 1), (2, 7), (9, 3), (200, 60)] {
            assert_eq!(screen(&mut app, width, height).lines().count(), usize::from(height));
        }
    }
}

#[test]
fn enter_accepts_only_a_plan_in_sight_and_only_once() {
    let mut app = waiting();
    assert_eq!(press(&mut app, &[KeyCode::Char('w'), KeyCode::Enter]), []);
    assert_eq!(app.take(Input::Paste("a\n".into())), None);
    let keys = [KeyCode::Esc, KeyCode::Enter, KeyCode::Enter];
    assert_eq!(press(&mut app, &keys), [Wish::Send(Command::Approve)]);
}

#[test]
fn feedback_takes_letters_that_are_otherwise_keys() {
    let mut app = waiting();
    assert_eq!(
        press(&mut app, &[vec![KeyCode::Tab, KeyCode::Enter], typed("q, wax")].concat()),
        []
    );
    app.take(Input::Paste("\nagain".into()));
    let reject = Command::Reject { feedback: "q, wax again".into() };
    assert_eq!(press(&mut app, &[KeyCode::Enter]), [Wish::Send(reject)]);
}

#[test]
fn only_the_owner_steers() {
    let keys = [typed("xap"), vec![KeyCode::Right], typed("x")].concat();
    let interrupt = Command::Interrupt { agent: "step-1/worker-1".into() };
    let commands = [Command::Autonomous { on: true }, Command::Pause, interrupt];
    assert_eq!(press(&mut working(), &keys), commands.map(Wish::Send));
    let mut reader = App::reading(waiting().record);
    assert_eq!(press(&mut reader, &[vec![KeyCode::Enter], keys].concat()), []);
}

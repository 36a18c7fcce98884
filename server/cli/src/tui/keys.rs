//! What each key does.

use amends_protocol::Command;
use ratatui::crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::app::{App, Page, Purpose, Scroll};
use super::pages;

pub const READING_KEYS: [(&str, &str); 12] = [
    ("← →", "Go to another tab"),
    ("↑ ↓", "Choose an entry; on other pages, scroll"),
    ("Enter", "Open the entry: a step, a tool call, or a prompt with its reply"),
    ("PgUp PgDn", "Scroll"),
    ("Home End", "Go to the top, or follow the end"),
    ("r", "Show or hide reasoning"),
    ("i", "The worker's task, or the problem"),
    ("w", "The whiteboard"),
    ("s", "A summary: lemmas, notes, hints and spend"),
    ("?", "This page"),
    ("Esc", "Go back"),
    ("q Ctrl-C", "Quit. A run of this command stops, keeping what is proved"),
];

pub const STEERING_KEYS: [(&str, &str); 6] = [
    ("Enter", "Accept the step that waits, or send what you typed"),
    ("Tab", "Switch between accepting and giving feedback"),
    ("a", "Switch approval off or on"),
    ("h", "Add a hint to every later prompt"),
    ("x", "Interrupt the agent of this tab"),
    ("p", "Pause or go on"),
];

#[derive(Debug, PartialEq)]
pub enum Wish {
    Send(Command),
    Quit,
}

impl App {
    pub fn take(&mut self, event: Event) -> Option<Wish> {
        let key = match (&event, &mut self.typing) {
            (Event::Key(key), _) if key.kind != KeyEventKind::Release => *key,
            (Event::Paste(text), Some((_, input))) => {
                for c in text.chars().map(|c| if c.is_control() { ' ' } else { c }) {
                    input.handle(InputRequest::InsertChar(c));
                }
                return None;
            }
            _ => return None,
        };
        let is_chord = key.modifiers.contains(KeyModifiers::CONTROL);
        self.notice.clear();
        match key.code {
            KeyCode::Char('c') if is_chord => return Some(Wish::Quit),
            KeyCode::PageUp => self.scroll_by(-(self.window.2 as isize - 1).max(1)),
            KeyCode::PageDown => self.scroll_by((self.window.2 as isize - 1).max(1)),
            code if self.typing.is_some() => return self.edit(code, &event).map(Wish::Send),
            _ if is_chord => {}
            KeyCode::Char('q') => return Some(Wish::Quit),
            KeyCode::Enter if self.shows_plan() => {
                return self.decide(Command::Approve).map(Wish::Send);
            }
            KeyCode::Tab if self.awaited_step().is_some() => {
                self.page = Page::Main;
                self.open_tab(None);
                self.typing = Some((Purpose::Feedback, Input::default()));
            }
            KeyCode::Char(key @ ('a' | 'h' | 'x' | 'p')) => return self.steer(key).map(Wish::Send),
            code => self.navigate(code),
        }
        None
    }

    /// A step is decided once, however often the key repeats before the run has answered.
    fn decide(&mut self, command: Command) -> Option<Command> {
        self.record.state.awaited_step.take().map(|_| command)
    }

    fn edit(&mut self, code: KeyCode, event: &Event) -> Option<Command> {
        let (purpose, input) = self.typing.as_mut()?;
        let (purpose, text) = (*purpose, input.value().trim().to_owned());
        match code {
            KeyCode::Esc | KeyCode::Tab => self.typing = None,
            KeyCode::Enter if !text.is_empty() => {
                self.typing = None;
                return match purpose {
                    Purpose::Feedback => self.decide(Command::Reject { feedback: text }),
                    Purpose::Hint => {
                        self.notice = "The hint is in every prompt from now on.".to_owned();
                        Some(Command::Hint { text })
                    }
                };
            }
            _ => drop(input.handle_event(event)),
        }
        None
    }

    fn steer(&mut self, key: char) -> Option<Command> {
        if self.is_read_only || !self.record.is_running() {
            let why =
                if self.is_read_only { "This view only reads." } else { "No run is going on." };
            self.notice = why.to_owned();
            return None;
        }
        match key {
            'a' => {
                self.asks_approval = !self.asks_approval;
                Some(Command::Autonomous { on: !self.asks_approval })
            }
            'p' if self.record.state.is_paused => Some(Command::Resume),
            'p' => Some(Command::Pause),
            'x' => self.interrupt(),
            _ => {
                self.typing = Some((Purpose::Hint, Input::default()));
                None
            }
        }
    }

    fn interrupt(&mut self) -> Option<Command> {
        let name = self.tab.as_deref().unwrap_or("/planner");
        let can_be_cut = |id: &str| id.contains("/planner") || id.contains("/worker");
        let mut busy = self.record.tree.nodes().iter().filter(|node| self.is_busy(node));
        let is_meant = |id: &str| match &self.tab {
            Some(tab) => id == tab || id.starts_with(&format!("{tab}/")),
            None => id.contains(name),
        };
        if !busy.any(|node| can_be_cut(&node.id) && is_meant(&node.id)) {
            self.notice = "Nothing on this tab can be interrupted now; q stops the run.".to_owned();
            return None;
        }
        Some(Command::Interrupt { agent: name.trim_start_matches('/').to_owned() })
    }

    fn navigate(&mut self, code: KeyCode) {
        match code {
            KeyCode::Left => self.switch_tab(-1),
            KeyCode::Right => self.switch_tab(1),
            KeyCode::Up if self.page == Page::Main => self.select(-1),
            KeyCode::Down if self.page == Page::Main => self.select(1),
            KeyCode::Up => self.scroll_by(-1),
            KeyCode::Down => self.scroll_by(1),
            KeyCode::Home => self.scroll = Scroll::At(0),
            KeyCode::End => self.scroll = Scroll::End,
            KeyCode::Enter if self.page == Page::Main => self.open_selected(),
            KeyCode::Esc if self.page != Page::Main => self.open(Page::Main),
            KeyCode::Esc if self.selected.is_some() => self.open_tab(self.tab.clone()),
            KeyCode::Esc => self.open_tab(None),
            KeyCode::Char('r') => self.shows_reasoning = !self.shows_reasoning,
            KeyCode::Char('i') => self.toggle(Page::Input),
            KeyCode::Char('w') => self.toggle(Page::Whiteboard),
            KeyCode::Char('s') => self.toggle(Page::Summary),
            KeyCode::Char('?') => self.toggle(Page::Help),
            _ => {}
        }
    }

    fn toggle(&mut self, page: Page) {
        self.open(if self.page == page { Page::Main } else { page });
    }

    fn scroll_by(&mut self, rows: isize) {
        let (top, last_top, _) = self.window;
        let top = top.saturating_add_signed(rows).min(last_top);
        self.scroll = if rows > 0 && top == last_top { Scroll::End } else { Scroll::At(top) };
    }

    fn switch_tab(&mut self, by: isize) {
        let workers = self.workers().into_iter().map(|node| Some(node.id.clone()));
        let mut tabs = [None].into_iter().chain(workers).collect::<Vec<_>>();
        let here = tabs.iter().position(|tab| *tab == self.tab).unwrap_or(0);
        let next = (here as isize + by).rem_euclid(tabs.len() as isize);
        self.open_tab(tabs.swap_remove(next as usize));
    }

    /// Going down from the last entry lets go of the choice, and follows the run again.
    fn select(&mut self, by: isize) {
        let entries = pages::entries(self);
        let here = entries.iter().position(|node| Some(&node.id) == self.selected.as_ref());
        let next = here.unwrap_or(entries.len()).saturating_add_signed(by);
        self.selected = entries.get(next).map(|node| node.id.clone());
        self.open(Page::Main);
    }
}

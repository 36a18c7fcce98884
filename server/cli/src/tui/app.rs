//! What is on the screen, and how a run's events change it.

use std::path::Path;
use std::time::Instant;

use amends_protocol::{Entry, Event, Node, NodeKind, NodeState, RunEvent, StreamKind, one_line};
use amends_store::RunFolder;
use anyhow::Result;
use tui_input::Input;

use crate::record::{Record, Section};

#[derive(Debug, Clone, PartialEq)]
pub enum Page {
    /// The tab's entries, with what is streaming.
    Main,
    Whiteboard,
    /// A worker's task; on the planner's tab, the problem.
    Input,
    Summary,
    Help,
    /// The selected entry in full.
    Details(Vec<Section>),
}

/// What a typed line is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    Feedback,
    Hint,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scroll {
    /// Keeps the newest row in sight.
    End,
    Selection,
    /// With this row at the top.
    At(usize),
}

pub struct App {
    pub record: Record,
    pub is_read_only: bool,
    pub asks_approval: bool,
    pub is_stopping: bool,
    /// The worker whose tab is open; none for the planner's.
    pub tab: Option<String>,
    pub selected: Option<String>,
    pub page: Page,
    pub scroll: Scroll,
    pub shows_reasoning: bool,
    pub typing: Option<(Purpose, Input)>,
    /// The last thing worth a line: a retry, a wait, the answer to a key.
    pub notice: String,
    /// The hole in hand, and how many the command has.
    pub holes: (usize, usize),
    /// The run's clock, which goes on between its entries.
    pub seconds: f64,
    pub frame: usize,
    /// As last drawn: the top row, the top row when scrolled to the end, and the rows in sight.
    pub window: (usize, usize, usize),
    last_tick: Instant,
}

fn has_tab(node: &Node) -> bool {
    let name = node.id.rsplit('/').next().unwrap_or_default();
    node.kind == NodeKind::Worker || name.starts_with("literature")
}

impl App {
    pub fn reading(record: Record) -> App {
        App {
            seconds: record.state.seconds,
            record,
            is_read_only: true,
            asks_approval: false,
            is_stopping: false,
            tab: None,
            selected: None,
            page: Page::Main,
            scroll: Scroll::End,
            shows_reasoning: false,
            typing: None,
            notice: String::new(),
            holes: (0, 0),
            frame: 0,
            window: (0, 0, 1),
            last_tick: Instant::now(),
        }
    }

    pub fn steering(asks_approval: bool) -> App {
        App { is_read_only: false, asks_approval, ..App::reading(Record::empty(Path::new(""))) }
    }

    pub fn open(&mut self, page: Page) {
        self.scroll = match (&page, &self.selected) {
            (Page::Main, None) => Scroll::End,
            (Page::Main, Some(_)) => Scroll::Selection,
            _ => Scroll::At(0),
        };
        self.page = page;
    }

    pub fn open_tab(&mut self, tab: Option<String>) {
        (self.tab, self.selected) = (tab, None);
        self.open(if self.page == Page::Input { Page::Input } else { Page::Main });
    }

    pub fn open_selected(&mut self) {
        if let Some(node) = self.selected.as_ref().and_then(|id| self.record.tree.node(id)) {
            self.open(Page::Details(self.record.details(node)));
        }
    }

    /// The workers of the step that the user looks at, or else of the last step that has any.
    pub fn workers(&self) -> Vec<&Node> {
        let all = || self.record.tree.nodes().iter().filter(|node| has_tab(node));
        let of_step = |id: &String| {
            let step = id.split('/').next();
            Some(all().filter(|it| it.parent.as_deref() == step).collect::<Vec<_>>())
        };
        let steps = self.tab.iter().chain(&self.selected).chain(all().next_back().map(|it| &it.id));
        steps.filter_map(of_step).find(|workers| !workers.is_empty()).unwrap_or_default()
    }

    /// The step that waits for this user.
    pub fn awaited_step(&self) -> Option<usize> {
        self.record.state.awaited_step.filter(|_| !self.is_read_only && !self.is_stopping)
    }

    /// Whether the plan of that step is what the page shows, so that Enter may accept it.
    pub fn shows_plan(&self) -> bool {
        let is_home = self.page == Page::Main && self.tab.is_none() && self.selected.is_none();
        is_home && self.awaited_step().is_some()
    }

    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Planned { holes } => self.holes.1 = *holes,
            Event::HoleStarted { .. } => self.holes.0 = self.holes.1.min(self.holes.0 + 1),
            Event::Activity { text } | Event::Failed { message: text, .. } => {
                self.notice = one_line(text);
            }
            Event::Run { folder, entry } => self.hear_entry(folder, entry),
            Event::Streamed {
                call,
                kind: kind @ (StreamKind::Retry | StreamKind::Notice),
                text,
            } => {
                self.notice = format!("{call}: {}", one_line(text));
                // Starting the call again discards what its failed attempt streamed.
                if let (StreamKind::Retry, Some(node)) = (kind, self.record.tree.node(call)) {
                    let (call, model) = (call.clone(), node.summary.clone());
                    self.record.tree.apply(&RunEvent::CallStarted { call, model });
                }
            }
            Event::Streamed { call, kind, text } => {
                _ = self.record.tree.stream(call, *kind, text);
            }
            _ => {}
        }
    }

    fn hear_entry(&mut self, folder: &Path, entry: &Entry) {
        if self.record.folder != folder {
            self.record = Record::empty(folder);
            self.record.read_limits();
            // A resumed run has a past.
            let past = RunFolder::read(folder).unwrap_or_default();
            let past = past.iter().take_while(|it| it.number < entry.number);
            past.for_each(|it| self.record.apply(it));
            self.notice.clear();
            self.open_tab(None);
        }
        self.record.apply(entry);
        (self.seconds, self.last_tick) = (entry.seconds, Instant::now());
        match entry.event {
            RunEvent::ApprovalRequested { .. } if self.is_at_rest() => self.open_tab(None),
            RunEvent::StepDecided { .. } | RunEvent::Finished { .. } => {
                self.typing.take_if(|(purpose, _)| *purpose == Purpose::Feedback);
            }
            RunEvent::CallStarted { .. } => self.notice.clear(),
            _ => {}
        }
    }

    /// Whether the user only watches, so that the page may change under them.
    fn is_at_rest(&self) -> bool {
        self.page == Page::Main && self.scroll == Scroll::End && self.selected.is_none()
    }

    pub fn tick(&mut self, is_stopping: bool) {
        let passed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed();
        let state = &self.record.state;
        if self.record.is_running() && !state.is_paused && state.awaited_step.is_none() {
            self.seconds += passed.as_secs_f64();
        }
        (self.frame, self.is_stopping) = (self.frame + 1, is_stopping);
    }

    /// Takes in what the run's owner has logged. Returns whether the screen may have changed.
    pub fn follow_log(&mut self) -> Result<bool> {
        let (number, was_running) = (self.record.state.last_number, self.record.is_running());
        self.record.refresh()?;
        self.tick(false);
        let has_news = self.record.state.last_number != number;
        if has_news {
            self.seconds = self.record.state.seconds;
        }
        Ok(has_news || was_running || self.frame == 1)
    }

    /// Whether `node` is at work now. One that a kill cut short is not.
    pub fn is_busy(&self, node: &Node) -> bool {
        node.state == NodeState::Running && self.record.is_running()
    }
}

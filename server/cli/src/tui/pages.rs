//! The rows of each page.

use std::collections::HashMap;

use amends_protocol::{Node, NodeKind, NodeState, RunTree, one_line};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use super::app::{App, Page};
use super::keys::{READING_KEYS, STEERING_KEYS};
use super::text::{row, wrapped};
use crate::record::Section;

/// The main page shows the end of a longer text, to keep a frame cheap. Its entry has all of it.
const SHOWN_BYTES: usize = 16 << 10;
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

pub fn mark(state: NodeState) -> &'static str {
    match state {
        NodeState::Running => "…",
        NodeState::Done => "✓",
        NodeState::Failed => "✗",
    }
}

/// The nodes under `root`, or all of them, each followed by its children.
pub fn in_order<'a>(tree: &'a RunTree, root: Option<&str>) -> Vec<&'a Node> {
    let mut children = HashMap::<_, Vec<_>>::new();
    for node in tree.nodes().iter().rev() {
        children.entry(node.parent.as_deref()).or_default().push(node);
    }
    let (mut stack, mut nodes) = (children.get(&root).cloned().unwrap_or_default(), Vec::new());
    while let Some(node) = stack.pop() {
        stack.extend(children.get(&Some(&*node.id)).into_iter().flatten());
        nodes.push(node);
    }
    nodes
}

fn depth(node: &Node) -> usize {
    node.id.matches('/').count()
}

/// What can be chosen on the open tab. A worker's calls are on its own tab only.
pub fn entries(app: &App) -> Vec<&Node> {
    let mut nodes = in_order(&app.record.tree, app.tab.as_deref());
    nodes.retain(|node| app.tab.is_some() || depth(node) < 2 || node.id.ends_with("/verifier"));
    nodes
}

fn entry_row(app: &App, node: &Node, indent: usize) -> Line<'static> {
    let is_waiting = node.kind == NodeKind::Step && app.record.state.awaited_step.is_some();
    let sign = match node.state {
        _ if app.is_busy(node) && !is_waiting => SPINNER[app.frame % SPINNER.len()].cyan(),
        NodeState::Running => mark(node.state).yellow(),
        NodeState::Done => mark(node.state).green(),
        NodeState::Failed => mark(node.state).red(),
    };
    let is_chosen = app.selected.as_ref() == Some(&node.id);
    let label = Span::from(row(&node.label)).bold();
    let line = Line::from(vec![
        format!("{:indent$}", if is_chosen { ">" } else { "" }).into(),
        sign,
        " ".into(),
        if node.kind == NodeKind::Tool { label.magenta() } else { label },
        format!("  {}", row(&node.summary)).into(),
    ]);
    if is_chosen { line.reversed() } else { line }
}

fn end_of(text: &str) -> &str {
    &text[text.floor_char_boundary(text.len().saturating_sub(SHOWN_BYTES))..]
}

/// With the row of the chosen entry.
fn main_page(app: &App, width: usize) -> (Vec<Line<'static>>, Option<usize>) {
    let entries = entries(app);
    let top = entries.first().map_or(0, |node| depth(node));
    // Earlier steps and rounds shrink to their entries.
    let latest = entries.iter().rposition(|node| depth(node) == 0).unwrap_or(0);
    let (mut lines, mut chosen) = (Vec::new(), None);
    for (index, node) in entries.into_iter().enumerate() {
        let indent = 2 * (depth(node) - top + 1);
        chosen = chosen.or((app.selected.as_ref() == Some(&node.id)).then_some(lines.len()));
        lines.push(entry_row(app, node, indent));
        let is_reply = matches!(node.kind, NodeKind::Planner | NodeKind::Call | NodeKind::Verifier);
        if !is_reply || index < latest || depth(node) > 1 && app.tab.is_none() {
            continue;
        }
        let quiet = Style::new().dim().italic();
        if app.shows_reasoning {
            lines.extend(wrapped(end_of(&node.reasoning), indent + 2, width, quiet));
        } else if app.is_busy(node) && node.text.is_empty() && !node.reasoning.is_empty() {
            lines.extend(wrapped("reasoning; r shows it", indent + 2, width, quiet));
        }
        lines.extend(wrapped(end_of(&node.text), indent + 2, width, Style::new()));
    }
    let step = app.record.state.awaited_step.map(|step| format!("step-{step}"));
    let closing = match (&app.tab, step.and_then(|id| app.record.tree.node(&id))) {
        (None, Some(step)) => vec![(format!("{} would do this", step.label), step.input.clone())],
        (None, None) => app.record.outcome(),
        (Some(_), _) => Vec::new(),
    };
    if !closing.is_empty() {
        lines.push(Line::default());
        lines.extend(section_rows(&closing, width));
    }
    (lines, chosen)
}

fn section_rows(sections: &[Section], width: usize) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for (heading, text) in sections {
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(Line::from(row(heading)).cyan().bold());
        let text = if text.is_empty() { "Nothing yet." } else { text };
        lines.extend(wrapped(text, 2, width, Style::new()));
    }
    lines
}

fn key_table(heading: &str, keys: &[(&str, &str)]) -> Section {
    let lines = keys.iter().map(|(key, meaning)| format!("{key:<11}{meaning}"));
    (heading.to_owned(), lines.collect::<Vec<_>>().join("\n"))
}

/// The rows of the open page, and that of the chosen entry if it is among them.
pub fn rows(app: &App, width: usize) -> (Vec<Line<'static>>, Option<usize>) {
    let record = &app.record;
    let node = |id: &Option<String>| id.as_ref().and_then(|id| record.tree.node(id));
    let sections = match &app.page {
        Page::Main => return main_page(app, width),
        Page::Whiteboard => vec![("Whiteboard".to_owned(), record.state.whiteboard.clone())],
        Page::Input => match node(&app.tab) {
            Some(worker) => vec![(format!("The task of {}", worker.label), worker.input.clone())],
            None => record.problem(),
        },
        Page::Summary => {
            let run = format!("{}\n{}", record.folder.display(), record.state.spent);
            [vec![("Run".to_owned(), run)], record.progress(), record.outcome()].concat()
        }
        Page::Help => {
            let steering = (!app.is_read_only).then(|| key_table("Steering", &STEERING_KEYS));
            steering.into_iter().chain([key_table("Reading", &READING_KEYS)]).collect()
        }
        Page::Details(sections) => {
            let title = node(&app.selected)
                .map(|it| (it.id.clone(), one_line(&format!("{} {}", it.label, it.summary))));
            title.into_iter().chain(sections.iter().cloned()).collect()
        }
    };
    (section_rows(&sections, width), None)
}

//! The frame around a page: header, tabs and footer.

use amends_protocol::{NodeState, Status};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};

use super::app::{App, Page, Purpose, Scroll};
use super::pages::{self, mark};
use super::text::row;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let [title, budget, tabs, body, footer] = {
        let row = Constraint::Length(1);
        Layout::vertical([row, row, row, Constraint::Fill(1), row]).areas(frame.area())
    };
    draw_title(frame, title, app);
    let (models, used) = (app.record.models().join(", "), app.record.budget(app.seconds));
    let used = if models.is_empty() { used } else { format!("{models} · {used}") };
    frame.render_widget(Line::from(row(&used)).dim(), budget);
    frame.render_widget(tab_bar(app, tabs.width.into()), tabs);
    draw_page(frame, body, app);
    draw_footer(frame, footer, app);
}

fn draw_title(frame: &mut Frame, area: Rect, app: &App) {
    let record = &app.record;
    let stage = record.tree.nodes().iter().rfind(|node| node.parent.is_none());
    let hole = (app.holes.1 > 1).then(|| format!("hole {} of {}", app.holes.0, app.holes.1));
    let mode = match (app.is_read_only, app.asks_approval) {
        (true, _) => "read-only",
        (false, true) => "asks first",
        (false, false) => "autonomous",
    };
    let facts = hole.into_iter().chain(stage.map(|it| it.label.to_lowercase()));
    let facts = facts.chain([mode.to_owned()]).map(|it| format!("{it} · ")).collect::<String>();
    let color = match record.state.ending {
        Some((Status::Proved, _)) => Color::Green,
        Some((Status::Error, _)) => Color::Red,
        None if record.is_live && record.state.awaited_step.is_none() => Color::Cyan,
        _ => Color::Yellow,
    };
    let status = if app.is_stopping { "stopping".to_owned() } else { record.status() };
    let right = Line::from(vec![format!(" {}", row(&facts)).into(), status.fg(color).bold()]);
    let [left, rest] =
        Layout::horizontal([Constraint::Min(8), Constraint::Length(right.width() as u16)])
            .areas(area);
    frame.render_widget(Line::from(row(&record.title())).bold(), left);
    frame.render_widget(right.right_aligned(), rest);
}

fn tab_bar(app: &App, width: usize) -> Line<'static> {
    let workers = app.workers();
    let mut tabs = vec![Span::from(" Planner ")];
    for worker in &workers {
        let review = app.record.tree.node(&format!("{}/verifier", worker.id));
        let state = review.map_or(worker.state, |review| review.state);
        let tab = Span::from(format!(" {} {} ", row(&worker.label), mark(state)));
        tabs.push(if state == NodeState::Failed { tab.red() } else { tab });
    }
    let open =
        workers.iter().position(|it| Some(&it.id) == app.tab.as_ref()).map_or(0, |it| it + 1);
    tabs[open] = tabs[open].clone().reversed().bold();
    let step = workers.first().and_then(|it| app.record.tree.node(it.parent.as_ref()?));
    tabs.extend(step.map(|step| format!(" of {}", row(&step.label.to_lowercase())).dim()));
    // Tabs leave on the left until the open one fits.
    let fits = |first: &usize| tabs[*first..=open].iter().map(Span::width).sum::<usize>() <= width;
    let first = (0..open).find(fits).unwrap_or(open);
    Line::from(tabs.split_off(first))
}

fn draw_page(frame: &mut Frame, area: Rect, app: &mut App) {
    let rules = Block::new().borders(Borders::TOP | Borders::BOTTOM);
    let inner = rules.inner(area);
    let (rows, chosen) = pages::rows(app, inner.width.into());
    let height = usize::from(inner.height).max(1);
    let last_top = rows.len().saturating_sub(height);
    let top = match (app.scroll, chosen) {
        (Scroll::At(top), _) => top,
        (Scroll::Selection, Some(row)) => app.window.0.clamp((row + 1).saturating_sub(height), row),
        _ => last_top,
    }
    .min(last_top);
    app.window = (top, last_top, height);
    let more = |count: usize, words: &str| match count {
        0 => Line::default(),
        _ => Line::from(format!(" {count} more {words} ")).right_aligned(),
    };
    let rules = rules.title_top(more(top, "above")).title_bottom(more(last_top - top, "below"));
    frame.render_widget(rules.dim(), area);
    let shown = rows.into_iter().skip(top).take(height).collect::<Vec<_>>();
    frame.render_widget(Paragraph::new(shown).not_dim(), inner);
}

fn draw_footer(frame: &mut Frame, area: Rect, app: &App) {
    if let Some((purpose, input)) = &app.typing {
        let label = if *purpose == Purpose::Hint { "Hint: " } else { "Feedback: " };
        let [left, field] =
            Layout::horizontal([Constraint::Length(label.len() as u16), Constraint::Fill(1)])
                .areas(area);
        let offset = input.visual_scroll(usize::from(field.width).saturating_sub(1));
        let text = match input.value() {
            "" => Paragraph::new("Enter sends it, Esc goes back").dim(),
            typed => Paragraph::new(row(typed)).scroll((0, offset as u16)),
        };
        frame.render_widget(label.yellow().bold(), left);
        frame.render_widget(text, field);
        let column = input.visual_cursor().saturating_sub(offset) as u16;
        return frame.set_cursor_position((field.x.saturating_add(column), field.y));
    }
    let line = match app.awaited_step() {
        _ if app.is_stopping => {
            "Stopping, and keeping what is proved. q again ends at once.".yellow().into()
        }
        _ if !app.notice.is_empty() => row(&app.notice).yellow().into(),
        Some(step) if app.shows_plan() => Line::from(vec![
            format!("Step {step}: ").yellow().bold(),
            " Enter accept ".reversed(),
            "  Tab give feedback  a autonomous  ? help".into(),
        ]),
        Some(step) => format!("Step {step} waits for you. Esc goes back to it.").yellow().into(),
        None if app.page != Page::Main => {
            "↑↓ PgUp PgDn scroll  Esc back  ? help  q quit".dim().into()
        }
        None if app.is_read_only => {
            "←→ tabs  ↑↓ entries  Enter open  r reasoning  w whiteboard  ? help  q quit"
                .dim()
                .into()
        }
        None => "←→ tabs  ↑↓ entries  r reasoning  w whiteboard  h hint  x interrupt  ? help"
            .dim()
            .into(),
    };
    frame.render_widget::<Line>(line, area);
}

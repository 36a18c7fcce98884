//! Code actions. They are answered from memory, without Lean.

use std::path::Path;

use amends_lean::outline::Declaration;
use amends_lean::text::line_around;
use amends_lean::{Span, scan};
use serde_json::json;
use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::commands::{self, Place};
use crate::deliver::workspace_edit;
use crate::extension::Action;
use crate::runs::Choice;
use crate::state::{Shared, is_lean};

fn meets(a: Span, b: Span) -> bool {
    a.start <= b.stop && b.start <= a.stop
}

fn declarations_at(buffer: &Buffer, selection: Span) -> impl Iterator<Item = &Declaration> {
    buffer.declarations().iter().filter(move |it| meets(it.span, selection))
}

/// The holes that a selection touches, or all of a declaration by its name; if `loosely`, by any part.
pub fn holes_at(buffer: &Buffer, selection: Span, loosely: bool) -> Vec<Span> {
    let holes_of = |declaration: &Declaration| {
        let mut touched = declaration.holes.clone();
        touched.retain(|&hole| meets(hole, selection));
        let at_name = meets(declaration.name.unwrap_or(declaration.keyword), selection);
        if touched.is_empty() && (at_name || loosely) { declaration.holes.clone() } else { touched }
    };
    declarations_at(buffer, selection).flat_map(holes_of).collect()
}

/// The comment on the line of `hole`, or alone on the line above.
pub fn comment_beside(text: &str, hole: Span) -> Option<String> {
    let line = line_around(text, hole.start);
    let above = &text[line_around(text, line.start.saturating_sub(1)).range()];
    let after = scan::tokens(&text[hole.stop..line.stop]).find(|it| it.kind == scan::Kind::Comment);
    let comment =
        after.or(scan::tokens(above).next().filter(|it| it.kind == scan::Kind::Comment))?;
    let words = comment.text[2..].trim_end().trim_end_matches("-/").trim();
    (!words.is_empty()).then(|| words.to_owned())
}

fn code_action(title: &str, action: Action) -> CodeAction {
    CodeAction {
        title: title.to_owned(),
        kind: Some(CodeActionKind::QUICKFIX),
        command: Some(action.into()),
        ..CodeAction::default()
    }
}

pub fn code_actions(
    shared: &Shared,
    path: &Path,
    range: Range,
    has_error: bool,
) -> Vec<CodeAction> {
    let (mut state, editor) = (shared.state(), shared.editor());
    let Some(selection) = state.buffers.get(path).map(|it| it.span(range)) else {
        return Vec::new();
    };
    state.focus(path, selection.start);
    let Some(buffer) = state.buffers.get(path).filter(|it| !it.is_dependency) else {
        return Vec::new();
    };
    let here = |title: &str, command| {
        code_action(
            title,
            Action::new(title, command, json!(Place::new(buffer.uri.clone(), range))),
        )
    };
    // A light bulb at every comment would be in the way, so this is no quick fix.
    let formalize = CodeAction {
        kind: Some(CodeActionKind::REFACTOR_REWRITE),
        ..here("Formalize selection", commands::FORMALIZE)
    };
    if !is_lean(path) {
        return Vec::from_iter((!selection.is_empty()).then_some(formalize));
    }

    let comment = crate::runs::comment_in(buffer, selection).map(|it| it.span);
    let mut holes = holes_at(buffer, selection, false);
    let near = declarations_at(buffer, selection).map(|it| it.span).collect::<Vec<_>>();
    let mut actions = Vec::new();
    for run in state.runs.values().rev().filter(|run| run.path == path) {
        let Some(place) = run.place else { continue };
        let is_near = meets(place, selection)
            || Some(place) == comment
            || holes.contains(&place)
            || !run.fills_hole() && near.iter().any(|&it| meets(it, place));
        if !is_near || !run.is_shown(buffer) {
            continue;
        }
        holes.retain(|&hole| hole != place || !run.is_active());
        for Choice { long, action, .. } in run.choices(editor, Some(buffer)) {
            let offer = run.current_offer(buffer).filter(|_| !editor.is_extended);
            actions.push(match (action.command == commands::APPLY, offer) {
                // Computed for this request, so that even an editor that checks no versions is safe.
                (true, Some(offer)) => CodeAction {
                    edit: Some(workspace_edit(editor, buffer, buffer.text_edits(&offer.edits))),
                    command: None,
                    ..code_action(&long, action)
                },
                (true, None) if !editor.is_extended => continue,
                _ if action.command == commands::PROVE => continue,
                _ => code_action(&long, action),
            });
        }
    }
    if let Some(&hole) = holes.first() {
        let mut starts = vec![here("Prove this sorry", commands::PROVE)];
        if editor.is_extended {
            starts.push(here("Prove with a hint…", commands::PROVE_WITH_HINT));
        } else if comment_beside(&buffer.text(), hole).is_some() {
            starts.push(here("Prove with the comment as a hint", commands::PROVE_WITH_HINT));
        }
        if buffer.declarations().iter().map(|it| it.holes.len()).sum::<usize>() > holes.len() {
            starts.push(here("Prove all in file", commands::PROVE_FILE));
        }
        actions.splice(0..0, starts);
    }
    // Some editors do not pass on other servers' errors, so repair is there without one too.
    let is_proved = |it: &Declaration| {
        it.holes.is_empty() && matches!(&*buffer.slice(it.keyword), "theorem" | "lemma" | "example")
    };
    if actions.is_empty()
        && comment.is_none()
        && declarations_at(buffer, selection).any(|it| has_error || is_proved(it))
    {
        let rework = |title: &str, name: &str, kind| {
            let place =
                Place { name: Some(name.to_owned()), ..Place::new(buffer.uri.clone(), range) };
            CodeAction {
                kind: Some(kind),
                ..code_action(title, Action::new(title, commands::WORKFLOW, json!(place)))
            }
        };
        let kind =
            if has_error { CodeActionKind::QUICKFIX } else { CodeActionKind::REFACTOR_REWRITE };
        actions.extend(
            (has_error || editor.is_neovim).then(|| rework("Repair this proof", "repair", kind)),
        );
        actions.extend(
            (!has_error)
                .then(|| rework("Shorten this proof", "golf", CodeActionKind::REFACTOR_REWRITE)),
        );
    }
    actions.extend(comment.map(|_| formalize));
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_stands_beside_or_above_its_hole() {
        let hint = |text: &str| comment_beside(text, Span::at(text.find("sorry").unwrap(), 5));
        assert_eq!(hint("  -- far\n  sorry -- by parity\r\n").as_deref(), Some("by parity"));
        assert_eq!(hint("  /- use `h` -/\n  sorry").as_deref(), Some("use `h`"));
        assert_eq!(hint("  simp -- about this line\n  sorry"), None);
    }
}

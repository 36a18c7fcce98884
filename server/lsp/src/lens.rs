//! One row of lenses for each declaration with holes or a run. The row changes in place.

use std::collections::BTreeMap;
use std::path::Path;

use amends_lean::Span;
use serde_json::json;
use tower_lsp_server::ls_types::{CodeLens, Range};

use crate::commands::{self, Place};
use crate::extension::Action;
use crate::runs::Run;
use crate::state::Shared;

pub fn lenses(shared: &Shared, path: &Path) -> Vec<CodeLens> {
    let (state, editor) = (shared.state(), shared.editor());
    let Some(buffer) = state.own_lean(path) else { return Vec::new() };
    // By where the row stands, the run that most needs the user.
    let mut runs = BTreeMap::<usize, &Run>::new();
    for run in state.runs.values().filter(|run| run.path == path && run.is_shown(buffer)) {
        let Some(place) = run.place else { continue };
        let declaration = buffer.declaration_at(place.start).filter(|_| run.statement.is_some());
        let shown =
            runs.entry(declaration.map_or(place.start, |it| it.keyword.start)).or_insert(run);
        if run.urgency() > shown.urgency() {
            *shown = run;
        }
    }
    let mut rows = BTreeMap::new();
    for (start, run) in runs {
        let status = Action::new(&run.status(), commands::WHITEBOARD, json!(run.id));
        let choices = run.choices(editor, Some(buffer)).into_iter().filter(|it| it.is_in_lens);
        rows.insert(start, [status].into_iter().chain(choices.map(|it| it.action)).collect());
    }
    let open = buffer.declarations().iter().filter(|it| !it.holes.is_empty());
    let mut offers_all = open.clone().count() > 1;
    for declaration in open {
        rows.entry(declaration.keyword.start).or_insert_with(|| {
            let name = buffer.range(declaration.name.unwrap_or(declaration.keyword));
            let action = |title, command| {
                Action::new(title, command, json!(Place::new(buffer.uri.clone(), name)))
            };
            let mut row = vec![action("Prove", commands::PROVE)];
            row.extend(editor.is_extended.then(|| action("With hint…", commands::PROVE_WITH_HINT)));
            row.extend(
                std::mem::take(&mut offers_all)
                    .then(|| action("Prove all in file", commands::PROVE_FILE)),
            );
            row
        });
    }
    let lenses_of = |(start, row): (usize, Vec<Action>)| {
        // Neovim indents a lens to where its range starts.
        let start = buffer.range(Span::at(buffer.line_content_start(start), 0)).start;
        let lens = move |action: Action| CodeLens {
            range: Range::new(start, start),
            command: Some(action.into()),
            data: None,
        };
        row.into_iter().map(lens)
    };
    rows.into_iter().flat_map(lenses_of).collect()
}

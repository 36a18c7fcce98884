//! Code actions and the commands behind them. All are answered from memory, without Lean.

use std::path::Path;
use std::sync::Arc;

use amends_lean::{Span, is_dependency};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::deliver::workspace_edit;
use crate::run;
use crate::state::{RunId, Shared, path_of};

const PROVE: &str = "amends.prove";
const STOP: &str = "amends.stop";
pub const COMMANDS: [&str; 2] = [PROVE, STOP];

/// The holes that a selection means: those that it touches, or all of a declaration by its name.
fn holes_at(buffer: &Buffer, range: Range) -> Vec<Span> {
    let (start, stop) = (buffer.offset(range.start), buffer.offset(range.end));
    let meets = |span: &Span| span.start <= stop && start <= span.stop;
    let near = buffer.declarations().iter().filter(|declaration| meets(&declaration.span));
    near.flat_map(|declaration| {
        let touched = declaration.holes.iter().copied().filter(meets).collect::<Vec<_>>();
        let at_name = meets(&declaration.name.unwrap_or(declaration.keyword));
        if touched.is_empty() && at_name { declaration.holes.clone() } else { touched }
    })
    .collect()
}

fn action(title: &str) -> CodeAction {
    CodeAction {
        title: title.to_owned(),
        kind: Some(CodeActionKind::QUICKFIX),
        ..CodeAction::default()
    }
}

fn command_action(title: &str, command: &str, argument: Value) -> CodeAction {
    let command = Command::new(title.to_owned(), command.to_owned(), Some(vec![argument]));
    CodeAction { command: Some(command), ..action(title) }
}

pub fn code_actions(shared: &Shared, path: &Path, range: Range) -> Vec<CodeAction> {
    let state = shared.state();
    let Some(buffer) = state.buffers.get(path).filter(|_| !is_dependency(path)) else {
        return Vec::new();
    };
    let mut holes = holes_at(buffer, range);
    let mut actions = Vec::new();
    for (id, run) in state.runs.iter().filter(|(_, run)| run.path == path) {
        let Some(index) = holes.iter().position(|&hole| Some(hole) == run.hole) else { continue };
        holes.remove(index);
        if let Some(offer) = run.offer.as_ref().filter(|offer| offer.version == buffer.version) {
            let edit = workspace_edit(shared.editor(), buffer, offer.edits.clone());
            actions.push(CodeAction { edit: Some(edit), ..action(&offer.title) });
        }
        let title = if run.offer.is_some() { "Discard the proof" } else { "Stop proving" };
        actions.push(command_action(title, STOP, json!(id)));
    }
    if !holes.is_empty() {
        let location = Location::new(buffer.uri.clone(), range);
        actions.insert(0, command_action("Prove this sorry", PROVE, json!(location)));
    }
    actions
}

pub fn execute(shared: &Arc<Shared>, params: ExecuteCommandParams) -> jsonrpc::Result<()> {
    let invalid = |error: serde_json::Error| jsonrpc::Error::invalid_params(error.to_string());
    let argument = params.arguments.into_iter().next().unwrap_or_default();
    match params.command.as_str() {
        PROVE => {
            let Location { uri, range } = serde_json::from_value(argument).map_err(invalid)?;
            let path = path_of(&uri).filter(|path| !is_dependency(path));
            let holes =
                path.as_ref().and_then(|it| Some(holes_at(shared.state().buffers.get(it)?, range)));
            let (Some(path), Some(holes)) = (path, holes.filter(|holes| !holes.is_empty())) else {
                return Err(jsonrpc::Error::invalid_params("there is no `sorry` of yours here"));
            };
            holes.into_iter().for_each(|hole| run::start(shared, &path, hole));
        }
        STOP => stop(shared, serde_json::from_value(argument).map_err(invalid)?),
        _ => return Err(jsonrpc::Error::method_not_found()),
    }
    Ok(())
}

pub fn stop(shared: &Shared, id: RunId) {
    shared.state().runs.get(&id).inspect(|run| run.stop());
}

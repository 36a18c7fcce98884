//! The commands behind lenses, code actions and the buttons of our plugins.

use std::path::PathBuf;
use std::sync::Arc;

use amends_lean::Span;
use amends_protocol::Command;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::jsonrpc::{self, Result};
use tower_lsp_server::ls_types::{self, ExecuteCommandParams, MessageType, Range, Uri};

use crate::actions::{comment_beside, holes_at};
use crate::buffer::Buffer;
use crate::extension::{Action, Input, Nothing, PickModel, Prompt, RunId};
use crate::progress::{as_text, confirm};
use crate::requests::{no_such_run, refuse};
use crate::state::{Shared, is_lean, path_of, real};
use crate::{insert, runs};

macro_rules! names {
    ($($constant:ident $name:literal)*) => {
        $(pub const $constant: &str = concat!("amends.", $name);)*
        pub const NAMES: &[&str] = &[$($constant),*];
    };
}

names! {
    PROVE "prove" PROVE_WITH_HINT "proveWithHint" PROVE_WITH_MODEL "proveWithModel"
    PROVE_FILE "proveFile" FORMALIZE "formalize" WORKFLOW "workflow"
    INSERT_NAME "insertName" INSERT_ITEM "insertItem"
    STEER "steer" REJECT "reject" APPROVE "approve" STOP "stop"
    APPLY "apply" DIFF "diff" DISCARD "discard"
    RESUME "resume" CONTINUE "continue" WHITEBOARD "whiteboard"
}

impl Action {
    pub fn new(title: &str, command: &str, argument: Value) -> Action {
        Action { title: as_text(title), command: command.to_owned(), arguments: vec![argument] }
    }
}

impl From<Action> for ls_types::Command {
    fn from(action: Action) -> ls_types::Command {
        ls_types::Command::new(action.title, action.command, Some(action.arguments))
    }
}

/// A `Location`, with what some commands take beside it.
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub uri: Uri,
    #[serde(default)]
    pub range: Range,
    #[serde(skip_serializing)]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing)]
    pub import: Option<String>,
    #[serde(skip_serializing)]
    pub into: Option<Box<Place>>,
}

/// A place in a buffer as that was at one moment.
pub struct Located {
    pub path: PathBuf,
    pub buffer: Buffer,
    pub selection: Span,
}

impl Place {
    pub fn new(uri: Uri, range: Range) -> Place {
        Place { uri, range, hint: None, name: None, import: None, into: None }
    }

    pub fn locate(&self, shared: &Shared) -> Result<Located> {
        let open = |path: PathBuf| Some((shared.state().buffers.get(&path)?.clone(), path));
        let (buffer, path) = path_of(&self.uri)
            .and_then(open)
            .ok_or_else(|| refuse("save the file, and have it open"))?;
        if buffer.is_dependency {
            return Err(refuse("this file belongs to a dependency, so Amends does not edit it"));
        }
        Ok(Located { path, selection: buffer.span(self.range), buffer })
    }

    pub fn locate_in_lean(&self, shared: &Shared) -> Result<Located> {
        Some(self.locate(shared)?)
            .filter(|it| is_lean(&it.path))
            .ok_or_else(|| refuse("this is not a `.lean` file"))
    }
}

fn parse<T: DeserializeOwned>(argument: Value) -> Result<T> {
    serde_json::from_value(argument).map_err(refuse)
}

pub async fn execute(shared: &Arc<Shared>, params: ExecuteCommandParams) -> Result<()> {
    let argument = params.arguments.into_iter().next().unwrap_or_default();
    match params.command.as_str() {
        command @ (PROVE | PROVE_WITH_HINT | PROVE_WITH_MODEL | PROVE_FILE) => {
            prove(shared, command, parse(argument)?).await
        }
        FORMALIZE => runs::formalize(shared, parse(argument)?).await,
        WORKFLOW => runs::workflow(shared, parse(argument)?).await,
        INSERT_NAME => insert::name(shared, parse(argument)?).await,
        INSERT_ITEM => insert::item(shared, parse(argument)?).await,
        command if NAMES.contains(&command) => on_run(shared, command, parse(argument)?).await,
        _ => Err(jsonrpc::Error::method_not_found()),
    }
}

async fn on_run(shared: &Arc<Shared>, command: &str, id: RunId) -> Result<()> {
    let Some(step) = shared.update(id, |run| run.approval) else {
        // A run that is gone has stopped.
        return if matches!(command, STOP | DISCARD) { Ok(()) } else { Err(no_such_run()) };
    };
    match command {
        STEER => match input(shared, "A hint for the models").await {
            Some(text) if !text.is_empty() => runs::steer(shared, id, Command::Hint { text }),
            _ => Ok(()),
        },
        REJECT => match input(shared, "Why not? The planner will read this").await {
            Some(_) if shared.update(id, |run| run.approval) != Some(step) => {
                Err(refuse("that step no longer waits"))
            }
            Some(feedback) => runs::steer(shared, id, Command::Reject { feedback }),
            None => Ok(()),
        },
        APPROVE => runs::steer(shared, id, Command::Approve),
        STOP => runs::steer(shared, id, Command::Stop),
        APPLY => runs::accept(shared, id),
        DIFF => runs::show_diff(shared, id).await,
        DISCARD => {
            runs::discard(shared, id);
            Ok(())
        }
        RESUME | CONTINUE => runs::resume(shared, id, command == CONTINUE).await,
        _ => runs::show_whiteboard(shared, id).await,
    }
}

/// None if the user cancels. LSP has no way to ask, so other editors answer with nothing.
pub async fn input(shared: &Shared, prompt: &str) -> Option<String> {
    if !shared.editor().is_extended {
        return Some(String::new());
    }
    let answer = shared.client.send_request::<Input>(Prompt { prompt: prompt.to_owned() }).await;
    Some(answer.ok()??.trim().to_owned())
}

/// Whether a model is named, once the user has had the chance to choose one.
pub async fn has_model(shared: &Shared, always_ask: bool) -> Result<bool> {
    let is_named = || Ok(shared.engine().config.user_settings().map_err(refuse)?.names_model());
    match (is_named()?, shared.editor().is_extended) {
        (true, is_extended) if !(always_ask && is_extended) => Ok(true),
        (_, true) => Ok(shared.client.send_request::<PickModel>(Nothing {}).await? && is_named()?),
        _ => Err(refuse("this needs a model; set `model` in your config file")),
    }
}

pub async fn prove(shared: &Arc<Shared>, command: &str, place: Place) -> Result<()> {
    let Located { path, buffer, selection } = place.locate_in_lean(shared)?;
    let holes = match command {
        PROVE_FILE => buffer.declarations().iter().flat_map(|it| it.holes.clone()).collect(),
        _ => holes_at(&buffer, selection, true),
    };
    let Some(&first) = holes.first() else {
        return Err(refuse("there is no `sorry` of yours here"));
    };
    let mut hint = place.hint;
    if command != PROVE
        && command != PROVE_FILE
        && !has_model(shared, command == PROVE_WITH_MODEL).await?
    {
        return Ok(());
    }
    if command == PROVE_WITH_HINT && hint.is_none() {
        let Some(typed) = input(shared, "A hint for the proof").await else { return Ok(()) };
        hint = Some(typed)
            .filter(|it| !it.is_empty())
            .or_else(|| comment_beside(&buffer.text(), first));
    }
    let settings = shared.engine().config.settings(&real(&path)).map_err(refuse)?;
    if command == PROVE_FILE && settings.names_model() {
        let question = format!(
            "prove {}? That may use ${:.2}, {} output tokens and {}.",
            amends_protocol::counted(holes.len(), "hole"),
            settings.max_cost,
            settings.max_tokens,
            settings.max_time
        );
        if !confirm(shared, MessageType::INFO, &question, "Prove all").await {
            return Ok(());
        }
    }
    runs::prove(shared, &path, &buffer, holes, hint, "prove");
    Ok(())
}

//! Search in the editor: the `amends/search` request, and getting the index ready.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use amends_engine::{Question, premise_question};
use amends_lean::{Project, Source, Span};
use amends_protocol::{SearchAnswer, SearchMode};
use serde::Deserialize;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::*;

use crate::progress::{Progress, notify};
use crate::state::{Shared, path_of};

const SET_UP: &str = "Set up";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchParams {
    /// Chooses the project.
    text_document: TextDocumentIdentifier,
    /// Where the results are to be used; the end of the file if left out.
    position: Option<Position>,
    /// If empty, the goal of the `sorry` at the position.
    #[serde(default)]
    query: String,
    #[serde(default)]
    mode: SearchMode,
    limit: Option<usize>,
}

/// Lake and the index know a file by its real path.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}

impl Shared {
    /// Whether the index for `path` can answer. The first call starts it, and shows its progress.
    pub fn is_index_ready(self: &Arc<Shared>, path: &Path) -> bool {
        let Some(library) = &self.engine.library else { return false };
        let mut index = library.prepare(path);
        let is_ready = index.borrow().is_ready;
        if !self.state().indexed.insert(Project::root_of(path)) {
            return is_ready;
        }
        let shared = self.clone();
        tokio::spawn(async move {
            // A quick update, as after a save, is not worth a progress bar.
            while index.wait_for(|state| state.activity.is_some()).await.is_ok() {
                tokio::time::sleep(std::time::Duration::from_millis(500)).await;
                let mut progress = None;
                while let Some(activity) = { index.borrow_and_update().activity.clone() } {
                    if progress.is_none() {
                        progress =
                            Some(Progress::begin(&shared, None, "Amends: search index").await);
                    }
                    if let Some(progress) = &progress {
                        progress.report(&activity).await;
                    }
                    let _ = index.changed().await;
                }
                if let Some(mut progress) = progress {
                    progress.end("up to date").await;
                }
            }
        });
        is_ready
    }

    /// Asks, once ever, whether to get what search in plain language works better with.
    pub fn offer_embeddings(self: &Arc<Shared>, path: &Path, answer: &SearchAnswer) {
        let library = self
            .engine
            .library
            .clone()
            .filter(|it| answer.advice.is_some() && it.take_embeddings_offer());
        let (Some(library), shared, path) = (library, self.clone(), path.to_owned()) else {
            return;
        };
        tokio::spawn(async move {
            let question = "Amends: search understands prose better with a small local model. Download it \
                (23 MB) and, if needed, install ONNX Runtime? `amends setup search` does this later too.";
            let choices = [SET_UP, "No"].map(|title| MessageActionItem {
                title: title.to_owned(),
                properties: Default::default(),
            });
            let choice = shared
                .client
                .show_message_request(MessageType::INFO, question, Some(choices.into()))
                .await;
            if matches!(choice, Ok(Some(choice)) if choice.title == SET_UP)
                && let Err(error) = library.set_up_embeddings(&path).await
            {
                notify(&shared, MessageType::ERROR, &error).await;
            }
        });
    }

    /// The question for the hole at `span` of `source`. This waits for Lean.
    pub async fn goal_question(
        &self,
        path: &Path,
        source: &Source,
        span: Span,
        limit: usize,
    ) -> amends_engine::Result<Option<Question>> {
        let document =
            self.engine.open(path, source.text(), &self.engine.config.settings(path)?).await?;
        let Some(hole) = document.first_hole(span).await? else { return Ok(None) };
        Ok(Some(Question { imported_only: false, ..premise_question(&hole, limit).await? }))
    }
}

pub async fn search(shared: &Arc<Shared>, params: SearchParams) -> jsonrpc::Result<SearchAnswer> {
    let refuse = |message: &str| jsonrpc::Error::invalid_params(message.to_owned());
    let path = path_of(&params.text_document.uri).ok_or_else(|| refuse("name a `.lean` file"))?;
    let buffer =
        shared.state().buffers.get(&path).cloned().ok_or_else(|| refuse("the file is not open"))?;
    let (path, source) = (real(&path), Source::new(buffer.text()));
    let offset =
        params.position.map_or(source.text().len(), |it| source.text_offset(buffer.offset(it)));
    let limit = params.limit.unwrap_or(10).clamp(1, 1000);
    shared.is_index_ready(&path);
    let question = if params.query.trim().is_empty() {
        let around = Span::new(offset.saturating_sub(1), offset + 1);
        let question = shared.goal_question(&path, &source, around, limit).await;
        question
            .map_err(|error| refuse(&error.to_string()))?
            .ok_or_else(|| refuse("give a query, or the position of a `sorry`"))?
    } else {
        let place = Some((source.text().clone(), offset));
        Question { place, ..Question::new(&path, &params.query, params.mode, limit) }
    };
    let library = shared.engine.library.as_ref().ok_or_else(jsonrpc::Error::method_not_found)?;
    let answer = library.search_when_ready(question).await.map_err(|error| refuse(&error))?;
    shared.offer_embeddings(&path, &answer);
    Ok(answer)
}

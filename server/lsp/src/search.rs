//! Search in the editor: the `amends/search` request, and getting the index ready.

use std::path::Path;
use std::sync::Arc;

use amends_engine::{Question, premise_question};
use amends_lean::{Project, Source, Span};
use amends_protocol::SearchAnswer;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::MessageType;

use crate::extension::{SearchParams, SearchResult};
use crate::progress::{Progress, confirm, notify};
use crate::requests::refuse;
use crate::state::{Shared, is_lean, path_of, real};

impl Shared {
    /// Whether the index for `path` can answer. The first call starts it, and shows its progress.
    pub fn is_index_ready(self: &Arc<Shared>, path: &Path) -> bool {
        let Some(library) = self.engine().library else { return false };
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
                    if shared.state().is_shutting_down {
                        return;
                    }
                    if progress.is_none() {
                        progress =
                            Some(Progress::begin(&shared, None, "Amends: search index").await);
                    }
                    if let Some(progress) = &progress {
                        progress.report(&activity).await;
                    }
                    let _ = index.changed().await;
                }
                shared.state().hovers.clear();
                if let Some(mut progress) = progress.filter(|_| !shared.state().is_shutting_down) {
                    progress.end("up to date").await;
                }
            }
        });
        is_ready
    }

    /// Asks, once ever, whether to get what search in plain language works better with.
    pub fn offer_embeddings(self: &Arc<Shared>, path: &Path, answer: &SearchAnswer) {
        let library = self
            .engine()
            .library
            .filter(|it| answer.advice.is_some() && it.take_embeddings_offer());
        let (Some(library), shared, path) = (library, self.clone(), path.to_owned()) else {
            return;
        };
        tokio::spawn(async move {
            let question = "search understands prose better with a small local model. Download it \
                (23 MB) and, if needed, install ONNX Runtime? `amends setup search` does this later too.";
            if confirm(&shared, MessageType::INFO, question, "Set up").await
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
        let engine = self.engine();
        let document = engine.open(path, source.text(), &engine.config.settings(path)?).await?;
        let Some(hole) = document.first_hole(span).await? else { return Ok(None) };
        Ok(Some(Question { imported_only: false, ..premise_question(&hole, limit).await? }))
    }
}

pub async fn search(shared: &Arc<Shared>, params: SearchParams) -> jsonrpc::Result<SearchResult> {
    let path = path_of(&params.text_document.uri).filter(|path| is_lean(path));
    let path = path.ok_or_else(|| refuse("name a `.lean` file"))?;
    let buffer =
        shared.state().buffers.get(&path).cloned().ok_or_else(|| refuse("the file is not open"))?;
    let (path, source) = (real(&path), Source::new(buffer.text()));
    let cursor = params.position.map_or(source.raw().len(), |it| buffer.offset(it));
    let limit = params.limit.unwrap_or(10).clamp(1, 1000) as usize;
    shared.is_index_ready(&path);
    let question = if params.query.trim().is_empty() {
        let no_goal = || refuse("give a query, or put the cursor in a declaration with a `sorry`");
        let holes = buffer.declaration_at(cursor).map(|it| &it.holes[..]).unwrap_or_default();
        let hole =
            holes.iter().min_by_key(|it| it.start.abs_diff(cursor).min(it.stop.abs_diff(cursor)));
        let hole = source.text_span(*hole.ok_or_else(no_goal)?);
        shared
            .goal_question(&path, &source, hole, limit)
            .await
            .map_err(refuse)?
            .ok_or_else(no_goal)?
    } else {
        let place = Some((source.text().clone(), source.text_offset(cursor)));
        Question {
            place,
            ..Question::new(&path, &params.query, params.mode.unwrap_or_default(), limit)
        }
    };
    let library = shared.engine().library.ok_or_else(jsonrpc::Error::method_not_found)?;
    let query = question.query.clone();
    let answer = library.search_when_ready(question).await.map_err(refuse)?;
    shared.offer_embeddings(&path, &answer);
    Ok(SearchResult { query, answer })
}

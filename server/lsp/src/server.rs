//! The protocol's methods. Handlers run concurrently, so none awaits before it has changed the state.

use std::sync::{Arc, Mutex, OnceLock};

use amends_engine::Engine;
use amends_protocol::SearchAnswer;
use serde_json::Value;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::buffer::Buffer;
use crate::state::{Editor, Shared, path_of};
use crate::{actions, hover, progress, search};

pub struct Amends(Arc<Shared>);

impl Amends {
    pub fn new(client: Client, engine: Engine) -> Amends {
        Amends(Arc::new(Shared {
            client,
            engine,
            editor: OnceLock::new(),
            state: Mutex::default(),
        }))
    }

    pub async fn search(&self, params: search::SearchParams) -> Result<SearchAnswer> {
        search::search(&self.0, params).await
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let Some(id) = progress::run_of(&params.token) {
            actions::stop(&self.0, id);
        }
    }
}

impl LanguageServer for Amends {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let ClientCapabilities { workspace, window, .. } = params.capabilities;
        let workspace = workspace.unwrap_or_default();
        // Neovim takes versioned edits without saying so.
        let is_neovim = params.client_info.is_some_and(|info| info.name == "Neovim");
        let is_versioned =
            workspace.workspace_edit.and_then(|edit| edit.document_changes) == Some(true);
        let _ = self.0.editor.set(Editor {
            shows_progress: window.and_then(|window| window.work_done_progress) == Some(true),
            checks_versions: is_versioned || is_neovim,
            is_neovim,
        });
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        };
        let commands = actions::COMMANDS.map(String::from).into();
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                text_document_sync: Some(sync.into()),
                hover_provider: Some(HoverProviderCapability::Simple(true)),
                code_action_provider: Some(CodeActionProviderCapability::Simple(true)),
                execute_command_provider: Some(ExecuteCommandOptions {
                    commands,
                    ..Default::default()
                }),
                ..ServerCapabilities::default()
            },
            server_info: Some(ServerInfo { name: "amends".to_owned(), version }),
            ..InitializeResult::default()
        })
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.state().runs.values().for_each(|run| run.stop());
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        if let Some(path) = path_of(&uri) {
            self.0.state().open(path, Buffer::new(uri, version, &text));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.state().change(&path, params);
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let (Some(path), Some(library)) =
            (path_of(&params.text_document.uri), &self.0.engine.library)
        {
            library.refresh(&search::real(&path));
        }
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } =
            params.text_document_position_params;
        let Some(path) = path_of(&text_document.uri) else { return Ok(None) };
        Ok(hover::hover(&self.0, &path, position).await)
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.state().close(&path);
            self.0.engine.pool.close(&search::real(&path));
        }
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        Ok(path_of(&params.text_document.uri).map(|path| {
            actions::code_actions(&self.0, &path, params.range)
                .into_iter()
                .map(Into::into)
                .collect()
        }))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        actions::execute(&self.0, params).map(|()| None)
    }
}

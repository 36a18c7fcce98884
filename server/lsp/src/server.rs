//! LSP's own methods. Handlers run concurrently, so none awaits before it has changed the state.

use std::sync::{Arc, Mutex};

use amends_engine::Engine;
use serde_json::Value;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

use crate::buffer::Buffer;
use crate::extension::InitializationOptions;
use crate::progress::notify;
use crate::state::{Editor, Shared, is_lean, path_of, real};
use crate::{actions, commands, hover, lens, progress, publish, runs, warm};

pub struct Amends(pub Arc<Shared>);

impl Amends {
    pub fn new(client: Client, engine: Engine) -> Amends {
        Amends(Arc::new(Shared {
            client,
            engine: Mutex::new(engine),
            editor: Default::default(),
            state: Default::default(),
            has_news: Default::default(),
            typing: Default::default(),
        }))
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let Some(id) = progress::run_of(&params.token) {
            runs::stop(&self.0, id);
        }
    }

    fn after_edit(&self) {
        self.0.typing.send_replace(());
        self.0.has_news.notify_one();
    }
}

fn editor_of(params: &InitializeParams, is_extended: bool) -> Editor {
    let workspace = params.capabilities.workspace.clone().unwrap_or_default();
    let window = params.capabilities.window.clone().unwrap_or_default();
    // Neovim takes versioned edits without saying so.
    let is_neovim = params.client_info.as_ref().is_some_and(|info| info.name == "Neovim");
    let is_versioned = workspace.workspace_edit.and_then(|it| it.document_changes) == Some(true);
    Editor {
        shows_progress: window.work_done_progress == Some(true),
        shows_documents: window.show_document.is_some_and(|it| it.support),
        refreshes_lenses: workspace.code_lens.and_then(|it| it.refresh_support) == Some(true),
        checks_versions: is_versioned || is_neovim,
        is_neovim,
        is_extended,
    }
}

impl LanguageServer for Amends {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let options = params.initialization_options.clone().filter(Value::is_object);
        let is_extended = options.as_ref().is_some_and(|it| it["extended"] == true);
        let _ = self.0.editor.set(editor_of(&params, is_extended));
        // A server that does not start could not say what is wrong.
        let configured = match options.map(serde_json::from_value::<InitializationOptions>) {
            Some(Ok(options)) => {
                self.configure(options.configuration).await.map_err(|it| it.message)
            }
            Some(Err(error)) => Err(format!("initializationOptions: {error}").into()),
            None => Ok(()),
        };
        if let Err(message) = configured {
            let shared = self.0.clone();
            tokio::spawn(async move { notify(&shared, MessageType::ERROR, &message).await });
        }
        tokio::spawn(publish::keep_editor_current(self.0.clone()));
        tokio::spawn(warm::at_each_pause(self.0.clone()));
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        };
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                text_document_sync: Some(sync.into()),
                hover_provider: Some(HoverProviderCapability::Simple(true)),
                code_action_provider: Some(CodeActionProviderCapability::Simple(true)),
                code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
                execute_command_provider: Some(ExecuteCommandOptions {
                    commands: commands::NAMES.iter().map(|name| name.to_string()).collect(),
                    ..Default::default()
                }),
                ..ServerCapabilities::default()
            },
            server_info: Some(ServerInfo { name: "amends".to_owned(), version }),
            ..InitializeResult::default()
        })
    }

    async fn shutdown(&self) -> Result<()> {
        runs::suspend_all(&self.0).await;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        if let Some(path) = path_of(&uri) {
            self.0.state().open(path.clone(), Buffer::new(uri, version, &text));
            tokio::spawn(runs::find_unfinished(self.0.clone(), path));
            self.after_edit();
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.state().change(&path, params);
            self.after_edit();
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        let path = path_of(&params.text_document.uri).filter(|path| is_lean(path));
        if let (Some(path), Some(library)) = (path, self.0.engine().library) {
            self.0.state().hovers.clear();
            library.refresh(&real(&path));
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.state().close(&path);
            self.0.engine().pool.close(&real(&path));
            self.after_edit();
        }
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        Ok(hover::hover(&self.0, params.text_document_position_params, hover::HASTE).await)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let is_fault = |it: &Diagnostic| {
            it.severity == Some(DiagnosticSeverity::ERROR) || it.message.contains("deprecated")
        };
        let has_error = params.context.diagnostics.iter().any(is_fault);
        let actions = |path| actions::code_actions(&self.0, path, params.range, has_error);
        let path = path_of(&params.text_document.uri);
        Ok(path.as_deref().map(|path| actions(path).into_iter().map(Into::into).collect()))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        Ok(path_of(&params.text_document.uri).map(|path| lens::lenses(&self.0, &path)))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.0, params).await.map(|()| None)
    }
}

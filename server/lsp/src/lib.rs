//! The language server. Only this crate knows URIs and UTF-16.

mod actions;
mod buffer;
mod deliver;
mod progress;
mod run;
mod server;
mod state;
mod statement;

use amends_engine::Engine;
use tower_lsp_server::{LspService, Server};

/// Serves one editor on standard input and output, until it exits.
pub async fn serve(engine: Engine) {
    let (service, socket) = LspService::build(|client| server::Amends::new(client, engine))
        .custom_method("window/workDoneProgress/cancel", server::Amends::cancel_progress)
        .finish();
    Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).serve(service).await;
}

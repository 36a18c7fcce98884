//! The language server. Only this crate knows URIs and UTF-16.

mod actions;
mod buffer;
mod deliver;
mod extension;
mod hover;
mod progress;
#[cfg(test)]
mod reference;
mod run;
mod search;
mod server;
mod state;
mod statement;

use amends_engine::Engine;
use tower_lsp_server::{LspService, Server};

/// Serves one editor on standard input and output, until it exits.
pub async fn serve(engine: Engine) {
    let (service, socket) = LspService::build(|client| server::Amends::new(client, engine))
        .custom_method("window/workDoneProgress/cancel", server::Amends::cancel_progress)
        .custom_method("amends/search", server::Amends::search)
        .finish();
    // A search can wait for the first index, and must not keep edits waiting behind it.
    Server::new(tokio::io::stdin(), tokio::io::stdout(), socket)
        .concurrency_level(256)
        .serve(service)
        .await;
}

//! The language server. Only this crate knows URIs and UTF-16.

mod actions;
mod buffer;
mod commands;
mod deliver;
mod extension;
mod hover;
mod insert;
mod lens;
mod progress;
mod publish;
#[cfg(test)]
mod reference;
mod requests;
mod runs;
mod search;
mod server;
mod state;
mod warm;

use std::time::Duration;

use amends_engine::Engine;
use tower_lsp_server::ls_types::request::Request;
use tower_lsp_server::{LspService, Server};

use crate::extension::*;
use crate::server::Amends;

/// How long the requests of an editor that has gone may take to end.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// Serves one editor on standard input and output, until it exits.
pub async fn serve(engine: Engine) {
    let (service, socket) = LspService::build(|client| Amends::new(client, engine))
        .custom_method("window/workDoneProgress/cancel", Amends::cancel_progress)
        .custom_method(Configure::METHOD, Amends::configure)
        .custom_method(Runs::METHOD, Amends::runs)
        .custom_method(Steps::METHOD, Amends::steps)
        .custom_method(Whiteboard::METHOD, Amends::whiteboard)
        .custom_method(Repository::METHOD, Amends::repository)
        .custom_method(Steer::METHOD, Amends::steer)
        .custom_method(Search::METHOD, Amends::search)
        .custom_method(PatientHover::METHOD, Amends::patient_hover)
        .custom_method(Models::METHOD, Amends::models)
        .custom_method(Workflows::METHOD, Amends::workflows)
        .finish();
    let shared = service.inner().0.clone();
    let (mut received, input) = tokio::io::duplex(64 << 10);
    // The library would wait for every handler, even one whose question nobody can answer now.
    let until_editor_is_gone = async {
        let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut received).await;
        runs::suspend_all(&shared).await;
        drop(received);
        tokio::time::sleep(LAST_ANSWERS).await;
    };
    // A search can wait for the first index, and must not keep edits waiting behind it.
    let server = Server::new(input, tokio::io::stdout(), socket).concurrency_level(256);
    tokio::select! {
        () = server.serve(service) => runs::suspend_all(&shared).await,
        () = until_editor_is_gone => {}
    }
}

//! Shows a run as work-done progress, and says how it ended.

use amends_protocol::Event;
use tower_lsp_server::ls_types::{MessageType, ProgressToken};
use tower_lsp_server::{Cancellable, OngoingProgress, Unbounded};

use crate::state::{RunId, Shared};

const TOKEN_PREFIX: &str = "amends/";

pub fn run_of(token: &ProgressToken) -> Option<RunId> {
    let ProgressToken::String(token) = token else { return None };
    token.strip_prefix(TOKEN_PREFIX)?.parse().ok()
}

pub struct Progress(Option<OngoingProgress<Unbounded, Cancellable>>);

impl Progress {
    pub async fn begin(shared: &Shared, id: RunId, name: &str) -> Progress {
        let token = ProgressToken::String(format!("{TOKEN_PREFIX}{id}"));
        if !shared.editor().shows_progress
            || shared.client.create_work_done_progress(token.clone()).await.is_err()
        {
            return Progress(None);
        }
        let title = as_text(&format!("Proving {name}"));
        Progress(Some(shared.client.progress(token, title).with_cancel_button().begin().await))
    }

    pub async fn show(&self, event: &Event) {
        if let (Some(progress), Event::Activity { text }) = (&self.0, event) {
            progress.report_with_message(as_text(text), None).await;
        }
    }

    pub async fn end(&mut self, message: &str) {
        if let Some(progress) = self.0.take() {
            progress.finish_with_message(as_text(message)).await;
        }
    }
}

pub async fn notify(shared: &Shared, kind: MessageType, message: &str) {
    shared.client.show_message(kind, as_text(&format!("Amends: {message}"))).await;
}

/// VS Code makes a link, even to a command, of `[a](b)` in a notification.
fn as_text(message: &str) -> String {
    let message = message.replace("](", "] (").replace(char::is_control, " ");
    message.chars().take(600).collect()
}

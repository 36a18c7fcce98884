//! Shows a run as work-done progress, and says how it ended.

use amends_protocol::{Event, RunEvent, asking};
use tower_lsp_server::ls_types::{MessageActionItem, MessageType, ProgressToken};
use tower_lsp_server::{Cancellable, OngoingProgress, Unbounded};

use crate::extension::RunId;
use crate::state::Shared;

const TOKEN_PREFIX: &str = "amends/";

pub fn run_of(token: &ProgressToken) -> Option<RunId> {
    let ProgressToken::String(token) = token else { return None };
    token.strip_prefix(TOKEN_PREFIX)?.parse().ok()
}

pub struct Progress(Option<OngoingProgress<Unbounded, Cancellable>>);

impl Progress {
    /// Only a run's progress can be cancelled.
    pub async fn begin(shared: &Shared, run: Option<RunId>, title: &str) -> Progress {
        let token = ProgressToken::String(match run {
            Some(id) => format!("{TOKEN_PREFIX}{id}"),
            None => format!("{TOKEN_PREFIX}other/{}", shared.client.next_request_id()),
        });
        // A plugin with a status bar of its own would show each run twice.
        let editor = shared.editor();
        if !editor.shows_progress
            || run.is_some() && editor.is_extended && !editor.is_neovim
            || shared.client.create_work_done_progress(token.clone()).await.is_err()
        {
            return Progress(None);
        }
        let progress =
            shared.client.progress(token, as_text(title)).with_cancel_button().begin().await;
        if run.is_none() {
            progress.report(false).await;
        }
        Progress(Some(progress))
    }

    pub async fn report(&self, text: &str) {
        if let Some(progress) = &self.0 {
            progress.report_with_message(as_text(text), None).await;
        }
    }

    pub async fn show(&self, event: &Event) {
        match event {
            Event::Activity { text } if !text.is_empty() => self.report(text).await,
            Event::Run { entry, .. }
                if let RunEvent::CallStarted { call, model } = &entry.event =>
            {
                self.report(&asking(call, model)).await;
            }
            _ => {}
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

/// Asks a question with one button. Returns whether the user pressed it.
pub async fn confirm(shared: &Shared, kind: MessageType, question: &str, yes: &str) -> bool {
    let button =
        |title: &str| MessageActionItem { title: title.to_owned(), properties: Default::default() };
    let (question, buttons) =
        (as_text(&format!("Amends: {question}")), vec![button(yes), button("No")]);
    let answer = shared.client.show_message_request(kind, question, Some(buttons)).await;
    matches!(answer, Ok(Some(answer)) if answer.title == yes)
}

/// VS Code makes a link, even to a command, of `[a](b)`, and an icon of `$(a)`.
pub fn as_text(message: &str) -> String {
    let message = message.replace("](", "] (").replace("$(", "$ (").replace(char::is_control, " ");
    message.chars().take(600).collect()
}

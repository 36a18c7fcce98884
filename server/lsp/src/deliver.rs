//! Gets edits into a buffer without ever landing on text that they were not made for.

use std::path::PathBuf;

use amends_lean::{Source, cache_folder};
use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::extension::{ApplyEdit, GuardedEdit};
use crate::progress::notify;
use crate::state::{Editor, Shared, path_of};

/// `edits` for exactly this version of `buffer`, in the safest form that the editor takes.
pub fn workspace_edit(editor: &Editor, buffer: &Buffer, edits: Vec<TextEdit>) -> WorkspaceEdit {
    if !editor.checks_versions {
        return WorkspaceEdit::new([(buffer.uri.clone(), edits)].into());
    }
    // Neovim skips its check for version 0, which every freshly opened buffer has. It takes any
    // version that is not behind its own, and its first change makes that more than 1.
    let version = if editor.is_neovim { buffer.version.max(1) } else { buffer.version };
    let edit = TextDocumentEdit {
        text_document: OptionalVersionedTextDocumentIdentifier::new(buffer.uri.clone(), version),
        edits: edits.into_iter().map(OneOf::Left).collect(),
    };
    WorkspaceEdit {
        document_changes: Some(DocumentChanges::Edits(vec![edit])),
        ..Default::default()
    }
}

/// Returns whether the editor says that it made the edits, which only a change to the buffer shows.
pub async fn push(shared: &Shared, buffer: &Buffer, edits: Vec<TextEdit>) -> bool {
    if shared.editor().is_extended {
        let expected = Source::new(buffer.text()).text().to_string();
        let edit = GuardedEdit { uri: buffer.uri.clone(), expected, edits };
        return shared.client.send_request::<ApplyEdit>(edit).await.unwrap_or(false);
    }
    // The editor may check no version, or have begun its count again.
    let is_current =
        |path| shared.state().buffers.get(&path).is_some_and(|now| now.is_same(buffer));
    if !path_of(&buffer.uri).is_some_and(is_current) {
        return false;
    }
    let edit = workspace_edit(shared.editor(), buffer, edits);
    shared.client.apply_edit(edit).await.is_ok_and(|answer| answer.applied)
}

/// Has an editor without our plugin open `text`, as the file `name` of this server.
pub async fn show_text(shared: &Shared, name: &str, text: &str) -> Result<(), String> {
    let path = write_view(name, text).map_err(|error| error.to_string())?;
    let is_shown = match Uri::from_file_path(&path).filter(|_| shared.editor().shows_documents) {
        Some(uri) => {
            let show =
                ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
            shared.client.show_document(show).await == Ok(true)
        }
        None => false,
    };
    if !is_shown {
        notify(shared, MessageType::INFO, &format!("see {}", path.display())).await;
    }
    Ok(())
}

fn views_folder() -> PathBuf {
    cache_folder().join("views").join(std::process::id().to_string())
}

pub fn write_view(name: &str, text: &str) -> std::io::Result<PathBuf> {
    let path = views_folder().join(name);
    std::fs::create_dir_all(views_folder())?;
    std::fs::write(&path, text).map(|()| path)
}

pub fn remove_views() {
    let _ = std::fs::remove_dir_all(views_folder());
}

//! Gets a verified proof into a buffer without ever landing on text that it was not made for.

use tower_lsp_server::ls_types::*;

use crate::buffer::Buffer;
use crate::state::Editor;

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

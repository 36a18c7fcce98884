//! An editor's buffer, and the one place where its positions become byte offsets.

use std::sync::OnceLock;

use amends_lean::outline::{Declaration, declarations};
use amends_lean::text::relocate;
use amends_lean::{Edit, Span};
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, TextDocumentContentChangeEvent, TextEdit, Uri};

#[derive(Clone)]
pub struct Buffer {
    pub uri: Uri,
    pub version: i32,
    rope: Rope,
    declarations: OnceLock<Vec<Declaration>>,
}

/// What one change did, for following spans through it.
pub struct Change {
    start: usize,
    removed: String,
    inserted: String,
}

impl Change {
    /// Where `span` is afterwards; none if the change went into it.
    pub fn follow(&self, span: Span) -> Option<Span> {
        let stop = self.start + self.removed.len();
        if stop <= span.start {
            let start = span.start + self.inserted.len() - self.removed.len();
            Some(Span::at(start, span.range().len()))
        } else if span.stop <= self.start || self.removed == self.inserted {
            Some(span)
        } else if self.start <= span.start && span.stop <= stop {
            // Formatters and reloads replace much more than they change.
            let inner = Span::new(span.start - self.start, span.stop - self.start);
            let moved = relocate(&self.removed, inner, &self.inserted)?;
            Some(Span::new(moved.start + self.start, moved.stop + self.start))
        } else {
            None
        }
    }
}

impl Buffer {
    pub fn new(uri: Uri, version: i32, text: &str) -> Buffer {
        Buffer { uri, version, rope: Rope::from_str(text), declarations: OnceLock::new() }
    }

    pub fn text(&self) -> String {
        self.rope.to_string()
    }

    pub fn declarations(&self) -> &[Declaration] {
        self.declarations.get_or_init(|| declarations(&self.text()))
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.rope.get_line(position.line as usize) else {
            return self.rope.len_bytes();
        };
        let ending =
            line.chars_at(line.len_chars()).reversed().take_while(|c| matches!(c, '\r' | '\n'));
        let units = (position.character as usize).min(line.len_utf16_cu() - ending.count());
        self.rope.line_to_byte(position.line as usize)
            + line.char_to_byte(line.utf16_cu_to_char(units))
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.rope.byte_to_line(offset);
        let before = self.rope.byte_slice(self.rope.line_to_byte(line)..offset);
        Position::new(line as u32, before.len_utf16_cu() as u32)
    }

    pub fn text_edit(&self, edit: Edit) -> TextEdit {
        TextEdit::new(
            Range::new(self.position(edit.span.start), self.position(edit.span.stop)),
            edit.text,
        )
    }

    pub fn apply(&mut self, change: TextDocumentContentChangeEvent) -> Change {
        let (start, stop) = match change.range {
            Some(range) => (self.offset(range.start), self.offset(range.end.max(range.start))),
            None => (0, self.rope.len_bytes()),
        };
        let characters = self.rope.byte_to_char(start)..self.rope.byte_to_char(stop);
        let removed = self.rope.slice(characters.clone()).to_string();
        self.rope.remove(characters.clone());
        self.rope.insert(characters.start, &change.text);
        self.declarations.take();
        Change { start, removed, inserted: change.text }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn buffer(text: &str) -> Buffer {
        Buffer::new("file:///A.lean".parse().unwrap(), 0, text)
    }

    #[test]
    fn positions_count_utf16_units() {
        let buffer = buffer("a\u{2028}b\r\n𝕜𝕜 sorry\r\n");
        let offset = buffer.text().find("sorry").unwrap();
        assert_eq!(buffer.position(offset), Position::new(1, 5));
        assert_eq!(buffer.offset(Position::new(1, 5)), offset);
        assert_eq!(buffer.offset(Position::new(1, 99)), offset + 5);
        assert_eq!(buffer.offset(Position::new(99, 0)), offset + 7);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_hole_is_followed_through_edits_around_it(
            edits in prop::collection::vec((0..4u32, 0..9u32, 0..3u32, "(a|𝕜| |\n|\r\n){0,4}"), 1..12),
        ) {
            let mut buffer = buffer("𝕜 a\r\nb 𝕜 sorry c\nd");
            let mut hole = Span::at(buffer.text().find("sorry").unwrap(), 5);
            for (line, column, length, text) in edits {
                let range = Range::new(Position::new(line, column), Position::new(line, column + length));
                let change = TextDocumentContentChangeEvent { range: Some(range), range_length: None, text };
                let change = buffer.apply(change);
                let Some(span) = change.follow(hole) else {
                    prop_assert!(!buffer.text().contains("sorry"), "the hole is still there");
                    break;
                };
                prop_assert_eq!(&buffer.text()[span.range()], "sorry");
                hole = span;
            }
        }
    }
}

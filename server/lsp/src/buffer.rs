//! An editor's buffer, and the one place where its positions become byte offsets.

use std::sync::{Arc, OnceLock};

use amends_lean::outline::{Declaration, declarations};
use amends_lean::scan::words;
use amends_lean::{Edit, Span, reoutline};
use ropey::Rope;
use tower_lsp_server::ls_types::{Position, Range, TextDocumentContentChangeEvent, TextEdit, Uri};

#[derive(Clone)]
pub struct Buffer {
    pub uri: Uri,
    pub version: i32,
    pub is_dependency: bool,
    /// When the user was last here, by the state's clock, and at which offset.
    pub used: u64,
    pub cursor: usize,
    rope: Rope,
    /// Shared with the copies of this version.
    declarations: Arc<OnceLock<Vec<Declaration>>>,
}

/// Where `span` of `old` is in `new`.
pub fn relocate(old: &str, span: Span, new: &str) -> Option<Span> {
    if old == new {
        return Some(span);
    }
    // Bytes are compared, so an empty span can land inside a character.
    amends_lean::text::relocate(old, span, new).filter(|it| new.get(it.range()).is_some())
}

/// What one change did, for following spans through it.
pub struct Change {
    pub start: usize,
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
        let (rope, declarations) = (Rope::from_str(text), Arc::default());
        Buffer { uri, version, is_dependency: false, used: 0, cursor: 0, rope, declarations }
    }

    pub fn text(&self) -> String {
        self.rope.to_string()
    }

    pub fn declarations(&self) -> &[Declaration] {
        self.declarations.get_or_init(|| declarations(&self.text()))
    }

    /// The last declaration that begins at or before `offset`.
    pub fn declaration_before(&self, offset: usize) -> Option<&Declaration> {
        let all = self.declarations();
        all[..all.partition_point(|it| it.span.start <= offset)].last()
    }

    /// From the start of one declaration to that of the next: a part that can be read on its own.
    pub fn part_around(&self, offset: usize) -> Span {
        let all = self.declarations();
        let (before, after) = all.split_at(all.partition_point(|it| it.span.start <= offset));
        let stop = after.first().map_or(self.rope.len_bytes(), |it| it.span.start);
        Span::new(before.last().map_or(0, |it| it.span.start), stop)
    }

    pub fn declaration_at(&self, offset: usize) -> Option<&Declaration> {
        self.declaration_before(offset).filter(|it| it.span.touches(offset))
    }

    pub fn slice(&self, span: Span) -> String {
        self.rope.byte_slice(span.range()).to_string()
    }

    pub fn statement_words(&self, declaration: &Declaration) -> String {
        words(&self.slice(declaration.statement))
    }

    /// Whether nothing was changed, closed or opened between this copy and that one.
    pub fn is_same(&self, other: &Buffer) -> bool {
        Arc::ptr_eq(&self.declarations, &other.declarations)
    }

    /// Where `span` of an earlier copy of this buffer is now.
    pub fn relocate(&self, earlier: &Buffer, span: Span) -> Option<Span> {
        if self.is_same(earlier) {
            Some(span)
        } else {
            relocate(&earlier.text(), span, &self.text())
        }
    }

    /// The end of the indentation of the line that holds `offset`.
    pub fn line_content_start(&self, offset: usize) -> usize {
        let line = self.rope.byte_to_line(offset);
        self.rope.line_to_byte(line)
            + self.rope.line(line).bytes().take_while(|&it| it == b' ').count()
    }

    pub fn span(&self, range: Range) -> Span {
        Span::new(self.offset(range.start), self.offset(range.end.max(range.start)))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.stop))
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

    pub fn text_edits(&self, edits: &[Edit]) -> Vec<TextEdit> {
        edits.iter().map(|edit| TextEdit::new(self.range(edit.span), edit.text.clone())).collect()
    }

    pub fn apply(&mut self, change: TextDocumentContentChangeEvent) -> Change {
        let Span { start, stop } =
            change.range.map_or(Span::new(0, self.rope.len_bytes()), |range| self.span(range));
        let characters = self.rope.byte_to_char(start)..self.rope.byte_to_char(stop);
        let removed = self.rope.slice(characters.clone()).to_string();
        self.rope.remove(characters.clone());
        self.rope.insert(characters.start, &change.text);
        let edit = (Span::new(start, stop), change.text.len());
        let follow =
            |old: &Vec<_>| reoutline(old, edit, self.rope.len_bytes(), |it| self.slice(it));
        let followed = self.declarations.get().and_then(follow);
        self.declarations = Arc::new(followed.map(OnceLock::from).unwrap_or_default());
        Change { start, removed, inserted: change.text }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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
        #[test]
        fn positions_agree_with_a_plain_count(text in "(a|é|𝕜|\u{2028}|\n|\r\n){0,60}") {
            let buffer = buffer(&text);
            let mut position = Position::new(0, 0);
            for (offset, c) in text.char_indices().chain([(text.len(), '\n')]) {
                if !text[..offset].ends_with('\r') {
                    prop_assert_eq!(buffer.position(offset), position);
                    prop_assert_eq!(buffer.offset(position), offset);
                    // Past the end of a line, or between the halves of a pair.
                    if matches!(c, '\r' | '\n' | '𝕜') {
                        let beyond = Position::new(position.line, position.character + 1);
                        prop_assert_eq!(buffer.offset(beyond), offset);
                    }
                }
                position = match c {
                    '\n' => Position::new(position.line + 1, 0),
                    _ => Position::new(position.line, position.character + c.len_utf16() as u32),
                };
            }
        }

        #[test]
        fn a_place_stays_on_whole_characters_when_all_is_replaced(
            texts in prop::array::uniform3("(é|⩽|𝕜|a|\n){0,5}"),
            held in "(sorry)?",
        ) {
            let [before, after, text] = texts;
            let mut buffer = buffer(&format!("{before}{held}{after}"));
            let text = format!("{text}{held}{after}");
            let change = buffer.apply(TextDocumentContentChangeEvent { range: None, range_length: None, text });
            if let Some(span) = change.follow(Span::at(before.len(), held.len())) {
                prop_assert_eq!(buffer.slice(span), held);
            }
        }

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

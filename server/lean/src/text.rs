//! Text as Lean sees it: no byte-order mark, `\n` line ends, byte offsets.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::outline::possible_holes;

/// A half-open range of bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub stop: usize,
}

impl Span {
    pub fn new(start: usize, stop: usize) -> Span {
        Span { start, stop }
    }

    pub fn at(offset: usize, length: usize) -> Span {
        Span::new(offset, offset + length)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.stop
    }

    pub fn is_empty(self) -> bool {
        self.start == self.stop
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.stop && other.start < self.stop
    }

    /// True at both ends too, as a cursor is.
    pub fn touches(self, offset: usize) -> bool {
        self.start <= offset && offset <= self.stop
    }
}

/// Replaces `span` by `text`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// Applies edits that are in order and all refer to `text` as it is.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut result = text.to_owned();
    for edit in edits.iter().rev() {
        result.replace_range(edit.span.range(), &edit.text);
    }
    result
}

/// A short hash that is the same on every machine.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// One version of a file's text. Cheap to clone and to compare.
#[derive(Debug, Clone)]
pub struct Text {
    content: Arc<str>,
    key: Arc<str>,
    possible_holes: Arc<OnceLock<Vec<Span>>>,
}

impl Text {
    pub(crate) fn new(content: &str) -> Text {
        Text {
            key: digest(content).into(),
            content: content.into(),
            possible_holes: Arc::default(),
        }
    }

    /// The [`possible_holes`] that overlap `span`. The text is scanned once, however often we ask.
    pub(crate) fn possible_holes_in(&self, span: Span) -> &[Span] {
        let all = self.possible_holes.get_or_init(|| possible_holes(self));
        let rest = &all[all.partition_point(|hole| hole.stop <= span.start)..];
        &rest[..rest.partition_point(|hole| hole.start < span.stop)]
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn span(&self) -> Span {
        Span::new(0, self.len())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.content
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.key == other.key
    }
}

/// The line that holds `offset`, without its line end.
pub fn line_around(text: &str, offset: usize) -> Span {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    Span::new(start, text[offset..].find('\n').map_or(text.len(), |end| offset + end))
}

/// Line and column of `offset`, both from 1, the column in characters.
pub fn position_of(text: &str, offset: usize) -> (usize, usize) {
    let line = line_around(text, offset).start;
    (text[..line].matches('\n').count() + 1, text[line..offset].chars().count() + 1)
}

/// The inverse of [`position_of`]. A column past the end of its line means that end.
pub fn offset_of(text: &str, line: usize, column: usize) -> Option<usize> {
    let start = match line.checked_sub(1)? {
        0 => 0,
        above => text.match_indices('\n').nth(above - 1)?.0 + 1,
    };
    let line = line_around(text, start);
    let within = text[line.range()].char_indices().nth(column.checked_sub(1)?);
    Some(within.map_or(line.stop, |(offset, _)| start + offset))
}

/// Where the bytes at `span` in `old` are in `new`, if the change between them left them alone.
pub fn relocate(old: &str, span: Span, new: &str) -> Option<Span> {
    relocate_all(old, &[span], new)[0]
}

/// Like [`relocate`], comparing the texts only once.
pub fn relocate_all(old: &str, spans: &[Span], new: &str) -> Vec<Option<Span>> {
    // Lines find the right neighbourhood; bytes then settle what happened inside it.
    let lines = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [old_starts, new_starts] = lines.each_ref().map(|lines| {
        let ends = lines.iter().scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        [0].into_iter().chain(ends).collect::<Vec<_>>()
    });
    let deadline = || Some(Instant::now() + Duration::from_secs(1));
    let mut changes =
        capture_diff_slices_deadline(Algorithm::Patience, &lines[0], &lines[1], deadline());
    changes.retain(|change| !change.old_range().is_empty());
    let bytes = |starts: &[usize], lines: Range<usize>| starts[lines.start]..starts[lines.end];
    let mut details = HashMap::new();
    let follow = |&span: &Span| {
        if span.is_empty() && span.start == old.len() {
            return Some(Span::at(new.len(), 0));
        }
        let index = changes.partition_point(|it| old_starts[it.old_range().end] <= span.start);
        let change = changes.get(index)?;
        let (was, now) =
            (bytes(&old_starts, change.old_range()), bytes(&new_starts, change.new_range()));
        let inner = Span::new(span.start - was.start, span.stop - was.start);
        let details = details.entry(index).or_insert_with(|| {
            let (was, now) = (old[was].as_bytes(), new[now.clone()].as_bytes());
            capture_diff_slices_deadline(Algorithm::Myers, was, now, deadline())
        });
        details
            .iter()
            .filter(|change| change.tag() == DiffTag::Equal)
            .map(|change| (change.old_range(), change.new_range()))
            .find(|(kept, _)| kept.start <= inner.start && inner.stop <= kept.end)
            .map(|(kept, to)| {
                Span::at(now.start + to.start + inner.start - kept.start, inner.range().len())
            })
    };
    spans.iter().map(follow).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let text = "a\n𝕜𝕜 sorry\n";
        let offset = text.find("sorry").unwrap();
        assert_eq!(position_of(text, offset), (2, 4));
        assert_eq!(offset_of(text, 2, 4), Some(offset));
        assert_eq!(offset_of(text, 1, 80), Some(1));
        assert_eq!(offset_of(text, 9, 1), None);
        assert_eq!(offset_of(text, 0, 1), None);
    }

    #[test]
    fn a_hole_is_followed_through_changes_on_both_sides() {
        let old = "theorem a : P := sorry\ntheorem b : Q := sorry\ntheorem c : R := sorry\n";
        let new =
            "-- é\ntheorem a : P := p\ntheorem b :  Q := sorry -- x\ntheorem c : S := sorry\n";
        let at = |text: &str| Span::at(text.find("Q := sorry").unwrap() + 5, 5);
        assert_eq!(relocate(old, at(old), new), Some(at(new)));
        assert_eq!(relocate(old, Span::at(17, 5), new), None);
    }
}

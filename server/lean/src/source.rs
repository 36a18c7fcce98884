//! A file as its user saves it, and how edits to Lean's view of it map back.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use crate::text::{Edit, Span, Text, apply_edits};
use crate::{Error, Result, VerifiedProof};

/// Far above real files: the largest in Mathlib and in Lean itself are under 1 MB.
const MAX_MEGABYTES: u64 = 16;
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Debug, Clone)]
pub struct Source {
    raw: String,
    text: Text,
}

/// Reads a file whole, refusing one past the size limit.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    // A device or a pipe has no size to look at first.
    let (limit, mut bytes) = (MAX_MEGABYTES << 20, Vec::new());
    let read = fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(Error::at(path))? as u64 > limit {
        return Err(Error::TooLarge(path.to_owned(), MAX_MEGABYTES));
    }
    Ok(bytes)
}

pub fn read_text_file(path: &Path) -> Result<String> {
    String::from_utf8(read_file(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Error::NotUtf8(path.to_owned(), valid.split(|&byte| byte == b'\n').count())
    })
}

impl Source {
    pub fn new(raw: String) -> Source {
        let content = raw.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&raw).replace("\r\n", "\n");
        Source { text: Text::new(&content), raw }
    }

    pub fn read(path: &Path) -> Result<Source> {
        let raw = read_text_file(path)?;
        // To Lean such a file is one line, and a first comment would hide every hole.
        if raw.trim_end().contains('\r') && !raw.trim_end().contains('\n') {
            return Err(Error::OldMacLines(path.to_owned()));
        }
        Ok(Source::new(raw))
    }

    pub fn raw(&self) -> &str {
        &self.raw
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    fn mark_length(&self) -> usize {
        if self.raw.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }
    }

    /// From an offset in [`Source::text`] to one in [`Source::raw`].
    pub fn raw_offset(&self, offset: usize) -> usize {
        let mut raw = offset + self.mark_length();
        for (line_end, _) in self.raw.match_indices("\r\n") {
            if line_end >= raw {
                break;
            }
            raw += 1;
        }
        raw
    }

    /// The inverse of [`Source::raw_offset`].
    pub fn text_offset(&self, raw: usize) -> usize {
        raw.saturating_sub(self.mark_length()) - self.raw[..raw].matches("\r\n").count()
    }

    pub fn text_span(&self, raw: Span) -> Span {
        Span::new(self.text_offset(raw.start), self.text_offset(raw.stop))
    }

    /// The same edit on the raw text, with the line end that is in use where it lands.
    pub fn raw_edit(&self, edit: &Edit) -> Edit {
        let span = Span::new(self.raw_offset(edit.span.start), self.raw_offset(edit.span.stop));
        let nearest = self.raw[span.start..].find('\n').map(|end| span.start + end);
        let line_end = nearest.or_else(|| self.raw.rfind('\n'));
        let is_crlf = line_end.is_some_and(|end| self.raw[..end].ends_with('\r'));
        Edit {
            span,
            text: if is_crlf { edit.text.replace('\n', "\r\n") } else { edit.text.clone() },
        }
    }

    /// The edits to the raw text that put `proof` in; none if it was verified on another text.
    pub fn edits_for(&self, proof: &VerifiedProof) -> Option<Vec<Edit>> {
        let edits = proof.edits().iter().map(|edit| self.raw_edit(edit));
        (*proof.before().text() == self.text).then(|| edits.collect())
    }

    /// This file with `proof` put in.
    pub fn with(&self, proof: &VerifiedProof) -> Option<Source> {
        Some(Source::new(apply_edits(&self.raw, &self.edits_for(proof)?)))
    }

    /// A unified diff to `new`, for the file that the user knows as `name`.
    pub fn diff(&self, name: &Path, new: &Source) -> String {
        let (diff, name) = (similar::TextDiff::from_lines(&self.raw, &new.raw), name.display());
        diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
    }

    /// Replaces the file atomically if it still holds `self`; returns whether it did.
    pub fn replace_on_disk(&self, path: &Path, new: &Source) -> Result<bool> {
        // Renaming onto a symbolic link would replace the link.
        let path = &path.canonicalize().map_err(Error::at(path))?;
        check_writable(path)?;
        let metadata = path.metadata().map_err(Error::at(path))?;
        let staged = (|| {
            let folder = path.parent().unwrap_or(path);
            let mut staged = tempfile::Builder::new().prefix(".amends-").tempfile_in(folder)?;
            staged.write_all(new.raw.as_bytes())?;
            crate::platform::copy_ownership(&metadata, staged.as_file())?;
            staged.as_file().sync_all()?;
            Ok(staged)
        })();
        let staged = staged.map_err(Error::at(path))?;
        // The lock orders our own writers. The comparison, made last, is against everyone else.
        let lock = fs::OpenOptions::new().append(true).open(path).map_err(Error::at(path))?;
        crate::platform::lock_advisory(&lock).map_err(Error::at(path))?;
        if fs::read(path).map_err(Error::at(path))? != self.raw.as_bytes() {
            return Ok(false);
        }
        staged.persist(path).map_err(|error| Error::at(path)(error.error))?;
        Ok(true)
    }
}

/// Refuses a file that its user marked read-only, even where we would be allowed to replace it.
pub fn check_writable(path: &Path) -> Result<()> {
    let is_marked = path.metadata().map_err(Error::at(path))?.permissions().readonly();
    if is_marked || fs::OpenOptions::new().append(true).open(path).is_err() {
        return Err(Error::ReadOnly(path.to_owned()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_raw_edit_is_the_same_edit(
            raw in "\u{feff}?(a|𝕜| |\n|\r\n){0,30}",
            ends in any::<[prop::sample::Index; 2]>(),
            text in "(b|\n){0,5}",
        ) {
            let source = Source::new(raw);
            let stops = (0..=source.text.len()).filter(|&at| source.text.is_char_boundary(at));
            let stops = stops.collect::<Vec<_>>();
            let [a, b] = ends.map(|end| *end.get(&stops));
            let edit = Edit { span: Span::new(a.min(b), a.max(b)), text };
            let edited = Source::new(apply_edits(&source.raw, &[source.raw_edit(&edit)]));
            prop_assert_eq!(&**edited.text(), apply_edits(source.text(), &[edit]));
            prop_assert_eq!(source.text_offset(source.raw_offset(a)), a);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_file_without_end_is_refused() {
        std::assert_matches!(read_text_file(Path::new("/dev/zero")), Err(Error::TooLarge(..)));
    }

    #[test]
    fn a_file_that_changed_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("A.lean");
        fs::write(&path, "theirs").unwrap();
        let (old, new) = (Source::new("old".into()), Source::new("ours".into()));
        assert!(!old.replace_on_disk(&path, &new).unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

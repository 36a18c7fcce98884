//! Which prose a selection means, and where its statement goes.

use amends_lean::outline::{Header, declarations};
use amends_lean::scan::{Kind, Token, code_tokens, tokens};
use amends_lean::text::line_around;
use amends_lean::{Edit, Span};

#[derive(Debug, Clone, PartialEq)]
pub struct Placement {
    pub prose: String,
    /// What the statement replaces: nothing, or a comment that is all in its docstring.
    pub span: Span,
}

/// The comment that `selection` is in. A run of line comments counts as one.
fn comment_around(text: &str, selection: Span) -> Option<(Span, Vec<Token<'_>>)> {
    let is_line = |token: &Token| token.text.starts_with("--");
    let mut block: Vec<Token> = Vec::new();
    for token in tokens(text) {
        let joins = block.last().is_some_and(|last| {
            let starts_line =
                text[line_around(text, last.span.start).start..last.span.start].trim().is_empty();
            let between = &text[last.span.stop..token.span.start];
            is_line(last) && is_line(&token) && starts_line && between.matches('\n').count() == 1
        });
        if !joins {
            if block.last().is_some_and(|last| last.span.stop >= selection.start) {
                break;
            }
            block.clear();
        }
        if matches!(token.kind, Kind::Comment | Kind::Docstring) {
            block.push(token);
        } else if token.span.start > selection.start {
            return None;
        }
    }
    let span = Span::new(block.first()?.span.start, block.last()?.span.stop);
    let is_inside = |span: Span| {
        span.touches(selection.start)
            && text[span.stop.min(selection.stop)..selection.stop].trim().is_empty()
    };
    let margin = line_around(text, span.start).start;
    let is_alone = text[margin..span.start].trim().is_empty();
    is_inside(if is_alone && !selection.is_empty() { Span::new(margin, span.stop) } else { span })
        .then_some((span, block))
}

/// The words of `comment` that lie in `within`.
fn words_of<'a>(text: &'a str, comment: &Token, within: Span) -> &'a str {
    let (opening, closing) = match comment.kind {
        Kind::Docstring => (3, 2),
        _ if comment.text.starts_with("--") => (2, 0),
        _ => (2, 2),
    };
    let start = within.start.max(comment.span.start + opening);
    text.get(start..within.stop.min(comment.span.stop - closing)).unwrap_or_default().trim()
}

/// For a selection in a comment or docstring of a Lean file. A cursor means the whole comment.
pub fn comment_at(text: &str, selection: Span) -> Option<Placement> {
    let (comment, parts) = comment_around(text, selection)?;
    let read = |within| {
        let lines = parts.iter().map(|part| words_of(text, part, within));
        lines.collect::<Vec<_>>().join("\n").trim().to_owned()
    };
    let prose = read(if selection.is_empty() { comment } else { selection });
    let after = text[comment.stop..].trim_start_matches(' ');
    let is_detached = after.trim().is_empty() || after.starts_with("\n\n");
    let owner = declarations(text).into_iter().find(|it| {
        let line_end = line_around(text, it.span.stop).stop;
        let is_dangling =
            it.span.start == comment.start && is_detached && is_followed_by_docstring(after);
        it.span.start <= comment.start && comment.start <= line_end && !is_dangling
    });
    // The outline knows nothing of `macro` and the like, which take docstrings too.
    let documents_next = parts[0].text.starts_with("/--") && !is_followed_by_docstring(after);
    let header_end = Header::parse(text).1;
    let span = match owner {
        _ if comment.start < header_end => Span::at(line_around(text, header_end).stop, 0),
        Some(declaration) => Span::at(above_prefixes(text, declaration.span.start), 0),
        // It may be about the declaration below it, which then keeps it.
        None if !is_detached || documents_next => {
            Span::at(line_around(text, comment.start).start, 0)
        }
        None if prose == read(comment)
            && !parts[0].text.starts_with("/-!")
            && super::docstring(&prose).contains(&prose) =>
        {
            comment
        }
        None => Span::at(comment.stop, 0),
    };
    (!prose.is_empty()).then_some(Placement { prose, span })
}

fn is_followed_by_docstring(rest: &str) -> bool {
    code_tokens(rest).next().is_none_or(|token| token.kind == Kind::Docstring)
}

/// Where a declaration begins with its `open … in` and comment lines.
fn above_prefixes(text: &str, start: usize) -> usize {
    let mut start = line_around(text, start).start;
    while let Some(above) = start.checked_sub(1).map(|end| line_around(text, end)) {
        let line = text[above.range()].trim_end();
        let is_prefix = line.ends_with(" in") && !line.starts_with(' ');
        let is_comment = line.starts_with("--") && !line.contains("-/");
        if !is_prefix && !is_comment {
            break;
        }
        start = above.start;
    }
    start
}

/// The selection in a Markdown or TeX text. A cursor means its paragraph.
pub fn paragraph_at(text: &str, selection: Span) -> &str {
    if !selection.is_empty() {
        return text[selection.range()].trim();
    }
    let start = text[..selection.start].rfind("\n\n").map_or(0, |at| at + 2);
    let stop = text[selection.start..].find("\n\n").map_or(text.len(), |at| selection.start + at);
    text[start..stop].trim()
}

/// The last place for a declaration that is still inside the namespaces at the end of the file.
pub fn end_of_file(text: &str) -> usize {
    let mut kept = text.trim_end();
    // An `end` with no name may close one of these, and not a section.
    let has_mutual = code_tokens(text).any(|token| token.text == "mutual");
    while let line = line_around(kept, kept.len())
        && line.start > 0
        && kept[line.range()].split(' ').next() == Some("end")
        && (!has_mutual || code_tokens(&kept[line.range()]).count() > 1)
    {
        kept = kept[..line.start].trim_end();
    }
    kept.len()
}

impl Placement {
    /// At or just above `offset`, so that no declaration is cut in two.
    pub fn near(text: &str, offset: usize, prose: &str) -> Placement {
        let offset = offset.max(Header::parse(text).1);
        let inside = declarations(text).into_iter().find(|it| it.span.range().contains(&offset));
        let comment = tokens(text).find(|it| it.span.start < offset && offset < it.span.stop);
        let offset = match inside {
            Some(declaration) => above_prefixes(text, declaration.span.start),
            None if comment.is_none() && text[..offset].ends_with('\n') => offset,
            None => line_around(text, comment.map_or(offset, |it| it.span.stop)).stop,
        };
        Placement { prose: prose.to_owned(), span: Span::at(offset, 0) }
    }

    /// Puts `code` here, between blank lines.
    pub fn edit(&self, text: &str, code: &str) -> Edit {
        let (before, after) = (&text[..self.span.start], &text[self.span.stop..]);
        let missing = |kept: &str, all: &str, wanted: usize| {
            "\n".repeat(wanted.saturating_sub(all.len() - kept.len()))
        };
        let above = if before.is_empty() {
            String::new()
        } else {
            missing(before.trim_end_matches('\n'), before, 2)
        };
        let below = missing(
            after.trim_start_matches('\n'),
            after,
            if after.trim().is_empty() { 1 } else { 2 },
        );
        Edit { span: self.span, text: format!("{above}{code}{below}") }
    }
}

#[cfg(test)]
mod tests {
    use amends_lean::text::apply_edits;

    use super::*;

    /// The selection is between two `§`; one is a cursor.
    fn formalized(marked: &str) -> Option<String> {
        let (start, stop) = (marked.find('§').unwrap(), marked.rfind('§').unwrap());
        let text = marked.replace('§', "");
        let place =
            comment_at(&text, Span::new(start, if stop > start { stop - 2 } else { start }))?;
        Some(apply_edits(&text, &[place.edit(&text, &format!("<{}>", place.prose))]))
    }

    #[test]
    fn a_comment_gives_way_only_if_all_of_it_is_kept() {
        for (marked, expected) in [
            ("-- a\n-- b§ c\n\ndef f := 1\n", "<a\nb c>\n\ndef f := 1\n"),
            ("def f := 1\n\n/-- a§ b -/\n", "def f := 1\n\n<a b>\n"),
            ("def f := 1\n\n§-- a b\n§", "def f := 1\n\n<a b>\n"),
            ("/- a. §b.§ -/", "/- a. b. -/\n\n<b.>\n"),
            ("/- a /- b§ -/ -/", "/- a /- b -/ -/\n\n<a /- b -/>\n"),
            ("/-! §a -/\n", "/-! a -/\n\n<a>\n"),
            ("open A in\n/-- §a -/\ndef f := 1\n", "<a>\n\nopen A in\n/-- a -/\ndef f := 1\n"),
            ("/-- §a -/\n\ndef f := 1\n", "<a>\n\n/-- a -/\n\ndef f := 1\n"),
            ("/-- §a -/\n\nsyntax b : c\n", "<a>\n\n/-- a -/\n\nsyntax b : c\n"),
            ("-- §a\ndef f := 1\n", "<a>\n\n-- a\ndef f := 1\n"),
            ("def f := 1 -- §a\n", "<a>\n\ndef f := 1 -- a\n"),
            ("/- §a -/\nimport A\n", "/- a -/\nimport A\n\n<a>\n"),
        ] {
            assert_eq!(formalized(marked).as_deref(), Some(expected), "{marked}");
        }
        for marked in ["-- a\ndef §f := 1", "-- §a\ndef f§ := 1", "def s := \"-- §a\"", "-- a\n\n§"]
        {
            assert_eq!(formalized(marked), None, "{marked}");
        }
    }

    #[test]
    fn the_end_of_a_file_is_inside_its_namespaces() {
        let text = "namespace A\ndef f := 1\n\nend A\n";
        assert_eq!(&text[..end_of_file(text)], "namespace A\ndef f := 1");
        let text = "namespace A\nmutual\ndef f := 1\nend\nend A\n";
        assert_eq!(&text[end_of_file(text)..], "\nend A\n");
    }
}

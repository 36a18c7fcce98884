//! A file's imports, declarations and holes, as far as its tokens show them.

use serde::Serialize;

use crate::scan::{Kind, Token, code_tokens, tokens, words};
use crate::text::Span;

pub const HOLE_WORDS: [&str; 2] = ["sorry", "admit"];

const DECLARATIONS: [&str; 11] = [
    "theorem",
    "lemma",
    "def",
    "abbrev",
    "instance",
    "example",
    "opaque",
    "axiom",
    "structure",
    "class",
    "inductive",
];
const MODIFIERS: [&str; 11] = [
    "private",
    "protected",
    "public",
    "noncomputable",
    "partial",
    "unsafe",
    "nonrec",
    "meta",
    "local",
    "scoped",
    "@",
];
/// Words that go on with a declaration even at the start of a line.
const CONTINUATIONS: [&str; 7] =
    ["termination_by", "decreasing_by", "where", "deriving", "by", "calc", "sorry"];

/// In the form that Lake takes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub imports: Vec<Import>,
    pub is_module: bool,
    #[serde(skip)]
    pub is_prelude: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Import {
    pub module: String,
    import_all: bool,
    is_exported: bool,
    is_meta: bool,
}

impl Header {
    /// The header, and the offset at which it ends.
    pub fn parse(text: &str) -> (Header, usize) {
        let mut tokens = code_tokens(text).peekable();
        let mut take = |word: &str| tokens.next_if(|token| word.is_empty() || token.text == word);
        let (module, prelude) = (take("module"), take("prelude"));
        let mut end = prelude.or(module).map_or(0, |token| token.span.stop);
        let is_module = module.is_some();
        let mut imports = Vec::new();
        loop {
            let (is_public, is_meta) = (take("public").is_some(), take("meta").is_some());
            let Some(_) = take("import") else { break };
            let import_all = take("all").is_some();
            let Some(name) = take("").filter(|name| name.kind == Kind::Word) else { break };
            end = name.span.stop;
            let is_exported = is_public || !is_module;
            imports.push(Import { module: name.text.to_owned(), import_all, is_exported, is_meta });
        }
        (Header { imports, is_module, is_prelude: prelude.is_some() }, end)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    /// From its docstring, attributes or modifiers to its last token.
    pub span: Span,
    pub keyword: Span,
    /// An `example` has none, and an instance may have none.
    pub name: Option<Span>,
    /// From the keyword up to the `:=`, `where` or `|` that starts the body.
    pub statement: Span,
    pub holes: Vec<Span>,
}

impl Declaration {
    /// The statement's tokens, so that a change of layout or comments is no change.
    pub fn statement_words(&self, text: &str) -> String {
        words(&text[self.statement.range()])
    }
}

pub fn declarations(text: &str) -> Vec<Declaration> {
    let tokens = code_tokens(text).collect::<Vec<_>>();
    let starts_line = |token: &Token| text[..token.span.start].ends_with('\n');
    let mut found: Vec<Declaration> = Vec::new();
    let (mut is_open, mut in_statement) = (false, false);
    // Where the docstring and modifiers that were just passed began.
    let mut lead = None;
    let mut index = 0;
    let (mut depth, mut lets) = (0, 0);
    while let Some(token) = tokens.get(index) {
        let previous = index.checked_sub(1).map(|index| tokens[index]);
        let next = tokens.get(index + 1);
        let is_glued = |to: Option<Token>| to.is_some_and(|to| to.span.stop == token.span.start);
        let is_quoted = is_glued(previous.filter(|it| matches!(it.text, "`" | ".")));
        let opens = |bracket| next.is_some_and(|next| next.text == bracket);
        let is_lead = token.kind == Kind::Docstring && !token.text.starts_with("/-!")
            || MODIFIERS.contains(&token.text) && (token.text != "@" || opens("["));
        let is_keyword = DECLARATIONS.contains(&token.text)
            && !is_quoted
            && !previous.is_some_and(|it| matches!(it.text, "[" | "," | "deriving" | "class"));
        let mut last = index;
        if token.text == "`" && opens("(") || token.text == "@" && opens("[") {
            last = closing(&tokens, index + 1);
        }

        if is_keyword {
            let name = next.filter(|next| next.kind == Kind::Word && token.text != "example");
            found.push(Declaration {
                span: Span::new(lead.unwrap_or(token.span.start), token.span.stop),
                keyword: token.span,
                name: name.map(|name| name.span),
                statement: token.span,
                holes: Vec::new(),
            });
            (is_open, in_statement, depth, lets) = (true, true, 0, 0);
        } else if starts_line(token) && is_command_start(token) {
            is_open = false;
        }
        lead = if is_lead { lead.or(Some(token.span.start)) } else { None };

        if let Some(declaration) = found.last_mut().filter(|_| is_open && !is_lead) {
            declaration.span.stop = tokens[last].span.stop;
            depth += token.nesting();
            // A `let` in a statement has a `:=` of its own; an absolute value has bars.
            match token.text {
                "let" | "have" | "letI" | "haveI" if depth == 0 => lets += 1,
                ":=" if depth == 0 && lets > 0 => lets -= 1,
                ":=" | "where" if depth == 0 => in_statement = false,
                "|" if depth == 0
                    && !is_glued(previous)
                    && text[token.span.stop..].starts_with(' ') =>
                {
                    in_statement = false;
                }
                _ => {}
            }
            if in_statement {
                declaration.statement.stop = token.span.stop;
            }
        }
        // An unindented proof line looks like a command, so a hole joins the last declaration.
        if HOLE_WORDS.contains(&token.text)
            && !is_quoted
            && let Some(declaration) = found.last_mut()
        {
            declaration.holes.push(token.span);
            declaration.span.stop = token.span.stop;
            is_open = true;
        }
        index = last + 1;
    }
    found
}

fn is_command_start(token: &Token) -> bool {
    match token.kind {
        Kind::Word => !CONTINUATIONS.contains(&token.text),
        Kind::Symbol => matches!(token.text, "#" | "@"),
        _ => token.kind == Kind::Docstring,
    }
}

/// The index of the bracket that closes the one at `open`, or of the last token.
fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += token.nesting();
        depth == 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len() - 1, |length| open + length)
}

/// The declaration that holds `offset`.
pub fn declaration_at(text: &str, offset: usize) -> Option<Declaration> {
    declarations(text).into_iter().rev().find(|declaration| declaration.span.touches(offset))
}

/// Every place that Lean might take for a hole. Lean has the last word, so this errs towards more.
pub fn possible_holes(text: &str) -> Vec<Span> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut spans = HOLE_WORDS
        .iter()
        .flat_map(|word| text.match_indices(word))
        .map(|(start, word)| Span::at(start, word.len()))
        .filter(|span| {
            !text[..span.start].ends_with(is_word) && !text[span.stop..].starts_with(is_word)
        })
        .collect::<Vec<_>>();
    if spans.is_empty() {
        return spans;
    }
    spans.sort_by_key(|span| span.start);
    // Dashes that touch other text may be part of a project's own notation, such as `|--`.
    let comments = tokens(text)
        .filter(|token| matches!(token.kind, Kind::Comment | Kind::Docstring))
        .filter(|token| !text[..token.span.start].ends_with(|c: char| !c.is_whitespace()))
        .map(|token| token.span)
        .collect::<Vec<_>>();
    spans.retain(|span| {
        let next = comments.partition_point(|comment| comment.stop <= span.start);
        comments.get(next).is_none_or(|comment| comment.start > span.start)
    });
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Source, soup};

    #[test]
    fn headers_are_read_through_comments() {
        let text = "/- c -/ module\npublic import A.B -- d\nmeta import all «C D»\npublic section";
        let (header, end) = Header::parse(text);
        let imports = header.imports.iter().map(|it| (&*it.module, it.is_exported, it.is_meta));
        assert_eq!(imports.collect::<Vec<_>>(), [("A.B", true, false), ("«C D»", false, true)]);
        assert_eq!(&text[end..], "\npublic section");
    }

    #[test]
    fn declarations_own_their_holes() {
        let text = "/-- sorry -/\n@[simp] private theorem a (n := 1) : let x := 1; |x| = 1 := by\n  \
            sorry\n\nmacro \"m\" : tactic => `(tactic| sorry)\nattribute [instance] f\n\
            example : True := by admit\ndef f : Nat → Nat\n| 0 => Foo.sorry\n| _ => sorry\n#check f";
        let found = declarations(text);
        let view = found.iter().map(|it| {
            (it.name.map(|name| &text[name.range()]), &text[it.statement.range()], it.holes.len())
        });
        let expected = [
            (Some("a"), "theorem a (n := 1) : let x := 1; |x| = 1", 1),
            (None, "example : True", 1),
            (Some("f"), "def f : Nat → Nat", 1),
        ];
        assert_eq!(view.collect::<Vec<_>>(), expected);
        assert_eq!(found[0].span, Span::new(0, text.find("\n\nmacro").unwrap()));
        assert!(text[found[2].span.range()].ends_with("_ => sorry"));
    }

    /// Searching anew for each closer would take some 10¹⁰ steps.
    #[test]
    fn what_never_closes_is_read_once() {
        for opener in ["(", "@[", "`(", "/- ", "«", "\\\"", "r#\"", "'\\", "let "] {
            let text = format!("import A\ndef a := sorry {}", opener.repeat(100_000));
            assert_eq!(declarations(&text).len(), 1, "{opener}");
            assert_eq!(possible_holes(&text).len(), 1, "{opener}");
        }
    }

    proptest! {
        #[test]
        fn declarations_are_in_order_and_hold_their_parts(text in soup(40)) {
            let mut end = 0;
            for Declaration { span, keyword, statement, holes, .. } in declarations(&text) {
                let mut stops = vec![end, span.start, keyword.start, keyword.stop];
                stops.extend(holes.iter().flat_map(|hole| [hole.start, hole.stop]));
                stops.push(span.stop);
                prop_assert!(stops.is_sorted() && stops.iter().all(|&at| text.is_char_boundary(at)));
                prop_assert!(statement.start == keyword.start && statement.stop <= span.stop);
                prop_assert!(holes.iter().all(|hole| HOLE_WORDS.contains(&&text[hole.range()])));
                end = span.stop;
            }
        }

        #[test]
        fn a_header_is_the_same_without_what_follows(start in "(module )?(import A\n)?(import )?", rest in soup(12)) {
            let text = start + &rest;
            let (header, end) = Header::parse(&text);
            prop_assert_eq!(Header::parse(&text[..end]), (header, end));
        }

        #[test]
        fn possible_holes_are_the_same_in_a_file_saved_with_crlf(text in soup(30), start in 0..60usize, length in 0..60usize) {
            let saved = Source::new(format!("\u{feff}{}", text.replace('\n', "\r\n")));
            let (span, mut holes) = (Span::at(start, length), possible_holes(&text));
            holes.retain(|hole| hole.overlaps(span));
            prop_assert_eq!(saved.text().possible_holes_in(span), &holes[..]);
            for hole in holes {
                let raw = saved.raw_offset(hole.start)..saved.raw_offset(hole.stop);
                prop_assert_eq!(&saved.raw()[raw], &text[hole.range()]);
            }
        }
    }
}

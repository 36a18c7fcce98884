//! Splits Lean text into words and symbols, passing over comments and literals.
//!
//! This answers at once and without Lean, for editors and for choosing files. It never decides
//! that something is proved.

use crate::text::Span;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a number, or a name with all its dots.
    Word,
    Symbol,
    Literal,
    Comment,
    Docstring,
    /// A comment or string that runs to the end of the text.
    Unclosed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" | "⟨" | "⦃" => 1,
            ")" | "]" | "}" | "⟩" | "⦄" => -1,
            _ => 0,
        }
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = text[offset..].trim_start();
        let start = text.len() - rest.len();
        let (kind, length) = first_token(rest, text[..start].chars().next_back())?;
        offset = start + length;
        Some(Token { kind, text: &rest[..length], span: Span::at(start, length) })
    })
}

/// The tokens that Lean's parser sees.
pub fn code_tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(text).filter(|token| token.kind != Kind::Comment)
}

/// The tokens of `code` with one blank between them, so that layout and comments make no difference.
pub fn words(code: &str) -> String {
    code_tokens(code).map(|token| token.text).collect::<Vec<_>>().join(" ")
}

/// `code` without comments, docstrings and blank lines.
pub fn without_comments(code: &str) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for comment in tokens(code).filter(|it| matches!(it.kind, Kind::Comment | Kind::Docstring)) {
        kept += &code[end..comment.span.start];
        end = comment.span.stop;
    }
    kept += &code[end..];
    let lines = kept.lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn first_token(rest: &str, previous: Option<char>) -> Option<(Kind, usize)> {
    let first = rest.chars().next()?;
    let closed =
        |kind, length: Option<usize>| length.map_or((Kind::Unclosed, rest.len()), |n| (kind, n));
    Some(if rest.starts_with("--") {
        (Kind::Comment, rest.find('\n').unwrap_or(rest.len()))
    } else if rest.starts_with("/-") {
        let is_doc = rest.starts_with("/--") || rest.starts_with("/-!");
        closed(if is_doc { Kind::Docstring } else { Kind::Comment }, block_comment_length(rest))
    } else if first == '"' {
        closed(Kind::Literal, string_length(rest))
    } else if let Some(fence) = raw_string_fence(rest) {
        let body = fence.len() + 1;
        closed(Kind::Literal, rest[body..].find(&fence).map(|end| body + end + fence.len()))
    } else if let Some(length) = character_length(rest).filter(|_| previous != Some(']')) {
        (Kind::Literal, length)
    } else if first == '«' || starts_word(first) {
        (Kind::Word, word_length(rest))
    } else if rest.starts_with(":=") || rest.starts_with("=>") {
        (Kind::Symbol, 2)
    } else {
        (Kind::Symbol, first.len_utf8())
    })
}

fn block_comment_length(rest: &str) -> Option<usize> {
    let (bytes, mut depth, mut at) = (rest.as_bytes(), 1, 3);
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/-" => (depth, at) = (depth + 1, at + 2),
            b"-/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

fn string_length(rest: &str) -> Option<usize> {
    let mut characters = rest.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => drop(characters.next()),
            (at, '"') => return Some(at + 1),
            _ => {}
        }
    }
}

/// For `r##"…`, the `"##` that ends it.
fn raw_string_fence(rest: &str) -> Option<String> {
    let after = rest.strip_prefix('r')?;
    let hashes = after.len() - after.trim_start_matches('#').len();
    after[hashes..].starts_with('"').then(|| format!("\"{}", &after[..hashes]))
}

fn character_length(rest: &str) -> Option<usize> {
    let mut characters = rest.strip_prefix('\'')?.char_indices();
    let end = match characters.next()? {
        (_, '\\') => characters.skip(1).take(6).find(|&(_, next)| next == '\'')?,
        _ => characters.next().filter(|&(_, next)| next == '\'')?,
    };
    Some(end.0 + 2)
}

/// Lean's letters: ASCII, Greek but for its binders, and the letter-like and mathematical blocks.
fn starts_word(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, '_' | 'À'..='ſ' | 'Α'..='ϻ' | 'ἀ'..='῾' | '℀'..='⅏' | '𝒜'..='𝖟')
            && !matches!(c, 'λ' | 'Π' | 'Σ' | '×' | '÷')
}

fn word_length(rest: &str) -> usize {
    let mut characters = rest.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        let next = characters.peek().map(|&(_, next)| next);
        match c {
            '«' => drop(characters.find(|&(_, c)| c == '»' || c == '\n')),
            // In `sorry.1` the word is `sorry`; in `Foo.sorry` it is the whole name.
            '.' if next.is_some_and(|c| c == '«' || starts_word(c) && !c.is_ascii_digit()) => {}
            '\'' | '!' | '?' | '₀'..='₉' | 'ₐ'..='ₜ' | 'ᵢ'..='ᵪ' | 'ⱼ' => {}
            c if starts_word(c) => {}
            _ => return at,
        }
    }
    rest.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn comments_and_literals_hide_their_words() {
        let text = r##"a /- b /- c -/ d -/ "e \" f" '"' r#"g " h"# «i j».k -- l
            xs[0]'m n' 𝕜₁.o p.1"##;
        let words = tokens(text).filter(|token| token.kind == Kind::Word).map(|token| token.text);
        assert_eq!(
            words.collect::<Vec<_>>(),
            ["a", "«i j».k", "xs", "0", "m", "n'", "𝕜₁.o", "p", "1"]
        );
    }

    proptest! {
        #[test]
        fn tokens_cover_everything_but_blanks(text in r##"(/-|-/|--|["'\\r#«».a𝕜 \n])*"##) {
            let joined = tokens(&text).map(|token| token.text).collect::<String>();
            let solid = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(solid(&joined), solid(&text));
        }
    }

    proptest! {
        #[test]
        fn tokens_are_in_order_with_only_blanks_between(text in crate::soup(30)) {
            let mut end = 0;
            for token in tokens(&text) {
                prop_assert_eq!(text[end..token.span.start].trim(), "");
                prop_assert_eq!(&text[token.span.range()], token.text);
                prop_assert!(!token.span.is_empty());
                end = token.span.stop;
            }
            prop_assert_eq!(text[end..].trim(), "");
        }
    }
}

//! Splits Lean text into tokens. It accepts anything, since files are often half written.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Number,
    Symbol,
    Literal,
    Doc,
    ModuleDoc,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub line: u32,
    /// The indentation, if this is the first token on its line.
    pub indent: Option<u32>,
    pub after_space: bool,
}

impl Token<'_> {
    pub fn is_identifier(&self) -> bool {
        self.kind == TokenKind::Identifier
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(&self) -> i32 {
        match self.text {
            "(" | "[" | "{" | "⟨" | "⦃" | "⟦" | "@[" | "#[" => 1,
            ")" | "]" | "}" | "⟩" | "⦄" | "⟧" => -1,
            _ => 0,
        }
    }

    /// The text of a documentation comment.
    pub fn comment(&self) -> &str {
        let inside = &self.text[3..];
        inside.strip_suffix("-/").unwrap_or(inside).trim()
    }
}

/// In bytes; a longer one is cut into several. Each prefix of a name is looked up and kept.
const LONGEST_IDENTIFIER: usize = 1024;

/// Longest first, where one starts another.
const OPERATORS: &[&str] = &[
    "⁻¹'", "<->", "<|>", "<$>", ">>=", "<<<", ">>>", "&&&", "|||", "^^^", "|>.", ":=", "=>", "->",
    "<-", "<=", ">=", "!=", "==", "++", "::", "&&", "||", "<|", "|>", "@[", "#[", "⁻¹", "''", "∑'",
    "∏'", "∫⁻", "∃!", "∀ᶠ", "∃ᶠ", "∀ᵐ", "×ˢ", "→+*", "≃+*", "→*", "→+", "≃*", "≃+", "→ₗ", "≃ₗ",
    "→ₐ", "≃ₐ", "→₀", "<+:", "<:+", "//",
];

fn starts_identifier(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | '_' | '«')
        || matches!(c, 'α'..='ω' | 'Α'..='Ω' | 'ϊ'..='ϻ' | 'ἀ'..='῾' | '℀'..='⅏' | '𝒜'..='𝖟' | 'À'..='ſ')
            && !matches!(c, 'λ' | 'Π' | 'Σ' | '×' | '÷')
}

fn continues_identifier(c: char) -> bool {
    starts_identifier(c) && c != '«'
        || matches!(c, '0'..='9' | '\'' | '!' | '?' | '₀'..='₉' | 'ₐ'..='ₜ' | 'ᵢ'..='ᵪ' | 'ⱼ')
}

fn identifier_length(text: &str) -> usize {
    let text = &text[..text.floor_char_boundary(LONGEST_IDENTIFIER)];
    const WITH_SYMBOLS: &[&str] = &["ℝ≥0∞", "ℝ≥0", "ℚ≥0", "ℕ∞", "Type*", "Sort*"];
    if let Some(name) = WITH_SYMBOLS.iter().find(|name| text.starts_with(**name)) {
        return name.len();
    }
    let mut end = 0;
    loop {
        let rest = &text[end..];
        end += if rest.starts_with('«') {
            let line = rest.lines().next().unwrap_or(rest);
            line.find('»').map_or('«'.len_utf8(), |at| at + '»'.len_utf8())
        } else {
            rest.find(|c| !continues_identifier(c)).unwrap_or(rest.len())
        };
        match text[end..].strip_prefix('.') {
            Some(next) if next.starts_with(starts_identifier) => end += 1,
            _ => return end,
        }
    }
}

fn comment_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    // The third character of `/--` cannot begin the closing `-/`.
    let (mut depth, mut at) = (1, if text.starts_with("/--") { 3 } else { 2 });
    while at + 1 < bytes.len() {
        match &bytes[at..at + 2] {
            b"/-" => (depth, at) = (depth + 1, at + 2),
            b"-/" if depth == 1 => return at + 2,
            b"-/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}

/// Literals that were found to have no end. Later ones have none either, so none is looked for.
#[derive(Default)]
struct Unclosed {
    string: bool,
    /// A raw string with this many `#`, or more.
    hashes: Option<usize>,
}

/// The length of the string or character literal that starts `text`.
fn literal_length(text: &str, unclosed: &mut Unclosed) -> Option<usize> {
    let bytes = text.as_bytes();
    match bytes[0] {
        b'"' if !unclosed.string => {
            let mut at = 1;
            while bytes.get(at).is_some_and(|&byte| byte != b'"') {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            unclosed.string = at >= bytes.len();
            (!unclosed.string).then_some(at + 1)
        }
        b'r' => {
            let hashes = bytes[1..].iter().take_while(|&&byte| byte == b'#').count();
            let inside = text[1 + hashes..].strip_prefix('"')?;
            if unclosed.hashes.is_some_and(|least| hashes >= least) {
                return None;
            }
            let end = inside.find(&format!("\"{}", "#".repeat(hashes)));
            if end.is_none() {
                unclosed.hashes = Some(hashes);
            }
            Some(end? + 3 + 2 * hashes)
        }
        b'\'' if bytes.get(1) == Some(&b'\\') => {
            Some(bytes.iter().skip(3).take(6).position(|&byte| byte == b'\'')? + 4)
        }
        b'\'' => {
            let c = text[1..].chars().next().filter(|&c| c != '\'')?;
            text[1 + c.len_utf8()..].starts_with('\'').then(|| c.len_utf8() + 2)
        }
        _ => None,
    }
}

/// The kind and length of what starts `rest`. Spaces and plain comments have no kind.
fn next_token(rest: &str, first: char, unclosed: &mut Unclosed) -> (Option<TokenKind>, usize) {
    let until = |end: fn(char) -> bool| rest.find(end).unwrap_or(rest.len());
    if first.is_whitespace() {
        (None, until(|c| !c.is_whitespace()))
    } else if rest.starts_with("--") {
        (None, until(|c| c == '\n'))
    } else if rest.starts_with("/-") {
        let kind = match rest.as_bytes().get(2) {
            Some(b'-') => Some(TokenKind::Doc),
            Some(b'!') => Some(TokenKind::ModuleDoc),
            _ => None,
        };
        (kind, comment_length(rest))
    } else if let Some(length) = literal_length(rest, unclosed) {
        (Some(TokenKind::Literal), length)
    } else if starts_identifier(first) {
        (Some(TokenKind::Identifier), identifier_length(rest))
    } else if first.is_ascii_digit() {
        (Some(TokenKind::Number), until(|c| !c.is_ascii_digit()))
    } else {
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        (Some(TokenKind::Symbol), operator.map_or(first.len_utf8(), |operator| operator.len()))
    }
}

pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut unclosed) = (Vec::new(), Unclosed::default());
    let (mut rest, mut line, mut indent, mut after_space) = (text, 1, Some(0), true);
    while let Some(first) = rest.chars().next() {
        let (kind, length) = next_token(rest, first, &mut unclosed);
        let (text, after) = rest.split_at(length);
        if let Some(kind) = kind {
            tokens.push(Token { kind, text, line, indent: indent.take(), after_space });
        } else if let Some(at) = text.rfind('\n') {
            indent = Some((length - at - 1) as u32);
        }
        after_space = kind.is_none();
        line += text.bytes().filter(|&byte| byte == b'\n').count() as u32;
        rest = after;
    }
    tokens
}

/// Drops the quotes that a component needs only because it is a keyword, as Lean does in a full name.
pub fn unquote(name: &str) -> String {
    let bare = name.replace(['«', '»'], "");
    let is_plain = bare.starts_with(starts_identifier) && identifier_length(&bare) == bare.len();
    if is_plain { bare } else { name.to_owned() }
}

/// The tokens on one line, without comments.
pub fn join(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens.iter().filter(|token| token.kind != TokenKind::Doc) {
        if token.after_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// The tokens outside all brackets, with their positions. A bracketed group shows as its opener.
pub fn outermost<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (usize, &'t Token<'a>)> {
    let mut depth = 0;
    tokens.iter().enumerate().filter(move |(_, token)| {
        let is_outside = depth == 0;
        depth = (depth + token.nesting()).max(0);
        is_outside
    })
}

/// The position of the first `text` outside all brackets.
pub fn find_outermost(tokens: &[Token], text: &str) -> Option<usize> {
    outermost(tokens).find(|(_, token)| token.text == text).map(|(at, _)| at)
}

/// Splits off the first token or, if it opens a bracket, the whole group.
pub fn split_group<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    tokens.split_at(outermost(tokens).nth(1).map_or(tokens.len(), |(at, _)| at))
}

/// A bracketed group without its brackets.
pub fn inside<'t, 'a>(group: &'t [Token<'a>]) -> &'t [Token<'a>] {
    group.get(1..group.len().saturating_sub(1)).unwrap_or_default()
}

/// Splits at each `separator` outside all brackets.
pub fn split_outermost<'t, 'a>(
    mut tokens: &'t [Token<'a>],
    separator: &str,
) -> Vec<&'t [Token<'a>]> {
    let mut parts = Vec::new();
    while let Some(at) = find_outermost(tokens, separator) {
        parts.push(&tokens[..at]);
        tokens = &tokens[at + 1..];
    }
    parts.push(tokens);
    parts
}

/// Whether the first token is `text`.
pub fn starts_with(tokens: &[Token], text: &str) -> bool {
    tokens.first().is_some_and(|token| token.text == text)
}

//! Splits TeX into tokens, leaving comments out and keeping verbatim text in one piece.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Command,
    Open,
    Close,
    OpenBracket,
    CloseBracket,
    /// `#1`, or `##`.
    Parameter,
    Text,
    Verbatim,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub file: u32,
    pub offset: u32,
    /// From a macro's body. Its file and offset are then those of the call.
    pub is_copied: bool,
}

impl<'a> Token<'a> {
    /// The name, without its backslash.
    pub fn command(&self) -> Option<&'a str> {
        (self.kind == Kind::Command).then(|| &self.text[1..])
    }

    pub fn is_blank(&self) -> bool {
        self.kind == Kind::Text && self.text.trim_start().is_empty()
    }

    pub fn end(&self) -> usize {
        self.offset as usize + self.text.len()
    }
}

const VERBATIM: [&str; 10] = [
    "verbatim",
    "verbatim*",
    "Verbatim",
    "Verbatim*",
    "BVerbatim",
    "lstlisting",
    "minted",
    "filecontents",
    "filecontents*",
    "luacode",
];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

pub fn tokenize(text: &str, file: u32) -> Vec<Token<'_>> {
    let mut tokens = Vec::<Token>::new();
    let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let (kind, length) = match first {
            '%' => {
                offset += comment_length(&text[..offset], rest);
                continue;
            }
            '\\' => command(rest),
            '{' => (Kind::Open, 1),
            '}' => (Kind::Close, 1),
            '[' => (Kind::OpenBracket, 1),
            ']' => (Kind::CloseBracket, 1),
            '#' if rest[1..].starts_with(|c: char| c.is_ascii_digit() || c == '#') => {
                (Kind::Parameter, 2)
            }
            _ => {
                let after = &rest[first.len_utf8()..];
                let length = after.find(['%', '\\', '{', '}', '[', ']', '#']);
                (Kind::Text, first.len_utf8() + length.unwrap_or(after.len()))
            }
        };
        let text = &rest[..length];
        tokens.push(Token { kind, text, file, offset: offset as u32, is_copied: false });
        offset += length;
    }
    tokens
}

/// A comment that is alone on its line takes the line end along, so that it makes no paragraph.
fn comment_length(before: &str, rest: &str) -> usize {
    let Some(end) = rest.find(LINE_ENDS) else { return rest.len() };
    let before = before.trim_end_matches([' ', '\t', '\u{feff}']);
    let is_alone = before.is_empty() || before.ends_with(LINE_ENDS);
    end + usize::from(is_alone) * if rest[end..].starts_with("\r\n") { 2 } else { 1 }
}

fn command(rest: &str) -> (Kind, usize) {
    let is_letter = |c: char| c.is_ascii_alphabetic() || c == '@';
    let length = 1 + rest[1..].find(|c| !is_letter(c)).unwrap_or(rest.len() - 1);
    if length == 1 {
        return (Kind::Command, 1 + rest[1..].chars().next().map_or(0, char::len_utf8));
    }
    let after = &rest[length..];
    let verbatim = match &rest[1..length] {
        "verb" | "lstinline" => inline_verbatim(after),
        // An address may hold a percent sign.
        "url" | "href" if after.starts_with('{') => inline_verbatim(after),
        "begin" => VERBATIM.iter().find_map(|name| {
            after.strip_prefix('{')?.strip_prefix(name)?.strip_prefix('}')?;
            let end = format!("\\end{{{name}}}");
            Some(after.find(&end).map_or(after.len(), |start| start + end.len()))
        }),
        _ => None,
    };
    verbatim.map_or((Kind::Command, length), |more| (Kind::Verbatim, length + more))
}

/// The length of `|…|` or `{…}`. Like TeX, it gives up at the end of the line.
fn inline_verbatim(text: &str) -> Option<usize> {
    let mut chars = text.char_indices().skip(usize::from(text.starts_with('*')));
    let close = match chars.next()?.1 {
        '{' => '}',
        // The command is only named here, as in `\let\code\verb`.
        open if open.is_whitespace() || "}[\\".contains(open) => return None,
        open => open,
    };
    let end = chars.find(|&(_, c)| c == close || LINE_ENDS.contains(&c));
    Some(end.map_or(text.len(), |(at, c)| at + if c == close { c.len_utf8() } else { 0 }))
}

pub fn text_of(tokens: &[Token]) -> String {
    let mut text = String::new();
    let mut after_word = false;
    for token in tokens {
        // Tokens that were apart in the source must not run together as one command.
        if after_word && token.text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            text.push(' ');
        }
        text += token.text;
        after_word = token.command().is_some_and(|name| name.ends_with(char::is_alphabetic));
    }
    text
}

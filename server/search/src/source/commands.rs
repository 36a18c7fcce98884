//! Finds where commands begin and end, from keywords and indentation alone.

use super::lexer::{Token, TokenKind, inside, split_group, split_outermost, starts_with};

const MODIFIERS: &[&str] = &[
    "private",
    "protected",
    "public",
    "noncomputable",
    "unsafe",
    "partial",
    "nonrec",
    "meta",
    "scoped",
    "local",
];
/// These begin a command however far they are indented.
const DECLARING: &[&str] = &[
    "theorem",
    "lemma",
    "def",
    "abbrev",
    "instance",
    "structure",
    "class",
    "inductive",
    "axiom",
    "opaque",
    "irreducible_def",
    "alias",
    "example",
    "namespace",
    "section",
    "end",
    "mutual",
    "variable",
];
/// These are also tactics or ordinary words, so they begin a command only at the margin.
const OTHERS: &[&str] = &[
    "open",
    "export",
    "universe",
    "attribute",
    "set_option",
    "include",
    "omit",
    "notation",
    "notation3",
    "infix",
    "infixl",
    "infixr",
    "prefix",
    "postfix",
    "macro",
    "macro_rules",
    "syntax",
    "elab",
    "elab_rules",
    "initialize",
    "builtin_initialize",
    "add_decl_doc",
    "library_note",
    "initialize_simps_projections",
    "assert_not_exists",
    "grind_pattern",
    "simproc",
    "dsimproc",
    "builtin_simproc",
    "builtin_dsimproc",
    "unif_hint",
    "proof_wanted",
    "unseal",
    "seal",
    "#",
];
/// With `in`, these apply to the next command only.
const PREFIXES: &[&str] =
    &["open", "set_option", "variable", "include", "omit", "attribute", "unseal", "seal"];

/// Modifiers that run on for this many tokens are taken to begin a command.
const LOOKAHEAD: usize = 256;

/// What may come before a command's keyword or a field's name.
#[derive(Default)]
pub struct Modifiers<'t, 'a> {
    pub doc: &'t str,
    pub attributes: Vec<&'t [Token<'a>]>,
    pub is_private: bool,
}

impl<'t, 'a> Modifiers<'t, 'a> {
    pub fn split(mut tokens: &'t [Token<'a>]) -> (Self, &'t [Token<'a>]) {
        let mut modifiers = Modifiers::default();
        while let Some(token) = tokens.first() {
            if token.text == "@[" {
                let (group, rest) = split_group(tokens);
                modifiers.attributes.extend(split_outermost(inside(group), ","));
                tokens = rest;
                continue;
            } else if token.kind == TokenKind::Doc && modifiers.doc.is_empty() {
                modifiers.doc = token.comment();
            } else if MODIFIERS.contains(&token.text) {
                modifiers.is_private |= token.text == "private";
            } else {
                break;
            }
            tokens = &tokens[1..];
        }
        (modifiers, tokens)
    }

    /// The arguments of the attribute with this name.
    pub fn attribute(&self, name: &str) -> Option<&'t [Token<'a>]> {
        self.attributes.iter().find(|tokens| starts_with(tokens, name)).map(|tokens| &tokens[1..])
    }
}

pub struct Command<'t, 'a> {
    pub modifiers: Modifiers<'t, 'a>,
    pub keyword: &'t Token<'a>,
    pub arguments: &'t [Token<'a>],
    /// It ended with `in`.
    pub is_prefix: bool,
    pub line: u32,
    pub end_line: u32,
}

fn begins_command(tokens: &[Token], margin: u32, depth: i32) -> bool {
    let Some(indent) = tokens[0].indent else { return false };
    if indent > margin && depth > 0 {
        return false;
    }
    let tokens = &tokens[..tokens.len().min(LOOKAHEAD)];
    let (_, rest) = Modifiers::split(tokens);
    let Some(keyword) = rest.first() else { return true };
    let has_modifiers = rest.len() < tokens.len();
    keyword.kind == TokenKind::ModuleDoc
        || DECLARING.contains(&keyword.text)
        || indent <= margin
            && (OTHERS.contains(&keyword.text)
                || has_modifiers && keyword.text != "|"
                || keyword.text == "deriving" && starts_with(&rest[1..], "instance"))
}

/// Takes the next command off the front of `tokens`.
pub fn next_command<'t, 'a>(tokens: &mut &'t [Token<'a>]) -> Option<Command<'t, 'a>> {
    let first = tokens.first()?;
    let (modifiers, rest) = Modifiers::split(tokens);
    let (keyword, rest) = rest.split_first()?;
    let is_one_line = keyword.kind == TokenKind::ModuleDoc
        || matches!(keyword.text, "namespace" | "section" | "end" | "mutual");
    let may_be_prefix = PREFIXES.contains(&keyword.text);
    let (mut end, mut depth, mut is_prefix) = (0, 0, false);
    while let Some(token) = rest.get(end) {
        is_prefix = may_be_prefix && depth == 0 && token.text == "in";
        if is_prefix
            || is_one_line && token.indent.is_some()
            || begins_command(&rest[end..], first.indent.unwrap_or(0), depth)
        {
            break;
        }
        depth += token.nesting();
        end += 1;
    }
    *tokens = &rest[end + usize::from(is_prefix)..];
    let arguments = &rest[..end];
    let end_line = arguments.last().unwrap_or(keyword).line;
    Some(Command { modifiers, keyword, arguments, is_prefix, line: keyword.line, end_line })
}

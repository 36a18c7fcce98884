//! Turns one command into the declarations that it makes.

use rustc_hash::FxHashSet;

use super::commands::{Command, Modifiers};
use super::lexer::{
    Token, TokenKind, find_outermost, inside, join, outermost, split_group, split_outermost,
    starts_with, unquote,
};
use super::scope::{Scope, enclosing, quantified, roots, split_binders};
use super::{generated, members};
use crate::declaration::{Declaration, Deprecation, Kind, Origin, Written, qualify, split_name};

/// Enough of a definition to tell what it is about.
const BODY_TOKENS: usize = 120;
/// A longer signature is cut, since several of its readers take quadratic time.
pub const SIGNATURE_TOKENS: usize = 4096;

fn kind_of(keyword: &str) -> Option<Kind> {
    Some(match keyword {
        "theorem" | "lemma" => Kind::Theorem,
        "def" | "abbrev" | "opaque" | "irreducible_def" => Kind::Definition,
        "instance" => Kind::Instance,
        "structure" => Kind::Structure,
        "class" => Kind::Class,
        "inductive" => Kind::Inductive,
        "axiom" => Kind::Axiom,
        _ => return None,
    })
}

/// Splits what follows a name into the signature and the value.
pub fn split_signature<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let (mut open_lets, mut in_match) = (0, false);
    let longest = tokens.len().min(SIGNATURE_TOKENS);
    for (at, token) in outermost(&tokens[..longest]) {
        match token.text {
            "let" | "letI" | "have" | "haveI" => open_lets += 1,
            ":=" if open_lets > 0 => open_lets -= 1,
            "match" => in_match = true,
            ":=" | "where" | "deriving" => return tokens.split_at(at),
            // The docstring of the first constructor.
            _ if token.kind == TokenKind::Doc => return tokens.split_at(at),
            // An absolute value has no space inside its bars.
            "|" if !in_match
                && token.after_space
                && tokens.get(at + 1).is_some_and(|next| next.after_space) =>
            {
                return tokens.split_at(at);
            }
            _ => {}
        }
    }
    tokens.split_at(longest)
}

/// Splits off the name, if there is one, and drops any priority and universe parameters.
fn split_declared_name<'t, 'a>(mut tokens: &'t [Token<'a>]) -> (Option<&'a str>, &'t [Token<'a>]) {
    if starts_with(tokens, "(") && starts_with(&tokens[1..], "priority") {
        tokens = split_group(tokens).1;
    }
    match tokens {
        [name, dot, rest @ ..] if name.is_identifier() && dot.text == "." => {
            (Some(name.text), split_group(rest).1)
        }
        [name, rest @ ..] if name.is_identifier() => (Some(name.text), rest),
        _ => (None, tokens),
    }
}

/// Fills in what modifiers say, whether on a command or on a field.
pub fn with_modifiers(modifiers: &Modifiers, declaration: Declaration) -> Declaration {
    let deprecation = modifiers.attribute("deprecated").map(|arguments| Deprecation {
        replacement: arguments
            .first()
            .filter(|token| token.is_identifier())
            .map(|token| token.text.to_owned()),
    });
    let is_simp =
        modifiers.attributes.iter().any(|tokens| tokens.iter().any(|token| token.text == "simp"));
    let is_private = declaration.is_private || modifiers.is_private;
    Declaration { doc: modifiers.doc.to_owned(), deprecation, is_simp, is_private, ..declaration }
}

fn blank(command: &Command, scope: &Scope, name: &str, value: &[Token]) -> Declaration {
    let name = unquote(&qualify(&scope.namespace, name));
    // `theorem List.foo` opens `List` for its own text.
    let own = enclosing(split_name(&name).0)
        .filter(|own| !scope.namespaces.iter().any(|known| known == own));
    let own: Vec<_> = own.map(str::to_owned).collect();
    let namespaces = match own.is_empty() {
        true => scope.namespaces.clone(),
        false => own.into_iter().chain(scope.namespaces.iter().cloned()).collect(),
    };
    let identifiers = value.iter().filter(|token| token.is_identifier() && token.text.len() > 1);
    let mut identifiers: Vec<_> = identifiers.map(|token| token.text).collect();
    identifiers.sort_unstable();
    identifiers.dedup();
    let declaration = Declaration {
        name,
        line: command.line,
        end_line: command.end_line,
        has_sorry: identifiers.contains(&"sorry") || identifiers.contains(&"admit"),
        written: Some(Written {
            namespaces,
            in_value: identifiers.join(" "),
            ..Written::default()
        }),
        ..Declaration::default()
    };
    with_modifiers(&command.modifiers, declaration)
}

/// `alias new := old` and `alias ⟨forward, backward⟩ := old`.
fn aliases(command: &Command, scope: &Scope) -> Vec<Declaration> {
    let (names, value) = split_group(command.arguments);
    let Some(target) = value.get(1).filter(|token| token.is_identifier()) else {
        return Vec::new();
    };
    let names = if names.len() > 1 { split_outermost(inside(names), ",") } else { vec![names] };
    let is_pair = names.len() == 2;
    let names = names.iter().filter_map(|name| name.last()).take(2).enumerate();
    let aliases = names.filter(|(_, name)| name.text != "_").map(|(at, name)| {
        let mut alias = blank(command, scope, name.text, value);
        let written = alias.written.get_or_insert_default();
        written.alias_of = Some(target.text.to_owned());
        written.is_backward = is_pair.then_some(at == 1);
        if let Some(deprecation) = &mut alias.deprecation {
            deprecation.replacement.get_or_insert_with(|| target.text.to_owned());
        }
        alias
    });
    aliases.collect()
}

fn written_out<'a>(command: &Command<'_, 'a>, scope: &Scope<'a>) -> Option<Vec<Declaration>> {
    let kind = kind_of(command.keyword.text)?;
    let is_class_inductive = starts_with(command.arguments, "inductive");
    let skipped = usize::from(is_class_inductive || starts_with(command.arguments, "abbrev"));
    let (name, rest) = split_declared_name(&command.arguments[skipped..]);
    let (signature, value) = split_signature(rest);

    let (binders, _) = split_binders(signature);
    let mut free: FxHashSet<_> =
        roots(if kind == Kind::Theorem { signature } else { rest }).collect();
    for name in binders.iter().flat_map(|binder| binder.names.clone()).chain(quantified(signature))
    {
        free.remove(name);
    }
    let variables = scope.variables_for(free);
    let (name, origin) = match name {
        Some(name) => (name.to_owned(), Origin::Source),
        None if kind == Kind::Instance => {
            let type_ = &signature[find_outermost(signature, ":")? + 1..];
            (
                generated::instance_name(&scope.namespace, &variables, &binders, type_),
                Origin::Guessed,
            )
        }
        None => return None,
    };
    let shown = value.iter().skip(1).filter(|token| token.kind != TokenKind::Doc);
    // Tactic text says little about what is being defined.
    let shown = shown.take_while(|token| kind.is_type() || token.text != "by");
    let shown: Vec<_> =
        shown.take(if kind == Kind::Theorem { 0 } else { BODY_TOKENS }).copied().collect();
    let declaration = Declaration {
        kind,
        origin,
        variables,
        signature: join(signature),
        body: join(&shown),
        ..blank(command, scope, &name, value)
    };
    let members = match kind {
        _ if kind == Kind::Inductive || is_class_inductive => {
            members::constructors(&declaration, value)
        }
        Kind::Structure | Kind::Class => members::fields(&declaration, value),
        _ => Vec::new(),
    };
    Some(std::iter::once(declaration).chain(members).collect())
}

pub fn read<'a>(command: &Command<'_, 'a>, scope: &Scope<'a>) -> Vec<Declaration> {
    let mut declarations = match command.keyword.text {
        "alias" => aliases(command, scope),
        _ => written_out(command, scope).unwrap_or_default(),
    };
    if let Some(first) = declarations.first() {
        declarations.extend(generated::twins(first, &command.modifiers));
    }
    declarations
}

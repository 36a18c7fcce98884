//! The fields of a structure and the constructors of an inductive type.

use super::commands::Modifiers;
use super::declarations::{split_signature, with_modifiers};
use super::lexer::{Token, TokenKind, find_outermost, join, outermost, starts_with, unquote};
use crate::declaration::{Declaration, Kind, Written, qualify};

fn member(
    parent: &Declaration,
    kind: Kind,
    modifiers: &Modifiers,
    name: &Token,
    rest: &[Token],
) -> Declaration {
    let written = parent.written.as_ref();
    let declaration = Declaration {
        name: unquote(&qualify(&parent.name, name.text)),
        kind,
        signature: join(split_signature(rest).0),
        line: name.line,
        end_line: parent.end_line,
        is_private: parent.is_private,
        written: written.map(|written| Written {
            namespaces: written.namespaces.clone(),
            ..Written::default()
        }),
        ..Declaration::default()
    };
    with_modifiers(modifiers, declaration)
}

fn before_deriving<'t, 'a>(value: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &value[..find_outermost(value, "deriving").unwrap_or(value.len())]
}

pub fn constructors(parent: &Declaration, value: &[Token]) -> Vec<Declaration> {
    let value = before_deriving(value);
    let bars = outermost(value).filter(|(at, token)| {
        token.text == "|"
            && token.after_space
            && value.get(at + 1).is_some_and(|next| next.after_space)
    });
    let constructors = bars.filter_map(|(at, _)| {
        let (mut modifiers, rest) = Modifiers::split(&value[at + 1..]);
        if let Some(doc) = value[..at].last().filter(|token| token.kind == TokenKind::Doc) {
            modifiers.doc = doc.comment();
        }
        let (name, rest) = rest.split_first().filter(|(name, _)| name.is_identifier())?;
        Some(member(parent, Kind::Constructor, &modifiers, name, rest))
    });
    constructors.collect()
}

pub fn fields(parent: &Declaration, value: &[Token]) -> Vec<Declaration> {
    let mut rest = before_deriving(value).get(1..).unwrap_or_default();
    let margin = rest.iter().find_map(|token| token.indent).unwrap_or(0);
    let mut fields = Vec::new();
    loop {
        let (modifiers, field) = Modifiers::split(rest);
        if field.is_empty() {
            return fields;
        }
        let next = outermost(field)
            .skip(1)
            .find(|(_, token)| token.indent.is_some_and(|indent| indent <= margin));
        let (field, after) = field.split_at(next.map_or(field.len(), |(at, _)| at));
        rest = after;
        let (names, signature) =
            field.split_at(field.iter().take_while(|token| token.is_identifier()).count());
        // `x := 1` sets an inherited field's default, and `mk ::` names the constructor.
        if !starts_with(signature, ":=") && !starts_with(signature, "::") && !signature.is_empty() {
            fields.extend(
                names.iter().map(|name| member(parent, Kind::Field, &modifiers, name, signature)),
            );
        }
    }
}

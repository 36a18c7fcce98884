//! A document's own commands. Only those that bear on its structure are expanded; the others stay
//! as written, and their definitions go along with the text.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::cursor::{Cursor, line_of};
use super::environments::{DECLARING, Environment, Environments};
use super::passage::is_reference;
use super::reader::INCLUDING;
use super::statements::has_meaning;
use super::tokens::{Kind, Token};

/// A macro that opens more environments than this is not an abbreviation for one.
const MOST_MENTIONS: usize = 8;

pub struct Macro<'a> {
    parameters: usize,
    default: Option<Vec<Token<'a>>>,
    body: Vec<Token<'a>>,
    is_structural: bool,
    /// The environments that it opens or closes, which may be declared later.
    mentions: Vec<&'a str>,
}

#[derive(Default)]
pub struct Macros<'a> {
    expandable: HashMap<&'a str, Rc<Macro<'a>>>,
    pub definitions: BTreeMap<String, String>,
    pub defines_leanok: bool,
}

impl<'a> Macros<'a> {
    /// Reads the definition that `command` starts, if it is one. One that TeX may not reach is
    /// kept as text only.
    pub fn define(
        &mut self,
        command: &str,
        cursor: &mut Cursor<'_, 'a>,
        is_certain: bool,
    ) -> Option<()> {
        let start = cursor.at - 1;
        let is_primitive = matches!(command, "def" | "gdef" | "edef" | "xdef");
        let is_xparse = command.ends_with("DocumentCommand");
        let is_latex = matches!(
            command,
            "newcommand"
                | "renewcommand"
                | "providecommand"
                | "DeclareRobustCommand"
                | "DeclareMathOperator"
        );
        if !(is_primitive || is_xparse || is_latex) {
            return None;
        }
        cursor.skip("*");
        let name = cursor.argument()?.iter().find_map(Token::command)?;
        let (mut parameters, mut default) = (Some(0), None);
        if is_primitive {
            while let Some(token) = cursor.take_if(|token| token.kind != Kind::Open) {
                // Arguments with delimiters are beyond us.
                parameters = parameters.filter(|_| token.kind == Kind::Parameter).map(|it| it + 1);
            }
        } else if is_xparse {
            let letters = cursor.name()?.replace([' ', '+'], "");
            parameters = letters.chars().all(|letter| letter == 'm').then_some(letters.len());
        } else if let Some(count) = cursor.option() {
            (parameters, default) = (line_of(count).parse().ok(), cursor.option());
        }
        let body = cursor.argument()?;
        self.defines_leanok |= name == "leanok";
        if has_meaning(name) || command == "providecommand" && self.definitions.contains_key(name) {
            return Some(());
        }
        self.definitions.insert(name.to_owned(), line_of(&cursor.tokens[start..cursor.at]));
        self.expandable.remove(name);
        if let Some(parameters) = parameters.filter(|&count| count < 10 && is_certain) {
            let defined = self.describe(parameters, default, body);
            self.expandable.insert(name, Rc::new(defined));
        }
        Some(())
    }

    fn describe(
        &self,
        parameters: usize,
        default: Option<&[Token<'a>]>,
        body: &[Token<'a>],
    ) -> Macro<'a> {
        // A macro that drops its argument is a way to comment text out.
        let mut is_structural = parameters > 0 && body.iter().all(Token::is_blank);
        let (mut mentions, mut cursor) = (Vec::new(), Cursor::new(body));
        while let Some(token) = cursor.advance() {
            let Some(name) = token.command() else { continue };
            if name == "begin" || name == "end" {
                mentions.extend(cursor.environment());
            } else if let Some(inner) = self.expandable.get(name) {
                is_structural |= inner.is_structural && !inner.body.iter().all(Token::is_blank);
                mentions.extend(&inner.mentions);
            }
            is_structural |= DECLARING.contains(&name) || INCLUDING.contains(&name);
            is_structural |= parameters > 0 && (name == "label" || is_reference(name));
            mentions.truncate(MOST_MENTIONS);
        }
        let (default, body) = (default.map(<[_]>::to_vec), body.to_vec());
        Macro { parameters, default, body, is_structural, mentions }
    }

    /// The macro called `name`, if it has to be expanded.
    pub fn structural(&self, name: &str, environments: &Environments) -> Option<Rc<Macro<'a>>> {
        let found = self.expandable.get(name)?;
        let matters = |name: &&str| environments.get(name) != Environment::Other;
        (found.is_structural || found.mentions.iter().any(matters)).then(|| found.clone())
    }
}

impl<'a> Macro<'a> {
    /// Takes the arguments of a call; none if they are not in braces. One that is left out is `None`.
    pub fn arguments<'t>(
        &self,
        cursor: &mut Cursor<'t, 'a>,
    ) -> Option<Vec<Option<&'t [Token<'a>]>>> {
        let start = cursor.at;
        let arguments = (0..self.parameters).map(|index| match &self.default {
            Some(_) if index == 0 => Some(cursor.option()),
            _ => cursor.argument().map(Some),
        });
        let arguments = arguments.collect::<Option<Vec<_>>>();
        if arguments.is_none() {
            cursor.at = start;
        }
        arguments
    }

    pub fn expand(
        &self,
        call: Token<'a>,
        arguments: &[Option<&[Token<'a>]>],
    ) -> impl Iterator<Item = Token<'a>> {
        let copy = move |token: &Token<'a>| Token {
            file: call.file,
            offset: call.offset,
            is_copied: true,
            ..*token
        };
        self.body.iter().flat_map(move |token| {
            let number = token.text.get(1..).filter(|_| token.kind == Kind::Parameter);
            let index = number.and_then(|it| it.parse::<usize>().ok()?.checked_sub(1));
            let (given, own): (&[_], &[_]) = match index.and_then(|index| arguments.get(index)) {
                Some(Some(argument)) => (argument, &[]),
                Some(None) => (&[], self.default.as_deref().unwrap_or_default()),
                None => (&[], std::slice::from_ref(token)),
            };
            given.iter().copied().chain(own.iter().map(copy))
        })
    }

    pub fn length(&self) -> usize {
        self.body.len()
    }
}

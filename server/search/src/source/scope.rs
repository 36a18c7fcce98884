//! The namespaces and section variables in force at a point in a file.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::declarations::SIGNATURE_TOKENS;
use super::lexer::{Token, find_outermost, inside, join, split_group};
use crate::declaration::{qualify, split_name};

/// Of opened namespaces, and of variables. Each declaration goes through them all.
const MOST_IN_FORCE: usize = 2048;

/// One bracketed binder, such as `(a b : Nat)` or `[Group G]`.
pub struct Binder<'t, 'a> {
    pub brackets: (&'a str, &'a str),
    pub names: Vec<&'a str>,
    pub type_: &'t [Token<'a>],
}

/// The binders at the start of `tokens`, and what follows them.
pub fn split_binders<'t, 'a>(
    mut tokens: &'t [Token<'a>],
) -> (Vec<Binder<'t, 'a>>, &'t [Token<'a>]) {
    let mut binders = Vec::new();
    while tokens.first().is_some_and(|token| matches!(token.text, "(" | "{" | "[" | "⦃")) {
        let (group, rest) = split_group(tokens);
        let content = inside(group);
        let colon = find_outermost(content, ":")
            .filter(|&colon| content[..colon].iter().all(Token::is_identifier));
        let (names, type_) = match colon {
            Some(colon) => (&content[..colon], &content[colon + 1..]),
            None if group[0].text == "[" => (&content[..0], content),
            None => (content, &content[..0]),
        };
        let names = names.iter().map(|token| token.text).collect();
        binders.push(Binder {
            brackets: (group[0].text, group[group.len() - 1].text),
            names,
            type_,
        });
        tokens = rest;
    }
    (binders, tokens)
}

/// The first components of the identifiers in `tokens`: those that could be variables.
pub fn roots<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    let identifiers = tokens.iter().filter(|token| token.is_identifier());
    identifiers.filter_map(|token| token.text.split('.').next())
}

/// The names that first appear right after a quantifier, as in `∀ a b : G, …`.
pub fn quantified<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    let (mut names, mut earlier, mut read) = (Vec::new(), FxHashSet::default(), 0);
    for (at, _) in tokens.iter().enumerate().filter(|(_, token)| matches!(token.text, "∀" | "∃"))
    {
        earlier.extend(roots(&tokens[std::mem::replace(&mut read, at)..at]));
        let (binders, rest) = split_binders(&tokens[at + 1..]);
        let bare = rest.iter().take_while(|token| token.is_identifier()).map(|token| token.text);
        let bound = binders.into_iter().flat_map(|binder| binder.names).chain(bare);
        names.extend(bound.filter(|name| !earlier.contains(name)));
    }
    names
}

#[derive(Clone)]
struct Variable<'a> {
    brackets: (&'a str, &'a str),
    /// Empty for an anonymous instance.
    name: &'a str,
    type_: Rc<str>,
    depends_on: Rc<[&'a str]>,
    /// Set by `include` and `omit`.
    forced: Option<bool>,
}

#[derive(Clone, Default)]
pub struct Scope<'a> {
    pub namespace: String,
    opened: Vec<String>,
    variables: Vec<Variable<'a>>,
    /// Where to look for a name, innermost first, without the root.
    pub namespaces: Arc<[String]>,
}

/// `A.B.C`, `A.B`, `A`.
pub fn enclosing(namespace: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(namespace), |name| Some(split_name(name).0))
        .take_while(|name| !name.is_empty())
}

impl<'a> Scope<'a> {
    pub fn enter(&mut self, namespace: &str) {
        self.namespace = qualify(&self.namespace, namespace);
        self.list_namespaces();
    }

    pub fn open(&mut self, arguments: &[Token]) {
        let before = self.opened.len();
        let names = arguments.iter().take_while(|token| token.is_identifier());
        for name in
            names.map(|token| token.text).take_while(|&name| !matches!(name, "scoped" | "hiding"))
        {
            if self.opened.len() >= MOST_IN_FORCE {
                break;
            }
            // The name is relative to the current namespace, or to one opened before.
            let bases = enclosing(&self.namespace).chain(self.opened.first().map(String::as_str));
            let relative: Vec<_> = bases.map(|base| qualify(base, name)).collect();
            for name in std::iter::once(name.to_owned()).chain(relative) {
                if !self.opened.contains(&name) {
                    self.opened.push(name);
                }
            }
        }
        if self.opened.len() > before {
            self.list_namespaces();
        }
    }

    fn list_namespaces(&mut self) {
        let enclosing = enclosing(&self.namespace).map(str::to_owned);
        self.namespaces = enclosing.chain(self.opened.iter().cloned()).collect();
    }

    pub fn declare(&mut self, arguments: &[Token<'a>]) {
        let arguments = &arguments[..arguments.len().min(SIGNATURE_TOKENS)];
        for Binder { brackets, mut names, type_ } in split_binders(arguments).0 {
            if names.is_empty() {
                names.push("");
            }
            for name in names {
                if self.variables.len() >= MOST_IN_FORCE {
                    return;
                }
                let earlier =
                    self.variables.iter_mut().rev().find(|variable| variable.name == name);
                match earlier {
                    // `variable {R}` only changes the brackets.
                    Some(variable) if type_.is_empty() => variable.brackets = brackets,
                    _ => self.variables.push(Variable {
                        brackets,
                        name,
                        type_: join(type_).into(),
                        depends_on: roots(type_).collect(),
                        forced: None,
                    }),
                }
            }
        }
    }

    /// Applies `include` or `omit`.
    pub fn force(&mut self, mut arguments: &[Token], is_included: bool) {
        while !arguments.is_empty() {
            let (group, rest) = split_group(arguments);
            let type_ = join(inside(group));
            for variable in &mut self.variables {
                if variable.name == group[0].text || group.len() > 1 && *variable.type_ == type_ {
                    variable.forced = Some(is_included);
                }
            }
            arguments = rest;
        }
    }

    /// The binders that Lean adds to a declaration whose text has these free identifiers.
    pub fn variables_for(&self, mut wanted: FxHashSet<&'a str>) -> String {
        let mut chosen = vec![false; self.variables.len()];
        for (at, variable) in self.variables.iter().enumerate().rev() {
            if wanted.remove(variable.name) || variable.forced == Some(true) {
                chosen[at] = true;
                wanted.extend(variable.depends_on.iter());
            }
        }
        for (at, variable) in self.variables.iter().enumerate() {
            if variable.brackets.0 == "[" && variable.forced.is_none() && !chosen[at] {
                let earlier = &self.variables[..at];
                let mut dependencies = (variable.depends_on.iter())
                    .filter_map(|&name| earlier.iter().rposition(|other| other.name == name))
                    .peekable();
                chosen[at] = dependencies.peek().is_some() && dependencies.all(|at| chosen[at]);
            }
        }
        let variables = self.variables.iter().zip(chosen);
        let variables: Vec<_> =
            variables.filter_map(|(variable, is_chosen)| is_chosen.then_some(variable)).collect();
        let groups = variables
            .chunk_by(|a, b| a.brackets == b.brackets && a.brackets.0 != "[" && a.type_ == b.type_);
        let binders = groups.map(|group| {
            let names = group.iter().map(|variable| variable.name).collect::<Vec<_>>().join(" ");
            let Variable { brackets: (open, close), type_, .. } = group[0];
            let colon = if names.is_empty() || type_.is_empty() { "" } else { " : " };
            format!("{open}{names}{colon}{type_}{close}")
        });
        binders.collect::<Vec<_>>().join(" ")
    }
}

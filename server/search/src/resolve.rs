//! Works out which constants source text refers to, without elaborating it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::declaration::{Module, Origin, qualify, split_name};
use crate::hash::{NameHash, hash, within};
use crate::source::lexer::{find_outermost, join, starts_with, tokenize};
use crate::source::scope::split_binders;
use crate::text::notation;

pub struct Resolver<'a> {
    is_known: &'a dyn Fn(NameHash) -> bool,
    namespaces: Vec<NameHash>,
    /// The types that a value before a dot might have.
    receivers: Vec<NameHash>,
}

impl<'a> Resolver<'a> {
    pub fn new(namespaces: &[String], is_known: &'a dyn Fn(NameHash) -> bool) -> Self {
        let namespaces: Vec<_> = namespaces.iter().map(|namespace| hash(namespace)).collect();
        Resolver { is_known, receivers: namespaces.clone(), namespaces }
    }

    fn look_in(&self, namespaces: &[NameHash], name: &str) -> Option<NameHash> {
        namespaces
            .iter()
            .map(|&namespace| within(namespace, name))
            .find(|&name| (self.is_known)(name))
    }

    /// Takes the longest prefix of `identifier` that is a constant, and leaves the rest as fields.
    fn add<'t>(
        &mut self,
        identifier: &'t str,
        found: &mut Vec<NameHash>,
        fields: &mut Vec<&'t str>,
    ) {
        let mut name = identifier.strip_prefix("_root_.").unwrap_or(identifier);
        loop {
            let (namespace, last) = split_name(name);
            let at_root = || Some(hash(name)).filter(|&name| (self.is_known)(name));
            if let Some(constant) = self.look_in(&self.namespaces, name).or_else(at_root) {
                found.push(constant);
                self.receivers.extend((!namespace.is_empty()).then(|| hash(namespace)));
                return;
            } else if namespace.is_empty() {
                return;
            }
            fields.push(last);
            name = namespace;
        }
    }

    fn finish(&mut self, mut found: Vec<NameHash>, fields: &[&str]) -> Vec<NameHash> {
        if !fields.is_empty() {
            // Each field tries them all, and a long goal names the same few many times.
            let mut seen = FxHashSet::default();
            self.receivers.retain(|&receiver| seen.insert(receiver));
        }
        found.extend(fields.iter().filter_map(|field| self.look_in(&self.receivers, field)));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The constants in binders and a type.
    pub fn statement(&mut self, signature: &str) -> Vec<NameHash> {
        let tokens = tokenize(signature);
        let bound: FxHashSet<_> =
            split_binders(&tokens).0.into_iter().flat_map(|binder| binder.names).collect();
        let (mut found, mut fields) = (Vec::new(), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            let mut components = token.text.split('.');
            let next = tokens.get(at + 1).filter(|next| !next.after_space).map(|next| next.text);
            let is_prefix = next.is_some() && (token.after_space || tokens[at - 1].nesting() > 0);
            let constant = match token.text {
                "[" if next == Some("]") => notation::constant("[]"),
                "-" if is_prefix => Some("Neg.neg"),
                "|" if is_prefix => Some("abs"),
                text => notation::constant(text),
            };
            if let Some(constant) = constant {
                found.push(hash(constant));
            } else if !token.is_identifier() {
            } else if at > 0 && tokens[at - 1].text.ends_with('.') && !token.after_space
                || components.next().is_some_and(|root| bound.contains(&root))
            {
                // What follows a dot or a variable is a field.
                fields.extend(components);
            } else {
                self.add(token.text, &mut found, &mut fields);
            }
        }
        self.receivers.extend(&found);
        self.finish(found, &fields)
    }

    fn value(&mut self, identifiers: &str) -> Vec<NameHash> {
        let (mut found, mut fields) = (Vec::new(), Vec::new());
        for identifier in identifiers.split(' ').filter(|word| !is_tactic(word)) {
            self.add(identifier, &mut found, &mut fields);
        }
        self.finish(found, &fields)
    }
}

/// Tactics that share their names with lemmas.
fn is_tactic(word: &str) -> bool {
    matches!(
        word,
        "" | "ext"
            | "rfl"
            | "symm"
            | "trans"
            | "congr"
            | "left"
            | "right"
            | "cases"
            | "induction"
            | "ring"
            | "exact"
            | "apply"
            | "trivial"
            | "decide"
    )
}

/// The full name that `name` has in these namespaces.
fn full_name(name: &str, namespaces: &[String], is_known: &dyn Fn(NameHash) -> bool) -> String {
    let mut candidates = namespaces.iter().map(|namespace| qualify(namespace, name));
    candidates.find(|name| is_known(hash(name))).unwrap_or_else(|| qualify("", name))
}

/// The signature of `p → q` or `q → p`, from that of `p ↔ q`.
fn one_direction(signature: &str, is_backward: bool) -> Option<String> {
    let tokens = tokenize(signature);
    let mut start = find_outermost(&tokens, ":")? + 1;
    while starts_with(&tokens[start..], "∀") {
        start += find_outermost(&tokens[start..], ",")? + 1;
    }
    let (left, right) = tokens[start..].split_at(find_outermost(&tokens[start..], "↔")?);
    let (given, concluded) = if is_backward { (&right[1..], left) } else { (left, &right[1..]) };
    Some(format!("{} ({}) → {}", join(&tokens[..start]), join(given), join(concluded)))
}

/// Drops each guessed declaration whose name is taken, as by a twin that is written out.
fn drop_wrong_guesses(modules: &mut [Module], is_upstream: &dyn Fn(NameHash) -> bool) {
    let declarations = modules.iter().flat_map(|module| &module.declarations);
    let certain = declarations.filter(|declaration| declaration.origin != Origin::Guessed);
    let mut taken: FxHashSet<_> = certain.map(|declaration| hash(&declaration.name)).collect();
    for module in modules {
        module.declarations.retain_mut(|declaration| {
            if declaration.origin != Origin::Guessed {
                return true;
            }
            let name = declaration.name.clone();
            // Lean numbers anonymous instances whose names clash.
            let is_numbered = split_name(&name).1.starts_with("inst");
            (0..if is_numbered { 1000 } else { 1 }).any(|number| {
                if number > 0 {
                    declaration.name = format!("{name}_{number}");
                }
                let name = hash(&declaration.name);
                (is_numbered || !is_upstream(name)) && taken.insert(name)
            })
        });
    }
}

/// Resolves every name that was read from source text.
pub fn resolve(modules: &mut [Module], is_upstream: &dyn Fn(NameHash) -> bool) {
    drop_wrong_guesses(modules, is_upstream);
    let mut places = FxHashMap::default();
    for (file, module) in modules.iter().enumerate() {
        places.extend(
            module
                .declarations
                .iter()
                .enumerate()
                .map(|(at, declaration)| (hash(&declaration.name), (file, at))),
        );
    }
    let is_known = |name| places.contains_key(&name) || is_upstream(name);
    for file in 0..modules.len() {
        for at in 0..modules[file].declarations.len() {
            let mut declaration = std::mem::take(&mut modules[file].declarations[at]);
            if let Some(written) = declaration.written.take() {
                if let Some(target) = &written.alias_of {
                    let target = full_name(target, &written.namespaces, &is_known);
                    if let Some(&(file, at)) = places.get(&hash(&target)) {
                        let target = &modules[file].declarations[at];
                        declaration.kind = target.kind;
                        declaration.variables.clone_from(&target.variables);
                        declaration.signature = match written.is_backward {
                            Some(is_backward) => {
                                one_direction(&target.signature, is_backward).unwrap_or_default()
                            }
                            None => target.signature.clone(),
                        };
                    }
                }
                if let Some(replacement) =
                    declaration.deprecation.as_mut().and_then(|mark| mark.replacement.as_mut())
                {
                    *replacement = full_name(replacement, &written.namespaces, &is_known);
                }
                let mut resolver = Resolver::new(&written.namespaces, &is_known);
                declaration.mentions = resolver.statement(&declaration.full_signature());
                declaration.uses = resolver.value(&written.in_value);
            }
            modules[file].declarations[at] = declaration;
        }
    }
}

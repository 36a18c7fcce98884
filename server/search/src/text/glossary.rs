//! Most lemmas have no docstring, but the definitions that they are about do.

use rustc_hash::FxHashMap;

use super::passages::first_sentence;
use super::{Term, terms};
use crate::declaration::{Declaration, Kind, Module, split_name};
use crate::hash::{NameHash, hash};

const CONSTANTS: usize = 3;
const TERMS: usize = 14;
/// A constant in more statements than this says little about any of them.
const MOST_MENTIONS: usize = 1500;

/// For each documented definition, how often it is mentioned and how its docstring begins.
pub struct Glossary(FxHashMap<NameHash, (usize, Vec<Term>)>);

impl Glossary {
    pub fn new(modules: &[Module]) -> Glossary {
        let declarations = || modules.iter().flat_map(|module| &module.declarations);
        let mut entries = FxHashMap::default();
        for Declaration { name, kind, doc, .. } in declarations() {
            if *kind != Kind::Theorem && !doc.is_empty() {
                let mut opening = terms(first_sentence(doc));
                opening.truncate(TERMS);
                entries.insert(hash(name), (0, opening));
            }
        }
        for constant in declarations().flat_map(|declaration| &declaration.mentions) {
            entries.entry(*constant).and_modify(|(mentions, _)| *mentions += 1);
        }
        Glossary(entries)
    }

    pub fn explain(&self, declaration: &Declaration) -> Vec<Term> {
        let namespace = hash(split_name(&declaration.name).0);
        let constants = declaration.mentions.iter().chain([&namespace]);
        let mut entries: Vec<_> = constants.filter_map(|constant| self.0.get(constant)).collect();
        entries.retain(|(mentions, _)| *mentions <= MOST_MENTIONS);
        entries.sort();
        entries.dedup();
        entries.iter().take(CONSTANTS).flat_map(|(_, opening)| opening).copied().collect()
    }
}

//! The facts about a shard's declarations that stay in memory.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::declaration::{Header, Kind, Module, Origin};
use crate::hash::{NameHash, hash};
use crate::source::scope::enclosing;
use crate::text::lexicon::Lexicon;
use crate::text::passages::INDEXED_PARTS;

/// Many short lists in one allocation.
#[derive(Default, Serialize, Deserialize)]
pub struct Lists {
    items: Vec<u32>,
    ends: Vec<u32>,
}

fn span(ends: &[u32], at: usize) -> Range<usize> {
    at.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[at] as usize
}

impl Lists {
    fn push(&mut self, items: impl Iterator<Item = u32>) {
        self.items.extend(items);
        self.ends.push(self.items.len() as u32);
    }

    pub fn get(&self, at: usize) -> &[u32] {
        &self.items[span(&self.ends, at)]
    }

    /// How often each item occurs.
    pub fn counts(&self, size: usize) -> Vec<u32> {
        let mut counts = vec![0; size];
        self.items.iter().for_each(|&item| counts[item as usize] += 1);
        counts
    }
}

#[derive(Serialize, Deserialize)]
pub struct ModuleEntry {
    pub name: String,
    pub header: Header,
    pub text_hash: u64,
    pub declarations: Range<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub module: u32,
    pub line: u32,
    pub end_line: u32,
    /// How many declarations have this one's name as their namespace.
    pub members: u32,
    pub kind: Kind,
    pub origin: Origin,
    pub is_deprecated: bool,
    pub is_private: bool,
    pub is_simp: bool,
    pub has_sorry: bool,
}

/// A symbol is a declaration's position here or, past the end, a position in `foreign`.
#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub modules: Vec<ModuleEntry>,
    pub entries: Vec<Entry>,
    names: String,
    name_ends: Vec<u32>,
    /// Constants of other libraries that this one refers to.
    pub foreign: Vec<NameHash>,
    pub mentions: Lists,
    pub uses: Lists,
    /// For each indexed part, its number of terms in each declaration.
    pub lengths: [Vec<u8>; INDEXED_PARTS],
    pub lexicon: Lexicon,
}

impl Catalog {
    /// Everything but the lengths and the lexicon, which come from the text.
    pub fn new(modules: &[Module]) -> Catalog {
        let mut catalog = Catalog::default();
        let declarations = || modules.iter().flat_map(|module| &module.declarations);
        let mut members = FxHashMap::<&str, u32>::default();
        for namespace in declarations().flat_map(|declaration| enclosing(&declaration.name).skip(1))
        {
            *members.entry(namespace).or_default() += 1;
        }
        for (number, module) in (0..).zip(modules) {
            let first = catalog.entries.len() as u32;
            for declaration in &module.declarations {
                catalog.names.push_str(&declaration.name);
                catalog.name_ends.push(catalog.names.len() as u32);
                catalog.entries.push(Entry {
                    module: number,
                    line: declaration.line,
                    end_line: declaration.end_line,
                    members: members.get(declaration.name.as_str()).copied().unwrap_or(0),
                    kind: declaration.kind,
                    origin: declaration.origin,
                    is_deprecated: declaration.deprecation.is_some(),
                    is_private: declaration.is_private,
                    is_simp: declaration.is_simp,
                    has_sorry: declaration.has_sorry,
                });
            }
            catalog.modules.push(ModuleEntry {
                name: module.name.clone(),
                header: module.header.clone(),
                text_hash: module.text_hash,
                declarations: first..catalog.entries.len() as u32,
            });
        }
        let mut symbols = catalog.positions();
        let own = catalog.entries.len();
        let mut symbol = |&name: &NameHash| {
            *symbols.entry(name).or_insert_with(|| {
                catalog.foreign.push(name);
                (own + catalog.foreign.len() - 1) as u32
            })
        };
        for declaration in declarations() {
            catalog.mentions.push(declaration.mentions.iter().map(&mut symbol));
            catalog.uses.push(declaration.uses.iter().map(&mut symbol));
        }
        catalog
    }

    pub fn name(&self, at: usize) -> &str {
        &self.names[span(&self.name_ends, at)]
    }

    /// Where each name is. A public declaration wins over a private one of the same name.
    pub fn positions(&self) -> FxHashMap<NameHash, u32> {
        let mut positions = FxHashMap::with_capacity_and_hasher(self.entries.len(), <_>::default());
        for (at, entry) in self.entries.iter().enumerate() {
            let position = positions.entry(hash(self.name(at))).or_insert(at as u32);
            if !entry.is_private {
                *position = at as u32;
            }
        }
        positions
    }
}

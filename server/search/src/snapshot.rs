//! The shards of all libraries, joined into one numbering of declarations and modules.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::hash::{NameHash, hash};
use crate::shard::Shard;
use crate::shard::catalog::{Entry, ModuleEntry};
use crate::text::Term;

/// A declaration's number in a snapshot.
pub type Id = usize;

/// A shard, and which of its modules still count.
#[derive(Clone)]
pub struct Layer {
    pub shard: Arc<Shard>,
    pub library: String,
    pub is_pinned: bool,
    /// The source file of each module that counts.
    pub files: Arc<FxHashMap<String, PathBuf>>,
}

pub struct Placed {
    pub layer: Layer,
    pub first: Id,
    first_module: usize,
    /// The declaration that each of the shard's symbols stands for.
    links: Vec<Option<u32>>,
}

impl Placed {
    pub fn shard(&self) -> &Shard {
        &self.layer.shard
    }
}

pub struct ModuleNode {
    layer: usize,
    local: usize,
    pub declarations: Range<Id>,
    /// Not deleted, nor replaced by a later layer.
    pub is_live: bool,
    /// Tactics, compiler internals and showcases, which few searches are after.
    pub is_peripheral: bool,
    /// Each import, and whether it is public.
    pub imports: Vec<(usize, bool)>,
    pub importers: Vec<usize>,
}

#[derive(Default)]
pub struct Snapshot {
    pub layers: Vec<Placed>,
    pub modules: Vec<ModuleNode>,
    modules_by_name: FxHashMap<NameHash, usize>,
    pub mention_counts: Vec<u32>,
    pub use_counts: Vec<u32>,
}

pub fn is_peripheral(module: &str) -> bool {
    let is_tooling = |name| {
        matches!(
            name,
            "Lean"
                | "Lake"
                | "Tactic"
                | "Util"
                | "Internal"
                | "Cache"
                | "Archive"
                | "Counterexamples"
        )
    };
    module.split('.').any(is_tooling)
}

impl Snapshot {
    /// Where two layers have a module of one name, the later wins.
    pub fn new(layers: Vec<Layer>) -> Snapshot {
        let mut snapshot = Snapshot::default();
        let mut first = 0;
        for layer in layers {
            let first_module = snapshot.modules.len();
            for (local, module) in layer.shard.catalog.modules.iter().enumerate() {
                let is_live = layer.files.contains_key(&module.name);
                if is_live
                    && let Some(old) =
                        snapshot.modules_by_name.insert(hash(&module.name), first_module + local)
                {
                    snapshot.modules[old].is_live = false;
                }
                snapshot.modules.push(ModuleNode {
                    layer: snapshot.layers.len(),
                    local,
                    declarations: first + module.declarations.start as Id
                        ..first + module.declarations.end as Id,
                    is_live,
                    is_peripheral: is_peripheral(&module.name),
                    imports: Vec::new(),
                    importers: Vec::new(),
                });
            }
            let size = layer.shard.len();
            snapshot.layers.push(Placed { layer, first, first_module, links: Vec::new() });
            first += size;
        }
        snapshot.link_modules();
        snapshot.link_symbols(first);
        snapshot
    }

    fn link_modules(&mut self) {
        for module in 0..self.modules.len() {
            let imports = self.module_entry(module).header.imports.iter();
            let imports: Vec<_> = imports
                .filter_map(|import| Some((self.find_module(&import.module)?, import.is_public)))
                .collect();
            if self.modules[module].is_live {
                imports.iter().for_each(|&(import, _)| self.modules[import].importers.push(module));
            }
            self.modules[module].imports = imports;
        }
    }

    fn link_symbols(&mut self, total: usize) {
        (self.mention_counts, self.use_counts) = (vec![0; total], vec![0; total]);
        for number in 0..self.layers.len() {
            let Placed { layer, first, first_module, .. } = &self.layers[number];
            let shard = layer.shard.clone();
            let own = shard.catalog.entries.iter().enumerate().map(|(at, entry)| {
                match self.modules[first_module + entry.module as usize].is_live {
                    true => Some(first + at),
                    false => self.find(hash(shard.catalog.name(at))),
                }
            });
            let foreign = shard.catalog.foreign.iter().map(|&name| self.find(name));
            let links: Vec<_> = own.chain(foreign).map(|id| id.map(|id| id as u32)).collect();
            for (symbol, id) in links.iter().enumerate() {
                if let Some(id) = id {
                    self.mention_counts[*id as Id] += shard.mention_counts[symbol];
                    self.use_counts[*id as Id] += shard.use_counts[symbol];
                }
            }
            self.layers[number].links = links;
        }
    }

    pub fn len(&self) -> usize {
        self.use_counts.len()
    }

    /// The layer that holds a declaration, and its position there.
    pub fn locate(&self, id: Id) -> (&Placed, usize) {
        let placed = &self.layers[self.layers.partition_point(|placed| placed.first <= id) - 1];
        (placed, id - placed.first)
    }

    /// Reads something of a declaration from its shard.
    pub fn read<'a, T>(&'a self, id: Id, read: impl FnOnce(&'a Shard, usize) -> T) -> T {
        let (placed, at) = self.locate(id);
        read(placed.shard(), at)
    }

    pub fn entry(&self, id: Id) -> &Entry {
        self.read(id, |shard, at| &shard.catalog.entries[at])
    }

    pub fn name(&self, id: Id) -> &str {
        self.read(id, |shard, at| shard.catalog.name(at))
    }

    pub fn module_of(&self, id: Id) -> usize {
        self.locate(id).0.first_module + self.entry(id).module as usize
    }

    pub fn module_entry(&self, module: usize) -> &ModuleEntry {
        let node = &self.modules[module];
        &self.layers[node.layer].shard().catalog.modules[node.local]
    }

    pub fn find_module(&self, name: &str) -> Option<usize> {
        self.modules_by_name.get(&hash(name)).copied()
    }

    pub fn find(&self, name: NameHash) -> Option<Id> {
        let found =
            self.layers.iter().rev().filter_map(|placed| {
                Some(placed.first + *placed.shard().positions.get(&name)? as Id)
            });
        found.into_iter().find(|&id| self.modules[self.module_of(id)].is_live)
    }

    /// The constants in a declaration's statement.
    pub fn mentions(&self, id: Id) -> impl Iterator<Item = Id> {
        let (placed, at) = self.locate(id);
        follow(placed, placed.shard().catalog.mentions.get(at))
    }

    /// The constants in a declaration's proof or value.
    pub fn uses(&self, id: Id) -> impl Iterator<Item = Id> {
        let (placed, at) = self.locate(id);
        follow(placed, placed.shard().catalog.uses.get(at))
    }

    /// How many declarations have a term.
    pub fn frequency(&self, term: Term) -> u32 {
        self.layers
            .iter()
            .filter_map(|placed| placed.shard().catalog.lexicon.frequencies.get(&term))
            .sum()
    }

    /// How much it says that a declaration has this term.
    pub fn rarity(&self, term: Term) -> f32 {
        (1.0 + self.len() as f32 / (self.frequency(term) as f32 + 3.0)).ln()
    }

    /// The modules reached from `start` by following `next`, with `start` itself.
    pub fn reach<I: Iterator<Item = usize>>(
        &self,
        start: impl Iterator<Item = usize>,
        next: impl Fn(usize) -> I,
    ) -> FxHashSet<usize> {
        let mut pending: Vec<_> = start.collect();
        let mut reached = FxHashSet::default();
        while let Some(module) = pending.pop() {
            if reached.insert(module) {
                pending.extend(next(module));
            }
        }
        reached
    }
}

fn follow<'a>(placed: &'a Placed, symbols: &'a [u32]) -> impl Iterator<Item = Id> {
    symbols.iter().filter_map(|&symbol| placed.links[symbol as usize].map(|id| id as Id))
}

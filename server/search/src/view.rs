//! A snapshot as seen from one place in one file.

use rustc_hash::FxHashSet;

use crate::snapshot::{Id, Snapshot};

#[derive(Clone, Copy)]
pub struct Position {
    pub module: usize,
    pub line: u32,
}

pub struct View<'a> {
    pub snapshot: &'a Snapshot,
    pub position: Option<Position>,
    /// False for what is deleted, at or after the position, or in a module that imports its file.
    /// Such a declaration is neither offered nor learnt from.
    pub is_visible: Vec<bool>,
    /// Counted over visible declarations only.
    pub mention_counts: Vec<u32>,
    pub use_counts: Vec<u32>,
    imported: FxHashSet<usize>,
    imported_only: bool,
}

impl<'a> View<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        position: Option<Position>,
        imported_only: bool,
    ) -> View<'a> {
        let mut view = View {
            snapshot,
            position,
            is_visible: vec![true; snapshot.len()],
            mention_counts: snapshot.mention_counts.clone(),
            use_counts: snapshot.use_counts.clone(),
            imported: FxHashSet::default(),
            imported_only: imported_only && position.is_some(),
        };
        let modules = &snapshot.modules;
        let mut later = FxHashSet::default();
        if let Some(Position { module: here, line }) = position {
            later = snapshot.reach(modules[here].importers.iter().copied(), |module| {
                modules[module].importers.iter().copied()
            });
            later.remove(&here);
            let sees_all = !snapshot.module_entry(here).header.is_module;
            view.imported = snapshot.reach(std::iter::once(here), |module| {
                let imports = modules[module].imports.iter();
                imports
                    .filter(move |(_, is_public)| *is_public || sees_all || module == here)
                    .map(|&(import, _)| import)
            });
            modules[here]
                .declarations
                .clone()
                .filter(|&id| snapshot.entry(id).end_line >= line)
                .for_each(|id| view.hide(id));
        }
        for (number, module) in modules.iter().enumerate() {
            if !module.is_live || later.contains(&number) {
                module.declarations.clone().for_each(|id| view.hide(id));
            }
        }
        view
    }

    fn hide(&mut self, id: Id) {
        if std::mem::replace(&mut self.is_visible[id], false) {
            self.snapshot.mentions(id).for_each(|other| self.mention_counts[other] -= 1);
            self.snapshot.uses(id).for_each(|other| self.use_counts[other] -= 1);
        }
    }

    pub fn is_in_this_file(&self, id: Id) -> bool {
        self.position.is_some_and(|position| {
            self.snapshot.modules[position.module].declarations.contains(&id)
        })
    }

    pub fn is_imported(&self, id: Id) -> bool {
        self.imported.contains(&self.snapshot.module_of(id))
    }

    /// Whether a declaration may be a result.
    pub fn offers(&self, id: Id) -> bool {
        self.is_visible[id]
            && (!self.snapshot.entry(id).is_private || self.is_in_this_file(id))
            && (!self.imported_only || self.is_imported(id))
    }

    /// How much the library relies on a declaration: 0 if not at all, about 10 at most.
    pub fn popularity(&self, id: Id) -> f32 {
        ((self.mention_counts[id] + self.use_counts[id]) as f32).ln_1p()
    }

    /// Whether a declaration is one that few searches are after.
    pub fn is_obscure(&self, id: Id) -> bool {
        self.snapshot.entry(id).is_deprecated
            || self.snapshot.modules[self.snapshot.module_of(id)].is_peripheral
    }
}

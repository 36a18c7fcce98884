//! The theorems that a hole may use: those above it and those of its imports.

use std::sync::Arc;

use amends_lean::{Catalog, Hole, SYMBOLS, Symbol, Theorem, last_name, word_symbol, words_of};

use crate::Result;

/// A set that is quick to ask about every theorem.
pub struct SymbolSet(Vec<bool>);

impl SymbolSet {
    pub fn of(symbols: impl IntoIterator<Item = Symbol>) -> SymbolSet {
        let mut set = vec![false; SYMBOLS];
        symbols.into_iter().for_each(|symbol| set[symbol as usize] = true);
        SymbolSet(set)
    }

    pub fn as_table(&self) -> &[bool] {
        &self.0
    }

    pub fn has(&self, symbol: Symbol) -> bool {
        self.0[symbol as usize]
    }
}

pub struct Theorems {
    pub above: Catalog,
    pub imported: Arc<Catalog>,
    last_names: SymbolSet,
    /// Indexes of those whose names are most like the declaration's, with how like, best first.
    pub namesakes: Vec<(usize, f32)>,
}

const NAMESAKES: usize = 400;

impl Theorems {
    pub async fn at(hole: &Hole) -> Result<Theorems> {
        let (imported, above) = tokio::try_join!(hole.imported_theorems(), hole.theorems_above())?;
        let last_names = above.theorems.iter().chain(&imported.theorems).map(|it| it.last);
        let last_names = SymbolSet::of(last_names);
        let mut theorems = Theorems { above, imported, last_names, namesakes: Vec::new() };
        theorems.namesakes = theorems.find_namesakes(hole.declaration.as_deref().unwrap_or(""));
        Ok(theorems)
    }

    pub fn all(&self) -> impl Iterator<Item = &Theorem> {
        self.above.theorems.iter().chain(&self.imported.theorems)
    }

    pub fn get(&self, index: usize) -> &Theorem {
        let above = &self.above.theorems;
        above.get(index).unwrap_or_else(|| &self.imported.theorems[index - above.len()])
    }

    pub fn is_above(&self, index: usize) -> bool {
        index < self.above.theorems.len()
    }

    /// Whether some namespace has a theorem of this name.
    pub fn has_name(&self, name: &str) -> bool {
        self.last_names.has(word_symbol(last_name(name)))
    }

    /// How many theorems speak of `symbol`.
    pub fn count(&self, symbol: Symbol) -> u32 {
        self.above.counts[symbol as usize] + self.imported.counts[symbol as usize]
    }

    /// How much it says that two things share `symbol`.
    pub fn rarity(&self, symbol: Symbol) -> f32 {
        (1.0 + (self.imported.theorems.len() + 1000) as f32 / (self.count(symbol) + 3) as f32).ln()
    }

    pub fn weight(&self, symbols: impl IntoIterator<Item = Symbol>) -> f32 {
        symbols.into_iter().map(|symbol| self.rarity(symbol)).sum()
    }

    /// From 0 to 1: the weight of what both have, over that of what either has.
    pub fn likeness(&self, first: &[Symbol], second: &[Symbol]) -> f32 {
        let (mut shared, mut all) = (0.0, 1e-6 + self.weight(second.iter().copied()));
        for symbol in first {
            *if second.contains(symbol) { &mut shared } else { &mut all } += self.rarity(*symbol);
        }
        shared / all
    }

    fn find_namesakes(&self, name: &str) -> Vec<(usize, f32)> {
        let (words, last) = (words_of(name), word_symbol(last_name(name)));
        let weights = words.iter().map(|&word| self.rarity(word)).collect::<Vec<_>>();
        let enough = 0.3 * weights.iter().sum::<f32>();
        let set = SymbolSet::of(words.iter().copied());
        let mut found = Vec::new();
        for (index, theorem) in self.all().enumerate() {
            let mut shared = 0.0;
            for word in &theorem.words {
                if set.has(*word) {
                    shared += self.rarity(*word);
                }
            }
            if shared > enough {
                let spaces = theorem.name.split('.').rev().skip(1);
                let near =
                    spaces.map(|it| if name.contains(it) { 0.01 } else { -0.01 }).sum::<f32>();
                let same = if theorem.last == last { 0.1 } else { 0.0 };
                found.push((index, 0.9 * self.likeness(&theorem.words, &words) + same + near));
            }
        }
        best(found, NAMESAKES)
    }
}

/// The `count` highest scores, best first.
pub fn best<T>(mut scored: Vec<(T, f32)>, count: usize) -> Vec<(T, f32)> {
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored.truncate(count);
    scored
}

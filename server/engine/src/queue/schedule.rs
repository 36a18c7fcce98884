//! Which file comes next: never before what it imports; then the most needed, then the easiest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use amends_lean::outline::declarations;
use amends_lean::scan::code_tokens;
use serde::Serialize;

use super::graph::Graph;
use crate::Selection;

#[derive(Debug, Clone, Serialize)]
pub struct Measures {
    pub file: std::path::PathBuf,
    pub holes: usize,
    /// Holes in other files that hang on this one.
    pub importance: f64,
    /// The mean size in tokens of the statements with holes.
    pub difficulty: usize,
}

/// A file's class of importance, its place in a model's order, its difficulty and its index.
type Rank = (Reverse<u32>, usize, usize, usize);

pub struct Schedule {
    pub graph: Graph,
    /// One for each selected file; these have the graph's first indices.
    pub measures: Vec<Measures>,
    /// A model's order, which counts between files of like importance.
    preference: Vec<usize>,
    /// How many of its imports each file waits for.
    waits_for: Vec<usize>,
    ready: BinaryHeap<Reverse<Rank>>,
    is_taken: Vec<bool>,
    taken: usize,
}

fn difficulty(file: &Selection) -> usize {
    let text = file.source.text();
    let open = declarations(text).into_iter().filter(|it| !it.holes.is_empty());
    let sizes = open.map(|it| code_tokens(&text[it.statement.range()]).count()).collect::<Vec<_>>();
    sizes.iter().sum::<usize>() / sizes.len().max(1)
}

impl Schedule {
    pub fn new(graph: Graph, files: &[Selection]) -> Schedule {
        let importance = graph.importance(|index| files.get(index).map_or(0, |it| it.places.len()));
        let measure = |(file, importance): (&Selection, f64)| Measures {
            file: file.shown.clone(),
            holes: file.places.len(),
            importance,
            // Files that the user listed keep their order, as far as imports allow.
            difficulty: if file.is_found { difficulty(file) } else { 0 },
        };
        let mut schedule = Schedule {
            measures: files.iter().zip(importance).map(measure).collect(),
            preference: Vec::new(),
            waits_for: Vec::new(),
            ready: BinaryHeap::new(),
            is_taken: Vec::new(),
            taken: 0,
            graph,
        };
        schedule.restart(&[]);
        schedule
    }

    /// Begins again, with the files of `preferred` first where the guard rails allow.
    pub fn restart(&mut self, preferred: &[usize]) {
        self.preference = vec![usize::MAX; self.measures.len()];
        preferred.iter().enumerate().rev().for_each(|(rank, &file)| self.preference[file] = rank);
        self.waits_for = self.graph.imports.iter().map(Vec::len).collect();
        (self.is_taken, self.taken) = (vec![false; self.measures.len()], 0);
        self.ready.clear();
        self.release((0..self.waits_for.len()).filter(|&file| self.waits_for[file] == 0).collect());
    }

    /// The order in which one agent would take all the files.
    pub fn preview(&mut self, preferred: &[usize]) -> Vec<usize> {
        self.restart(preferred);
        let order =
            std::iter::from_fn(|| self.next(true).inspect(|&file| self.finish(file))).collect();
        self.restart(preferred);
        order
    }

    fn release(&mut self, mut files: Vec<usize>) {
        while let Some(file) = files.pop() {
            match self.measures.get(file) {
                Some(it) => {
                    let class = (1 + it.importance as u64).ilog2();
                    self.ready.push(Reverse((
                        Reverse(class),
                        self.preference[file],
                        it.difficulty,
                        file,
                    )));
                }
                None => files.extend(self.freed_by(file)),
            }
        }
    }

    fn freed_by(&mut self, file: usize) -> Vec<usize> {
        let dependents = &self.graph.dependents[file];
        dependents.iter().for_each(|&it| self.waits_for[it] -= 1);
        dependents.iter().copied().filter(|&it| self.waits_for[it] == 0).collect()
    }

    /// With `is_idle`, no file is in hand, so whatever still waits is in a cycle, which Lean will report.
    pub fn next(&mut self, is_idle: bool) -> Option<usize> {
        let ready =
            std::iter::from_fn(|| self.ready.pop()).map(|it| it.0.3).find(|&it| !self.is_taken[it]);
        let has_cycle = is_idle && self.taken < self.is_taken.len();
        let file =
            ready.or_else(|| self.is_taken.iter().position(|is_taken| has_cycle && !is_taken))?;
        self.is_taken[file] = true;
        self.taken += 1;
        Some(file)
    }

    pub fn finish(&mut self, file: usize) {
        let freed = self.freed_by(file);
        self.release(freed);
    }
}

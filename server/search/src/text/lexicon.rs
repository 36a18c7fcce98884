//! What a library's own text teaches about its words: how rare they are, how they are spelt, and
//! which pieces of names its docstrings put into which English.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::passages::{INDEXED_PARTS, Part, Passages};
use super::{Class, Term, scan};
use crate::declaration::Declaration;

const ROUNDS: usize = 4;
const MOST_TRANSLATIONS: usize = 5;
/// A pair must be aligned this often to be more than chance.
const LEAST_EVIDENCE: f32 = 2.5;
/// Aligns with the English words that no piece of code explains.
const NOTHING: Term = 0;

#[derive(Default, Serialize, Deserialize)]
pub struct Lexicon {
    /// How many declarations have each term.
    pub frequencies: FxHashMap<Term, u32>,
    /// For an English term, the code terms that it stands for, with strengths up to 1.
    pub translations: FxHashMap<Term, Vec<(Term, f32)>>,
    pub spellings: FxHashMap<String, u32>,
}

#[derive(Default)]
pub struct LexiconBuilder {
    lexicon: Lexicon,
    /// Each documented declaration's English and code.
    pairs: Vec<(Vec<Term>, Vec<Term>)>,
}

pub fn distinct<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vec<Term> {
    let mut terms: Vec<_> = terms.into_iter().copied().collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

impl LexiconBuilder {
    pub fn add(&mut self, declaration: &Declaration, passages: &Passages) {
        for term in distinct(passages.0[..Part::Variables as usize].iter().flatten()) {
            *self.lexicon.frequencies.entry(term).or_default() += 1;
        }
        for &term in passages.0[Part::Variables as usize..INDEXED_PARTS].iter().flatten() {
            self.lexicon.frequencies.entry(term).or_insert(1);
        }
        for text in [&declaration.name, &declaration.doc] {
            scan(text, |word, class| match self.lexicon.spellings.get_mut(word) {
                Some(count) => *count += 1,
                None if class == Class::Word && word.len() > 3 => {
                    self.lexicon.spellings.insert(word.to_owned(), 1);
                }
                None => {}
            });
        }
        if !passages[Part::Lead].is_empty() {
            let code = [Part::Name, Part::Namespace, Part::Signature].map(|part| &passages[part]);
            let code = code.into_iter().flatten().take(24).chain(&[NOTHING]);
            self.pairs.push((distinct(passages[Part::Lead].iter().take(24)), distinct(code)));
        }
    }

    /// Aligns English with code by expectation maximisation, as in IBM's first translation model.
    /// A word that the code itself contains needs no alignment.
    pub fn finish(mut self) -> Lexicon {
        let mut slots = FxHashMap::<(Term, Term), u32>::default();
        let mut occurrences = FxHashMap::<Term, f32>::default();
        let mut choices: Vec<Vec<u32>> = Vec::new();
        for (english, code) in &self.pairs {
            code.iter().for_each(|&term| *occurrences.entry(term).or_default() += 1.0);
            for &word in english.iter().filter(|word| !code.contains(word)) {
                let slot = |&term| {
                    let next = slots.len() as u32;
                    *slots.entry((word, term)).or_insert(next)
                };
                choices.push(code.iter().map(slot).collect());
            }
        }
        let mut chances = vec![1.0_f32; slots.len()];
        let mut counts = Vec::new();
        for _ in 0..ROUNDS {
            counts = vec![0.0_f32; slots.len()];
            for choice in &choices {
                let total: f32 = choice.iter().map(|&slot| chances[slot as usize]).sum();
                choice
                    .iter()
                    .for_each(|&slot| counts[slot as usize] += chances[slot as usize] / total);
            }
            for (&(_, term), &slot) in &slots {
                chances[slot as usize] = counts[slot as usize] / (occurrences[&term] + 5.0);
            }
        }
        let mut totals = FxHashMap::<Term, f32>::default();
        slots.iter().for_each(|(&(word, _), &slot)| {
            *totals.entry(word).or_default() += counts[slot as usize]
        });
        for (&(word, term), &slot) in &slots {
            let (count, chance) = (counts[slot as usize], chances[slot as usize]);
            // Strong only if each of the two predicts the other.
            let strength = (chance * count / totals[&word]).powf(0.25);
            if term != NOTHING && count >= LEAST_EVIDENCE && strength > 0.2 {
                self.lexicon.translations.entry(word).or_default().push((term, strength));
            }
        }
        for translations in self.lexicon.translations.values_mut() {
            translations.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
            translations.truncate(MOST_TRANSLATIONS);
        }
        self.lexicon
    }
}

//! A plain-language query as weighted words, each with the other terms that may stand for it.

use std::sync::LazyLock;

use crate::snapshot::Snapshot;
use crate::text::{Class, Term, abbreviations, scan, term, terms};

const MOST_WORDS: usize = 40;
const ABBREVIATION: f32 = 0.9;
/// For a reading other than the usual one, as `union` is of `sup`.
const LOOSE_ABBREVIATION: f32 = 0.7;
const RESPELLING: f32 = 0.9;

pub struct Word {
    pub term: Term,
    pub class: Class,
    /// How much of the query it accounts for.
    pub weight: f32,
    /// Other terms, with strengths below 1.
    pub stand_ins: Vec<(Term, f32)>,
}

impl Word {
    fn allow(&mut self, term: Term, strength: f32) {
        match self.stand_ins.iter_mut().find(|(known, _)| *known == term) {
            Some((_, known)) => *known = known.max(strength),
            None if term != self.term => self.stand_ins.push((term, strength)),
            None => {}
        }
    }

    /// The term itself, then its stand-ins.
    pub fn forms(&self) -> impl Iterator<Item = (Term, f32)> {
        std::iter::once((self.term, 1.0)).chain(self.stand_ins.iter().copied())
    }
}

struct Reading {
    short: Vec<Term>,
    english: Vec<Term>,
    strength: f32,
}

static READINGS: LazyLock<Vec<Reading>> = LazyLock::new(|| {
    let readings = abbreviations::all().flat_map(|(short, readings)| {
        readings.enumerate().map(move |(number, english)| Reading {
            short: terms(short),
            english: terms(english),
            strength: if number == 0 { ABBREVIATION } else { LOOSE_ABBREVIATION },
        })
    });
    readings.filter(|reading| !reading.english.is_empty() && !reading.short.is_empty()).collect()
});

/// The commonest known word that is a slip of the hand away.
fn respell(snapshot: &Snapshot, word: &str) -> Option<Term> {
    let most_slips = match word.len() {
        ..5 => return None,
        5..9 => 1,
        _ => 2,
    };
    let known = snapshot.layers.iter().flat_map(|placed| &placed.shard().catalog.lexicon.spellings);
    let near = known.filter(|(known, _)| {
        known.len().abs_diff(word.len()) <= most_slips
            && known.bytes().next() == word.bytes().next()
    });
    let scored =
        near.map(|(known, &count)| (strsim::osa_distance(known, word), u32::MAX - count, known));
    term(scored.min().filter(|(slips, ..)| *slips <= most_slips)?.2, Class::Word)
}

/// The words of a query in order, repeats included.
pub fn words(snapshot: &Snapshot, query: &str) -> Vec<Word> {
    let (mut words, mut texts) = (Vec::new(), Vec::new());
    scan(query, |text, class| {
        if let Some(term) = term(text, class).filter(|_| words.len() < 2 * MOST_WORDS) {
            words.push(Word { term, class, weight: 0.0, stand_ins: Vec::new() });
            texts.push(text.to_owned());
        }
    });
    for (word, text) in words.iter_mut().zip(&texts) {
        if snapshot.frequency(word.term) == 0 {
            word.stand_ins.extend(respell(snapshot, text).map(|term| (term, RESPELLING)));
        }
        for placed in
            snapshot.layers.iter().filter(|_| word.class != Class::Letter).collect::<Vec<_>>()
        {
            for &(term, strength) in
                placed.shard().catalog.lexicon.translations.get(&word.term).into_iter().flatten()
            {
                word.allow(term, strength.min(ABBREVIATION));
            }
        }
    }
    // "semi simple" may be written as one word.
    for at in 1..words.len() {
        let joined = term(&format!("{}{}", texts[at - 1], texts[at]), Class::Word);
        if let Some(joined) =
            joined.filter(|&term| texts[at].len() > 2 && snapshot.frequency(term) > 0)
        {
            words[at - 1..=at].iter_mut().for_each(|word| word.allow(joined, RESPELLING));
        }
    }
    let sequence: Vec<_> = words.iter().map(|word| word.term).collect();
    for Reading { short, english, strength } in READINGS.iter() {
        for at in 0..words.len() {
            if sequence[at..].starts_with(english) {
                for word in &mut words[at..at + english.len()] {
                    short.iter().for_each(|&term| word.allow(term, *strength));
                }
            }
            if short[..] == sequence[at..=at] && english.len() == 1 && *strength == ABBREVIATION {
                words[at].allow(english[0], LOOSE_ABBREVIATION);
            }
        }
    }
    let mut seen = Vec::new();
    for word in &mut words {
        let is_known = word.forms().any(|(term, _)| snapshot.frequency(term) > 0);
        if is_known && !seen.contains(&word.term) && seen.len() < MOST_WORDS {
            seen.push(word.term);
            word.weight =
                if word.class == Class::Letter { 0.3 } else { snapshot.rarity(word.term) };
        }
    }
    words
}

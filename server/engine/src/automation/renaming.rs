//! Carries a proof over to another theorem, by what differs in their names and statements.

use std::collections::HashMap;

use amends_lean::{last_name, words_of};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::examples::{Example, pieces};
use super::step::{map_parts, words};
use super::theorems::{Theorems, best};

/// The stretches of `old` that `new` has something else in place of.
fn replacements<'a, 's>(
    old: &'s [&'a str],
    new: &'s [&'a str],
) -> impl Iterator<Item = (&'s [&'a str], &'s [&'a str])> {
    let changes = capture_diff_slices(Algorithm::Myers, old, new).into_iter();
    let changes = changes.map(|change| change.as_tag_tuple());
    changes.filter(|it| it.0 == DiffTag::Replace).map(|(_, from, to)| (&old[from], &new[to]))
}

pub struct Renaming<'a> {
    from: &'a Example,
    to: &'a Example,
    theorems: &'a Theorems,
    /// Variables and definitions that the other statement has in their place.
    whole: HashMap<&'a str, &'a str>,
    /// The same for the words between the underscores of a lemma's name.
    parts: HashMap<&'a str, String>,
}

impl<'a> Renaming<'a> {
    pub fn new(from: &'a Example, to: &'a Example, theorems: &'a Theorems) -> Renaming<'a> {
        let (old, new) = (pieces(&from.statement), pieces(&to.statement));
        let is_name = |piece: &str| piece.starts_with(char::is_alphabetic);
        let mut whole = HashMap::new();
        for (was, is) in replacements(&old, &new) {
            let pairs = was.iter().filter(|it| is_name(it)).zip(is.iter().filter(|it| is_name(it)));
            for (was, is) in pairs.filter(|(was, _)| !new.contains(was)) {
                whole.entry(*was).or_insert(*is);
            }
        }
        let mut parts = HashMap::new();
        let [old, new] = [from, to].map(|it| it.name.split('_').collect::<Vec<_>>());
        for (was, is) in replacements(&old, &new) {
            match was {
                [only] => drop(parts.insert(*only, is.join("_"))),
                _ if was.len() == is.len() => {
                    parts.extend(was.iter().zip(is).map(|(was, is)| (*was, is.to_string())));
                }
                _ => {}
            }
        }
        for (was, is) in whole.iter().filter(|(was, _)| was.len() > 2) {
            parts.entry(was).or_insert_with(|| is.to_string());
        }
        Renaming { from, to, theorems, whole, parts }
    }

    fn rename(&self, name: &str) -> Option<String> {
        if name == self.from.name {
            return Some(self.to.name.clone());
        }
        if let Some(other) = self.whole.get(name) {
            return Some(other.to_string());
        }
        if !self.theorems.has_name(name) {
            return None;
        }
        let parts = name.split('_').map(|it| self.parts.get(it).map_or(it, String::as_str));
        let by_parts = parts.collect::<Vec<_>>().join("_");
        [name.replace(&self.from.name, &self.to.name), by_parts]
            .into_iter()
            .find(|other| other != name && self.theorems.has_name(other))
    }

    pub fn proof(&self) -> String {
        map_parts(&self.from.proof, |name| self.rename(name))
    }

    /// Where a proof hands over to a lemma that is named much like its theorem, the proofs that
    /// hand over to the lemmas which stand to our theorem as that one does to theirs.
    pub fn proofs_by_other_lemmas(&self, count: usize) -> Vec<String> {
        let theorems = self.theorems;
        let (theirs, ours) = (words_of(&self.from.name), words_of(&self.to.name));
        let used = words(&self.from.proof).filter(|word| theorems.has_name(word));
        let used = used.map(|word| (word, theorems.likeness(&words_of(word), &theirs)));
        let [(key, 0.3..)] = best(used.collect(), 1)[..] else { return Vec::new() };
        let mut wanted = words_of(key);
        wanted.retain(|word| ours.contains(word) || !theirs.contains(word));
        let added = ours.iter().filter(|word| !theirs.contains(word) && !wanted.contains(word));
        wanted.extend(added.copied().collect::<Vec<_>>());
        let space = key.strip_suffix(last_name(key)).unwrap_or_default();
        let space = if space.starts_with(char::is_uppercase) { space } else { "" };
        let mut scored = Vec::<(&str, f32)>::new();
        for (index, _) in &theorems.namesakes {
            let theorem = theorems.get(*index);
            let last = last_name(&theorem.name);
            if theorem.name[..theorem.name.len() - last.len()].ends_with(space)
                && scored.iter().all(|(other, _)| *other != last)
            {
                scored.push((last, theorems.likeness(&theorem.words, &wanted)));
            }
        }
        let with = |(other, _): (&str, f32)| {
            map_parts(&self.from.proof, |name| match name == last_name(key) {
                true => Some(other.to_owned()),
                false => self.rename(name),
            })
        };
        best(scored, count).into_iter().map(with).collect()
    }
}

//! Whole, partial and misspelt names.

use super::{Found, FoundBy, best};
use crate::declaration::{has_suffix, split_name};
use crate::text::split_case;
use crate::view::View;

const SHORTLIST: usize = 1500;
/// Below this, a name has too little in common with the query.
const LEAST_LIKENESS: f32 = 0.6;

/// A bit for each pair of neighbouring letters. Most names can be ruled out from this alone.
#[derive(Clone, Copy, Default)]
pub struct Fingerprint([u64; 4]);

impl Fingerprint {
    fn new(name: &str) -> Fingerprint {
        let mut bits = [0; 4];
        let mut previous = 0;
        for byte in name
            .bytes()
            .filter(|byte| !matches!(byte, b'_' | b'.'))
            .map(|byte| byte.to_ascii_lowercase())
        {
            let bit = (u32::from_le_bytes([previous, byte, 0, 0]).wrapping_mul(0x9e37_79b1) >> 24)
                as usize;
            bits[bit / 64] |= u64::from(previous != 0) << (bit % 64);
            previous = byte;
        }
        Fingerprint(bits)
    }

    fn count_missing_from(self, other: Fingerprint) -> u32 {
        self.0.iter().zip(other.0).map(|(own, other)| (own & !other).count_ones()).sum()
    }
}

fn pieces(name: &str) -> Vec<String> {
    split_case(name)
        .filter(|piece| piece.starts_with(char::is_alphanumeric))
        .map(str::to_lowercase)
        .collect()
}

/// 3 for the name itself, about 2 for a name that ends so, and 1 or less for a near miss.
fn likeness(query: &str, query_pieces: &[String], name: &str) -> f32 {
    if name == query {
        return 3.0;
    } else if has_suffix(name, query) {
        return 2.0;
    }
    let (query, lower) = (query.to_lowercase(), name.to_lowercase());
    let start =
        lower.rmatch_indices('.').nth(query.matches('.').count()).map_or(0, |(at, _)| at + 1);
    let tail = &lower[start..];
    let slips = strsim::osa_distance(&query, tail) as f32;
    let spelling = 1.0 - slips / query.chars().count().max(tail.chars().count()) as f32;
    let filled = (query.len() as f32 / tail.len() as f32).min(1.0);
    let part = if tail.starts_with(&query) {
        0.8 + 0.2 * filled
    } else if lower.contains(&query) {
        0.7 + 0.2 * filled
    } else {
        // The right words, perhaps in the wrong order or cut short.
        let mut own = pieces(name);
        let count = own.len() as f32;
        let mut take = |piece: &String| {
            own.iter().position(|own| own.starts_with(piece)).map(|at| own.swap_remove(at))
        };
        if query_pieces.iter().all(|piece| take(piece).is_some()) {
            0.6 + 0.25 * query_pieces.len() as f32 / count
        } else {
            0.0
        }
    };
    let wrong_namespace = if split_name(&lower).1 == split_name(&query).1 { 0.8 } else { 0.0 };
    spelling.max(part).max(wrong_namespace)
}

pub fn search(view: &View, query: &str) -> Vec<Found> {
    let (whole, last) = (Fingerprint::new(query), Fingerprint::new(split_name(query).1));
    let mut rough = Vec::new();
    for placed in &view.snapshot.layers {
        let catalog = &placed.shard().catalog;
        let fingerprints = placed.shard().fingerprints.get_or_init(|| {
            (0..catalog.entries.len()).map(|at| Fingerprint::new(catalog.name(at))).collect()
        });
        for (at, &fingerprint) in fingerprints.iter().enumerate() {
            let missing = last.count_missing_from(fingerprint);
            if missing <= 2 + query.len() as u32 / 8 && view.offers(placed.first + at) {
                let name = catalog.name(at);
                let distance = missing + whole.count_missing_from(fingerprint);
                let bonus = if has_suffix(name, query) { 100.0 } else { 0.0 };
                rough.push((
                    placed.first + at,
                    bonus - distance as f32 - name.len().abs_diff(query.len()) as f32 / 8.0,
                ));
            }
        }
    }
    let query_pieces = pieces(query);
    let scored = best(rough.into_iter(), SHORTLIST).into_iter().filter_map(|(id, _)| {
        let likeness = likeness(query, &query_pieces, view.snapshot.name(id));
        let standing = 0.01 * view.popularity(id) - if view.is_obscure(id) { 0.05 } else { 0.0 };
        (likeness >= LEAST_LIKENESS).then_some((id, likeness + standing))
    });
    Found::all(scored, FoundBy::Name)
}

//! Shortens a proof with no model: drop, merge, and swap in automation, for as long as Lean agrees.

use std::collections::HashSet;

use amends_lean::layout::{WIDTH, tidy};
use amends_lean::outline::declaration_at;
use amends_lean::scan::code_tokens;
use amends_lean::text::line_around;
use amends_lean::{Span, cores};
use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use super::script::{blocks, lists, names, replaced, without};
use super::{Judge, comments};
use crate::{Found, Result};

/// Each step gives variants as long as the proof, so their size grows with the square of its own.
pub const MOST_BYTES: usize = 32 << 10;
/// Those that are not imported fail at once.
const CLOSERS: [&str; 10] = [
    "rfl",
    "simp",
    "omega",
    "trivial",
    "simp_all",
    "ring",
    "linarith",
    "positivity",
    "grind",
    "aesop",
];
const TAKE_LEMMAS: [&str; 3] = ["simp", "simp_all", "grind"];

fn size(proof: &str) -> usize {
    code_tokens(proof).count()
}

fn width(text: &str) -> usize {
    text.lines().map(|line| line.chars().count()).max().unwrap_or(0)
}

/// Each is a proof in its file, where it may share lines with other text.
pub fn keeps_width(new: (&str, Span), old: (&str, Span)) -> bool {
    let [new, old] = [new, old].map(|(text, proof)| {
        width(&text[line_around(text, proof.start).start..line_around(text, proof.stop).stop])
    });
    new <= old.max(WIDTH)
}

pub fn is_shorter(new: &str, old: &str) -> bool {
    size(new) < size(old)
        && new.trim().lines().count() <= old.lines().count()
        && width(new) <= width(old).max(WIDTH - 2)
}

/// Single tactics that might do the work of `steps`.
pub fn closers(steps: &str) -> Vec<String> {
    let names = names(steps).join(", ");
    let with_names =
        TAKE_LEMMAS.iter().filter(|_| !names.is_empty()).map(|it| format!("{it} [{names}]"));
    CLOSERS.iter().map(|it| it.to_string()).chain(with_names).collect()
}

/// One step that does what `first` and then `second` do.
fn merged(first: &str, second: &str) -> Option<String> {
    let ((a, a_rest), (b, b_rest)) =
        (first.split_once(' ')?, second.split_once(' ').unwrap_or((second, "")));
    let joined = |keyword: &str| {
        let (entries, more) =
            (a_rest.split_once('[')?.1.strip_suffix(']')?, b_rest.split_once('[').map(|it| it.1));
        Some(more.map_or(format!("{keyword} [{entries}]"), |more| {
            format!("{keyword} [{entries}, {more}")
        }))
    };
    match (a, b) {
        ("intro", "intro") => Some(format!("{first} {b_rest}")),
        ("rw", "rw") => joined("rw"),
        ("rw", "assumption") => Some(format!("rwa {a_rest}")),
        ("rw" | "simp", "simp") if b_rest.starts_with("only") => joined("simp only"),
        ("rw" | "simp", "simp" | "simp_all" | "grind") => joined(b),
        ("rw" | "simp", "exact") if !a_rest.contains(" at ") => {
            Some(format!("simpa {a_rest} using {b_rest}"))
        }
        ("apply", "exact") if size(b_rest) == 1 => Some(format!("exact {a_rest} {b_rest}")),
        ("unfold", "simp" | "grind") => Some(match b_rest.split_once('[') {
            Some((only, more)) => format!("{b} {only}[{}, {more}", a_rest.replace(' ', ", ")),
            None => format!("{b} [{}]", a_rest.replace(' ', ", ")),
        }),
        _ => None,
    }
}

/// `induction x with | …` and the like, without the cases.
fn bare_split(step: &str) -> Option<&str> {
    let keyword = step.split([' ', '\n']).next()?;
    let is_split = [
        "induction",
        "cases",
        "rcases",
        "fun_induction",
        "fun_cases",
        "split",
        "constructor",
        "ext",
        "funext",
        "by_cases",
    ]
    .contains(&keyword);
    let line = step.lines().next().filter(|_| is_split)?;
    line.split(" with").next()?.split(" <;>").next()?.split(';').next()
}

/// Everything that is one change away from `proof`.
fn variants(proof: &str) -> Vec<String> {
    let mut found = Vec::from_iter(proof.strip_prefix("exact ").map(str::to_owned));
    for steps in blocks(proof) {
        let end = steps[steps.len() - 1].stop;
        for (index, step) in steps.iter().enumerate() {
            let (text, rest) = (&proof[step.range()], Span::new(step.start, end));
            for closer in closers(&proof[rest.range()]) {
                found.extend(
                    bare_split(text)
                        .map(|split| replaced(proof, rest, &format!("{split} <;> {closer}"))),
                );
                found.push(replaced(proof, rest, &closer));
            }
            found.extend(without(proof, &steps, index));
            if let Some(next) = steps.get(index + 1)
                && let Some(both) = merged(text, &proof[next.range()])
            {
                found.push(replaced(proof, Span::new(step.start, next.stop), &both));
            }
        }
    }
    for entries in lists(proof) {
        found.extend((0..entries.len()).filter_map(|index| without(proof, &entries, index)));
    }
    found.iter().map(|it| tidy(it)).collect()
}

pub(super) async fn shorten(judge: &Judge<'_>) -> Result<Option<Found>> {
    let (site, pace) = (judge.site, judge.pace.as_ref().expect("the old proof works"));
    let end = Instant::now() + judge.settings.time_per_sorry.0;
    // A lemma proved by `rfl` is used in more ways, which could change proofs in other files.
    let text = site.original.text();
    let has_attribute = declaration_at(text, site.span.start)
        .is_some_and(|it| text[it.span.start..it.keyword.start].contains("@["));
    let (mut accepted, mut tried) = (vec![site.proof.clone()], HashSet::new());
    loop {
        let best = &accepted[accepted.len() - 1];
        let mut next = variants(best);
        next.retain(|it| {
            is_shorter(it, best)
                && comments(it).eq(comments(best))
                && !(has_attribute && it == "rfl")
                && !tried.contains(it)
        });
        next.sort_by_cached_key(|it| size(it));
        let mut attempts = stream::iter(next)
            .map(|it| async { (pace.is_kept_by(&site.hole, &it).await, it) })
            .buffered(cores());
        let shorter = loop {
            match timeout_at(end, attempts.next()).await {
                Ok(Some((Ok(true), proof))) => break Some(proof),
                Ok(Some((Ok(false), proof))) => _ = tried.insert(proof),
                Ok(Some((Err(error), _))) => return Err(error),
                _ => break None,
            }
        };
        let Some(shorter) = shorter else { break };
        accepted.push(shorter);
    }
    judge.first_of(accepted.into_iter().skip(1).rev().take(4)).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge() {
        for (first, second, both) in [
            ("rw [a]", "rw [← b, c] at h", "rw [a, ← b, c] at h"),
            ("simp only [a]", "exact h x", "simpa only [a] using h x"),
            ("unfold f g", "simp only [a]", "simp only [f, g, a]"),
            ("rw [a]", "simp", "simp [a]"),
        ] {
            assert_eq!(merged(first, second).as_deref(), Some(both));
        }
    }
}

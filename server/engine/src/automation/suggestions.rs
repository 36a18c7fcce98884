//! Lean's own searches, and readable steps from what they suggest.

use std::collections::HashSet;

use amends_lean::Suggestion;
use amends_lean::layout::with_suggestions;

use super::step::{Source, Step, Tactic, map_parts};

fn searching(tactic: &str, cost: f32, heartbeats: u64) -> Step {
    Step { heartbeats, ..Step::closing(Source::Library, Tactic::parse(tactic), cost) }
}

pub fn library_search() -> Step {
    searching("exact?", 5.0, 10_000)
}

/// For a hole's own goal, once the cheap steps have failed. They have the file's own limit.
pub fn searches() -> Vec<Step> {
    let all = ["exact?", "grind? +suggestions", "try?"];
    all.map(|tactic| Step { is_repeated: true, ..searching(tactic, 0.0, 0) }).into()
}

/// `grind only [f, #1a2b]` without its hashes, which mean nothing to a reader and do not last.
fn without_anchors(text: &str) -> String {
    let mut text = text.to_owned();
    let is_anchor =
        |text: &str, at: usize| text[at + 1..].starts_with(|c: char| c.is_ascii_hexdigit());
    while let Some((at, _)) = text.match_indices('#').find(|(at, _)| is_anchor(&text, *at)) {
        let stop =
            text.len() - text[at + 1..].trim_start_matches(|c: char| c.is_ascii_hexdigit()).len();
        let before = text[..at].trim_end().trim_end_matches(',');
        let after = if before.ends_with('[') {
            text[stop..].trim_start_matches([',', ' '])
        } else {
            &text[stop..]
        };
        text = format!("{before}{after}");
    }
    text.replace("only []", "only")
}

/// `h₁` for the `h_1` that Lean makes up.
fn with_subscripts(text: &str) -> String {
    map_parts(text, |name| match name.split_once('_') {
        Some((letter, number)) if letter.chars().count() == 1 => {
            let digit = number.parse().ok().filter(|digit: &u32| *digit < 10)?;
            Some(format!("{letter}{}", char::from_u32('₀' as u32 + digit)?))
        }
        _ => None,
    })
}

/// The ways to write what `search` found, the most readable first.
pub fn steps(search: &Step, suggestions: &[Suggestion]) -> Vec<Step> {
    let asked = search.tactic.to_string();
    let mut texts = match suggestions {
        // All of them stand for the whole step.
        [first, ..] if first.span.start == 0 => {
            suggestions.iter().map(|it| it.text.clone()).collect()
        }
        _ => with_suggestions(&asked, suggestions),
    };
    let is_search = |text: &str| text.contains("+suggestions") || text.contains("grind =>");
    texts.retain(|text| !is_search(text));
    let plain = texts.iter().map(|text| without_anchors(text));
    let plain = plain.flat_map(|text| [with_subscripts(&text), text]);
    let forms = plain.flat_map(|text| [text.replace("grind only", "grind"), text]);
    let step = |(index, text): (usize, String)| Step {
        heartbeats: 100_000,
        is_repeated: true,
        ..Step::closing(search.source, Tactic::parse(&text), 0.01 * index as f32 - 1.0)
    };
    let mut seen = HashSet::new();
    forms.filter(|text| seen.insert(text.clone())).enumerate().map(step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchors_go_and_arrays_stay() {
        assert_eq!(without_anchors("grind only [#a1b2, f #[], #0c3d]"), "grind only [f #[]]");
        assert_eq!(without_anchors("cases h <;> grind only [#ffff]"), "cases h <;> grind only");
    }
}

//! Proofs as text: where they are in a file, and the blocks, steps and lists in one.
//!
//! This goes by layout and may be wrong. Lean checks whatever is made from it.

use std::collections::HashSet;

use amends_lean::Span;
use amends_lean::outline::declarations;
use amends_lean::scan::{Kind, Token, code_tokens};
use amends_lean::text::line_around;

const AFTER_PROOF: [&str; 3] = ["termination_by", "decreasing_by", "where"];

fn column(text: &str, token: &Token) -> usize {
    text[line_around(text, token.span.start).start..token.span.start].chars().count()
}

fn starts_line(text: &str, token: &Token) -> bool {
    text[..token.span.start].trim_end_matches(' ').ends_with('\n') || token.span.start == 0
}

/// The steps of the tactic block that `tokens` begin with.
fn block(text: &str, tokens: &[Token]) -> Vec<Span> {
    let (mut steps, mut depth) = (Vec::<Span>::new(), 0);
    let Some(margin) = tokens.first().map(|first| column(text, first)) else { return steps };
    for token in tokens {
        let at = (depth == 0 && starts_line(text, token)).then(|| column(text, token));
        depth += token.nesting();
        if depth < 0 || at.is_some_and(|at| at < margin) {
            break;
        }
        let goes_on = |last: &Span| {
            token.text == "|" || token.text == "<" || text[last.range()].ends_with("<;>")
        };
        match steps.last_mut().filter(|last| at != Some(margin) || goes_on(last)) {
            Some(last) => last.stop = token.span.stop,
            None => steps.push(token.span),
        }
    }
    steps
}

/// The whole proof of each theorem, and the outermost `by` blocks of other declarations.
pub fn proofs(text: &str) -> Vec<Span> {
    let all = code_tokens(text).collect::<Vec<_>>();
    let mut found = Vec::<Span>::new();
    for declaration in declarations(text) {
        let index_of = |offset| all.partition_point(|token| token.span.start < offset);
        let body = &all[index_of(declaration.statement.stop)..index_of(declaration.span.stop)];
        let is_theorem =
            matches!(&text[declaration.keyword.range()], "theorem" | "lemma" | "example");
        if let [assign, first, ..] = body
            && assign.text == ":="
            && is_theorem
        {
            let proof = body.iter().take_while(|token| !AFTER_PROOF.contains(&token.text));
            found.extend(
                proof.skip(1).last().map(|last| Span::new(first.span.start, last.span.stop)),
            );
            continue;
        }
        for (index, by) in body.iter().enumerate().filter(|(_, token)| token.text == "by") {
            if found.last().is_none_or(|last| last.stop <= by.span.start) {
                found.extend(
                    block(text, &body[index + 1..])
                        .last()
                        .map(|it| Span::new(by.span.start, it.stop)),
                );
            }
        }
    }
    found
}

/// The steps of each block of a tactic script, the outermost block first.
pub fn blocks(script: &str) -> Vec<Vec<Span>> {
    let tokens = code_tokens(script).collect::<Vec<_>>();
    let opens_block = |token: &Token| {
        let line = script[line_around(script, token.span.start).start..token.span.start]
            .trim_start_matches([' ', '·']);
        match token.text {
            "by" => true,
            "·" => line.is_empty(),
            "=>" => {
                ["|", "case ", "next"].iter().any(|it| line.starts_with(it)) && !line.contains("=>")
            }
            _ => false,
        }
    };
    let inner = (1..tokens.len()).filter(|&index| opens_block(&tokens[index - 1]));
    [0].into_iter()
        .chain(inner)
        .map(|start| block(script, &tokens[start..]))
        .filter(|it| !it.is_empty())
        .collect()
}

/// The entries of each list in square brackets that follows a blank, as those of `simp` and `rw` do.
pub fn lists(script: &str) -> Vec<Vec<Span>> {
    let (mut found, mut open) = (Vec::new(), Vec::<(Token, Vec<Span>)>::new());
    for token in code_tokens(script) {
        if token.nesting() < 0
            && let Some((bracket, entries)) = open.pop()
            && bracket.text == "["
            && script[..bracket.span.start].ends_with([' ', '\n'])
        {
            found.push(entries.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>());
        }
        if let Some((_, entries)) = open.last_mut() {
            match entries.last_mut() {
                _ if token.text == "," => entries.push(Span::default()),
                Some(entry) if entry.is_empty() => *entry = token.span,
                Some(entry) => entry.stop = token.span.stop,
                None => entries.push(token.span),
            }
        }
        if token.nesting() > 0 {
            open.push((token, Vec::new()));
        }
    }
    found
}

pub fn replaced(text: &str, span: Span, new: &str) -> String {
    format!("{}{new}{}", &text[..span.start], &text[span.stop..])
}

/// `text` without one of `parts`, which are a block's steps or a list's entries.
pub fn without(text: &str, parts: &[Span], index: usize) -> Option<String> {
    let span = match (index.checked_sub(1), parts.get(index + 1)) {
        (_, Some(next)) => Span::new(parts[index].start, next.start),
        (Some(previous), None) => Span::new(parts[previous].stop, parts[index].stop),
        (None, None) => {
            let before = text[..parts[0].start].strip_suffix(" [")?;
            text[parts[0].stop..]
                .starts_with(']')
                .then(|| Span::new(before.len(), parts[0].stop + 1))?
        }
    };
    Some(replaced(text, span, ""))
}

/// The words of `script` that look like the names of lemmas or definitions, and not of hypotheses.
pub fn names(script: &str) -> Vec<&str> {
    let tokens = code_tokens(script).collect::<Vec<_>>();
    let listed = lists(script).concat();
    let starts = listed.iter().map(|entry| entry.start).collect::<HashSet<_>>();
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind == Kind::Word) {
        let previous = index.checked_sub(1).map_or("", |index| tokens[index].text);
        let head = token.text.split('.').next().unwrap_or_default();
        let is_used = starts.contains(&token.span.start)
            || matches!(
                previous,
                "←" | "exact" | "apply" | "refine" | "unfold" | "using" | ":=" | "(" | "⟨" | ","
            );
        let is_global = head.chars().count() > 3 && head != "this"
            || head.starts_with(|c: char| c.is_ascii_uppercase()) && head.len() > 1;
        let name =
            [".mp", ".mpr", ".symm"].iter().fold(token.text, |name, it| name.trim_end_matches(it));
        let is_named = || {
            name.contains(['_', '.'])
                || previous == "unfold"
                || listed.iter().any(|entry| entry.overlaps(token.span))
        };
        if is_used && is_global && !names.contains(&name) && is_named() {
            names.push(name);
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts<'a>(text: &'a str, spans: &[Span]) -> Vec<&'a str> {
        spans.iter().map(|span| &text[span.range()]).collect()
    }

    #[test]
    fn proofs_end_where_their_declarations_go_on() {
        let text = "theorem a : P := by\n  x\n  y -- c\ntermination_by n\n\ntheorem b : ∀ n, P\n  | 0 => by x\n  \
            | _ => by\n    y\n    z\ndef f : T := ⟨0, (by x)⟩\ntheorem c : P :=\n  p q";
        assert_eq!(
            texts(text, &proofs(text)),
            ["by\n  x\n  y", "by x", "by\n    y\n    z", "by x", "p q"]
        );
    }

    #[test]
    fn blocks_follow_the_layout() {
        let script =
            "cases h with\n| a => x\n| b =>\n  y <;>\n  z\n  · have := by\n      u\n    v\nw";
        let found =
            blocks(script).iter().map(|steps| texts(script, steps).join(" / ")).collect::<Vec<_>>();
        assert!(found[0].ends_with("v / w"));
        assert_eq!(
            found[1..],
            ["x", "y <;>\n  z / · have := by\n      u\n    v", "have := by\n      u / v", "u"]
        );
    }

    #[test]
    fn entries_leave_their_lists_whole() {
        let script = "simp [a, ← foo_bar (x, y), xs[0]]; rw [Nat.z]";
        let found = lists(script);
        assert_eq!(texts(script, &found[0]), ["a", "← foo_bar (x, y)", "xs[0]"]);
        assert_eq!(
            without(script, &found[0], 2).unwrap(),
            "simp [a, ← foo_bar (x, y)]; rw [Nat.z]"
        );
        assert!(without(script, &found[1], 0).unwrap().ends_with("; rw"));
        assert_eq!(names(script), ["foo_bar", "Nat.z"]);
    }
}

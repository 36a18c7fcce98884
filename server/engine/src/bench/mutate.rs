//! Statements that differ from a theorem by one symbol. Most are false, which tests refutation.

use amends_lean::Span;
use amends_lean::scan::code_tokens;
use amends_lean::text::digest;

use super::sample::{HIDDEN, Problem, Sample};

const SWAPS: [(&str, &str); 16] = [
    ("≤", "<"),
    ("<", "≤"),
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "%"),
    ("%", "/"),
    ("^", "*"),
    ("∧", "∨"),
    ("∨", "∧"),
    ("0", "1"),
    ("1", "2"),
    ("true", "false"),
    ("false", "true"),
    ("min", "max"),
    ("max", "min"),
];

/// What follows a theorem's name, with one symbol changed.
fn mutated(statement: &str, seed: u64) -> Option<String> {
    let mut tokens = code_tokens(statement);
    let signature = &statement[tokens.nth(1)?.span.stop..];
    let changes = code_tokens(signature).filter_map(|token| {
        let (_, other) = SWAPS.iter().find(|(symbol, _)| *symbol == token.text)?;
        let (before, after) = (&signature[..token.span.start], &signature[token.span.stop..]);
        // Otherwise it is part of a longer symbol.
        let is_whole =
            before.ends_with([' ', '(']) && after.chars().take(1).all(|c| " )".contains(c));
        is_whole.then(|| format!("{before}{other}{after}"))
    });
    changes.min_by_key(|changed| digest(&format!("{seed} {changed}")))
}

pub fn can_mutate(statement: &str) -> bool {
    mutated(statement, 0).is_some()
}

/// Each theorem stays as it is, and its mutation follows it as the theorem to try.
pub fn with_mutations(sample: Sample, seed: u64) -> Sample {
    let (mut text, mut problems, mut copied) = (String::new(), Vec::new(), 0);
    for theorem in &sample.problems {
        let Some(signature) = mutated(&sample.text[theorem.statement.range()], seed) else {
            continue;
        };
        text += &sample.text[copied..theorem.body.stop];
        text += "\n\n";
        copied = theorem.body.stop;
        let start = text.len();
        text += &format!("example{signature}");
        let (statement, body) = (Span::new(start, text.len()), Span::at(text.len(), HIDDEN.len()));
        text += HIDDEN;
        let name = text[statement.range()].split_whitespace().collect::<Vec<_>>().join(" ");
        problems.push(Problem { name, start, statement, body, ..theorem.clone() });
    }
    Sample { text: text + &sample.text[copied..], problems, ..sample }
}

//! Helper lemmas as text: telling them apart, and keeping only those that a proof uses.

use std::collections::HashSet;

use amends_lean::Candidate;
use amends_lean::outline::declarations;
use amends_lean::scan::{Kind, code_tokens};
use amends_protocol::Item;

/// The named declarations of `code`, each summed up by its statement.
pub fn split(code: &str) -> Vec<Item> {
    let item = |declaration: amends_lean::outline::Declaration| {
        let name = declaration.name?;
        let statement = code[declaration.statement.range()].split_whitespace().collect::<Vec<_>>();
        Some(Item {
            name: code[name.range()].to_owned(),
            summary: statement.join(" "),
            text: code[declaration.span.range()].to_owned(),
            is_lean: true,
            author: String::new(),
        })
    };
    declarations(code).into_iter().filter_map(item).collect()
}

/// Whether `code` is theorems and nothing else.
pub fn are_theorems(code: &str) -> bool {
    let mut theorems = declarations(code);
    theorems.retain(|it| matches!(&code[it.keyword.range()], "theorem" | "lemma"));
    code_tokens(code).all(|token| theorems.iter().any(|it| it.span.overlaps(token.span)))
}

/// Every part of every name in `code`; `h.symm` and `Foo.h` both mention `h`.
pub fn mentions(code: &str) -> impl Iterator<Item = &str> {
    code_tokens(code)
        .filter(|token| token.kind == Kind::Word)
        .flat_map(|token| token.text.split('.'))
}

/// The text of those `lemmas` that `candidate` needs, directly or not, and does not have itself.
pub fn used_by(lemmas: &[Item], candidate: &Candidate) -> String {
    let own = split(&candidate.helpers);
    let mut mentioned =
        mentions(&candidate.proof).chain(mentions(&candidate.helpers)).collect::<HashSet<_>>();
    let mut used = Vec::new();
    // A lemma can use only those before it.
    for lemma in
        lemmas.iter().rev().filter(|it| it.is_lean && own.iter().all(|own| own.name != it.name))
    {
        if lemma.name.rsplit('.').next().is_some_and(|last| mentioned.contains(last)) {
            mentioned.extend(mentions(&lemma.text));
            used.insert(0, lemma.text.as_str());
        }
    }
    used.join("\n\n")
}

/// `candidate`, below the stored lemmas that it uses. It may repeat some of them.
pub fn with_stored(stored: &[Item], candidate: &Candidate) -> Candidate {
    let mut helpers = candidate.helpers.clone();
    for repeated in split(&candidate.helpers)
        .iter()
        .filter(|own| stored.iter().any(|it| it.is_lean && it.text == own.text))
    {
        helpers = helpers.replacen(&repeated.text, "", 1);
    }
    let names = split(&candidate.helpers).into_iter().map(|item| item.name).collect::<Vec<_>>();
    let wanted = Candidate { helpers, proof: format!("{}\n{}", candidate.proof, names.join(" ")) };
    Candidate::with_helpers(
        &format!("{}\n\n{}", used_by(stored, &wanted), wanted.helpers.trim()),
        &candidate.proof,
    )
}

/// The stored lemma `name` below those that it uses, but for any that `above` declares already.
pub fn lemmas_with(stored: &[Item], name: &str, above: &str) -> Option<String> {
    let declared = split(above);
    let mut missing = stored.to_vec();
    missing.retain(|item| declared.iter().all(|it| it.name != item.name));
    missing.iter().any(|item| item.name == name).then(|| used_by(&missing, &Candidate::new(name)))
}

/// `candidate` without the helpers whose statements `above` has.
pub fn without_declared(candidate: &Candidate, above: &str) -> Candidate {
    let mut helpers = split(&candidate.helpers);
    let declared = if helpers.is_empty() { Vec::new() } else { split(above) };
    match helpers.extract_if(.., |own| declared.iter().any(|it| it.summary == own.summary)).count()
    {
        0 => candidate.clone(),
        _ => Candidate::with_helpers(
            &used_by(&helpers, &Candidate::new(&candidate.proof)),
            &candidate.proof,
        ),
    }
}

/// `candidate` without the helpers that its proof does not need.
pub fn pruned(candidate: &Candidate) -> Candidate {
    Candidate::with_helpers(
        &used_by(&split(&candidate.helpers), &Candidate::new(&candidate.proof)),
        &candidate.proof,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORED: &str = "theorem a : A := x\ntheorem idle : I := a\ntheorem N.b : B := a.symm\n";

    #[test]
    fn only_what_is_used_is_kept() {
        let candidate = with_stored(
            &split(STORED),
            &Candidate::with_helpers("theorem c : C := b -- idle", "exact c"),
        );
        let kept = split(&candidate.helpers).into_iter().map(|item| item.name).collect::<Vec<_>>();
        assert_eq!(kept, ["a", "N.b", "c"]);
        assert_eq!(
            pruned(&Candidate::with_helpers(STORED, "simp [a]")).helpers,
            "theorem a : A := x"
        );
    }

    #[test]
    fn a_repeated_lemma_stays_above_those_that_use_it() {
        let candidate = with_stored(
            &split(STORED),
            &Candidate::with_helpers("theorem a : A := x", "exact N.b"),
        );
        assert_eq!(candidate.helpers, "theorem a : A := x\n\ntheorem N.b : B := a.symm");
    }
}

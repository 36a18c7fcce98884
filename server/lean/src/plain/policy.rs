//! The rules, applied to tokens. Without Lean's parser this must refuse more than it needs to.

use crate::Rules;
use crate::scan::{Kind, code_tokens};

/// Why `proof` may not run, if it may not. `is_final` also refuses search tactics.
pub(super) fn objection(proof: &str, rules: &Rules, is_final: bool) -> Option<String> {
    // Comments and literals could be read otherwise by Lean than by us, so they hide nothing.
    let is_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '%' | '?');
    let banned = |word: &&str| {
        // Lean needs no blank after a number: `iterate 1run_tac` is three tokens.
        let is_glued = word.starts_with(|c: char| c.is_ascii_digit() || c == '?');
        let is_it = |name: &&str| word == name || is_glued && word.ends_with(name);
        rules.keywords.iter().chain(&rules.names).any(is_it)
            || word.contains("amends")
            || *word == "native" && !rules.native
    };
    if let Some(word) = proof.split(|c| !is_word(c)).find(banned) {
        return Some(format!("`{word}` is not allowed in a proof"));
    }
    for (at, keyword) in proof.match_indices("set_option") {
        let option = proof[at + keyword.len()..].trim_start();
        if !rules.options.iter().any(|allowed| option.starts_with(allowed)) {
            return Some("this option may not be set in a proof".to_owned());
        }
    }
    if proof.split('#').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
        || proof.replace(" % ", "").contains(['"', '«', '%'])
    {
        return Some("commands, strings and quoted names need the compiled checker".to_owned());
    }
    let mut depth = 0;
    for token in code_tokens(proof) {
        depth += token.nesting();
        if depth < 0 || token.kind == Kind::Unclosed {
            return Some("a bracket or comment reaches outside the proof".to_owned());
        }
        let is_search =
            ["exact?", "apply?", "rw?", "simp?", "simp_all?", "try?", "grind?", "aesop?"];
        if is_final && is_search.contains(&token.text) {
            return Some(format!(
                "`{}` searches for a proof; write what it finds instead",
                token.text
            ));
        }
    }
    (depth != 0).then(|| "a bracket is not closed".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_does_not_run_under_another_spelling() {
        let is_refused = |proof| objection(proof, &Rules::default(), false).is_some();
        for proof in ["iterate 1run_tac pure ()", "iterate 0x1sorry", "decide +native"] {
            assert!(is_refused(proof), "{proof}");
        }
        assert!(!is_refused("exact h1stop.2 nonstop"));
        assert_eq!(objection("decide +native", &Rules::new(&[], true), false), None);
    }
}

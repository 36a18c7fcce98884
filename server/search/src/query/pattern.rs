//! Searches in the style of Loogle: constants, `"parts of names"`, patterns such as `_ ++ [] = _`,
//! and `⊢ conclusions`, joined by commas. Every one must match.

use std::cell::Cell;

use super::formula::{Formula, parse, parse_signature};
use super::{Found, FoundBy, best};
use crate::declaration::split_name;
use crate::error::{Error, Result};
use crate::hash::{NameHash, hash};
use crate::shard::Shard;
use crate::snapshot::{Id, Snapshot};
use crate::source::lexer::{Token, TokenKind, outermost, tokenize};
use crate::text::passages::{Part, is_variable};
use crate::text::terms;
use crate::view::View;

/// Candidates are tried likeliest first, until this many match.
const ENOUGH_MATCHES: usize = 200;
/// Bounds the backtracking on one statement.
const MOST_STEPS: u32 = 20_000;

enum Filter<'a> {
    NamePart(String),
    Shape { hypotheses: Vec<Formula<'a>>, conclusion: Formula<'a>, is_anchored: bool },
}

type Bindings<'f> = Vec<(&'f str, &'f Formula<'f>)>;

#[derive(Default)]
struct Matcher {
    steps: Cell<u32>,
}

impl Matcher {
    /// Every way to extend `bindings` so that the pattern fits.
    fn matches<'f>(
        &self,
        pattern: &'f Formula<'f>,
        formula: &'f Formula<'f>,
        mut bindings: Bindings<'f>,
    ) -> Vec<Bindings<'f>> {
        if self.steps.replace(self.steps.get() + 1) > MOST_STEPS {
            return Vec::new();
        }
        let is_letter = pattern.head.starts_with(char::is_alphabetic) && is_variable(pattern.head);
        let (variable, wanted) = match (pattern.head, &pattern.arguments[..]) {
            ("?", [name, rest @ ..]) => (Some(name.head), rest),
            (head, rest) => ((head == "_" || is_letter).then_some(head), rest),
        };
        if let Some(variable) = variable.filter(|_| wanted.is_empty()) {
            match bindings.iter().find(|(name, _)| *name == variable) {
                Some((_, bound)) if *bound != formula => return Vec::new(),
                None if variable != "_" => bindings.push((variable, formula)),
                _ => {}
            }
            return vec![bindings];
        }
        if variable.is_none() && pattern.head != formula.head
            || wanted.len() > formula.arguments.len()
        {
            return Vec::new();
        }
        // `l.map f` is `List.map f l`: try the receiver in each position.
        let positions = match (pattern.has_receiver, formula.has_receiver) {
            (true, false) => wanted.len(),
            (false, true) => formula.arguments.len(),
            _ => 1,
        };
        let ways = (0..positions).flat_map(|position| {
            let (mut wanted, mut given) =
                (Vec::from_iter(wanted), Vec::from_iter(&formula.arguments));
            let moving = if pattern.has_receiver { &mut wanted } else { &mut given };
            if position > 0 {
                moving[..=position].rotate_left(1);
            }
            wanted.into_iter().zip(given).fold(
                vec![bindings.clone()],
                |ways, (pattern, formula)| {
                    ways.into_iter().flat_map(|way| self.matches(pattern, formula, way)).collect()
                },
            )
        });
        ways.collect()
    }

    fn occurs<'f>(&self, pattern: &'f Formula<'f>, formula: &'f Formula<'f>) -> bool {
        !self.matches(pattern, formula, Vec::new()).is_empty()
            || formula.arguments.iter().any(|part| self.occurs(pattern, part))
    }

    /// Whether, in one of `ways`, each wanted hypothesis matches a different given one.
    fn assumes<'f>(
        &self,
        wanted: &'f [Formula<'f>],
        given: &[&'f Formula<'f>],
        ways: Vec<Bindings<'f>>,
    ) -> bool {
        let Some((first, rest)) = wanted.split_first() else { return !ways.is_empty() };
        ways.iter().any(|way| {
            (0..given.len()).any(|at| {
                let others = [&given[..at], &given[at + 1..]].concat();
                self.assumes(rest, &others, self.matches(first, given[at], way.clone()))
            })
        })
    }
}

impl Filter<'_> {
    /// How well a declaration fits, if it does: best when the pattern is its whole conclusion.
    fn fit(&self, name: &str, given: &[Formula], concluded: &Formula) -> Option<f32> {
        let (hypotheses, conclusion, is_anchored) = match self {
            Filter::NamePart(part) => return name.to_lowercase().contains(part).then_some(0.0),
            Filter::Shape { hypotheses, conclusion, is_anchored } => {
                (hypotheses, conclusion, *is_anchored)
            }
        };
        let matcher = Matcher::default();
        let ways = matcher.matches(conclusion, concluded, Vec::new());
        if matcher.assumes(hypotheses, &Vec::from_iter(given), ways) {
            Some(2.0)
        } else if is_anchored || !hypotheses.is_empty() {
            None
        } else if matcher.occurs(conclusion, concluded) {
            Some(1.0)
        } else {
            given.iter().any(|hypothesis| matcher.occurs(conclusion, hypothesis)).then_some(0.0)
        }
    }
}

/// Splits at the commas that no `∀` or the like is waiting for.
fn split_filters<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut filters, mut start, mut waiting) = (Vec::new(), 0, 0);
    for (at, token) in outermost(tokens) {
        match token.text {
            "," if waiting > 0 => waiting -= 1,
            "," => filters.push(&tokens[std::mem::replace(&mut start, at + 1)..at]),
            text if text.starts_with(['∀', '∃', '∑', '∏', '⋃', '⋂', '⨆', '⨅', '∫']) => {
                waiting += 1
            }
            _ => {}
        }
    }
    filters.push(&tokens[start..]);
    filters
}

fn read_filter<'a>(tokens: &[Token<'a>]) -> Result<Filter<'a>> {
    let (is_anchored, tokens) = match tokens {
        [text] if text.kind == TokenKind::Literal => {
            return Ok(Filter::NamePart(text.text.trim_matches('"').to_lowercase()));
        }
        [turnstile, rest @ ..] if turnstile.text == "⊢" => (true, rest),
        [bar, dash, rest @ ..]
            if bar.text == "|"
                && dash.text == "-"
                && dash.after_space != rest.first().is_some_and(|next| next.after_space) =>
        {
            (true, rest)
        }
        _ => (false, tokens),
    };
    if tokens.is_empty() {
        return Err(Error::Query("the pattern has an empty part".to_owned()));
    }
    let (hypotheses, conclusion) = parse(tokens).into_implication();
    Ok(Filter::Shape { hypotheses, conclusion, is_anchored })
}

/// Whether a query has a wildcard, or is a list of constants and quoted parts of names.
pub fn is_pattern(snapshot: &Snapshot, query: &str) -> bool {
    let tokens = tokenize(query);
    let is_wildcard = |at: usize| match tokens[at].text {
        "?" => tokens.get(at + 1).is_some_and(|next| next.is_identifier() && !next.after_space),
        text => text == "_" && (at == 0 || tokens[at].after_space || tokens[at - 1].text != "}"),
    };
    let is_simple = |filter: &&[Token]| matches!(filter, [only] if only.kind == TokenKind::Literal || snapshot.find(hash(only.text)).is_some());
    let filters = split_filters(&tokens);
    let is_list = filters.iter().all(is_simple) && (filters.len() > 1 || query.starts_with('"'));
    is_list || !query.contains(['`', '$']) && (0..tokens.len()).any(is_wildcard)
}

/// The declarations whose statements have every constant and symbol of the pattern.
fn shortlist(view: &View, tokens: &[Token]) -> Result<Vec<Id>> {
    let snapshot = view.snapshot;
    let (mut constants, mut required) = (Vec::<NameHash>::new(), Vec::new());
    for token in tokens.iter().filter(|token| token.kind != TokenKind::Literal && token.text != "_")
    {
        let (namespace, last) = split_name(token.text);
        if !token.is_identifier() {
            // These have other spellings or uses, whose words differ.
            required.extend(if matches!(token.text, "|" | "-" | "*") {
                Vec::new()
            } else {
                terms(token.text)
            });
        } else if snapshot.find(hash(token.text)).is_some()
            && (!namespace.is_empty() || last.starts_with(char::is_uppercase))
            && !is_variable(last)
        {
            constants.push(hash(token.text));
        } else if namespace.starts_with(char::is_uppercase) && !is_variable(namespace) {
            let near = super::name::search(view, token.text)
                .first()
                .map(|found| format!("; did you mean `{}`?", snapshot.name(found.id)));
            return Err(Error::Query(format!(
                "unknown constant `{}`{}",
                token.text,
                near.unwrap_or_default()
            )));
        } else if !is_variable(last)
            && !tokens.windows(2).any(|pair| pair[0].text == "?" && pair[1].text == token.text)
        {
            required.extend(terms(last));
        }
    }
    let mut met = vec![0; snapshot.len()];
    for placed in &snapshot.layers {
        let (keywords, met) = (&placed.shard().keywords, &mut met[placed.first..]);
        // Each requirement moves on only those that met all before it.
        let mut advance = |at: usize, number: usize| met[at] += usize::from(met[at] == number);
        for (number, &constant) in constants.iter().enumerate() {
            keywords.mentioning(constant, |at| advance(at, number))?;
        }
        for (number, &term) in (constants.len()..).zip(&required) {
            for part in [Part::Signature, Part::Variables] {
                keywords.with_term(part, term, |at, _| advance(at, number))?;
            }
        }
    }
    Ok((0..met.len())
        .filter(|&id| met[id] == constants.len() + required.len() && view.offers(id))
        .collect())
}

pub fn search(view: &View, query: &str, limit: usize) -> Result<Vec<Found>> {
    let tokens = tokenize(query);
    if tokens.iter().map(Token::nesting).sum::<i32>() != 0 {
        return Err(Error::Query("the pattern's brackets do not match".to_owned()));
    }
    let parts = split_filters(&tokens);
    let filters = parts.iter().map(|part| read_filter(part)).collect::<Result<Vec<_>>>()?;
    let (name_parts, shapes): (Vec<_>, Vec<_>) =
        parts.iter().zip(&filters).partition(|(_, filter)| matches!(filter, Filter::NamePart(_)));
    let snapshot = view.snapshot;
    let blank = parse(&[]);
    let named = shortlist(view, &tokens)?.into_iter().filter(|&id| {
        name_parts.iter().all(|(_, filter)| filter.fit(snapshot.name(id), &[], &blank).is_some())
    });
    // Short, well-used statements are the general ones.
    let likeliest = named.map(|id| {
        let length =
            snapshot.read(id, |shard, at| shard.catalog.lengths[Part::Signature as usize][at]);
        (
            id,
            0.2 * view.popularity(id)
                - f32::from(length).ln_1p()
                - if view.is_obscure(id) { 2.0 } else { 0.0 },
        )
    });
    let mut matches = Vec::new();
    for (id, standing) in best(likeliest, usize::MAX) {
        let signature = snapshot.read(id, Shard::details)?.signature;
        let (given, concluded) = parse_signature(&tokenize(&signature));
        // The index has vouched for a lone constant, which notation may hide from the text.
        let is_vouched = |part: &[Token]| matches!(part, [only] if snapshot.find(hash(only.text)).is_some_and(|constant| snapshot.mentions(id).any(|other| other == constant)));
        let fits = shapes.iter().map(|(part, filter)| {
            filter.fit("", &given, &concluded).or_else(|| is_vouched(part).then_some(0.0))
        });
        matches.extend(fits.sum::<Option<f32>>().map(|fit| (id, fit + standing)));
        if matches.len() >= ENOUGH_MATCHES.max(limit) {
            break;
        }
    }
    Ok(Found::all(matches.into_iter(), FoundBy::Pattern))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::soup;
    use crate::text::notation::latex_to_lean;
    use crate::text::split_case;

    const PIECES: &str = "_~?a~?~x~ f ~l.map~List.map~.~.1~ = ~ + ~-~ → ~->~ <| ~$~¬~↑~⁻¹~!~∀ ~∑ ~fun ~ => ~,~:~\
        ⊢~|-~|~‖~⌊~⌋~(~)~[~]~{~⟨~#[~\"~«~'~/-~--~\\~\\frac~^~*~ℕ~𝕜~😀~É~ ~\r\n";

    fn height(formula: &Formula) -> usize {
        formula.arguments.iter().map(|part| 1 + height(part)).max().unwrap_or(0)
    }

    #[test]
    fn endless_nesting_gives_a_short_tree() {
        for piece in ["(", "[", "¬", "-", "∀ a, ", "a → ", "a + ", "f <| ", "a[", ".a", "⁻¹"]
        {
            let text = format!("x {}", piece.repeat(100_000));
            assert!(height(&parse(&tokenize(&text))) <= 200, "{piece}");
        }
        let text = format!("x{}", ".a".repeat(500));
        assert!(height(&parse(&tokenize(&text))) <= 200);
    }

    proptest! {
        #[test]
        fn any_pattern_is_held_against_any_statement(query in soup(PIECES, 14), statement in soup(PIECES, 20)) {
            let (tokens, (given, concluded)) = (tokenize(&query), parse_signature(&tokenize(&statement)));
            let parts = split_filters(&tokens);
            prop_assert_eq!(parts.iter().map(|part| part.len() + 1).sum::<usize>(), tokens.len() + 1);
            for filter in parts.into_iter().flat_map(read_filter) {
                prop_assert!(filter.fit("n", &given, &concluded).is_none_or(|fit| (0.0..=2.0).contains(&fit)));
            }
            let formula = parse(&tokens);
            // `?x` and `x` are one variable in a pattern, but differ in a statement.
            prop_assert!(query.contains('?') || Matcher::default().occurs(&formula, &formula));
        }

        #[test]
        fn a_query_has_the_same_words_whatever_its_line_ends(query in soup(PIECES, 20)) {
            let plain = query.replace('\r', "");
            prop_assert_eq!(terms(&query), terms(&plain));
            prop_assert_eq!(latex_to_lean(&query).replace('\r', ""), latex_to_lean(&plain));
            prop_assert_eq!(split_case(&query).collect::<String>(), query);
        }
    }
}

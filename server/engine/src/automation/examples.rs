//! Finds the proved theorems that are most like a hole's, in the file above it and in its imports.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::SystemTime;

use amends_lean::layout::tidy;
use amends_lean::outline::{Declaration, declaration_at, declarations};
use amends_lean::scan::{Kind, code_tokens, tokens};
use amends_lean::text::apply_edits;
use amends_lean::{Edit, Facts, Hole, Source, Symbol, last_name, word_symbol, words_of};

use super::theorems::{SymbolSet, Theorems, best};

const MODULES_READ: usize = 6;
const MODULES_KEPT: usize = 64;
const IMPORTED_EXAMPLES: usize = 24;
const EXAMPLES: usize = 40;
/// A longer proof hardly ever carries over, and takes long to fail.
const LONGEST_PROOF: usize = 1500;

/// A theorem as it is written.
#[derive(Debug, Clone, Default)]
pub struct Example {
    /// Without its namespace.
    pub name: String,
    /// What follows the name.
    pub statement: String,
    /// As tactics, at the left margin.
    pub proof: String,
}

fn without_comments(text: &str) -> String {
    let comments = tokens(text).filter(|token| token.kind == Kind::Comment);
    let edits = comments.map(|token| Edit { span: token.span, text: String::new() });
    let text = apply_edits(text, &edits.collect::<Vec<_>>());
    text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

impl Example {
    fn stated(text: &str, declaration: &Declaration) -> Example {
        let name = declaration.name.unwrap_or(declaration.keyword);
        Example {
            name: last_name(&text[name.range()]).to_owned(),
            statement: text[name.stop..declaration.statement.stop.max(name.stop)].to_owned(),
            proof: String::new(),
        }
    }

    fn proved(text: &str, declaration: &Declaration) -> Option<Example> {
        let is_theorem = matches!(&text[declaration.keyword.range()], "theorem" | "lemma");
        let body = &text[declaration.statement.stop..declaration.span.stop];
        if !is_theorem || !declaration.holes.is_empty() || body.len() > LONGEST_PROOF {
            return None;
        }
        let body = if body.contains("--") { without_comments(body) } else { body.to_owned() };
        let proof = match body.trim_start().strip_prefix(":=") {
            Some(proof) if code_tokens(proof).next()?.text == "by" => {
                let script = proof.trim_start().strip_prefix("by")?;
                tidy(if script.starts_with('\n') { script } else { script.trim_start() })
            }
            Some(term) => format!("exact {}", term.trim()),
            None if body.trim_start().starts_with('|') => format!("exact fun{body}"),
            None => return None,
        };
        Some(Example { proof, ..Example::stated(text, declaration) })
    }
}

fn examples_in(text: &str) -> Vec<Example> {
    declarations(text).iter().filter_map(|it| Example::proved(text, it)).collect()
}

/// The holes of one file keep asking for the same few modules.
fn examples_of_module(path: &Path) -> Option<Arc<Vec<Example>>> {
    type Kept = HashMap<(PathBuf, SystemTime), Arc<Vec<Example>>>;
    static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);
    let key = (path.to_owned(), path.metadata().ok()?.modified().ok()?);
    let mut kept = KEPT.lock().expect("not poisoned");
    if !kept.contains_key(&key) {
        if kept.len() >= MODULES_KEPT {
            kept.clear();
        }
        kept.insert(key.clone(), examples_in(Source::read(path).ok()?.text()).into());
    }
    kept.get(&key).cloned()
}

fn imported(hole: &Hole, facts: &Facts, theorems: &Theorems) -> Vec<Example> {
    let set = SymbolSet::of(facts.symbols.iter().copied());
    let mut by_name = theorems.namesakes.iter().copied().collect::<HashMap<_, _>>();
    for (index, theorem) in theorems.all().enumerate() {
        if theorem.constants.len() + 2 >= facts.symbols.len()
            && theorem.constants.iter().filter(|(it, _)| !set.has(*it)).nth(1).is_none()
        {
            by_name.entry(index).or_default();
        }
    }
    let mut candidates = by_name.into_iter().collect::<Vec<_>>();
    candidates.retain(|(index, _)| !theorems.is_above(*index));
    candidates.sort_by_key(|(index, _)| *index);
    let scored = candidates.into_iter().map(|(index, by_name)| {
        let theorem = theorems.get(index);
        let constants = theorem.constants.iter().map(|(it, _)| *it).collect::<Vec<_>>();
        (theorem, by_name + theorems.likeness(&constants, &facts.symbols))
    });
    let (mut modules, mut found) = (HashMap::new(), Vec::new());
    for (theorem, _) in best(scored.collect(), IMPORTED_EXAMPLES) {
        if modules.len() < MODULES_READ || modules.contains_key(&theorem.module) {
            let examples = modules.entry(theorem.module).or_insert_with(|| {
                let module = &theorems.imported.modules[theorem.module];
                examples_of_module(&hole.document().source_of(module)?).filter(|it| !it.is_empty())
            });
            let examples = examples.iter().flat_map(|examples| examples.iter());
            found.extend(examples.filter(|it| it.name == last_name(&theorem.name)).cloned());
        }
    }
    found
}

/// A statement's tokens, with names cut at their dots.
pub fn pieces(statement: &str) -> Vec<&str> {
    let tokens = code_tokens(statement).flat_map(|token| token.text.split('.'));
    tokens.filter(|piece| !piece.is_empty()).collect()
}

/// Each piece and each pair of neighbours, sorted.
fn shape(statement: &str) -> Vec<Symbol> {
    let singles = pieces(statement).into_iter().map(word_symbol).collect::<Vec<_>>();
    let pairs = singles.windows(2).map(|pair| (pair[0] << 11) ^ pair[1]);
    let mut shape = pairs.chain(singles.iter().copied()).collect::<Vec<_>>();
    shape.sort_unstable();
    shape.dedup();
    shape
}

pub struct Examples {
    /// The declaration around the hole.
    pub own: Example,
    /// With a likeness from 0 to 1, best first.
    pub similar: Vec<(Example, f32)>,
    /// All the proofs above the hole.
    pub above: Vec<Example>,
}

pub fn examples(hole: &Hole, facts: &Facts, theorems: &Theorems) -> Examples {
    let text = hole.document().text();
    let own = declaration_at(&text[hole.command.range()], hole.span.start - hole.command.start);
    let own = own.map(|it| Example::stated(&text[hole.command.range()], &it)).unwrap_or_default();
    let above = examples_in(&text[..hole.command.start]);
    let (own_shape, own_words) = (shape(&own.statement), words_of(&own.name));
    let likeness = |example: &Example| {
        let shape = shape(&example.statement);
        let shared = shape.iter().filter(|it| own_shape.binary_search(it).is_ok()).count();
        let by_statement = shared as f32 / (shape.len() + own_shape.len() - shared).max(1) as f32;
        0.5 * by_statement + 0.35 * theorems.likeness(&words_of(&example.name), &own_words)
    };
    let near = above.iter().rev().enumerate().map(|(distance, example)| {
        (example.clone(), likeness(example) + 0.05 + 0.3 / (distance as f32 + 3.0))
    });
    let far = imported(hole, facts, theorems).into_iter().map(|it| (likeness(&it), it));
    let mut similar = best(near.chain(far.map(|(score, it)| (it, score))).collect(), usize::MAX);
    let mut seen = HashSet::new();
    similar.retain(|(example, _)| seen.insert((example.name.clone(), example.proof.clone())));
    similar.truncate(EXAMPLES);
    Examples { own, similar, above }
}

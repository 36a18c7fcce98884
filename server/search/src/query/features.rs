//! What the ranker knows of how one declaration fits a plain-language query.

use super::words::Word;
use super::{flag, overlap, share};
use crate::declaration::{Kind, Origin, split_name};
use crate::snapshot::Id;
use crate::source::lexer::tokenize;
use crate::text::passages::{Part, Passages, shape};
use crate::text::{Class, Term, notation};
use crate::view::View;

use Part::{
    Body, Bold, Conclusion, Doc, File, Gloss, Heading, Lead, Name, Namespace, Remarks, Signature,
    Topic, Variables,
};

const TEXT_PARTS: [Part; 14] = [
    Name, Namespace, Signature, Body, Doc, Remarks, Variables, Topic, Heading, Gloss, Lead, Bold,
    Conclusion, File,
];

pub struct Comparer<'a> {
    view: &'a View<'a>,
    words: &'a [Word],
    total_weight: f32,
    /// For each term, the words that it may stand for, and how well.
    meanings: rustc_hash::FxHashMap<Term, Vec<(usize, f32)>>,
    pub shape: Vec<Term>,
    /// The last components of the identifiers in the query.
    identifiers: Vec<&'a str>,
    /// Features of the query alone, which tell the ranker what sort of query it is.
    character: [f32; 4],
}

/// How well each word of the query is found in one part.
type Found = Vec<f32>;

impl<'a> Comparer<'a> {
    pub fn new(view: &'a View<'a>, query: &'a str, words: &'a [Word]) -> Self {
        let mut meanings = rustc_hash::FxHashMap::<_, Vec<_>>::default();
        for (at, word) in words.iter().enumerate() {
            word.forms().for_each(|(term, strength)| {
                meanings.entry(term).or_default().push((at, strength))
            });
        }
        let tokens = tokenize(query);
        let identifiers = tokens
            .iter()
            .filter(|token| token.is_identifier())
            .map(|token| split_name(token.text).1);
        let formal = words.iter().filter(|word| word.class != Class::Word).count();
        let counted = words.iter().filter(|word| word.class != Class::Letter).count();
        let claims = [
            "=",
            "≤",
            "↔",
            "<",
            "\\le",
            "\\iff",
            "\\Rightarrow",
            " is ",
            " are ",
            " iff ",
            " has ",
        ];
        let names_theorem = ["theorem", "lemma", "inequality", "formula", "law", "principle"];
        Comparer {
            view,
            words,
            total_weight: words.iter().map(|word| word.weight).sum(),
            meanings,
            shape: match () {
                _ if formal == 0 => Vec::new(),
                _ if query.contains('$') => shape(&tokenize(&notation::latex_to_lean(query))),
                _ => shape(&tokens),
            },
            identifiers: identifiers.filter(|name| name.len() > 2).collect(),
            character: [
                (counted as f32).ln_1p(),
                share(formal as f32, words.len() as f32),
                flag(claims.iter().any(|claim| query.contains(claim))),
                flag(names_theorem.iter().any(|word| query.to_lowercase().contains(word))),
            ],
        }
    }

    fn meanings(&self, term: Term) -> &[(usize, f32)] {
        self.meanings.get(&term).map_or(&[], Vec::as_slice)
    }

    fn find(&self, terms: &[Term]) -> Found {
        let mut found = vec![0.0_f32; self.words.len()];
        for &(at, strength) in terms.iter().flat_map(|&term| self.meanings(term)) {
            found[at] = found[at].max(strength);
        }
        found
    }

    /// The weighted share of the query that is found in any of `parts`, at `least` strength.
    fn coverage(&self, found: &[Found], parts: &[Part], least: f32) -> f32 {
        let strengths = self.words.iter().enumerate().map(|(at, word)| {
            let best = parts.iter().map(|&part| found[part as usize][at]).fold(0.0, f32::max);
            if best >= least { best * word.weight } else { 0.0 }
        });
        share(strengths.sum(), self.total_weight)
    }

    /// The rarity of the terms that the query accounts for, and of all of them.
    fn explained(&self, terms: &[Term]) -> (f32, f32) {
        terms.iter().take(40).fold((0.0, 0.0), |(explained, total), &term| {
            let rarity = self.view.snapshot.rarity(term);
            let strength = self.meanings(term).iter().map(|meaning| meaning.1).fold(0.0, f32::max);
            (explained + strength * rarity, total + rarity)
        })
    }

    /// The share of neighbouring words in the query that are neighbours in `terms` too.
    fn adjacency(&self, terms: &[Term]) -> f32 {
        let content: Vec<_> =
            (0..self.words.len()).filter(|&at| self.words[at].class != Class::Letter).collect();
        let mut is_found = vec![false; self.words.len()];
        for pair in terms.windows(2) {
            for &(first, _) in self.meanings(pair[0]) {
                let next = content.iter().find(|&&at| at > first);
                is_found[first] |=
                    self.meanings(pair[1]).iter().any(|(second, _)| Some(second) == next);
            }
        }
        share(content.iter().filter(|&&at| is_found[at]).count() as f32, content.len() as f32 - 1.0)
    }

    fn add_matches(&self, passages: &Passages, features: &mut Vec<f32>) {
        let found = TEXT_PARTS.map(|part| self.find(&passages[part]));
        features.extend(TEXT_PARTS.map(|part| self.coverage(&found, &[part], 0.0)));
        let full_name = [Name, Namespace];
        let code = [Name, Namespace, Signature, Body];
        let own = [Name, Namespace, Signature, Body, Doc, Remarks];
        let glossed = [Name, Namespace, Signature, Body, Doc, Remarks, Gloss];
        for parts in [&full_name[..], &code, &[Name, Namespace, Lead], &own, &glossed, &TEXT_PARTS]
        {
            features.extend([self.coverage(&found, parts, 0.0), self.coverage(&found, parts, 1.0)]);
        }
        for part in [Name, Namespace, Signature, Conclusion, Body, Lead, Bold, File, Remarks] {
            let (explained, total) = self.explained(&passages[part]);
            features.push(share(explained, total));
            if matches!(part, Name | Namespace | Conclusion) {
                features.push((total - explained).ln_1p());
            }
            if matches!(part, Name | Bold | Lead | File) {
                features.push(share(explained, total) * self.coverage(&found, &[part], 0.0));
            }
        }
        let name = [&passages[Namespace], &passages[Name]].concat();
        features.extend(
            [
                &name[..],
                &passages[Doc],
                &passages[Remarks],
                &passages[Signature],
                &passages[Body],
                &passages[Topic],
            ]
            .map(|terms| self.adjacency(terms)),
        );
        // A docstring's first few words are usually its subject.
        let opening = self.find(&passages[Lead][..passages[Lead].len().min(self.words.len() + 2)]);
        features.push(self.coverage(&[opening], &[Name], 0.0));
        let whole = [&passages[Part::OtherShape], &passages[Part::ConclusionShape]].concat();
        features.extend([
            overlap(&self.shape, &whole, 2),
            overlap(&self.shape, &whole, 4),
            overlap(&passages[Part::ConclusionShape], &self.shape, 2),
        ]);
    }

    fn add_standing(&self, id: Id, passages: &Passages, features: &mut Vec<f32>) {
        let snapshot = self.view.snapshot;
        let (entry, name) = (snapshot.entry(id), snapshot.name(id));
        let module = &snapshot.modules[snapshot.module_of(id)];
        let log = |count: usize| (count as f32).ln_1p();
        let parent = snapshot.find(crate::hash::hash(split_name(name).0));
        features.extend([
            flag(self.identifiers.contains(&split_name(name).1)),
            log(self.view.mention_counts[id] as usize),
            log(self.view.use_counts[id] as usize),
            log(entry.members as usize),
            parent.map_or(0.0, |parent| self.view.popularity(parent)),
            log(name.matches('.').count()),
            log(id - module.declarations.start),
            log(module.importers.len()),
            flag(entry.kind == Kind::Theorem),
            flag(entry.kind == Kind::Instance),
            flag(entry.kind.is_type()),
            flag(matches!(entry.kind, Kind::Field | Kind::Constructor)),
            flag(entry.is_simp),
            flag(entry.origin == Origin::Guessed),
            flag(self.view.is_obscure(id)),
            flag(name.ends_with('\'')),
            flag(passages[Name] == passages[File]),
        ]);
        features.extend([Doc, Remarks, Bold].map(|part| flag(!passages[part].is_empty())));
        features.extend([Name, Doc, Signature, Variables].map(|part| log(passages[part].len())));
    }

    pub fn features(&self, id: Id, passages: &Passages) -> Vec<f32> {
        let mut features = self.character.to_vec();
        self.add_matches(passages, &mut features);
        self.add_standing(id, passages, &mut features);
        features
    }
}

//! Cross-validates the plain-language rankers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use amends_search::{Depth, Embeddings, Query, lab};
use anyhow::Result;

use crate::fit::{Example, Random, Recipe, fit, save};
use crate::{Corpus, mean};

const FOLDS: usize = 5;
const RECIPE: Recipe =
    Recipe { members: 4, hidden: 16, epochs: 16, rate: 0.01, decay: 0.02, wants_all: false };

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: Corpus,
    /// Also fit on all the queries, and write the weights into this folder.
    #[arg(long)]
    save: Option<PathBuf>,
    /// List the queries that were missed.
    #[arg(long)]
    misses: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let index = arguments.corpus.open()?;
    let mut variants = vec![("keywords", false)];
    match index.update(Depth::Embedded, &|_| {})?.embeddings {
        Embeddings::Ready => variants.push(("hybrid", true)),
        other => eprintln!("{}", other.advice().unwrap_or_default()),
    }
    let sets = arguments.corpus.sets()?;
    let queries: Vec<_> = sets
        .iter()
        .flat_map(|(set, queries)| queries.iter().map(move |query| (set, query)))
        .collect();
    // Queries for one declaration share a fold, so none is tested on an answer that it was fitted to.
    let mut folds: BTreeMap<_, _> =
        queries.iter().map(|(_, query)| (query.decls.first(), 0)).collect();
    let mut slots: Vec<_> = folds.values_mut().collect();
    Random(1).shuffle(&mut slots);
    slots.into_iter().enumerate().for_each(|(at, fold)| *fold = at % FOLDS);
    let fold_of = |at: usize| folds[&queries[at].1.decls.first()];

    for (variant, with_embeddings) in variants {
        let mut examples = Vec::new();
        for (_, labelled) in &queries {
            examples.push(Example::new(
                lab::candidates(&index, &Query::new(&labelled.query), with_embeddings)?,
                &labelled.decls,
            ));
        }
        let mut found = vec![[false; 2]; examples.len()];
        for fold in 0..FOLDS {
            let (tested, fitted): (Vec<_>, Vec<_>) =
                (0..examples.len()).partition(|&at| fold_of(at) == fold);
            let network = fit(&fitted.iter().map(|&at| &examples[at]).collect::<Vec<_>>(), RECIPE);
            tested.into_iter().for_each(|at| {
                found[at] = [1, 10].map(|count| examples[at].found(&network, count) > 0)
            });
        }
        for (set, _) in &sets {
            let own: Vec<_> = (0..queries.len()).filter(|&at| queries[at].0 == set).collect();
            let rate = |holds: &dyn Fn(usize) -> bool| {
                mean(own.iter().map(|&at| f32::from(u8::from(holds(at)))))
            };
            let is_pooled = |at: usize| examples[at].is_right.contains(&true);
            println!(
                "{variant:8} {set:10} {} queries: recall@10 {:.3}, recall@1 {:.3}, among the candidates {:.3}",
                own.len(),
                rate(&|at| found[at][1]),
                rate(&|at| found[at][0]),
                rate(&is_pooled),
            );
            for &at in own.iter().filter(|&&at| arguments.misses && !found[at][1]) {
                let reason = if is_pooled(at) { "outranked" } else { "not a candidate" };
                println!(
                    "  {reason}: {} -> {}",
                    queries[at].1.query,
                    queries[at].1.decls.join(" ")
                );
            }
        }
        if let Some(folder) = &arguments.save {
            save(
                fit(&examples.iter().collect::<Vec<_>>(), RECIPE),
                &folder.join(format!("{variant}.json")),
            )?;
        }
    }
    Ok(())
}

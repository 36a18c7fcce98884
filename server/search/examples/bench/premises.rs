//! Premise selection on library theorems, judged by the lemmas that their proofs use.
//! The ranker is fitted on some modules and tested on the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use amends_lean::{Program, Project};
use amends_search::lab::{self, Lab, Theorem};
use amends_search::{Depth, Index, Mode, Place, Query, Scope};
use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::fit::{Example, Recipe, fit, save};
use crate::{mean, read_lines, speed};

const PROGRAM: Program = Program { name: "baselines", modules: &[include_str!("Baselines.lean")] };
const COUNT: usize = 32;
const TESTED_PER_MODULE: usize = 5;
const RECIPE: Recipe =
    Recipe { members: 1, hidden: 24, epochs: 12, rate: 0.01, decay: 0.0005, wants_all: true };

#[derive(clap::Args)]
pub struct Arguments {
    /// A built project.
    project: PathBuf,
    /// A folder that keeps Lean's answers between runs.
    #[arg(long)]
    work: PathBuf,
    /// Take theorems from the modules whose names begin so.
    #[arg(long, default_value = "Mathlib.")]
    prefix: String,
    #[arg(long, default_value_t = 30)]
    tested_modules: usize,
    #[arg(long, default_value_t = 3000)]
    fitted_theorems: usize,
    /// Write the fitted weights into this folder.
    #[arg(long)]
    save: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Goal {
    name: String,
    goal: String,
    constants: Vec<String>,
    selected: BTreeMap<String, Vec<String>>,
}

fn ask_lean<'a>(
    project: &Project,
    record: &Path,
    theorems: &[&'a Theorem],
    with_selectors: bool,
) -> Result<Vec<(&'a Theorem, Goal)>> {
    if !record.exists() {
        let mut command = PROGRAM.build(&project.toolchain)?.command();
        let inherited = command
            .get_envs()
            .filter(|(name, _)| *name == "LEAN_PATH")
            .filter_map(|(_, value)| value.map(PathBuf::from));
        let search_path = std::env::join_paths(inherited.chain(project.search_paths()?.compiled))?;
        let modules: BTreeSet<_> = theorems.iter().map(|theorem| &theorem.module).collect();
        command
            .env("LEAN_PATH", search_path)
            .arg(with_selectors.to_string())
            .args(modules)
            .arg("--");
        let output = command.args(theorems.iter().map(|theorem| &theorem.name)).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        std::fs::write(record, output.stdout)?;
    }
    let goals = read_lines::<Goal>(record)?.into_iter();
    Ok(goals
        .filter_map(|goal| {
            Some((*theorems.iter().find(|theorem| theorem.name == goal.name)?, goal))
        })
        .collect())
}

/// The goal, asked from the start of the theorem's own line.
fn query(theorem: &Theorem, goal: &Goal, with_constants: bool) -> Result<Query> {
    let text = std::fs::read_to_string(&theorem.file)?;
    let offset = text.split_inclusive('\n').take(theorem.line as usize - 1).map(str::len).sum();
    Ok(Query {
        text: goal.goal.clone(),
        mode: Mode::Goal,
        limit: COUNT,
        place: Some(Place { file: theorem.file.clone(), text, offset }),
        imported_only: true,
        constants: if with_constants { goal.constants.clone() } else { Vec::new() },
    })
}

fn recall<'a>(theorem: &Theorem, names: impl Iterator<Item = &'a String>) -> f32 {
    let offered: Vec<_> = names.take(COUNT).collect();
    theorem.premises.iter().filter(|premise| offered.contains(premise)).count() as f32
        / theorem.premises.len() as f32
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let project = Project::find(&arguments.project.canonicalize()?)?;
    let index = Index::new(Scope::Project(project.clone()));
    index.update(Depth::Compiled, &|_| {})?;
    let lab = Lab::new(&index)?;
    let mut theorems = lab.theorems();
    theorems.retain(|theorem| theorem.module.starts_with(&arguments.prefix));
    // As good as a shuffle, and the sample survives a change in the list.
    theorems.sort_by_cached_key(|theorem| amends_lean::text::digest(&theorem.name));
    let mut modules = Vec::new();
    for theorem in &theorems {
        if modules.len() < arguments.tested_modules && !modules.contains(&&theorem.module) {
            modules.push(&theorem.module);
        }
    }
    std::fs::create_dir_all(&arguments.work)?;
    let mut tested = Vec::new();
    for &module in &modules {
        let own: Vec<_> = theorems
            .iter()
            .filter(|theorem| theorem.module == *module)
            .take(TESTED_PER_MODULE)
            .collect();
        tested.extend(ask_lean(
            &project,
            &arguments.work.join(format!("{module}.jsonl")),
            &own,
            true,
        )?);
    }
    let others: Vec<_> = theorems
        .iter()
        .filter(|theorem| !modules.contains(&&theorem.module))
        .take(arguments.fitted_theorems)
        .collect();
    ensure!(
        !tested.is_empty() && !others.is_empty(),
        "too few compiled theorems in modules that begin with {}",
        arguments.prefix
    );
    let example = |theorem: &Theorem, goal: &Goal, with_constants| -> Result<Example> {
        Ok(Example::new(
            lab::candidates(&index, &query(theorem, goal, with_constants)?, false)?,
            &theorem.premises,
        ))
    };
    let fitted = ask_lean(&project, &arguments.work.join("fitted.jsonl"), &others, false)?;
    let examples = fitted
        .iter()
        .enumerate()
        .map(|(at, (theorem, goal))| example(theorem, goal, at % 2 == 0))
        .collect::<Result<Vec<_>>>()?;
    let network = fit(&examples.iter().collect::<Vec<_>>(), RECIPE);

    println!(
        "recall@{COUNT} on {} theorems of {} modules, fitted on {} others",
        tested.len(),
        modules.len(),
        fitted.len()
    );
    for selector in tested[0].1.selected.keys() {
        // Lean's selectors lose no place to a lemma that could never count.
        let recalls = tested.iter().map(|(theorem, goal)| {
            recall(theorem, goal.selected[selector].iter().filter(|name| lab.is_premise(name)))
        });
        println!("{:.3} {selector}", mean(recalls));
    }
    for (given, with_constants) in [("text and constants", true), ("text alone", false)] {
        let mut recalls = Vec::new();
        for (theorem, goal) in &tested {
            let example = example(theorem, goal, with_constants)?;
            recalls.push([COUNT, usize::MAX].map(|count| {
                example.found(&network, count) as f32 / theorem.premises.len() as f32
            }));
        }
        let [ranked, pooled] = [0, 1].map(|at| mean(recalls.iter().map(|pair| pair[at])));
        println!("{ranked:.3} Amends, from the goal's {given} ({pooled:.3} among the candidates)");
    }
    let recalls = speed::each("a whole search", &tested, |(theorem, goal)| {
        let results = index.search(&query(theorem, goal, true)?)?.results;
        Ok(recall(theorem, results.iter().map(|hit| &hit.name)))
    })?;
    println!("{:.3} Amends with its built-in weights", mean(recalls));
    arguments.save.as_ref().map_or(Ok(()), |folder| save(network, &folder.join("premises.json")))
}

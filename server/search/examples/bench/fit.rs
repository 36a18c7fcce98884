//! Fits a ranker with a listwise softmax loss. The result depends only on the examples.

use std::path::Path;

use amends_search::lab::Network;
use anyhow::Result;

/// One query's candidates.
pub struct Example {
    pub features: Vec<Vec<f32>>,
    pub is_right: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Recipe {
    /// Networks fitted apart and then averaged, which steadies a fit on few examples.
    pub members: usize,
    pub hidden: usize,
    pub epochs: usize,
    pub rate: f32,
    pub decay: f32,
    /// Whether all right answers should rank high, or any one will do.
    pub wants_all: bool,
}

const BATCH: usize = 8;
/// After the first epoch, only the candidates that have scored highest are looked at.
const HARDEST: usize = 100;

pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    fn centred(&mut self) -> f32 {
        self.next() as f32 / u32::MAX as f32 - 0.5
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|at| items.swap(at, self.next() as usize % (at + 1)));
    }
}

impl Example {
    pub fn new(candidates: Vec<(String, Vec<f32>)>, answers: &[String]) -> Example {
        let (is_right, features) = candidates
            .into_iter()
            .map(|(name, features)| (answers.contains(&name), features))
            .unzip();
        Example { features, is_right }
    }

    /// How many right answers are among the first `count`.
    pub fn found(&self, network: &Network, count: usize) -> usize {
        let mut scored: Vec<_> = self
            .features
            .iter()
            .map(|features| network.score(features))
            .zip(&self.is_right)
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.iter().take(count).filter(|(_, is_right)| **is_right).count()
    }
}

fn weights(network: &mut Network) -> impl Iterator<Item = &mut f32> {
    network.linear.iter_mut().chain(network.hidden.iter_mut().flatten())
}

fn add_scaled(sums: &mut [f32], factor: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn add_gradient(
    network: &Network,
    rows: &[(&[f32], bool)],
    wants_all: bool,
    gradient: &mut Network,
) {
    let scores: Vec<_> = rows.iter().map(|(inputs, _)| network.output(inputs)).collect();
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds: Vec<_> = scores.iter().map(|score| (score - top).exp() + 1e-20).collect();
    let target = |at: usize| {
        if !rows[at].1 {
            0.0
        } else if wants_all {
            1.0
        } else {
            odds[at]
        }
    };
    let (total, right): (f32, f32) = (odds.iter().sum(), (0..rows.len()).map(target).sum());
    for (at, (inputs, _)) in rows.iter().enumerate() {
        let error = odds[at] / total - target(at) / right;
        if error.abs() < 1e-4 {
            continue;
        }
        add_scaled(&mut gradient.linear, error, inputs);
        for (unit, change) in network.hidden.iter().zip(&mut gradient.hidden) {
            let (activation, size) = (Network::activation(unit, inputs), inputs.len());
            if activation > 0.0 {
                add_scaled(change, error * unit[size + 1], inputs);
                change[size] += error * unit[size + 1];
                change[size + 1] += error * activation;
            }
        }
    }
}

/// Adam, with weight decay and a rate that falls to zero.
fn fit_member(
    blank: &Network,
    examples: &[Vec<(&[f32], bool)>],
    recipe: Recipe,
    random: &mut Random,
) -> Network {
    let mut network = blank.clone();
    network.hidden.iter_mut().flatten().for_each(|weight| *weight = 0.2 * random.centred());
    let mut moments = vec![(0.0_f32, 0.0_f32); weights(&mut network).count()];
    let mut examples = examples.to_vec();
    let (steps, mut step) = (recipe.epochs * examples.len().div_ceil(BATCH), 0);
    for epoch in 0..recipe.epochs {
        random.shuffle(&mut examples);
        if epoch % 4 == 1 {
            for rows in &mut examples {
                rows.sort_by_cached_key(|&(inputs, is_right)| {
                    (!is_right, (-1000.0 * network.output(inputs)) as i32)
                });
            }
        }
        for batch in examples.chunks(BATCH) {
            let mut gradient = blank.clone();
            for rows in batch {
                let rows = if epoch == 0 { rows } else { &rows[..rows.len().min(HARDEST)] };
                add_gradient(&network, rows, recipe.wants_all, &mut gradient);
            }
            step += 1;
            let rate = recipe.rate * (1.0 - step as f32 / steps as f32);
            for ((weight, slope), (mean, square)) in
                weights(&mut network).zip(weights(&mut gradient)).zip(&mut moments)
            {
                let slope = *slope / BATCH as f32 + recipe.decay * *weight;
                *mean += 0.1 * (slope - *mean);
                *square += 0.01 * (slope * slope - *square);
                *weight -= rate * *mean / (square.sqrt() + 1e-6);
                // Arithmetic on subnormal numbers is very slow.
                *weight *= f32::from(u8::from(weight.abs() > 1e-8));
            }
        }
    }
    network
}

pub fn fit(examples: &[&Example], recipe: Recipe) -> Network {
    let examples: Vec<_> =
        examples.iter().filter(|example| example.is_right.contains(&true)).collect();
    let rows = || examples.iter().flat_map(|example| &example.features).step_by(7);
    let size = rows().next().map_or(0, Vec::len);
    let mean: Vec<_> = (0..size).map(|at| crate::mean(rows().map(|row| row[at]))).collect();
    let scale = (0..size)
        .map(|at| 1.0 / (crate::mean(rows().map(|row| (row[at] - mean[at]).powi(2))).sqrt() + 0.05))
        .collect();
    let blank = Network {
        mean,
        scale,
        linear: vec![0.0; size],
        hidden: vec![vec![0.0; size + 2]; recipe.hidden],
    };
    let inputs: Vec<Vec<_>> = examples
        .iter()
        .map(|example| example.features.iter().map(|row| blank.standardize(row)).collect())
        .collect();
    let labelled = inputs.iter().zip(&examples).map(|(inputs, example)| {
        inputs.iter().map(Vec::as_slice).zip(example.is_right.iter().copied()).collect()
    });
    let labelled: Vec<_> = labelled.collect();
    let (mut average, mut random) = (Network { hidden: Vec::new(), ..blank.clone() }, Random(1));
    for _ in 0..recipe.members {
        let member = fit_member(&blank, &labelled, recipe, &mut random);
        add_scaled(&mut average.linear, 1.0 / recipe.members as f32, &member.linear);
        for mut unit in member.hidden.into_iter().filter(|unit| unit[size + 1].abs() > 0.01) {
            unit[size + 1] /= recipe.members as f32;
            average.hidden.push(unit);
        }
    }
    average
}

pub fn save(mut network: Network, path: &Path) -> Result<()> {
    weights(&mut network).for_each(|weight| *weight = (*weight * 1e4).round() / 1e4);
    Ok(std::fs::write(path, serde_json::to_string(&network)?.replace("],", "],\n") + "\n")?)
}

//! The rankers: a linear model plus one small hidden layer, over standardised features.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Network {
    pub mean: Vec<f32>,
    pub scale: Vec<f32>,
    pub linear: Vec<f32>,
    /// For each hidden unit, a weight per feature, then its bias, then its output weight.
    pub hidden: Vec<Vec<f32>>,
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; 8];
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

impl Network {
    /// Parses weights that are part of the program.
    pub fn built_in(json: &str) -> Network {
        serde_json::from_str(json).expect("the built-in weights are valid")
    }

    pub fn standardize(&self, features: &[f32]) -> Vec<f32> {
        debug_assert_eq!(features.len(), self.mean.len(), "the weights need fitting again");
        features
            .iter()
            .zip(&self.mean)
            .zip(&self.scale)
            .map(|((value, mean), scale)| (value - mean) * scale)
            .collect()
    }

    pub fn activation(unit: &[f32], inputs: &[f32]) -> f32 {
        (dot(&unit[..inputs.len()], inputs) + unit[inputs.len()]).max(0.0)
    }

    pub fn output(&self, inputs: &[f32]) -> f32 {
        let hidden = self
            .hidden
            .iter()
            .map(|unit| Network::activation(unit, inputs) * unit[inputs.len() + 1]);
        dot(&self.linear, inputs) + hidden.sum::<f32>()
    }

    pub fn score(&self, features: &[f32]) -> f32 {
        self.output(&self.standardize(features))
    }
}

//! The two small models that `tools/fit` fits: one scores a match, one says if the best is right.

use std::sync::LazyLock;

use serde::Deserialize;

/// A linear function plus one layer of rectified units.
#[derive(Deserialize)]
pub(super) struct Network {
    linear: Unit,
    hidden: Vec<(f32, Unit)>,
}

#[derive(Deserialize)]
struct Unit {
    weights: Vec<f32>,
    bias: f32,
}

impl Unit {
    fn apply(&self, inputs: &[f32]) -> f32 {
        self.weights.iter().zip(inputs).map(|(weight, input)| weight * input).sum::<f32>() + self.bias
    }
}

impl Network {
    pub fn apply(&self, inputs: &[f32]) -> f32 {
        let hidden = self.hidden.iter().map(|(gain, unit)| gain * unit.apply(inputs).max(0.0));
        self.linear.apply(inputs) + hidden.sum::<f32>()
    }
}

/// From a match's [`Evidence`](super::evidence::Evidence) to its log odds against other matches.
pub(super) static RANKER: LazyLock<Network> = LazyLock::new(|| parse(include_str!("ranker.json")));

/// From an answer's [`Signs`](super::confidence::Signs) to the log odds that its first match is right.
pub(super) static JUDGE: LazyLock<Network> = LazyLock::new(|| parse(include_str!("judge.json")));

fn parse(json: &str) -> Network {
    serde_json::from_str(json).expect("the shipped models are valid")
}

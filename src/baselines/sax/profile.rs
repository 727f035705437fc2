//! What is stored for a song: each feature and its two derivatives, aggregated (PAA) and normalised.
//!
//! Symbols are made when a query comes, since a global distribution changes with every song.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::chorus;
use super::features::{CHROMA, POWER, VALUES, Values};
use super::patterns::{self, Pattern};

/// The frames that are averaged into one step.
pub(super) const AGGREGATION: usize = 4;
/// A frame's values, then their first derivatives, then their second.
pub(super) const SERIES: usize = 3 * VALUES;

/// A score is a byte: this many units to a standard deviation, around [`MEAN_SCORE`].
const SCORES_A_DEVIATION: f32 = 32.0;
const MEAN_SCORE: f32 = 128.0;
/// Keeps the logarithm of an empty chroma bin near the others.
const LEAST_SHARE: f32 = 0.01;

/// The mean and standard deviation of a series.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Moments {
    pub mean: f32,
    pub deviation: f32,
}

impl Moments {
    /// The moments of several series together, given each one's moments and length.
    pub fn pooled(parts: impl Iterator<Item = (Self, usize)>) -> Self {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for (Self { mean, deviation }, len) in parts {
            let (mean, len) = (f64::from(mean), len as f64);
            (count, sum) = (count + len, sum + len * mean);
            squares += len * (mean.powi(2) + f64::from(deviation).powi(2));
        }
        let [mean, square] = [sum, squares].map(|total| total / f64::max(count, 1.0));
        Self {
            mean: mean as f32,
            deviation: ((square - mean * mean).max(0.0).sqrt() as f32).max(f32::MIN_POSITIVE),
        }
    }

    /// The score of `value` in a series with these moments, before it is rounded to a byte.
    pub fn score(self, value: f32) -> f32 {
        MEAN_SCORE + SCORES_A_DEVIATION * (value - self.mean) / self.deviation
    }
}

/// A song's or a query's series, from its first sound to its last.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Profile<'a> {
    /// The frames of silence before the first step.
    pub first_frame: usize,
    pub moments: Vec<Moments>,
    /// One series after another.
    #[serde(borrow)]
    scores: Cow<'a, [u8]>,
    /// For each step, 1 if a chorus may begin there.
    #[serde(borrow)]
    pub choruses: Cow<'a, [u8]>,
    pub patterns: Vec<Pattern>,
}

impl<'a> Profile<'a> {
    /// The profile of the `kept` ones of `frames`.
    pub fn new(frames: &[Values], kept: Range<usize>) -> Self {
        let (first_frame, frames) = (kept.start, &frames[kept]);
        let series: Vec<Vec<f32>> = (0..SERIES).map(|series| aggregate(frames, series)).collect();
        let moments: Vec<Moments> = (0..SERIES).map(|number| moments_of(&series[peers(number)])).collect();
        let scores = series
            .iter()
            .zip(&moments)
            .flat_map(|(values, moments)| values.iter().map(|&value| (moments.score(value) + 0.5) as u8));
        let scores: Vec<u8> = scores.collect();
        let steps = scores.len() / SERIES;
        Self {
            first_frame,
            choruses: chorus::starts(&scores[CHROMA.start * steps..CHROMA.end * steps], steps).into(),
            patterns: patterns::find(&frames.iter().map(|values| values[POWER]).collect::<Vec<_>>()),
            scores: scores.into(),
            moments,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, bincode::config::standard())
            .expect("every profile can be encoded")
    }

    /// Views stored bytes; `None` unless they are a profile.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (profile, _): (Self, _) =
            bincode::serde::borrow_decode_from_slice(bytes, bincode::config::standard()).ok()?;
        (profile.moments.len() == SERIES && profile.scores.len() == SERIES * profile.steps())
            .then_some(profile)
    }

    pub fn steps(&self) -> usize {
        self.choruses.len()
    }

    /// The score of each step in one series.
    pub fn scores(&self, series: usize) -> &[u8] {
        &self.scores[series * self.steps()..][..self.steps()]
    }
}

/// Whether a series is a bin of the chroma or of one of its derivatives.
pub(super) fn is_chroma(series: usize) -> bool {
    CHROMA.contains(&(series % VALUES))
}

/// The series that share their moments with this one. Chroma's bins do, so that they can be rotated.
fn peers(series: usize) -> Range<usize> {
    let first = series - series % VALUES;
    if is_chroma(series) { first + CHROMA.start..first + CHROMA.end } else { series..series + 1 }
}

fn moments_of(series: &[Vec<f32>]) -> Moments {
    Moments::pooled(series.iter().flatten().map(|&mean| (Moments { mean, deviation: 0.0 }, 1)))
}

/// One series, a value a step. Chroma is lognormal, so its logarithm is taken.
fn aggregate(frames: &[Values], series: usize) -> Vec<f32> {
    let mut values: Vec<f32> = frames.iter().map(|values| values[series % VALUES]).collect();
    for _ in 0..series / VALUES {
        let mut before = values.first().copied().unwrap_or(0.0);
        values.iter_mut().for_each(|value| *value -= std::mem::replace(&mut before, *value));
    }
    let means = values.chunks(AGGREGATION).map(|step| step.iter().sum::<f32>() / step.len() as f32);
    means.map(|mean| if CHROMA.contains(&series) { (mean + LEAST_SHARE).ln() } else { mean }).collect()
}

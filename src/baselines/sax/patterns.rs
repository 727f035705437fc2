//! The high-level patterns of the power: flat stretches, smooth and toothy elevations, and noise.

use serde::{Deserialize, Serialize};

/// The frames in the Gaussian filter, and its standard deviation.
const FILTER: usize = 12;
const FILTER_DEVIATION: f32 = 2.4;
/// Shares of the mean power. A stretch rises above the first, and is an elevation if its mean is above the second.
const RISE: f32 = 0.6;
const ELEVATION: f32 = 0.8;
/// A low stretch is flat if its mean is below this share, or if it lies between two elevations.
const QUIET: f32 = 0.3;

/// The sizes of the alphabets of [`Pattern::symbols`].
pub(super) const ALPHABETS: [u8; 3] = [3, 2, 12];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Shape {
    Flat,
    Noisy,
    Smooth,
    Toothy,
}

/// A stretch of the power with one shape.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Pattern {
    shape: Shape,
    pub frames: usize,
}

impl Pattern {
    /// Its height, its roughness and its length in half octaves. The distances between these are the
    /// look-up table that the paper does not print.
    pub fn symbols(self) -> [u8; 3] {
        let (height, roughness) = match self.shape {
            Shape::Flat => (0, 0),
            Shape::Noisy => (1, 1),
            Shape::Smooth => (2, 0),
            Shape::Toothy => (2, 1),
        };
        let length = (self.frames as u64).pow(2).max(1).ilog2().saturating_sub(2);
        [height, roughness, (length as u8).min(ALPHABETS[2] - 1)]
    }
}

/// The patterns that cover `power`, which has a value a frame.
pub(super) fn find(power: &[f32]) -> Vec<Pattern> {
    let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
    let power = smoothed(power);
    let usual = mean(&power);
    let stretches: Vec<&[f32]> = power.chunk_by(|&a, &b| (a > RISE * usual) == (b > RISE * usual)).collect();
    let is_elevation = |at: usize| stretches.get(at).is_some_and(|stretch| mean(stretch) > ELEVATION * usual);
    let pattern = |(at, stretch): (usize, &&[f32])| {
        let peaks = stretch.array_windows().filter(|[before, at, after]| at > before && at >= after).count();
        let shape = match (is_elevation(at), peaks) {
            (true, 0 | 1) => Shape::Smooth,
            (true, _) => Shape::Toothy,
            _ if mean(stretch) < QUIET * usual
                || (at > 0 && is_elevation(at - 1) && is_elevation(at + 1)) =>
            {
                Shape::Flat
            }
            _ => Shape::Noisy,
        };
        Pattern { shape, frames: stretch.len() }
    };
    stretches.iter().enumerate().map(pattern).collect()
}

fn smoothed(power: &[f32]) -> Vec<f32> {
    let weights: [f32; FILTER] = std::array::from_fn(|tap| {
        (-0.5 * ((tap as f32 - (FILTER - 1) as f32 / 2.0) / FILTER_DEVIATION).powi(2)).exp()
    });
    let padded = [&[0.0; FILTER / 2], power, &[0.0; FILTER / 2 - 1]].concat();
    padded
        .windows(FILTER)
        .map(|frames| frames.iter().zip(weights).map(|(power, weight)| power * weight).sum())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elevations_are_told_apart_by_their_peaks() {
        let hill: Vec<f32> = (0..15).map(|frame| 8.0 - (frame as f32 - 7.0).abs()).collect();
        let power = [&hill[..], &[0.0; 30], &hill, &hill, &[0.0; 30]].concat();
        let patterns = find(&power);
        let shapes: Vec<Shape> = patterns.iter().map(|pattern| pattern.shape).collect();
        assert_eq!(shapes, [Shape::Smooth, Shape::Flat, Shape::Toothy, Shape::Flat]);
        assert_eq!(patterns.iter().map(|pattern| pattern.frames).sum::<usize>(), power.len());
    }
}

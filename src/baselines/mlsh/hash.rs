//! Gaussian E2LSH in bands: h(x) = ⌊(a·x + c) / w⌋, with a ~ N(0, 1)^d and c ~ U(0, w).
//!
//! The paper prints no floor, and writes b for both the size of a band and the width w.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::vectors::VECTOR_FRAMES;

/// The paper's r and b, and the width in semitones. It gives no values, so these were chosen to lose
/// the least accuracy at about its speed-up.
const BANDS: usize = 64;
const FUNCTIONS_A_BAND: usize = 8;
const WIDTH: i32 = 64;
/// The functions are integers in this many parts of one, so that every processor gets the same hashes.
const ONE: i32 = 256;

/// The hash functions of an mlsh database.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bands {
    width: i32,
    bands: Vec<Vec<Function>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Function {
    direction: Vec<i16>,
    offset: i32,
}

impl Default for Bands {
    fn default() -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let width = WIDTH * ONE;
        let mut function = || Function {
            direction: (0..VECTOR_FRAMES)
                .map(|_| (rng.sample::<f32, _>(StandardNormal) * ONE as f32).round() as i16)
                .collect(),
            offset: rng.random_range(0..width),
        };
        Self {
            width,
            bands: (0..BANDS).map(|_| (0..FUNCTIONS_A_BAND).map(|_| function()).collect()).collect(),
        }
    }
}

impl Bands {
    /// Each band's number and its hash of `notes`.
    pub(super) fn hashes(&self, notes: &[u8]) -> impl Iterator<Item = (u8, u32)> {
        let vector = zero_mean(notes);
        let slot = move |function: &Function| {
            let product: i32 =
                function.direction.iter().zip(&vector).map(|(&a, &x)| i32::from(a) * i32::from(x)).sum();
            (product / VECTOR_FRAMES as i32 + function.offset).div_euclid(self.width)
        };
        let hash = move |band: &Vec<Function>| {
            xxh3_64(&band.iter().flat_map(|function| slot(function).to_le_bytes()).collect::<Vec<_>>()) as u32
        };
        (0..).zip(self.bands.iter().map(hash))
    }
}

/// `notes` less their mean, in d-ths of a semitone. Fewer than d are as if padded with their mean.
fn zero_mean(notes: &[u8]) -> Vec<i16> {
    let mean = notes.iter().copied().map(usize::from).sum::<usize>() * VECTOR_FRAMES / notes.len().max(1);
    notes.iter().map(|&note| i16::from(note) * VECTOR_FRAMES as i16 - mean as i16).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shared(a: &[u8], b: &[u8]) -> usize {
        let bands = Bands::default();
        bands.hashes(a).zip(bands.hashes(b)).filter(|(a, b)| a == b).count()
    }

    #[test]
    fn nearer_vectors_share_more_bands_in_any_key() {
        let tune: Vec<u8> = (0..VECTOR_FRAMES as u8).map(|frame| 55 + frame / 10).collect();
        let higher: Vec<u8> = tune.iter().map(|note| note + 7).collect();
        let slip = [&[56; 10], &tune[10..]].concat();
        let backwards: Vec<u8> = tune.iter().rev().copied().collect();
        assert_eq!(shared(&tune, &higher), BANDS);
        assert!(shared(&tune, &slip) > BANDS / 2);
        assert_eq!(shared(&tune, &backwards), 0);
    }
}

//! From a profile to strings of symbols, each of which stands for an equal share of a distribution.

use std::ops::Range;

use super::features::VALUES;
use super::patterns;
use super::profile::{AGGREGATION, Moments, Profile, is_chroma};
use super::variant::Alphabet;

const SYMBOLS: u8 = 12;
const CHROMA_SYMBOLS: u8 = 3;
/// The standard normal distribution at each twelfth.
const NORMAL_QUANTILES: [f32; 11] =
    [-1.383, -0.967, -0.674, -0.431, -0.21, 0.0, 0.21, 0.431, 0.674, 0.967, 1.383];

/// The symbols of one series.
#[derive(Debug, Clone)]
pub(super) struct Strand {
    pub symbols: Vec<u8>,
    /// The number of possible symbols.
    pub alphabet: u8,
    /// Its share of a distance. Each feature has the same, however many series it has.
    pub weight: f32,
}

/// Strands of equal length, which are aligned together.
#[derive(Debug, Clone)]
pub(super) struct Text {
    pub strands: Vec<Strand>,
    /// The strands that are a chroma's twelve bins.
    chromas: Vec<Range<usize>>,
}

impl Text {
    /// `moments` are those of the distribution that the symbols divide: the profile's own, or all songs'.
    pub fn new(profile: &Profile<'_>, alphabet: &Alphabet, moments: &[Moments]) -> Self {
        let mut text = Self { strands: Vec::new(), chromas: Vec::new() };
        match alphabet {
            Alphabet::Patterns => {
                text.strands.extend(patterns::ALPHABETS.iter().enumerate().map(|(at, &alphabet)| Strand {
                    symbols: profile.patterns.iter().map(|pattern| pattern.symbols()[at]).collect(),
                    alphabet,
                    weight: 1.0 / patterns::ALPHABETS.len() as f32,
                }))
            }
            Alphabet::Features(features) => {
                for feature in features {
                    let (first, weight) = (text.strands.len(), 1.0 / (features.len() * feature.len()) as f32);
                    text.strands.extend(
                        feature.clone().map(|series| strand(profile, series, moments[series], weight)),
                    );
                    text.chromas.extend(is_chroma(feature.start).then_some(first..text.strands.len()));
                }
            }
        }
        text
    }

    pub fn len(&self) -> usize {
        self.strands[0].symbols.len()
    }

    /// The text in every key: twelve rotations of its chroma, or itself if it has none.
    pub fn rotations(&self) -> Vec<Self> {
        let rotated = |bins: usize| {
            let mut text = self.clone();
            self.chromas.iter().for_each(|chroma| text.strands[chroma.clone()].rotate_left(bins));
            text
        };
        (0..self.chromas.first().map_or(1, Range::len)).map(rotated).collect()
    }

    pub fn reversed(mut self) -> Self {
        self.strands.iter_mut().for_each(|strand| strand.symbols.reverse());
        self
    }

    pub fn part(mut self, range: Range<usize>) -> Self {
        self.strands.iter_mut().for_each(|strand| strand.symbols = strand.symbols[range.clone()].to_vec());
        self
    }
}

/// For each symbol of a profile's text and for its end, the frames since the first.
pub(super) fn frames(profile: &Profile<'_>, alphabet: &Alphabet) -> Vec<usize> {
    let mut frames = vec![0];
    match alphabet {
        Alphabet::Patterns => {
            profile.patterns.iter().for_each(|pattern| frames.push(frames[frames.len() - 1] + pattern.frames))
        }
        Alphabet::Features(_) => frames.extend((1..=profile.steps()).map(|step| step * AGGREGATION)),
    }
    frames
}

fn strand(profile: &Profile<'_>, series: usize, distribution: Moments, weight: f32) -> Strand {
    let alphabet = if is_chroma(series) { CHROMA_SYMBOLS } else { SYMBOLS };
    let mut symbols = vec![0; profile.steps()];
    for twelfths in (1..alphabet).map(|cut| cut * (SYMBOLS / alphabet)) {
        // The paper finds every feature but chroma exponential. A derivative is symmetric.
        let quantile = if series < VALUES && !is_chroma(series) {
            -(1.0 - f32::from(twelfths) / f32::from(SYMBOLS)).ln() - 1.0
        } else {
            NORMAL_QUANTILES[usize::from(twelfths) - 1]
        };
        let cut = profile.moments[series].score(distribution.mean + quantile * distribution.deviation) as u8;
        symbols
            .iter_mut()
            .zip(profile.scores(series))
            .for_each(|(symbol, &score)| *symbol += u8::from(score > cut));
    }
    Strand { symbols, alphabet, weight }
}

#[cfg(test)]
pub(super) mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::super::features::POWER;
    use super::*;

    pub fn random_text(seed: u64, len: usize) -> Text {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let strand = |alphabet| Strand {
            symbols: (0..len).map(|_| rng.random_range(0..alphabet)).collect(),
            alphabet,
            weight: 0.5,
        };
        Text { strands: [SYMBOLS, CHROMA_SYMBOLS].map(strand).into(), chromas: Vec::new() }
    }

    #[test]
    fn exponential_values_use_every_symbol_equally_often() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let frames: Vec<_> =
            (0..6000).flat_map(|_| [[rng.sample(rand_distr::Exp1); VALUES]; AGGREGATION]).collect();
        let profile = Profile::new(&frames, 0..frames.len());
        let own = profile.moments[POWER];
        let count = |moments, symbol| {
            strand(&profile, POWER, moments, 1.0).symbols.iter().filter(|&&found| found <= symbol).count()
        };
        assert!((0..SYMBOLS).all(|symbol| count(own, symbol).abs_diff(500 * usize::from(symbol + 1)) < 200));
        assert!(count(Moments { mean: 100.0, deviation: 100.0 }, 0) > 5900);
    }
}

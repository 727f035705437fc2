//! The choices that the paper compares. A query may make any of them on the same database.

use std::ops::Range;
use std::str::FromStr;

use super::features::{CHROMA, FORMANTS, MFCC, PITCH, POWER, VALUES};
use crate::{Error, Result};

/// Which features a sax query compares, and how.
///
/// It is written as words joined by `+` or `,`, such as `mfcc1+d-mfcc1+formant1,ngrams,global`.
/// The default is the paper's best for notes: `power+d-power+chroma,continuous,local`.
#[derive(Debug, Clone, PartialEq)]
pub struct Variant {
    pub(super) alphabet: Alphabet,
    pub(super) measure: Measure,
    /// Whether symbols come from the distribution of all songs, and not from each song's own.
    pub(super) global: bool,
}

/// What the symbols stand for.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Alphabet {
    /// Each feature is a range of a profile's series.
    Features(Vec<Range<usize>>),
    /// The high-level patterns of the power.
    Patterns,
}

/// A distance between strings.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Measure {
    /// Levenshtein's.
    Edit,
    /// The same, but a substitution costs by how far apart the symbols are.
    Continuous,
    Ngrams,
}

const FEATURES: [(&str, Range<usize>); 8] = [
    ("power", POWER..POWER + 1),
    ("pitch", PITCH..PITCH + 1),
    ("chroma", CHROMA),
    ("mfcc1", MFCC.start..MFCC.start + 1),
    ("mfcc2-5", MFCC.start + 1..MFCC.end),
    ("formant1", FORMANTS.start..FORMANTS.start + 1),
    ("formant2", FORMANTS.start + 1..FORMANTS.start + 2),
    ("formant3", FORMANTS.start + 2..FORMANTS.end),
];
/// The prefixes of a feature and of its first and second derivatives.
const DERIVATIVES: [&str; 3] = ["", "d-", "dd-"];
const USUAL_FEATURES: [&str; 3] = ["power", "chroma", "d-power"];

impl Default for Variant {
    fn default() -> Self {
        let alphabet = Alphabet::Features(USUAL_FEATURES.into_iter().filter_map(series_of).collect());
        Self { alphabet, measure: Measure::Continuous, global: false }
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut variant, mut features) = (Self::default(), Vec::new());
        for word in text.to_lowercase().split(['+', ',', ' ']).filter(|word| !word.is_empty()) {
            match word {
                "edit" => variant.measure = Measure::Edit,
                "continuous" => variant.measure = Measure::Continuous,
                "ngrams" => variant.measure = Measure::Ngrams,
                "local" | "global" => variant.global = word == "global",
                "patterns" => variant.alphabet = Alphabet::Patterns,
                _ => features.push(series_of(word).ok_or_else(|| unknown(word))?),
            }
        }
        features.sort_by_key(|series| series.start);
        features.dedup();
        match variant.alphabet {
            _ if features.is_empty() => Ok(variant),
            Alphabet::Patterns => {
                Err(Error::Refused("patterns have no fixed length, so they combine with no feature".into()))
            }
            Alphabet::Features(_) => Ok(Self { alphabet: Alphabet::Features(features), ..variant }),
        }
    }
}

fn series_of(word: &str) -> Option<Range<usize>> {
    DERIVATIVES.iter().enumerate().find_map(|(order, prefix)| {
        let (_, values) = FEATURES.iter().find(|(name, _)| word.strip_prefix(prefix) == Some(name))?;
        Some(order * VALUES + values.start..order * VALUES + values.end)
    })
}

fn unknown(word: &str) -> Error {
    Error::Refused(format!(
        "sax has no {word:?}; choose features from {} (with d- or dd- for a derivative) or patterns, \
         a distance from edit, continuous and ngrams, and local or global",
        FEATURES.map(|(name, _)| name).join(", ")
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_case_and_repeats_do_not_matter() {
        let parse = |text: &str| text.parse::<Variant>().unwrap();
        assert_eq!(parse("Chroma, d-power+power+power,local"), Variant::default());
        assert_eq!(
            parse("dd-pitch").alphabet,
            Alphabet::Features(Vec::from([2 * VALUES + PITCH].map(|at| at..at + 1)))
        );
    }

    #[test]
    fn a_wrong_word_is_named() {
        assert!("power+loudness".parse::<Variant>().unwrap_err().to_string().contains("\"loudness\""));
        assert!("patterns+power".parse::<Variant>().is_err());
    }
}

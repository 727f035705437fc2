//! What a query may choose.

use serde::Deserialize;

use crate::{Error, Result};

/// Where in the song the singer says the hum begins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum HumStart {
    /// At the song's first note.
    Start,
    /// At a passage that the song repeats.
    Chorus,
}

/// The choices of one query. The defaults need no tuning.
#[derive(Debug, Clone, PartialEq)]
pub struct QueryOptions {
    /// The most matches to return.
    pub top: usize,
    /// Scales the work of the search: more than the default of 1 takes longer, and finds more.
    pub effort: f32,
    /// Align against every song, without the index.
    pub exhaustive: bool,
    /// Prefer the places where people tend to begin: a song's start, a phrase's start, a chorus.
    pub priors: bool,
    /// Where the hum is known to begin.
    pub from: Option<HumStart>,
    /// Give each match its [`Overlay`](super::Overlay).
    pub overlays: bool,
    /// For a sax database, the features and distance to use in place of the usual ones.
    pub sax: Option<crate::baselines::SaxVariant>,
}

impl Default for QueryOptions {
    fn default() -> Self {
        Self { top: 10, effort: 1.0, exhaustive: false, priors: true, from: None, overlays: false, sax: None }
    }
}

impl QueryOptions {
    /// The efforts that a query may ask for.
    pub const EFFORTS: std::ops::RangeInclusive<f32> = 0.01..=100.0;

    pub(super) fn check(&self) -> Result<()> {
        if Self::EFFORTS.contains(&self.effort) {
            return Ok(());
        }
        Err(Error::Refused(format!(
            "the effort must be from {} to {}",
            Self::EFFORTS.start(),
            Self::EFFORTS.end()
        )))
    }
}

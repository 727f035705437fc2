//! The melody of a recording.
//!
//! With no model, each excerpt goes through `centre`, `partials` and `salience`, and `tracking` and `mend`
//! join the excerpts' candidates into lines.

mod centre;
pub(crate) mod excerpts;
pub(crate) mod mend;
mod partials;
mod salience;
pub(crate) mod stft;
mod tracking;

use std::path::Path;

use crate::audio::Stream;
use crate::read::Song;
use crate::{Error, Melody, Result};
pub use centre::RATE;

/// Finds the melody of recordings.
#[derive(Debug)]
pub struct Analyser {}

impl Analyser {
    /// Signal processing alone.
    pub fn without_models() -> Self {
        Self {}
    }

    /// Uses the best models in the user's cache.
    pub fn best_installed() -> Self {
        Self::without_models()
    }

    /// What a song's `analysis` says of it.
    pub fn name(&self) -> &str {
        "salience"
    }

    /// How to get better melodies, if there is a way.
    pub fn advice(&self) -> Option<&str> {
        None
    }

    /// Decodes and analyses a sound file.
    pub fn song(&self, path: &Path) -> Result<Song> {
        let mut stream = Stream::open(path, RATE)?;
        let mut frames = Vec::new();
        let analyse = |excerpt| {
            let partials = partials::find(&centre::spectra(&excerpt));
            Ok(salience::candidates(&partials, |partial| partial.voice_weight))
        };
        excerpts::for_each(&mut stream, analyse, |found| {
            frames.extend(excerpts::core(found, centre::HOP_S))
        })?;
        let line = mend::line(tracking::track(&frames));
        if line.voiced_s() == 0.0 {
            return Err(Error::Unreadable("no melody can be heard in the recording".into()));
        }
        let melody = Melody { lines: vec![line], duration_s: stream.duration_s() };
        Ok(Song {
            tags: stream.tags().clone(),
            warnings: stream.warnings(),
            ..Song::new(melody, self.name())
        })
    }
}

/// Hands `keep` the centre channel of a sound file, band-passed to 300–3,000 Hz, piece by piece at [`RATE`].
pub fn centre_channel(path: &Path, mut keep: impl FnMut(&[f32])) -> Result<()> {
    let filter = |excerpt: crate::audio::Stereo| Ok(centre::samples(&excerpt));
    excerpts::for_each(&mut Stream::open(path, RATE)?, filter, |samples| {
        keep(&excerpts::core(samples, 1.0 / f64::from(RATE)).collect::<Vec<_>>());
    })
}

//! Tracks the pitch of one voice, with no model.
//!
//! Each frame offers a few periods from YIN's normalised difference, as in pYIN, and a Viterbi
//! search picks the smoothest way through them.

mod loudness;
mod path;
mod periods;

use std::borrow::Cow;

use crate::audio::{self, Clip};
use crate::melody::{FRAME_S, Line};
use crate::{NoTune, Result};
pub(crate) use loudness::onsets;

/// Samples a second at which the voice is analysed.
const RATE: u32 = 8000;
/// Samples from one analysis frame to the next: two to a frame of a [`Line`].
const HOP: usize = 128;
const HOP_S: f64 = HOP as f64 / RATE as f64;

/// A clip whose loudest frames are below this, in dB of full scale, is silent.
const SILENCE_DB: f32 = -85.0;
/// A clip is noise if a smaller share of its loud frames has a pitch.
const LEAST_VOICED_SHARE: f32 = 0.15;
/// Frames within this many dB of the loudest are loud.
const LOUD_RANGE_DB: f32 = 15.0;

/// The pitch of the voice or whistle in `clip`, from 55 to 2,500 Hz.
///
/// Fails with [`NoTune`] if the clip is silence or noise.
pub fn track(clip: &Clip) -> Result<Line> {
    let samples = match clip.rate {
        RATE => Cow::Borrowed(&clip.samples),
        rate => Cow::Owned(audio::resample(&clip.samples, rate, RATE)?),
    };
    if samples.len() < periods::WINDOW {
        return Err(NoTune::TooShort.into());
    }
    let levels_db = loudness::levels_db(&samples);
    let loudest_db = loudness::loudest_db(&levels_db);
    if loudest_db < SILENCE_DB {
        return Err(NoTune::Silent.into());
    }
    let below_db: Vec<f32> = levels_db.iter().map(|level| loudest_db - level).collect();
    let pitches = path::smoothest(&periods::candidates(&samples, &below_db), &below_db);

    let loud = || pitches.iter().zip(&below_db).filter(|(_, below)| **below < LOUD_RANGE_DB);
    let voiced = loud().filter(|(pitch, _)| **pitch > 0.0).count();
    if (voiced as f32) < LEAST_VOICED_SHARE * loud().count() as f32 {
        return Err(NoTune::Noise.into());
    }

    let points: Vec<(f64, f32)> =
        pitches.iter().enumerate().map(|(i, &pitch)| (i as f64 * HOP_S, pitch)).collect();
    let mut line = Line::from_track(&points, HOP_S);
    for (frame, strength) in loudness::onsets(&levels_db) {
        if let Some(onset) = line.onset.get_mut((frame as f64 * HOP_S / FRAME_S).round() as usize) {
            *onset = onset.max(strength);
        }
    }
    Ok(line)
}

//! An excerpt's candidates, with the help of models.

use std::sync::OnceLock;

use super::salience::{Candidate, Candidates};
use super::{HOP, RATE, centre, partials, salience};
use crate::audio::{Stereo, resample};
use crate::models::{Cache, MODELS, SPLEETER, Separator, Tracker};
use crate::{Error, Result};

/// The root mean square that the networks expect of a mix.
const USUAL_LEVEL: f32 = 0.12;
const MOST_GAIN: f32 = 100.0;

/// A separator, a tracker or both.
pub(super) struct Networks {
    cache: Cache,
    separates: bool,
    tracker: Option<&'static str>,
    loaded: OnceLock<Result<Loaded, String>>,
}

pub(super) struct Loaded {
    separator: Option<Separator>,
    tracker: Option<Tracker>,
}

impl Networks {
    /// The models that `names` lists, with `+` between them. Fails unless they are installed.
    pub fn new(cache: &Cache, names: &str) -> Result<Self> {
        let is_listed = |name: &&str| names.split('+').any(|listed| listed == *name);
        MODELS.iter().filter(|model| is_listed(&model.name)).try_for_each(|model| cache.require(model))?;
        let tracker = Tracker::NAMES.into_iter().find(is_listed);
        Ok(Self {
            cache: cache.clone(),
            separates: is_listed(&SPLEETER.name),
            tracker,
            loaded: OnceLock::new(),
        })
    }

    /// Samples a second that an excerpt must have.
    pub fn rate(&self) -> u32 {
        if self.separates { Separator::RATE } else { RATE }
    }

    pub fn load(&self) -> Result<&Loaded> {
        let load = || -> Result<Loaded> {
            Ok(Loaded {
                separator: self.separates.then(|| Separator::load(&self.cache)).transpose()?,
                tracker: self.tracker.map(|name| Tracker::load_from(&self.cache, name)).transpose()?,
            })
        };
        let loaded = self.loaded.get_or_init(|| load().map_err(|error| error.to_string()));
        loaded.as_ref().map_err(|message| Error::Model(message.clone()))
    }
}

impl Loaded {
    pub fn candidates(&self, mix: &Stereo) -> Result<Vec<Candidates>> {
        let gain = (USUAL_LEVEL / level(&mix.channels[0]).max(level(&mix.channels[1]))).min(MOST_GAIN);
        let voice = match &self.separator {
            Some(separator) => {
                resample(&separator.voice(mix, gain)?.mixed(1.0).collect::<Vec<_>>(), Separator::RATE, RATE)?
            }
            None => mix.mixed(1.0).collect(),
        };
        let Some(tracker) = &self.tracker else {
            let partials = partials::find(&centre::spectra(&Stereo { channels: [voice.clone(), voice] }));
            return Ok(salience::candidates(&partials, |partial| partial.voice_weight));
        };
        let estimates = tracker.estimates(&voice.iter().map(|sample| gain * sample).collect::<Vec<_>>())?;
        let frame = |(estimate, hop): (&crate::models::Estimate, &[f32])| {
            let mut frame = Candidates::default();
            frame[0] =
                Candidate { pitch: estimate.pitch, salience: estimate.confidence * level(hop).powf(0.3) };
            frame
        };
        Ok(estimates.iter().zip(voice.chunks(HOP)).map(frame).collect())
    }
}

fn level(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).sqrt()
}

//! Band-pass and centre-channel extraction: the inverse of a karaoke machine.
//!
//! The lead voice is mixed to the centre, so it is missing from the difference of the channels. That
//! difference is the profile of what to remove from their sum. A mono file only gets the band-pass.

use std::sync::LazyLock;

use realfft::num_complex::Complex32;

use super::stft::Stft;
use crate::audio::Stereo;

/// Samples a second in the analysis.
pub const RATE: u32 = 16_000;
/// Samples from one frame to the next.
pub(crate) const HOP: usize = 256;
/// Seconds from one frame to the next.
pub(crate) const HOP_S: f64 = HOP as f64 / RATE as f64;
const WINDOW: f32 = 1280.0;
const SIZE: usize = 2048;
/// Bins up to 5 kHz.
pub(super) const BINS: usize = 640;
pub(super) const BIN_HZ: f32 = RATE as f32 / SIZE as f32;

/// The band's edges. They slope, so that a low hum or a whistle on its own is still heard.
const LOW_EDGE_HZ: f32 = 300.0;
const HIGH_EDGE_HZ: f32 = 3000.0;
const LOW_ORDER: f32 = 2.0;
/// How hard a bin is turned down for its power in the difference of the channels.
const SIDE_REJECTION: f32 = 3.0;

pub(super) static STFT: LazyLock<Stft> =
    LazyLock::new(|| Stft::new(WINDOW as usize / 2 * 2, SIZE, HOP, BINS));

/// The spectra of what lies in the centre of `sound` and in the voice's band.
pub(super) fn spectra(sound: &Stereo) -> Vec<Complex32> {
    let [left, right] = &sound.channels;
    let mix = |sign: f32| {
        left.iter().zip(right).map(|(left, right)| 0.5 * (left + sign * right)).collect::<Vec<_>>()
    };
    let mut centre = STFT.analyse(&mix(1.0));
    if left != right {
        for (centre, side) in centre.iter_mut().zip(STFT.analyse(&mix(-1.0))) {
            let power = centre.norm_sqr();
            *centre *= power / (power + SIDE_REJECTION * side.norm_sqr() + f32::MIN_POSITIVE);
        }
    }
    let band: Vec<f32> = (0..BINS).map(|bin| band_gain(bin as f32 * BIN_HZ)).collect();
    for frame in centre.chunks_mut(BINS) {
        frame.iter_mut().zip(&band).for_each(|(bin, gain)| *bin *= gain);
    }
    centre
}

fn band_gain(hz: f32) -> f32 {
    ((1.0 + (LOW_EDGE_HZ / hz).powf(2.0 * LOW_ORDER)) * (1.0 + (hz / HIGH_EDGE_HZ).powi(4))).sqrt().recip()
}

//! The melody of a recording.
//!
//! Each excerpt goes through `centre`, `partials` and `salience`, or through the `networks`, and comes out
//! as a few candidate pitches a frame. `tracking` and `mend` join those into lines.

mod analyser;
mod centre;
mod excerpts;
mod mend;
#[cfg(feature = "models")]
mod networks;
mod partials;
mod salience;
pub(crate) mod stft;
mod tracking;

pub use analyser::Analyser;

/// Samples a second in the analysis.
pub const RATE: u32 = 16_000;
/// Samples from one frame to the next.
pub(crate) const HOP: usize = 256;
/// Seconds from one frame to the next.
pub(crate) const HOP_S: f64 = HOP as f64 / RATE as f64;

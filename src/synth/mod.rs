//! Music that we make ourselves, for the demo, the tests and the benchmarks.

mod hum;
mod markov;
mod sound;
mod tunes;

pub use hum::{HumStyle, hum_line};
pub use markov::Markov;
pub use sound::{sound, wav};
pub use tunes::{Tune, tunes};

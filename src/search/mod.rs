//! From a hum to ranked songs.

mod answer;
mod options;

pub use answer::{Answer, Match, Overlay, SongCopy, Timing, Work};
pub use options::{HumStart, QueryOptions};

//! Hum a few seconds of a tune, in any key and tempo, and get the song.

pub mod audio;
pub mod baselines;
pub mod contour;
mod error;
pub mod eval;
pub mod export;
pub mod index;
pub mod ingest;
pub mod limits;
pub mod melody;
pub mod mix;
#[cfg(feature = "models")]
pub mod models;
pub mod pitch;
mod query;
pub mod read;
pub mod search;
#[cfg(feature = "server")]
pub mod server;
pub mod store;
pub mod synth;

pub use error::{Error, NoTune, Result};
pub use melody::Melody;
pub use query::Hum;
pub use search::{Answer, Match, QueryOptions};
pub use store::{Database, Writer};

//! Hum a few seconds of a tune, in any key and tempo, and get the song.
//!
//! A [`Writer`] adds songs to a database on disk. A [`Database`] answers a [`Hum`] with an [`Answer`].
//!
//! ```
//! use qbhdb::ingest::IngestOptions;
//! use qbhdb::{Database, Hum, QueryOptions, Writer};
//! # use qbhdb::{export, synth};
//! # let folder = tempfile::tempdir()?;
//! # let [db, songs, hum_wav] = ["db", "songs", "hum.wav"].map(|name| folder.path().join(name));
//! # std::fs::create_dir(&songs)?;
//! # for tune in synth::tunes() {
//! #     std::fs::write(songs.join(tune.name).with_extension("mid"), export::midi(&tune.notes, None))?;
//! #     if tune.name == "greensleeves" {
//! #         let line = synth::hum_line(&tune.notes[..20], &synth::HumStyle::default());
//! #         std::fs::write(&hum_wav, synth::wav(&synth::sound(&line, 8000), 8000))?;
//! #     }
//! # }
//!
//! Writer::open_or_create(&db)?.ingest(&[&songs], &IngestOptions::default())?;
//!
//! let database = Database::open(&db)?;
//! let answer = database.query(&Hum::from_file(&hum_wav)?, &QueryOptions::default())?;
//! assert!(answer.confident);
//! assert_eq!(answer.matches[0].name, "greensleeves");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Threads may share a `Database`, and [`Database::refresh`] shows it what a writer has committed since.
//! The modules are the stages between a file and an answer; `docs/architecture.md` describes them.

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

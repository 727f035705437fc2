//! From a file to a [`Song`]: what the file is, and a reader for each format but audio.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{Error, Melody, Result};

/// What a file says about its song.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tags {
    /// The song's title.
    pub title: Option<String>,
    /// Who performs it.
    pub artist: Option<String>,
    /// The album that it is on.
    pub album: Option<String>,
}

/// What is read from one file.
#[derive(Debug, Clone, PartialEq)]
pub struct Song {
    /// The tune.
    pub melody: Melody,
    /// The title, artist and album, as far as the file has them.
    pub tags: Tags,
    /// How the melody was found, such as `midi`, `pitch-track` or `salience`.
    pub analysis: String,
    /// What was wrong with the file, short of making it unreadable.
    pub warnings: Vec<String>,
    /// For a melody file, the [`content_hash`] of the file that it was extracted from.
    pub content: Option<u128>,
}

impl Song {
    /// A song with no tags and no warnings.
    pub fn new(melody: Melody, analysis: &str) -> Self {
        Self { melody, tags: Tags::default(), analysis: analysis.into(), warnings: Vec::new(), content: None }
    }
}

/// The kinds of file that hold music.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A standard MIDI file, also as karaoke or inside RIFF.
    Midi,
    /// A table of times and frequencies, or a `.pv` file.
    PitchTrack,
    /// UltraStar karaoke notes.
    UltraStar,
    /// What `qbhdb extract` writes.
    MelodyFile,
    /// A recording.
    Audio,
}

/// The hash by which identical files are recognised: XXH3-128 of the file's bytes.
pub fn content_hash(path: &Path) -> Result<u128> {
    let mut file = File::open(path).map_err(Error::io(path))?;
    let mut hasher = Xxh3::new();
    let mut block = [0; 1 << 14];
    loop {
        match io::Read::read(&mut file, &mut block).map_err(Error::io(path))? {
            0 => return Ok(hasher.digest128()),
            bytes => hasher.update(&block[..bytes]),
        }
    }
}

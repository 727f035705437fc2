//! Writes MIDI files of new tunes that resemble real ones, to make a collection of any size.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use qbhdb::melody::Note;
use qbhdb::synth::Markov;
use qbhdb::{Error, Result, export, read};
use rayon::prelude::*;
use walkdir::WalkDir;

const FILES_A_FOLDER: u64 = 1000;

/// Writes tune N to OUT/(N / 1000)/markov-N.mid. The same sources, seed and N give the same file.
#[derive(Parser)]
struct Args {
    /// Folders of MIDI files to fit the Markov chain to
    #[arg(required = true)]
    sources: Vec<PathBuf>,
    /// The folder to write into
    #[arg(long)]
    out: PathBuf,
    /// The number of the first tune
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many tunes to write
    #[arg(long)]
    count: u64,
    /// Notes in each tune
    #[arg(long, default_value_t = 150)]
    notes: usize,
    /// Chooses another series of tunes
    #[arg(long, default_value_t = 0)]
    seed: u16,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    let mut melodies: Vec<Vec<Note>> = Vec::new();
    for entry in args.sources.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()) {
        let entry = entry?;
        if entry.path().is_file() {
            melodies.extend(read::midi::melody(&fs::read(entry.path())?));
        }
    }
    let markov = Markov::fit(melodies.iter().map(Vec::as_slice));
    if markov.sources() == 0 {
        return Err("the sources hold no MIDI file with a melody".into());
    }

    let end = args.first + args.count;
    (args.first / FILES_A_FOLDER..end.div_ceil(FILES_A_FOLDER)).into_par_iter().try_for_each(|group| {
        let folder = args.out.join(format!("{group:04}"));
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        (args.first.max(group * FILES_A_FOLDER)..end.min((group + 1) * FILES_A_FOLDER)).try_for_each(
            |number| {
                let notes = markov.tune(u64::from(args.seed) << 40 | number, args.notes);
                let path = folder.join(format!("markov-{number:07}.mid"));
                fs::write(&path, export::midi(&notes, None)).map_err(Error::io(&path))
            },
        )
    })?;
    eprintln!("wrote {} tunes, fitted to {} melodies", args.count, markov.sources());
    Ok(())
}

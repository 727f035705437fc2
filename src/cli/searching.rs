//! What `query` and `eval` share: the flags of a search, and reading a hum.

use std::path::Path;

use qbhdb::search::HumStart;
use qbhdb::{Hum, QueryOptions, Result};

use crate::common::Threads;

const EFFORTS: std::ops::RangeInclusive<f32> = 0.1..=1000.0;

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// How many songs to return
    #[arg(long, value_name = "N", default_value_t = QueryOptions::default().top as u32,
          value_parser = clap::value_parser!(u32).range(1..))]
    top: u32,
    /// Scale the search's work: 2 takes about twice as long, and finds more
    #[arg(long, value_name = "FACTOR", default_value_t = QueryOptions::default().effort, value_parser = effort)]
    effort: f32,
    /// Align against every song, without the index
    #[arg(long)]
    exhaustive: bool,
    /// Do not prefer the places where people tend to begin, such as a song's start or chorus
    #[arg(long)]
    no_priors: bool,
    /// Where in the song the hum is known to begin
    #[arg(long, value_name = "PLACE", conflicts_with = "no_priors")]
    from: Option<HumStart>,
    /// Track the hum's pitch with a neural model, in place of the built-in tracker (see `qbhdb models`)
    #[cfg(feature = "models")]
    #[arg(long, value_name = "MODEL")]
    tracker: Option<qbhdb::models::Tracker>,
    #[command(flatten)]
    pub threads: Threads,
}

fn effort(text: &str) -> Result<f32, String> {
    let effort = text.parse().ok().filter(|effort| EFFORTS.contains(effort));
    effort.ok_or_else(|| format!("give a number from {} to {}", EFFORTS.start(), EFFORTS.end()))
}

impl SearchArgs {
    pub fn options(&self) -> QueryOptions {
        QueryOptions {
            top: self.top as usize,
            effort: self.effort,
            exhaustive: self.exhaustive,
            priors: !self.no_priors,
            from: self.from,
            overlays: false,
        }
    }

    /// Reads the hum in a file, or on standard input if `path` is `-`.
    pub fn hum(&self, path: &Path) -> Result<Hum> {
        todo!()
    }
}

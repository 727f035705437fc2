//! Reruns the two papers' experiments, and compares their methods with ours. It prints Markdown tables.

mod bench;
mod experiments;
mod queries;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use bench::Bench;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Args {
    /// The folder that holds mir-qbsh and recordings
    data: PathBuf,
    /// The experiments to run; all of them if none is named
    experiments: Vec<Experiment>,
    /// Keep the databases and snippets here, and use those that are here already
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Use one MIR-QBSH query in this many
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// The methods to compare
    #[arg(long, value_delimiter = ',', default_value = "native,mlsh,sax")]
    methods: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Experiment {
    /// mlsh on the 48 targets of MIR-QBSH
    Targets,
    /// mlsh against brute force on 1,000 songs, on one thread
    SpeedUp,
    /// sax on snippets of the recordings; needs ffmpeg
    Control,
    /// sax with each feature, distance and distribution
    Features,
    /// sax with and without its boosts for beginnings and choruses
    Boosts,
    /// All three methods on the same songs and queries
    Compare,
}

fn main() -> Outcome {
    let args = Args::parse();
    let temporary = tempfile::tempdir()?;
    let work = args.work.unwrap_or_else(|| temporary.path().into());
    let bench = Bench { data: args.data, work, every: args.every.into() };
    for experiment in
        if args.experiments.is_empty() { Experiment::value_variants() } else { &args.experiments }
    {
        match experiment {
            Experiment::Targets => experiments::targets(&bench)?,
            Experiment::SpeedUp => experiments::speed_up(&bench)?,
            Experiment::Control => experiments::control(&bench)?,
            Experiment::Features => experiments::features(&bench)?,
            Experiment::Boosts => experiments::boosts(&bench)?,
            Experiment::Compare => experiments::compare(&bench, &args.methods)?,
        }
    }
    Ok(())
}

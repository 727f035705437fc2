//! `completions` and `man`, both made from the flags' own definitions.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use qbhdb::Error;

use crate::Command;
use crate::common::Outcome;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  qbhdb completions bash > ~/.local/share/bash-completion/completions/qbhdb
  qbhdb completions fish > ~/.config/fish/completions/qbhdb.fish")]
pub struct CompletionsArgs {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  qbhdb man | man -l -
  qbhdb man --out ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write qbhdb.1, qbhdb-query.1 and the rest into this folder
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
}

pub fn completions(args: CompletionsArgs) -> Outcome {
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "qbhdb", &mut script);
    io::stdout().write_all(&script).map_err(Error::io("standard output"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn man(args: ManArgs) -> Outcome {
    match args.out {
        Some(dir) => std::fs::create_dir_all(&dir)
            .and_then(|()| clap_mangen::generate_to(Command::command(), &dir))
            .map_err(Error::io(&dir))?,
        None => clap_mangen::Man::new(Command::command().disable_help_subcommand(true))
            .render(&mut io::stdout())
            .map_err(Error::io("standard output"))?,
    }
    Ok(ExitCode::SUCCESS)
}

//! `completions` and `man`, both made from the flags' own definitions.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;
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
    let mut qbhdb = Command::command().disable_help_subcommand(true);
    qbhdb.build();
    let Some(dir) = args.out else {
        page(&qbhdb).and_then(|page| write!(io::stdout(), "{page}")).map_err(Error::io("standard output"))?;
        return Ok(ExitCode::SUCCESS);
    };
    fs::create_dir_all(&dir).map_err(Error::io(&dir))?;
    for command in qbhdb.get_subcommands().chain([&qbhdb]) {
        let file = dir.join(Man::new(command.clone()).get_filename());
        page(command).and_then(|page| fs::write(&file, page)).map_err(Error::io(&file))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A command's page, with its examples under their own heading and their lines kept as they are.
fn page(command: &clap::Command) -> io::Result<String> {
    let mut roff = Vec::new();
    Man::new(command.clone()).render(&mut roff)?;
    Ok(String::from_utf8_lossy(&roff).replace(".SH EXTRA\nExamples:", ".SH EXAMPLES\n.nf"))
}

//! The `kfind` command: finds the clusters in a table, and says what they are.

mod fit;
mod input;
mod options;
mod output;
mod progress;
mod saved;
mod table;
mod units;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use fit::Answer;
use options::Options;
use output::Findings;
use saved::SavedModel;

type Error = Box<dyn std::error::Error>;
type Result<T> = std::result::Result<T, Error>;

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            print_stderr(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    options.refuse_overwriting()?;
    let load = |path| SavedModel::load(path).map_err(with_path(path));
    let saved = options.model.as_deref().map(load).transpose()?;
    let table = input::read(options, saved.as_ref().map(|saved| &saved.layout))?;
    for note in &table.notes {
        print_stderr(format_args!("note: {note}"));
    }
    let answer = match saved {
        Some(saved) => Answer::from(saved),
        None => Answer::fit(&table, &options.search)?,
    };
    output::write_all(&Findings::new(&table, &answer)?, options)
}

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
fn print_stderr(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Puts the name of a file before a message.
fn with_path(path: &Path) -> impl Fn(Error) -> Error {
    move |error| format!("{}: {error}", path.display()).into()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

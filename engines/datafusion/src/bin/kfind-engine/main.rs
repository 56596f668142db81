//! The `kfind-engine` command: Parquet files of any size, in one process or on many machines.

mod estimate;
mod input;
mod options;
mod output;
mod servers;

use std::fmt::Display;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use options::{Command, Options};

// With glibc's allocator, freed batches pile up, and peak memory grows with the rows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> ExitCode {
    let options = Options::parse();
    // A failed job's error is printed below, and need not be logged as well.
    let level = match options.command {
        Command::Estimate(_) => "off",
        Command::Scheduler(_) | Command::Executor(_) => "warn",
    };
    let mut logger = env_logger::Builder::from_env(env_logger::Env::new().default_filter_or(level));
    if options.verbose {
        logger.parse_filters("warn,kfind=debug");
    }
    logger.init();

    let outcome = match options.command {
        Command::Scheduler(options) => servers::scheduler(options).await,
        Command::Executor(options) => servers::executor(options).await,
        Command::Estimate(options) => estimate::run(&options).await,
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kfind-engine: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Names the file or folder that an error is about.
trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| format!("{}: {error}", path.display()).into())
    }
}

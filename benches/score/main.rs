//! Scores an estimator on folders of labelled sets: `cargo bench --bench score -- DIR...`.

mod cases;
mod floors;
mod methods;
mod outcome;
mod tables;
mod tally;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use rayon::prelude::*;

use cases::{Case, Folder, Selection};
use floors::Floors;
use methods::{Estimator, Method};
use outcome::Outcome;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Finds k in every set of some folders, and compares it with the accepted answers.
///
/// Cases run in parallel, so their times mean little unless RAYON_NUM_THREADS=1.
#[derive(Parser)]
struct Options {
    /// Each holds NAME.npy (float32 or float64), NAME.labels.npy (int32 or int64, 0 for noise) and
    /// index.tsv, with the columns name and accepted_k (one or more, with commas). Without a column
    /// family, a case's family is its name up to the first underscore. With a column pool, means
    /// are taken by pool and then by family.
    dirs: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "adaptive")]
    estimator: Method,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    selection: Selection,
    /// Lists only the cases that are wrong.
    #[arg(long)]
    quiet: bool,
    /// Also compares each answer with that for a 90% sample of the rows.
    #[arg(long)]
    stability: bool,
    /// Prints only a line for the default rule without each of its mechanisms, or of those named.
    #[arg(long, num_args = 0.., require_equals = true, value_delimiter = ',', value_name = "MECHANISM")]
    #[arg(conflicts_with_all = ["estimator", "stability", "Floors"])]
    ablate: Option<Vec<String>>,
    #[command(flatten)]
    floors: Floors,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    if options.dirs.is_empty() {
        println!("Nothing to score: name a folder, or see --help.");
        return ExitCode::SUCCESS;
    }
    let failures = run(&options).unwrap_or_else(|error| vec![error.to_string()]);
    for failure in &failures {
        eprintln!("error: {failure}");
    }
    ExitCode::from(u8::from(!failures.is_empty()))
}

/// Prints the results, and returns the ways in which they fall short.
fn run(options: &Options) -> Result<Vec<String>> {
    let read = |dir: &PathBuf| Folder::read(dir, &options.selection);
    let folders: Vec<Folder> = options.dirs.iter().map(read).collect::<Result<_>>()?;
    if let Some(named) = &options.ablate {
        ablate(&folders, named, options)?;
        return Ok(Vec::new());
    }

    let estimator = options.estimator.build(options.seed);
    let (mut all, mut failures) = (Vec::new(), Vec::new());
    for folder in &folders {
        let outcomes = score(folder, &*estimator, options)?;
        println!("{}", folder.name);
        tables::cases(&outcomes, options.quiet);
        tables::families("family", &outcomes);
        let missed = options.floors.missed(&outcomes);
        failures.extend(missed.iter().map(|miss| format!("{}: {miss}", folder.name)));
        all.extend(outcomes);
    }
    // Folders of pools are draws from the same data, so their joint mean is the figure to quote.
    if folders.len() > 1 && all.iter().all(|outcome| outcome.case.pool.is_some()) {
        tables::families("family, over all folders", &all);
    }
    tables::evidence(&all);
    failures.extend(options.floors.missed_cases(&all));
    Ok(failures)
}

fn ablate(folders: &[Folder], named: &[String], options: &Options) -> Result<()> {
    let mut variants = methods::ablations(options.seed);
    if let Some(unknown) = named
        .iter()
        .find(|&name| variants.iter().all(|variant| variant.0 != *name))
    {
        return Err(format!("there is no mechanism {unknown}").into());
    }
    variants.retain(|(name, _)| named.is_empty() || name == "all" || named.contains(name));
    tables::ablation_heading(folders);
    for (name, estimator) in variants {
        let results = folders
            .iter()
            .map(|folder| score(folder, &*estimator, options));
        tables::ablation_line(&name, &results.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn score<'a>(
    folder: &'a Folder,
    estimator: &dyn Estimator,
    options: &Options,
) -> Result<Vec<Outcome<'a>>> {
    let sample_seed = options.stability.then_some(options.seed);
    let score_case = |case: &'a Case| {
        let (table, truth) = case.load()?;
        let is_wanted = options.selection.takes_width(table.columns());
        let outcome = || Outcome::of(case, &table, &truth, estimator, sample_seed);
        is_wanted.then(outcome).transpose()
    };
    // Cases differ in cost a thousandfold, so each is a task of its own.
    let cases = folder.cases.par_iter().with_max_len(1);
    let outcomes = cases.filter_map(|case| {
        let in_case = |error| format!("{}: {error}", case.name).into();
        score_case(case).map_err(in_case).transpose()
    });
    let outcomes: Vec<_> = outcomes.collect::<Result<_>>()?;
    if outcomes.is_empty() {
        return Err(format!("{}: no case was run", folder.name).into());
    }
    Ok(outcomes)
}

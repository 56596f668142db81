//! Scores an estimator on a folder of labelled sets: `cargo bench --bench score -- DIR`.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use kfind::metrics::{CalinskiHarabasz, adjusted_rand};
use kfind::ndarray::{Array1, Array2};
use kfind::prelude::*;
use ndarray_npy::read_npy;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Finds k in every set of a folder, and compares it with the accepted answers.
#[derive(Parser)]
struct Options {
    /// Holds NAME.npy (float64), NAME.labels.npy (int32 or int64, 0 for noise) and index.tsv, with
    /// the columns name and accepted_k (one or more, with commas). A case's family is its name up
    /// to the first underscore.
    dir: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "adaptive")]
    estimator: Method,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Runs only the cases whose name contains one of these.
    #[arg(long, value_delimiter = ',')]
    cases: Vec<String>,
    /// Leaves out the cases with more columns.
    #[arg(long)]
    max_columns: Option<usize>,
    /// Lists only the cases that are wrong.
    #[arg(long)]
    quiet: bool,
    /// Fails if fewer cases are right.
    #[arg(long, requires = "dir", default_value_t = 0)]
    min_correct: usize,
    /// Fails if a lower share of any family is right.
    #[arg(long, requires = "dir", default_value_t = 0.0)]
    min_family_rate: f64,
    /// Fails if the mean adjusted Rand index is lower.
    #[arg(long, requires = "dir", default_value_t = -1.0)]
    min_rand: f64,
    /// Fails unless these cases are run and right.
    #[arg(long, requires = "dir", value_delimiter = ',')]
    require: Vec<String>,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Adaptive,
    Additive,
    Multiplicative,
    Combined,
    Gmeans,
    GmeansPublished,
    SdIterative,
    SdRecursive,
    Gap,
    CalinskiHarabasz,
}

impl Method {
    fn build(self, seed: u64) -> Box<dyn KEstimator<f64>> {
        let penalized = |penalty| Box::new(PenalizedK::new().penalty(penalty).seed(seed));
        match self {
            Self::Adaptive => penalized(Penalty::Adaptive),
            Self::Additive => penalized(Penalty::Additive),
            Self::Multiplicative => penalized(Penalty::Multiplicative),
            Self::Combined => penalized(Penalty::Combined),
            Self::Gap => Box::new(GapStatistic::new().seed(seed)),
            Self::CalinskiHarabasz => Box::new(ByIndex::new(CalinskiHarabasz).seed(seed)),
            Self::Gmeans => Box::new(GMeans::new().seed(seed)),
            Self::GmeansPublished => Box::new(GMeans::as_published().seed(seed)),
            Self::SdIterative => Box::new(SdIterative::new().seed(seed)),
            Self::SdRecursive => Box::new(SdRecursive::new().seed(seed)),
        }
    }
}

struct Case {
    name: String,
    accepted: Vec<usize>,
}

struct Outcome {
    case: Case,
    k: usize,
    rand: f64,
    seconds: f64,
}

impl Outcome {
    fn is_right(&self) -> bool {
        self.case.accepted.contains(&self.k)
    }
}

#[derive(Default)]
struct Tally {
    cases: usize,
    right: usize,
    rand: f64,
    seconds: f64,
}

impl Tally {
    fn add(&mut self, outcome: &Outcome) {
        self.cases += 1;
        self.right += usize::from(outcome.is_right());
        self.rand += outcome.rand;
        self.seconds += outcome.seconds;
    }

    fn rate(&self) -> f64 {
        self.right as f64 / self.cases as f64
    }

    fn mean_rand(&self) -> f64 {
        self.rand / self.cases as f64
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let Some(dir) = &options.dir else {
        println!("Nothing to score: name a folder, or see --help.");
        return ExitCode::SUCCESS;
    };
    let failures = run(dir, &options).unwrap_or_else(|error| vec![error.to_string()]);
    for failure in &failures {
        eprintln!("error: {failure}");
    }
    ExitCode::from(u8::from(!failures.is_empty()))
}

/// Prints the results, and returns the ways in which they fall short.
fn run(dir: &Path, options: &Options) -> Result<Vec<String>> {
    let index = dir.join("index.tsv");
    let mut cases = read_index(&index).map_err(|error| format!("{}: {error}", index.display()))?;
    cases.retain(|case| {
        options.cases.is_empty() || options.cases.iter().any(|part| case.name.contains(part))
    });

    let estimator = options.estimator.build(options.seed);
    let mut outcomes = Vec::new();
    println!(
        "{:<26}{:>9}{:>7}{:>8}{:>9}",
        "case", "accepted", "found", "Rand", "seconds"
    );
    for case in cases {
        let name = case.name.clone();
        let in_case = |error| format!("{name}: {error}");
        let (points, truth) = read_case(dir, &name).map_err(in_case)?;
        if options
            .max_columns
            .is_some_and(|most| points.ncols() > most)
        {
            continue;
        }
        let outcome = score(case, &points, &truth, &*estimator).map_err(in_case)?;
        if !(options.quiet && outcome.is_right()) {
            let Outcome {
                case,
                k,
                rand,
                seconds,
            } = &outcome;
            let accepted = case
                .accepted
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(",");
            let mark = if outcome.is_right() { "" } else { "  wrong" };
            println!("{name:<26}{accepted:>9}{k:>7}{rand:>8.3}{seconds:>9.3}{mark}");
        }
        outcomes.push(outcome);
    }
    if outcomes.is_empty() {
        return Err("no case was run".into());
    }
    Ok(summarise(&outcomes, options))
}

fn read_index(path: &Path) -> Result<Vec<Case>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_path(path)?;
    let case = |row: csv::Result<BTreeMap<String, String>>| {
        let mut row = row?;
        let mut field = |column| {
            row.remove(column)
                .ok_or(format!("there is no column {column}"))
        };
        let accepted = field("accepted_k")?
            .split(',')
            .map(str::parse)
            .collect::<std::result::Result<_, _>>()?;
        Ok(Case {
            name: field("name")?,
            accepted,
        })
    };
    reader.deserialize().map(case).collect()
}

fn read_case(dir: &Path, name: &str) -> Result<(Array2<f64>, Array1<i64>)> {
    let points: Array2<f64> = read_npy(dir.join(format!("{name}.npy")))?;
    let path = dir.join(format!("{name}.labels.npy"));
    let narrow = read_npy(&path).map(|labels: Array1<i32>| labels.mapv(i64::from));
    let labels = narrow.or_else(|_| read_npy(&path))?;
    if labels.len() != points.nrows() {
        return Err(format!("{} labels for {} rows", labels.len(), points.nrows()).into());
    }
    Ok((points, labels))
}

fn score(
    case: Case,
    points: &Array2<f64>,
    truth: &Array1<i64>,
    estimator: &dyn KEstimator<f64>,
) -> Result<Outcome> {
    let start = Instant::now();
    let found = estimator.estimate(points)?;
    let seconds = start.elapsed().as_secs_f64();
    let pairs = truth
        .iter()
        .zip(found.clustering().labels())
        .filter(|(truth, _)| **truth > 0);
    let (truth, labels): (Vec<_>, Vec<_>) = pairs
        .map(|(&truth, &label)| (truth as usize, label))
        .unzip();
    Ok(Outcome {
        case,
        k: found.k(),
        rand: adjusted_rand(&truth, &labels)?,
        seconds,
    })
}

fn summarise(outcomes: &[Outcome], options: &Options) -> Vec<String> {
    let (mut families, mut all) = (BTreeMap::<&str, Tally>::new(), Tally::default());
    for outcome in outcomes {
        let family = outcome.case.name.split('_').next().unwrap_or_default();
        families.entry(family).or_default().add(outcome);
        all.add(outcome);
    }
    println!(
        "\n{:<26}{:>9}{:>7}{:>8}{:>9}",
        "family", "right", "of", "Rand", "seconds"
    );
    for (family, tally) in families.iter().chain([(&"all", &all)]) {
        let (
            Tally {
                right,
                cases,
                seconds,
                ..
            },
            rand,
        ) = (tally, tally.mean_rand());
        println!("{family:<26}{right:>9}{cases:>7}{rand:>8.3}{seconds:>9.3}");
    }

    let mut failures = Vec::new();
    if all.right < options.min_correct {
        failures.push(format!(
            "{} cases are right, not {}",
            all.right, options.min_correct
        ));
    }
    if all.mean_rand() < options.min_rand {
        failures.push(format!(
            "the mean adjusted Rand index is below {}",
            options.min_rand
        ));
    }
    for (family, _) in families
        .iter()
        .filter(|(_, tally)| tally.rate() < options.min_family_rate)
    {
        failures.push(format!(
            "the family {family} is below {}",
            options.min_family_rate
        ));
    }
    for name in &options.require {
        if !outcomes
            .iter()
            .any(|outcome| outcome.case.name == *name && outcome.is_right())
        {
            failures.push(format!("{name} is wrong or was not run"));
        }
    }
    failures
}

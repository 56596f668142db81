//! The job, from the files to its outputs.

use std::io::{self, Write};

use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use kfind_datafusion::{Float, Job, Precision, remote};

use crate::input::Input;
use crate::options::Estimate;
use crate::output::Outputs;
use crate::{At, Result};

/// Fixed, so that the result does not depend on which executors are up.
const REMOTE_PARTITIONS: usize = 16;

/// Dropping a job that is cut short removes its unfinished files.
pub async fn run(options: &Estimate) -> Result<()> {
    let abandoned = async {
        let scheduler = options.scheduler.as_ref()?.to_string();
        Some(remote::abandoned(&scheduler).await)
    };
    tokio::select! {
        outcome = run_to_the_end(options) => outcome,
        Some(error) = abandoned => Err(error.into()),
        Ok(()) = tokio::signal::ctrl_c() => Err("interrupted".into()),
    }
}

async fn run_to_the_end(options: &Estimate) -> Result<()> {
    let (job, input) = (job(options), Input::find(&options.input)?);
    // The engine would read a column that a file lacks as nulls.
    for file in &input.files {
        job.precision(&file.schema).at(&file.path)?;
    }
    let outputs = Outputs::new(options, &input)?;

    let context = context(options).await?;
    let columns = Vec::from_iter(options.columns.iter().chain(&options.search.weights));
    let table = input.table(&context, &columns).await?;
    match job.precision(table.schema().as_arrow())? {
        Precision::Single => run_in::<f32>(&job, &context, table, outputs).await,
        Precision::Double => run_in::<f64>(&job, &context, table, outputs).await,
    }
}

async fn run_in<F: Float>(
    job: &Job,
    context: &SessionContext,
    table: DataFrame,
    outputs: Outputs<'_>,
) -> Result<()> {
    let found = job.run::<F>(table).await?;
    outputs.write(context, job, &found).await?;
    match writeln!(io::stdout(), "{found}\n\n{}", found.clustering()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn job(options: &Estimate) -> Job {
    fn with<T>(job: Job, set: fn(Job, T) -> Job, value: Option<T>) -> Job {
        value.into_iter().fold(job, set)
    }
    let search = &options.search;
    let mut job = (Job::new(&options.columns).seed(search.seed))
        .standardize(search.standardize)
        .cosine(search.cosine);
    job = with(job, Job::k, search.k.map(Into::into));
    job = with(job, Job::max_k, search.max_k.map(Into::into));
    job = with(job, Job::weights, search.weights.as_ref());
    job = with(job, Job::capacity, search.capacity);
    job = with(job, Job::max_rounds, search.max_rounds);
    with(job, Job::tolerance, search.tolerance)
}

async fn context(options: &Estimate) -> Result<SessionContext> {
    let partitions = options.partitions.map(usize::from);
    let Some(scheduler) = &options.scheduler else {
        let config = partitions
            .into_iter()
            .fold(SessionConfig::new(), SessionConfig::with_target_partitions);
        return Ok(SessionContext::new_with_config(config));
    };
    let partitions = partitions.unwrap_or(REMOTE_PARTITIONS);
    Ok(remote::connect(&scheduler.to_string(), partitions).await?)
}

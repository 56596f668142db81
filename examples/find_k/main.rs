//! Finds the number of clusters in a CSV or `.npy` file.
//!
//! ```text
//! cargo run --release --example find_k -- FILE
//! cargo run --release --example find_k -- --help
//! ```

mod cell;
mod delimited;
mod npy;
mod options;
mod records;
mod table;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use kfind::prelude::*;

use options::Options;
use table::Table;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run(&Options::parse(), &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    if options.pictures.is_some() && !cfg!(feature = "plot") {
        return Err("--pictures needs `cargo run --features plot`".into());
    }
    if let Some(labels) = &options.labels
        && fs::canonicalize(labels)
            .is_ok_and(|labels| fs::canonicalize(&options.file).is_ok_and(|file| file == labels))
    {
        return Err("--labels would overwrite the input".into());
    }
    let table = read(options).map_err(about(&options.file))?;
    for note in &table.notes {
        eprintln!("note: {note}");
    }
    // A date or a code that is written as a plain number cannot be told from a measurement.
    if table.columns.len() <= 30 {
        let used: Vec<String> = table.columns.iter().map(ToString::to_string).collect();
        eprintln!("note: using {}", used.join(", "));
    }
    let found = estimator(options)
        .estimate(&table.values)
        .map_err(|error| match error {
            kfind::Error::ZeroRow { row } => {
                format!(
                    "{} is all zeros, so --cosine finds no direction in it",
                    table.place(row)
                )
            }
            error => error.to_string(),
        })?;

    let (rows, columns) = table.values.dim();
    writeln!(out, "{rows} rows, {columns} columns\n{found}")?;
    if let Some(column) = found.dominant_column() {
        writeln!(
            out,
            "Here that is {}, and the flag is --standardize.",
            table.columns[column]
        )?;
    }
    writeln!(out, "Cluster sizes: {:?}", found.clustering().sizes())?;

    if let Some(path) = &options.labels {
        write_labels(path, &table, found.clustering().labels()).map_err(about(path))?;
    }
    #[cfg(feature = "plot")]
    if let Some(folder) = &options.pictures {
        write_pictures(folder, &table, &found).map_err(about(folder))?;
    }
    Ok(())
}

/// Puts the name of the file before a message.
fn about(path: &Path) -> impl Fn(Box<dyn std::error::Error>) -> String {
    move |error| format!("{}: {error}", path.display())
}

fn read(options: &Options) -> Result<Table> {
    let (file, input) = (&options.file, &options.input);
    let bytes = fs::read(file)?;
    if file
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("npy"))
    {
        npy::read(&bytes, input)
    } else {
        delimited::read(&encoding_rs::UTF_8.decode(&bytes).0, input)
    }
}

fn estimator(options: &Options) -> Box<dyn KEstimator<f64>> {
    let mut search = PenalizedK::new().seed(options.seed);
    if let Some(max_k) = options.max_k {
        search = search.k_range(..=max_k);
    }
    match (options.standardize, options.cosine) {
        (false, false) => Box::new(search),
        (false, true) => Box::new(Cosine::new(search)),
        (true, false) => Box::new(Standardized::new(search)),
        (true, true) => Box::new(Standardized::new(Cosine::new(search))),
    }
}

fn write_labels(path: &Path, table: &Table, labels: &[usize]) -> Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record([table.place_name, "cluster"])?;
    for row in table.places.iter().zip(labels) {
        writer.serialize(row)?;
    }
    Ok(writer.flush()?)
}

#[cfg(feature = "plot")]
fn write_pictures(folder: &Path, table: &Table, found: &Estimate<f64>) -> Result<()> {
    let plot =
        kfind::plot::Plot::new().column_names(table.columns.iter().map(|column| column.label()));
    fs::create_dir_all(folder)?;
    fs::write(folder.join("evidence.svg"), plot.evidence(found)?)?;
    let clusters = plot.clusters(found.clustering(), &table.values)?;
    Ok(fs::write(folder.join("clusters.svg"), clusters)?)
}

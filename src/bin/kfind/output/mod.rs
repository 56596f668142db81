//! The report, and the files that were asked for.

mod findings;
mod json;
mod labels;
mod report;

pub use findings::Findings;
pub use labels::ADDED_COLUMNS;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use kfind::ndarray::Axis;
use kfind::plot::Plot;

use crate::options::{Options, is_stream};
use crate::saved::SavedModel;
use crate::{Result, with_path};

pub fn write_all(findings: &Findings<'_>, options: &Options) -> Result<()> {
    let report = match options.json {
        true => json::report(findings).to_string(),
        false => findings.to_string(),
    };
    match options.labels.as_deref() {
        Some(path) if is_stream(path) => {
            crate::print_stderr(format_args!("{report}"));
            print(&labels::csv(findings)?)?;
        }
        path => {
            print(format!("{report}\n").as_bytes())?;
            if let Some(path) = path {
                let write = || Ok(fs::write(path, labels::csv(findings)?)?);
                write().map_err(with_path(path))?;
            }
        }
    }
    if let Some(path) = &options.save {
        let Findings { table, answer, .. } = findings;
        let saved = SavedModel::new(&table.layout, answer.scaling, answer.model());
        saved.save(path).map_err(with_path(path))?;
    }
    if let Some(folder) = &options.pictures {
        write_pictures(folder, findings).map_err(with_path(folder))?;
    }
    Ok(())
}

/// Writes to standard output. A closed pipe, as after `head`, is not an error.
fn print(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

fn write_pictures(folder: &Path, findings: &Findings<'_>) -> Result<()> {
    let Findings { table, answer, .. } = findings;
    if findings.complete_rows.is_empty() {
        return Err("no row is complete, so there is nothing to draw".into());
    }
    let plot = Plot::new().column_names(table.column_labels());
    let rows = table.values.select(Axis(0), &findings.complete_rows);
    fs::create_dir_all(folder)?;
    fs::write(
        folder.join("clusters.svg"),
        plot.clusters(answer.model(), &rows)?,
    )?;
    if let Some(found) = answer.estimate() {
        fs::write(folder.join("evidence.svg"), plot.evidence(found)?)?;
    }
    Ok(())
}

//! The user's own rows, with what was found about each.

use std::borrow::Cow;

use kfind::cluster::Assignment;

use super::Findings;
use crate::Result;
use crate::input::Cell;
use crate::table::{Column, Sheet};

pub const ADDED_COLUMNS: [&str; 3] = ["cluster", "margin", "outlier"];

/// Delimited text in the manner of the input. The rows of an array are given by their number.
pub fn csv(findings: &Findings<'_>) -> Result<Vec<u8>> {
    let sheet = findings.table.sheet.as_ref();
    // Runs of spaces cannot hold an empty cell.
    let delimiter = sheet
        .map(|sheet| sheet.delimiter)
        .filter(|&delimiter| delimiter != b' ');
    let bom = sheet
        .filter(|sheet| sheet.needs_bom)
        .map_or("", |_| "\u{feff}");
    let mut writer = csv::WriterBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .from_writer(Vec::from(bom));

    let names = sheet.map_or(vec!["row".into()], header);
    for name in &names {
        writer.write_field(escape_formula(name).as_bytes())?;
    }
    writer.write_record(added_names(&names))?;
    for (row, &assigned) in findings.assigned.iter().enumerate() {
        match sheet {
            Some(sheet) => (sheet.rows[row].cells.iter())
                .try_for_each(|cell| writer.write_field(escape_formula(cell).as_bytes()))?,
            None => writer.write_field(row.to_string())?,
        }
        writer.write_record(added_cells(
            assigned,
            sheet.is_some_and(|sheet| sheet.has_decimal_commas),
        ))?;
    }
    Ok(writer.into_inner()?)
}

fn header(sheet: &Sheet) -> Vec<String> {
    match sheet.columns.iter().all(|column| column.name.is_empty()) {
        true => sheet.columns.iter().map(Column::label).collect(),
        false => sheet
            .columns
            .iter()
            .map(|column| column.name.clone())
            .collect(),
    }
}

/// The added names, numbered if the user has a column of one of them.
fn added_names(taken: &[String]) -> [String; 3] {
    let (mut names, mut number) = (ADDED_COLUMNS.map(String::from), 1);
    while names
        .iter()
        .any(|name| taken.iter().any(|taken| taken.eq_ignore_ascii_case(name)))
    {
        number += 1;
        names = ADDED_COLUMNS.map(|name| format!("{name}_{number}"));
    }
    names
}

fn added_cells(assigned: Option<Assignment>, has_decimal_commas: bool) -> [String; 3] {
    let cells = |row: Assignment| {
        // With three decimals it could be taken for thousands.
        let margin = format!("{:.4}", row.margin);
        let margin = if has_decimal_commas {
            margin.replace('.', ",")
        } else {
            margin
        };
        [row.label.to_string(), margin, row.is_outlier.to_string()]
    };
    assigned.map(cells).unwrap_or_default()
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. Signed
/// numbers and a lone dash are safe, and stay as they are.
fn escape_formula(cell: &str) -> Cow<'_, str> {
    let text = cell.trim();
    let is_safe = || match Cell::new(text) {
        // `-A$1` reads as an amount of dollars, and is a reference too.
        Cell::Number(number) => !number.unit.contains(char::is_alphabetic),
        Cell::Missing => !text.contains(char::is_alphabetic),
        Cell::Text => false,
    };
    let is_formula = text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_safe();
    if is_formula {
        format!("'{cell}").into()
    } else {
        cell.into()
    }
}

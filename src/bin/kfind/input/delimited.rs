//! Sorts the columns of delimited text into measurements, text and the rest.

use kfind::ndarray::Array2;

use super::cell::DecimalMark;
use super::columns::{Role, exclusion_by_name, roles};
use super::numbers::ParsedColumn;
use super::{body, records};
use crate::Result;
use crate::options::Input;
use crate::output::ADDED_COLUMNS;
use crate::table::{Column, Layout, Record, Sheet, Table};

pub fn read(text: &str, needs_bom: bool, input: &Input, saved: Option<&Layout>) -> Result<Table> {
    let mut notes = Vec::new();
    let (records, delimiter) = records::split(text, input, &mut notes)?;
    let (columns, rows) = body::extract(records, delimiter, input, &mut notes)?;
    let (measured, text_columns) = classify_columns(&columns, &rows, input, saved, &mut notes)?;

    let shows = |mark| {
        measured
            .iter()
            .any(|parsed| parsed.majority_mark() == Some(mark))
    };
    let file_mark = match (shows(DecimalMark::Point), shows(DecimalMark::Comma)) {
        (true, false) => Some(DecimalMark::Point),
        (false, true) => Some(DecimalMark::Comma),
        _ => None,
    };
    let mut values = Array2::zeros((rows.len(), measured.len()));
    for (parsed, mut target) in measured.iter().zip(values.columns_mut()) {
        let column = parsed
            .mark(file_mark, delimiter)
            .and_then(|mark| parsed.values(mark));
        let column = column.map_err(|error| match saved {
            None => format!(
                "{error}, or leave the column out with --ignore {}",
                parsed.column.number()
            )
            .into(),
            Some(_) => error,
        })?;
        target.assign(&kfind::ndarray::aview1(&column));
    }
    Ok(Table {
        values,
        has_mixed_units: measured
            .iter()
            .any(|parsed| parsed.unit != measured[0].unit),
        layout: Layout {
            columns: measured.into_iter().map(|parsed| parsed.column).collect(),
            width: columns.len(),
        },
        sheet: Some(Sheet {
            columns,
            text_columns,
            rows,
            delimiter,
            needs_bom,
            has_decimal_commas: file_mark
                .map_or(input.decimal_comma, |mark| mark == DecimalMark::Comma),
        }),
        notes,
    })
}

/// The columns to cluster by, of which there is at least one, and those that only describe.
fn classify_columns<'a>(
    columns: &[Column],
    rows: &'a [Record],
    input: &'a Input,
    saved: Option<&Layout>,
    notes: &mut Vec<String>,
) -> Result<(Vec<ParsedColumn<'a>>, Vec<Column>)> {
    let (mut measured, mut text, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
    for (column, role) in roles(columns, input, saved)? {
        if role == Role::Ignored {
            continue;
        }
        let parsed = ParsedColumn::new(column.clone(), rows, input);
        if role == Role::Required {
            measured.push(parsed);
        } else if is_from_earlier_run(columns, &column) {
            notes.extend(
                (role == Role::Auto).then(|| format!("{column} is left out: --labels wrote it")),
            );
        } else if parsed.is_empty() {
            let is_noted = role == Role::Auto && !column.name.is_empty();
            notes.extend(is_noted.then(|| format!("{column} is left out: it is empty")));
        } else if parsed.is_text() {
            let word = parsed.first_word().filter(|_| role == Role::Auto);
            notes.extend(
                word.map(|word| format!("{column} counts as text, for cells such as {word}")),
            );
            text.push(column);
        } else if let Some(reason) = exclusion_by_name(&column.name)
            .or_else(|| parsed.exclusion_by_values(columns.len() == 1))
        {
            if role == Role::Auto {
                let number = column.number();
                notes.push(format!(
                    "{column} is not clustered by: {reason}; --include {number} overrides that"
                ));
                excluded.push(number.to_string());
            }
            text.push(column);
        } else if role == Role::Auto {
            measured.push(parsed);
        }
    }
    if measured.is_empty() {
        let remedy = match (excluded.is_empty(), columns.len()) {
            (false, _) => format!(
                "to cluster by ids, dates or codes, pass --include {}",
                excluded.join(",")
            ),
            _ if !input.ignore.is_empty() => "--ignore leaves none".into(),
            (true, 1) => {
                "if the line has several cells, give their separator with --delimiter".into()
            }
            (true, _) => "text has no distance, so turn it into numbers first".into(),
        };
        return Err(format!(
            "from line {} on, no column holds measurements; {remedy}",
            rows[0].line
        )
        .into());
    }
    Ok((measured, text))
}

/// Whether `column` is one of those that an earlier run added, which would only find its clusters again.
fn is_from_earlier_run(all: &[Column], column: &Column) -> bool {
    let near = &all[column.index.saturating_sub(2)..all.len().min(column.index + 3)];
    near.windows(3).any(|three| {
        let suffix = three[0].name.strip_prefix(ADDED_COLUMNS[0]);
        (three.iter().zip(ADDED_COLUMNS))
            .all(|(column, added)| suffix.is_some() && column.name.strip_prefix(added) == suffix)
    })
}

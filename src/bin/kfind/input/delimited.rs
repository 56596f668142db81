//! Sorts the columns of delimited text into measurements, text and the rest.

use kfind::ndarray::Array2;

use super::cell::Mark;
use super::choice::{Role, doubt_about, roles};
use super::numbers::Survey;
use super::{frame, records};
use crate::Result;
use crate::options::Input;
use crate::output::ADDED_COLUMNS;
use crate::table::{Column, Layout, Record, Sheet, Table};

pub fn read(text: &str, needs_mark: bool, input: &Input, saved: Option<&Layout>) -> Result<Table> {
    let mut notes = Vec::new();
    let (records, delimiter) = records::split(text, input, &mut notes)?;
    let (columns, rows) = frame::unframe(records, delimiter, input, &mut notes)?;
    let (measured, text_columns) = sort_columns(&columns, &rows, input, saved, &mut notes)?;

    let shows = |mark| {
        measured
            .iter()
            .any(|survey| survey.shown_mark() == Some(mark))
    };
    let file_mark = match (shows(Mark::Point), shows(Mark::Comma)) {
        (true, false) => Some(Mark::Point),
        (false, true) => Some(Mark::Comma),
        _ => None,
    };
    let mut values = Array2::zeros((rows.len(), measured.len()));
    for (survey, mut target) in measured.iter().zip(values.columns_mut()) {
        let column = survey
            .mark(file_mark, delimiter)
            .and_then(|mark| survey.values(mark));
        let column = column.map_err(|error| match saved {
            None => format!(
                "{error}, or leave the column out with --ignore {}",
                survey.column.number()
            )
            .into(),
            Some(_) => error,
        })?;
        target.assign(&kfind::ndarray::aview1(&column));
    }
    Ok(Table {
        values,
        names_units: measured
            .iter()
            .any(|survey| survey.unit != measured[0].unit),
        layout: Layout {
            columns: measured.into_iter().map(|survey| survey.column).collect(),
            width: columns.len(),
        },
        sheet: Some(Sheet {
            columns,
            text_columns,
            rows,
            delimiter,
            needs_mark,
            has_decimal_commas: file_mark.map_or(input.decimal_comma, |mark| mark == Mark::Comma),
        }),
        notes,
    })
}

/// The columns to cluster by, of which there is at least one, and those that only describe.
fn sort_columns<'a>(
    columns: &[Column],
    rows: &'a [Record],
    input: &'a Input,
    saved: Option<&Layout>,
    notes: &mut Vec<String>,
) -> Result<(Vec<Survey<'a>>, Vec<Column>)> {
    let (mut measured, mut text, mut doubted) = (Vec::new(), Vec::new(), Vec::new());
    for (column, role) in roles(columns, input, saved)? {
        if role == Role::Ignored {
            continue;
        }
        let survey = Survey::new(column.clone(), rows, input);
        if role == Role::Wanted {
            measured.push(survey);
        } else if is_added(columns, &column) {
            notes.extend(
                (role == Role::Open).then(|| format!("{column} is left out: --labels wrote it")),
            );
        } else if survey.is_empty() {
            let is_noted = role == Role::Open && !column.name.is_empty();
            notes.extend(is_noted.then(|| format!("{column} is left out: it is empty")));
        } else if survey.is_text() {
            let word = survey.first_word().filter(|_| role == Role::Open);
            notes.extend(
                word.map(|word| format!("{column} counts as text, for cells such as {word}")),
            );
            text.push(column);
        } else if let Some(doubt) =
            doubt_about(&column.name).or_else(|| survey.doubt(columns.len() == 1))
        {
            if role == Role::Open {
                let number = column.number();
                notes.push(format!(
                    "{column} is not clustered by: {doubt}; --include {number} overrides that"
                ));
                doubted.push(number.to_string());
            }
            text.push(column);
        } else if role == Role::Open {
            measured.push(survey);
        }
    }
    if measured.is_empty() {
        let remedy = match (doubted.is_empty(), columns.len()) {
            (false, _) => format!(
                "to cluster by ids, dates or codes, pass --include {}",
                doubted.join(",")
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
fn is_added(all: &[Column], column: &Column) -> bool {
    let near = &all[column.index.saturating_sub(2)..all.len().min(column.index + 3)];
    near.windows(3).any(|three| {
        let suffix = three[0].name.strip_prefix(ADDED_COLUMNS[0]);
        (three.iter().zip(ADDED_COLUMNS))
            .all(|(column, added)| suffix.is_some() && column.name.strip_prefix(added) == suffix)
    })
}

//! Finds the header and the numeric columns of delimited text.

use kfind::ndarray::Array2;

use crate::Result;
use crate::cell::Cell;
use crate::options::Input;
use crate::records::{self, Record};
use crate::table::{Column, Table, choose};

/// In fewer rows, whole numbers in a run may be chance.
const MIN_COUNTER_ROWS: usize = 10;

pub fn read(text: &str, input: &Input) -> Result<Table> {
    let mut notes = Vec::new();
    let records = records::split(text, input, &mut notes)?;
    let has_header = input
        .header
        .map_or_else(|| has_header(&records, input), Ok)?;
    let (header, body) = records.split_at(usize::from(has_header));
    refuse_totals(
        body.last()
            .ok_or("there is a header, but there are no rows")?,
    )?;

    refuse_units(body, input)?;

    let named = |index| Column {
        index,
        name: header
            .first()
            .map_or("", |header| &header.cells[index])
            .into(),
    };
    let all: Vec<Column> = (0..records[0].cells.len()).map(named).collect();
    let (mut columns, mut values) = (Vec::new(), Vec::new());
    for column in choose(&all, input)? {
        let cells: Vec<Cell> = cells_of(body, column.index, input).collect();
        if input.columns.is_empty()
            && let Some(reason) = reason_to_leave_out(&column, &cells, all.len())
        {
            notes.push(format!(
                "{column} is left out: {reason}; --columns overrides that"
            ));
            continue;
        }
        for (cell, record) in cells.into_iter().zip(body) {
            values.push(match cell {
                Cell::Number(number) => number,
                Cell::Missing => f64::NAN,
                Cell::Unclear | Cell::Text => {
                    return Err(not_a_number(record, &column, input).into());
                }
            });
        }
        columns.push(column);
    }
    if columns.is_empty() {
        let line = body[0].line;
        return Err(format!(
            "from line {line} on, no column holds measurements; choose some with --columns, or \
             give the separator with --delimiter"
        )
        .into());
    }
    let table = Table {
        values: Array2::from_shape_vec((columns.len(), body.len()), values)?.reversed_axes(),
        columns,
        places: body.iter().map(|record| record.line).collect(),
        place_name: "line",
        notes,
    };
    table.complete(input)
}

fn cells_of(records: &[Record], index: usize, input: &Input) -> impl Iterator<Item = Cell> {
    records
        .iter()
        .map(move |record| Cell::new(&record.cells[index], input.decimal_comma))
}

/// Judges the first row by its cells above numbers. Where it could be either, the user must say.
fn has_header(records: &[Record], input: &Input) -> Result<bool> {
    let (first, rest) = records.split_at(1);
    let numbers_in = |index| cells_of(rest, index, input).filter_map(Cell::number);
    let numeric: Vec<usize> = (0..first[0].cells.len())
        .filter(|&index| rest.is_empty() || numbers_in(index).next().is_some())
        .collect();
    let tops: Vec<Cell> = numeric
        .iter()
        .flat_map(|&index| cells_of(first, index, input))
        .collect();
    let numbers: Vec<f64> = tops.iter().filter_map(|cell| cell.number()).collect();
    let has_words = tops
        .iter()
        .any(|cell| matches!(cell, Cell::Text | Cell::Unclear));

    // Columns may be named by years, or as pandas names them: 0, 1, 2.
    let counts_up = numbers.len() > 1 && is_run(&numbers) && {
        let is_whole = |&index: &usize| numbers_in(index).all(|number| number.fract() == 0.0);
        numbers.len() > 2 || !numeric.iter().all(is_whole)
    };
    match (has_words, numbers.is_empty()) {
        (true, true) => Ok(true),
        (false, true) if numeric.is_empty() => Ok(true),
        (false, _) if !counts_up => Ok(false),
        _ => Err(format!(
            "line {} could be a header or data; say which with --header yes or --header no",
            first[0].line
        )
        .into()),
    }
}

/// Whether these are whole numbers, each one more than the last.
fn is_run(numbers: &[f64]) -> bool {
    numbers
        .windows(2)
        .all(|pair| pair[0].fract() == 0.0 && pair[1] - pair[0] == 1.0)
}

/// Refuses a first row that has words where the next has numbers, and no numbers itself.
fn refuse_units(body: &[Record], input: &Input) -> Result<()> {
    let count = |record: &Record, holds: fn(&Cell) -> bool| {
        let cells = record
            .cells
            .iter()
            .map(|text| Cell::new(text, input.decimal_comma));
        cells.filter(holds).count()
    };
    let is_number = |cell: &Cell| cell.number().is_some();
    let is_text = |cell: &Cell| *cell == Cell::Text;
    match body {
        [first, second, ..]
            if count(first, is_number) == 0
                && count(second, is_number) > 0
                && count(first, is_text) > count(second, is_text) =>
        {
            let line = first.line;
            Err(format!("line {line} holds no numbers; if it gives units or more names, start below it with --skip-first {line}").into())
        }
        _ => Ok(()),
    }
}

fn refuse_totals(last: &Record) -> Result<()> {
    let is_total = |cell: &str| {
        let word = cell.trim_end_matches([':', 's']).to_lowercase();
        ["total", "grand total", "sum", "average", "mean"].contains(&word.as_str())
    };
    match last.cells.iter().position(is_total) {
        Some(index) => Err(format!(
            "line {}, column {}: {:?} marks a summary row; skip it with --skip-last 1",
            last.line,
            index + 1,
            &last.cells[index]
        )
        .into()),
        None => Ok(()),
    }
}

fn reason_to_leave_out(column: &Column, cells: &[Cell], width: usize) -> Option<&'static str> {
    let mut numbers: Vec<f64> = cells.iter().filter_map(|cell| cell.number()).collect();
    numbers.sort_by(f64::total_cmp);
    let is_counter = numbers.len() >= MIN_COUNTER_ROWS && is_run(&numbers) && width > 1;
    if cells.iter().all(|&cell| cell == Cell::Missing) {
        Some("it is empty")
    } else if is_id(&column.name) {
        Some("it is named like an id")
    } else if numbers.is_empty() && cells.contains(&Cell::Text) {
        Some("it holds text or dates")
    } else {
        is_counter.then_some("it numbers the rows")
    }
}

/// `id`, `customer_id`, `CustomerID` and `Unnamed: 0` are, and `humid` is not.
fn is_id(name: &str) -> bool {
    let lower = name.to_lowercase();
    let last_word = lower.rsplit(|c: char| !c.is_alphanumeric()).next();
    let stem = name.strip_suffix("ID").or(name.strip_suffix("Id"));
    matches!(last_word, Some("id" | "uuid"))
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ["index", "unnamed: 0"].contains(&lower.as_str())
}

fn not_a_number(record: &Record, column: &Column, input: &Input) -> String {
    let text = &record.cells[column.index];
    let remedy = match Cell::new(text, !input.decimal_comma) {
        Cell::Number(_) if input.decimal_comma => {
            "if its point is a decimal one, drop --decimal-comma"
        }
        Cell::Number(_) => "if its comma is a decimal one, pass --decimal-comma",
        _ if text.contains([';', '\t', '|']) => "give the separator with --delimiter",
        _ if text
            .replace([',', '.', ' ', '\''], "")
            .parse::<i128>()
            .is_ok() =>
        {
            "write it without thousands separators"
        }
        Cell::Text => "mend it, skip lines above the header with --skip-first",
        _ => "write it as a plain number",
    };
    format!(
        "line {}, {column}: {text:?} is not a number; {remedy}, or leave the column out with {}",
        record.line,
        column.ignore_flag()
    )
}

//! Separates the rows of data from what surrounds them: titles, a header, units and totals.

use super::cell::{Cell, Number};
use crate::options::Input;
use crate::table::{Column, Record};
use crate::{Result, counted};

/// How many rows at either end are searched.
const PROBED_ROWS: usize = 20;

const SUMMARIES: [&str; 7] = [
    "total",
    "grand total",
    "sum",
    "average",
    "mean",
    "median",
    "count",
];

/// The columns, and at least one row with a cell for each.
pub fn extract(
    mut rows: Vec<Record>,
    delimiter: u8,
    input: &Input,
    notes: &mut Vec<String>,
) -> Result<(Vec<Column>, Vec<Record>)> {
    if let titles @ 1.. = title_rows(&rows, input) {
        rows.drain(..titles);
        notes.push(format!("what is above line {} is left out", rows[0].line));
    }
    while let Some(reason) = footer_reason(&rows) {
        let last = rows.pop().expect("there is a last row");
        notes.push(format!("line {} is left out: {reason}", last.line));
    }
    equalize_widths(&mut rows, delimiter)?;

    let width = rows[0].cells.len();
    let has_header = input.header.map_or_else(|| has_header(&rows), Ok)?;
    let header = has_header.then(|| rows.remove(0));
    if let Some(header) = &header {
        if starts_with_units(&rows) {
            let line = rows.remove(0).line;
            notes.push(format!(
                "line {line} is left out: it holds words where the rest has numbers"
            ));
        }
        // Files that were joined end to end repeat it.
        let before = rows.len();
        rows.retain(|row| !row.texts().eq(header.texts()));
        if let repeats @ 1.. = before - rows.len() {
            notes.push(format!(
                "the header is repeated, and left out, on {}",
                counted(repeats, "line")
            ));
        }
    }
    if rows.is_empty() {
        return Err("there is a header, but there are no rows".into());
    }
    let named = |index| Column {
        index,
        name: header
            .as_ref()
            .map_or("", |header| header.text(index))
            .into(),
    };
    Ok(((0..width).map(named).collect(), rows))
}

fn filled_cells(record: &Record) -> Vec<Cell<'_>> {
    let texts = record.texts().filter(|text| !text.is_empty());
    texts.map(Cell::new).collect()
}

fn count_numbers(record: &Record) -> usize {
    filled_cells(record)
        .into_iter()
        .filter_map(Cell::number)
        .count()
}

/// The number of title rows above the header, or 0 if in doubt. The header is the fullest row of
/// text alone. A title is a comment, or starts with text and has fewer cells filled.
fn title_rows(records: &[Record], input: &Input) -> usize {
    let rows: Vec<Vec<Cell>> = records.iter().take(PROBED_ROWS).map(filled_cells).collect();
    let is_comment = |at: usize| {
        let next_width = records.get(at + 1).map(|next| next.cells.len());
        // NumPy marks its header as a comment too, but that is as wide as the numbers below it.
        let is_header =
            next_width == Some(records[at].cells.len()) && count_numbers(&records[at + 1]) > 0;
        records[at].text(0).starts_with('#')
            && rows[at].iter().all(|&cell| cell == Cell::Text)
            && !is_header
    };
    let comments = (0..rows.len().saturating_sub(1))
        .take_while(|&at| is_comment(at))
        .count();

    let is_words = |&at: &usize| rows[at].iter().all(|&cell| cell == Cell::Text);
    // Above a single column of numbers, only its place tells the header from a title.
    let mut words = (0..rows.len()).take_while(is_words).count();
    // A last one with digits may be a mistyped first value, which must not pass for the header.
    if (2..rows.len()).contains(&words) && records[words - 1].text(0).contains(char::is_numeric) {
        words -= 1;
    }
    if words < rows.len()
        && rows[words.saturating_sub(1)..]
            .iter()
            .all(|row| row.len() == 1)
    {
        return words.saturating_sub(usize::from(input.header != Some(false)));
    }
    let header = (comments..rows.len())
        .rev()
        .filter(is_words)
        .max_by_key(|&at| rows[at].len());
    let is_below_title = |&at: &usize| {
        let is_title = |row: &Vec<Cell>| row.len() < rows[at].len() && row[0] == Cell::Text;
        input.header != Some(false) && rows[comments..at].iter().all(is_title)
    };
    header.filter(is_below_title).unwrap_or(comments)
}

/// Why the last row is not data, if it is not.
fn footer_reason(rows: &[Record]) -> Option<&'static str> {
    let (last, above) = rows.split_last().filter(|(_, above)| above.len() > 1)?;
    let is_unique = |index: usize| {
        above
            .iter()
            .all(|row| row.cells.get(index) != last.cells.get(index))
    };
    let names_summary = last.texts().enumerate().any(|(index, text)| {
        let word = text.to_lowercase();
        is_unique(index)
            && match word.trim_end_matches([':', 's']) {
                // These are also people.
                "min" => holds_extremes(last, above, f64::min),
                "max" => holds_extremes(last, above, f64::max),
                word => SUMMARIES.contains(&word),
            }
    });
    // A word among the data is no summary, however it reads.
    let words = filled_cells(last).len() - count_numbers(last);
    // A name with no values beside it is a row like any other.
    let usual = &above[above.len() / 2];
    let is_out_of_place = last.cells.len() < usual.cells.len()
        || (Cell::new(usual.text(0)).number().is_some() && !last.text(0).is_empty());
    let is_remark =
        filled_cells(last) == [Cell::Text] && filled_cells(usual).len() > 1 && is_out_of_place;
    if (names_summary && words == 1) || holds_sums(last, above) {
        Some("it sums up the others")
    } else {
        is_remark.then_some("it is a remark")
    }
}

fn value(row: &Record, index: usize) -> Option<f64> {
    Some(
        Cell::new(row.cells.get(index)?.trim())
            .number()?
            .any_value(),
    )
}

/// Whether every number of `last` repeats the one that `pick` chooses from its column.
fn holds_extremes(last: &Record, above: &[Record], pick: fn(f64, f64) -> f64) -> bool {
    (0..last.cells.len()).all(|index| {
        let extreme = || {
            above
                .iter()
                .filter_map(|row| value(row, index))
                .reduce(pick)
        };
        value(last, index).is_none_or(|own| Some(own) == extreme())
    })
}

/// Whether two or more cells of `last`, and most of its numbers, are the sums of their columns.
fn holds_sums(last: &Record, above: &[Record]) -> bool {
    let is_sum = |&index: &usize| {
        value(last, index).is_some_and(|total| {
            // Most rows fail at once, by being no larger than their neighbours.
            let mut near = above
                .iter()
                .rev()
                .take(PROBED_ROWS)
                .filter_map(|row| value(row, index));
            let sum = || {
                above
                    .iter()
                    .filter_map(|row| value(row, index))
                    .sum::<f64>()
            };
            total != 0.0
                && near.all(|value| value.abs() < total.abs())
                && (sum() / total - 1.0).abs() < 1e-4
        })
    };
    let sums = (0..last.cells.len()).filter(is_sum).count();
    above.len() >= 5 && sums >= 2 && 2 * sums > count_numbers(last)
}

/// Gives every row the width of the first, by adding or dropping empty cells at its end.
fn equalize_widths(rows: &mut [Record], delimiter: u8) -> Result<()> {
    let (first, rest) = rows.split_first_mut().ok_or("there are no rows")?;
    // R writes no cell above the names of the rows.
    let has_row_names = |row: &Record| {
        row.cells.len() == first.cells.len() + 1 && !row.text(first.cells.len()).is_empty()
    };
    if first.cells.len() > 1
        && count_numbers(first) == 0
        && !rest.is_empty()
        && rest.iter().all(has_row_names)
    {
        let mut names = Vec::from_iter(rest.iter().map(|row| row.text(0)));
        names.sort_unstable();
        if names.windows(2).all(|pair| pair[0] != pair[1]) && delimiter != b',' {
            first.cells = [""].into_iter().chain(&first.cells).collect();
        }
    }
    let width = first.cells.len();
    let named = (0..width)
        .rfind(|&index| !first.text(index).is_empty())
        .map_or(0, |last| last + 1);
    for row in rest.iter_mut().filter(|row| row.cells.len() != width) {
        if row.cells.len() < named || row.texts().skip(width).any(|text| !text.is_empty()) {
            let remedy = match (width, delimiter) {
                (1, b',') => {
                    "if these are decimal commas pass --decimal-comma, or if it is a title --skip-first"
                }
                _ => {
                    "mend the line, or give the separator with --delimiter, or skip the top with --skip-first"
                }
            };
            return Err(format!(
                "line {} has {}, but line {} has {width}, split at {:?}; {remedy} {}",
                row.line,
                counted(row.cells.len(), "cell"),
                first.line,
                char::from(delimiter),
                first.line
            )
            .into());
        }
        row.cells = row
            .cells
            .iter()
            .chain(std::iter::repeat(""))
            .take(width)
            .collect();
    }
    Ok(())
}

/// Decides by the first row's cells in the numeric columns. It is an error if they are ambiguous.
fn has_header(records: &[Record]) -> Result<bool> {
    let (first, rest) = (&records[0], &records[1..]);
    let numbers_in = |index| {
        rest.iter()
            .filter_map(move |row| Cell::new(row.text(index)).number())
    };
    let is_numeric = |&index: &usize| {
        let has_words = || {
            rest.iter()
                .take(PROBED_ROWS)
                .filter(|row| Cell::new(row.text(index)) == Cell::Text)
                .count()
                > 2
        };
        rest.is_empty() || (numbers_in(index).next().is_some() && !has_words())
    };
    let numeric: Vec<usize> = (0..first.cells.len()).filter(is_numeric).collect();
    let top = |&index: &usize| match Cell::new(first.text(index)) {
        // A name such as `12m`.
        Cell::Number(top)
            if !top.unit.is_empty()
                && numbers_in(index).all(|below| below.unit != top.unit)
                && !rest.is_empty() =>
        {
            Cell::Text
        }
        cell => cell,
    };
    let tops: Vec<Cell> = numeric.iter().map(top).collect();
    let numbers = Vec::from_iter(
        tops.iter()
            .filter_map(|cell| cell.number())
            .map(Number::any_value),
    );

    // Columns may be named by years, or as pandas names them: 0, 1, 2.
    let counts_up = numbers.len() > 1 && are_consecutive(&numbers) && {
        let is_whole =
            |&index: &usize| numbers_in(index).all(|number| number.any_value().fract() == 0.0);
        numbers.len() > 2 || !numeric.iter().all(is_whole)
    };
    match (tops.contains(&Cell::Text), numbers.is_empty()) {
        (true, true) => Ok(true),
        (false, true) if numeric.is_empty() => Ok(true),
        (false, _) if !counts_up => Ok(false),
        _ => Err(format!(
            "line {} could be a header or data; say which with --header yes or --header no",
            first.line
        )
        .into()),
    }
}

/// Whether these are whole numbers, each one more than the last.
pub fn are_consecutive(numbers: &[f64]) -> bool {
    (numbers.windows(2)).all(|pair| pair[0].fract() == 0.0 && pair[1] - pair[0] == 1.0)
}

/// Whether the first row has no numbers, and a word where the next has one.
fn starts_with_units(body: &[Record]) -> bool {
    let [first, second, ..] = body else {
        return false;
    };
    let mut pairs = first
        .texts()
        .map(Cell::new)
        .zip(second.texts().map(Cell::new));
    count_numbers(first) == 0
        && count_numbers(second) > 1
        && pairs.any(|(above, below)| above == Cell::Text && below.number().is_some())
}

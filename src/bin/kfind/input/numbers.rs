//! Reads a column as numbers: its unit, its decimal mark, and the cells that are neither.

use std::collections::{BTreeMap, BTreeSet};

use super::body::are_consecutive;
use super::cell::{Cell, DecimalMark, Number};
use crate::Result;
use crate::options::Input;
use crate::table::{Column, Record};

/// In fewer rows, whole numbers in a run may be chance.
const MIN_COUNTER_ROWS: usize = 10;

/// The cells of one column, parsed.
#[derive(Debug)]
pub struct ParsedColumn<'a> {
    pub column: Column,
    rows: &'a [Record],
    input: &'a Input,
    /// The commonest unit. A number in another counts as text.
    pub unit: &'a str,
    /// Each row's value under either decimal mark, or NaN if it has none.
    values: Vec<[f64; 2]>,
    numbers: usize,
    /// The rows that hold neither a number nor a missing value.
    non_numbers: Vec<&'a Record>,
    /// How many numbers show a decimal point, and how many a comma.
    marks: [usize; 2],
    ambiguous: Option<&'a Record>,
    has_leading_zeros: bool,
}

impl<'a> ParsedColumn<'a> {
    pub fn new(column: Column, rows: &'a [Record], input: &'a Input) -> Self {
        let mut has_leading_zeros = false;
        let cells = Vec::from_iter(rows.iter().map(|row| {
            let text = row.text(column.index);
            has_leading_zeros |= is_padded(text);
            match input.missing.iter().any(|word| word.trim() == text) {
                true => Cell::Missing,
                false => Cell::new(text),
            }
        }));
        let numbers = || cells.iter().filter_map(|cell| cell.number());
        // A currency is often written on only some of the amounts.
        let currency = numbers()
            .find(|number| number.is_money())
            .map(|number| number.unit);
        let unit = currency.unwrap_or_else(|| commonest(numbers().map(|number| number.unit)));
        let fits = |number: Number| {
            let needs_none = currency.is_some() || number.any_value() == 0.0;
            number.unit == unit || (number.unit.is_empty() && needs_none)
        };

        let mut parsed = Self {
            column,
            rows,
            input,
            unit,
            values: vec![[f64::NAN; 2]; rows.len()],
            numbers: 0,
            non_numbers: Vec::new(),
            marks: [0; 2],
            ambiguous: None,
            has_leading_zeros,
        };
        for ((row, cell), by_mark) in rows.iter().zip(cells).zip(&mut parsed.values) {
            match cell {
                Cell::Number(number) if fits(number) => {
                    *by_mark = [DecimalMark::Point, DecimalMark::Comma]
                        .map(|mark| number.value(mark).unwrap_or(f64::NAN));
                    parsed.numbers += 1;
                    if let Some(mark) = number.implied_mark() {
                        parsed.marks[mark as usize] += 1;
                    }
                    parsed.ambiguous = parsed.ambiguous.or(number.is_ambiguous().then_some(row));
                }
                Cell::Missing => {}
                _ => parsed.non_numbers.push(row),
            }
        }
        parsed
    }

    fn text(&self, row: &'a Record) -> &'a str {
        row.text(self.column.index)
    }

    pub fn is_empty(&self) -> bool {
        self.numbers == 0 && self.non_numbers.is_empty()
    }

    /// Whether it holds words, and not numbers with a few typos or one word for "unknown".
    pub fn is_text(&self) -> bool {
        let words = || BTreeSet::from_iter(self.non_numbers.iter().map(|row| self.text(row))).len();
        // `1st`, `2nd` and `3rd` are no measurements in different units.
        let is_varied = || self.unit.contains(char::is_alphabetic) || words() > 3;
        self.non_numbers.len() > self.numbers
            || (10 * self.non_numbers.len() > self.numbers && is_varied())
    }

    /// For a column of text that has many numbers too, where the first of its words is.
    pub fn first_word(&self) -> Option<String> {
        let row = self
            .non_numbers
            .first()
            .filter(|_| 4 * self.numbers >= self.non_numbers.len())?;
        Some(format!("{:?} at line {}", self.text(row), row.line))
    }

    /// Why it is not clustered by, if it holds codes or row numbers, or is mostly empty.
    pub fn exclusion_by_values(&self, is_alone: bool) -> Option<&'static str> {
        if is_alone {
            None
        } else if self.has_leading_zeros {
            Some("its leading zeros mark it as a code")
        } else if self.is_row_number() {
            Some("it numbers the rows")
        } else {
            (2 * self.numbers < self.rows.len()).then_some("most of its cells are empty")
        }
    }

    fn is_row_number(&self) -> bool {
        if self.numbers < MIN_COUNTER_ROWS || self.marks != [0; 2] {
            return false;
        }
        let values = self.values.iter().map(|by_mark| by_mark[0]);
        let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
        values.sort_by(f64::total_cmp);
        are_consecutive(&values)
    }

    /// The decimal mark that most of its numbers show, if any does.
    pub fn majority_mark(&self) -> Option<DecimalMark> {
        match self.marks {
            [0, 0] => None,
            [points, commas] if points >= commas => Some(DecimalMark::Point),
            _ => Some(DecimalMark::Comma),
        }
    }

    /// Its decimal mark: as its own numbers show, or else as a flag says, or else that of the `file`.
    pub fn mark(&self, file: Option<DecimalMark>, delimiter: u8) -> Result<DecimalMark> {
        let from_flag = match (self.input.decimal_point, self.input.decimal_comma) {
            (true, _) => Some(DecimalMark::Point),
            (_, true) => Some(DecimalMark::Comma),
            _ => None,
        };
        match (self.majority_mark().or(from_flag).or(file), self.ambiguous) {
            (Some(mark), _) => Ok(mark),
            (None, None) => Ok(DecimalMark::Point),
            // A file whose points group thousands has semicolons as delimiters.
            (None, Some(row)) if self.text(row).contains('.') && delimiter != b';' => {
                Ok(DecimalMark::Point)
            }
            (None, Some(row)) => Err(self.cell_error(
                row,
                "can be read in two ways; say which sign is the decimal one with --decimal-point or --decimal-comma",
            )),
        }
    }

    /// Its values, with NaN for a missing one.
    pub fn values(&self, mark: DecimalMark) -> Result<Vec<f64>> {
        if let Some(&row) = self.non_numbers.first() {
            return Err(self.non_number_error(row));
        }
        let value = |(row, by_mark): (&'a Record, &[f64; 2])| match by_mark[mark as usize] {
            value if !value.is_nan() || by_mark.iter().all(|other| other.is_nan()) => Ok(value),
            _ => Err(self.cell_error(
                row,
                "has another decimal sign than the rest of its column; mend it",
            )),
        };
        self.rows.iter().zip(&self.values).map(value).collect()
    }

    fn non_number_error(&self, row: &'a Record) -> crate::Error {
        let problem = match (Cell::new(self.text(row)).number(), self.unit) {
            (None, _) => "is not a number".into(),
            (Some(_), "") => "has a unit, unlike the rest".into(),
            (Some(_), unit) => format!("is not in {unit}, unlike the rest"),
        };
        let remedy = match self.is_text() {
            true => "text has no distance, so turn it into numbers".into(),
            false => format!(
                "mend it, or count it as missing with --missing {}",
                quoted(self.text(row))
            ),
        };
        self.cell_error(row, &format!("{problem}; {remedy}"))
    }

    fn cell_error(&self, row: &'a Record, problem: &str) -> crate::Error {
        format!(
            "line {}, {}: {:?} {problem}",
            row.line,
            self.column,
            self.text(row)
        )
        .into()
    }
}

fn is_padded(text: &str) -> bool {
    text.len() > 3 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn commonest<'a>(units: impl Iterator<Item = &'a str>) -> &'a str {
    let mut counts = BTreeMap::<&str, usize>::new();
    units.for_each(|unit| *counts.entry(unit).or_default() += 1);
    let most = counts.into_iter().rev().max_by_key(|&(_, count)| count);
    most.map_or("", |(unit, _)| unit)
}

/// `text` as one word of a shell command.
fn quoted(text: &str) -> String {
    match text.chars().all(char::is_alphanumeric) {
        true => text.into(),
        false => format!(
            "'{}'",
            text.replace(char::is_control, " ").replace('\'', r"'\''")
        ),
    }
}

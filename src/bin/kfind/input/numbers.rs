//! Reads a column as numbers: its unit, its decimal mark, and the cells that are neither.

use std::collections::{BTreeMap, BTreeSet};

use super::cell::{Cell, Mark, Number};
use super::frame::is_run;
use crate::Result;
use crate::options::Input;
use crate::table::{Column, Record};

/// In fewer rows, whole numbers in a run may be chance.
const MIN_COUNTER_ROWS: usize = 10;

/// One column of the rows, surveyed.
#[derive(Debug)]
pub struct Survey<'a> {
    pub column: Column,
    rows: &'a [Record],
    input: &'a Input,
    /// The commonest unit. A number in another counts as text.
    pub unit: &'a str,
    /// Each row's value under either decimal mark, or NaN if it has none.
    readings: Vec<[f64; 2]>,
    numbers: usize,
    /// The rows that hold something else than a number or a gap.
    strays: Vec<&'a Record>,
    /// How many numbers show a decimal point, and how many a comma.
    marks: [usize; 2],
    ambiguous: Option<&'a Record>,
    has_leading_zeros: bool,
}

impl<'a> Survey<'a> {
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

        let mut survey = Self {
            column,
            rows,
            input,
            unit,
            readings: vec![[f64::NAN; 2]; rows.len()],
            numbers: 0,
            strays: Vec::new(),
            marks: [0; 2],
            ambiguous: None,
            has_leading_zeros,
        };
        for ((row, cell), reading) in rows.iter().zip(cells).zip(&mut survey.readings) {
            match cell {
                Cell::Number(number) if fits(number) => {
                    *reading = [Mark::Point, Mark::Comma]
                        .map(|mark| number.value(mark).unwrap_or(f64::NAN));
                    survey.numbers += 1;
                    if let Some(mark) = number.shows() {
                        survey.marks[mark as usize] += 1;
                    }
                    survey.ambiguous = survey.ambiguous.or(number.is_ambiguous().then_some(row));
                }
                Cell::Missing => {}
                _ => survey.strays.push(row),
            }
        }
        survey
    }

    fn text(&self, row: &'a Record) -> &'a str {
        row.text(self.column.index)
    }

    pub fn is_empty(&self) -> bool {
        self.numbers == 0 && self.strays.is_empty()
    }

    /// Whether it holds words, and not numbers with a few slips or one word for "unknown".
    pub fn is_text(&self) -> bool {
        let words = || BTreeSet::from_iter(self.strays.iter().map(|row| self.text(row))).len();
        // `1st`, `2nd` and `3rd` are no measurements in different units.
        let is_varied = || self.unit.contains(char::is_alphabetic) || words() > 3;
        self.strays.len() > self.numbers || (10 * self.strays.len() > self.numbers && is_varied())
    }

    /// For a column of text that has many numbers too, where the first of its words is.
    pub fn first_word(&self) -> Option<String> {
        let row = self
            .strays
            .first()
            .filter(|_| 4 * self.numbers >= self.strays.len())?;
        Some(format!("{:?} at line {}", self.text(row), row.line))
    }

    /// Why its numbers seem to be no measurements, if they do.
    pub fn doubt(&self, is_alone: bool) -> Option<&'static str> {
        if is_alone {
            None
        } else if self.has_leading_zeros {
            Some("its leading zeros mark it as a code")
        } else if self.counts_rows() {
            Some("it numbers the rows")
        } else {
            (2 * self.numbers < self.rows.len()).then_some("most of its cells are empty")
        }
    }

    fn counts_rows(&self) -> bool {
        if self.numbers < MIN_COUNTER_ROWS || self.marks != [0; 2] {
            return false;
        }
        let values = self.readings.iter().map(|reading| reading[0]);
        let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
        values.sort_by(f64::total_cmp);
        is_run(&values)
    }

    /// The decimal mark that most of its numbers show, if any does.
    pub fn shown_mark(&self) -> Option<Mark> {
        match self.marks {
            [0, 0] => None,
            [points, commas] if points >= commas => Some(Mark::Point),
            _ => Some(Mark::Comma),
        }
    }

    /// Its decimal mark: as its own numbers show, or else as a flag says, or else that of the `file`.
    pub fn mark(&self, file: Option<Mark>, delimiter: u8) -> Result<Mark> {
        let told = match (self.input.decimal_point, self.input.decimal_comma) {
            (true, _) => Some(Mark::Point),
            (_, true) => Some(Mark::Comma),
            _ => None,
        };
        match (self.shown_mark().or(told).or(file), self.ambiguous) {
            (Some(mark), _) => Ok(mark),
            (None, None) => Ok(Mark::Point),
            // Where points group thousands, the comma is taken, and a semicolon parts the cells.
            (None, Some(row)) if self.text(row).contains('.') && delimiter != b';' => Ok(Mark::Point),
            (None, Some(row)) => Err(self.fault(
                row,
                "can be read in two ways; say which sign is the decimal one with --decimal-point or --decimal-comma",
            )),
        }
    }

    /// Its values, with NaN for a missing one.
    pub fn values(&self, mark: Mark) -> Result<Vec<f64>> {
        if let Some(&row) = self.strays.first() {
            return Err(self.stray(row));
        }
        let value = |(row, reading): (&'a Record, &[f64; 2])| match reading[mark as usize] {
            value if !value.is_nan() || reading.iter().all(|other| other.is_nan()) => Ok(value),
            _ => Err(self.fault(
                row,
                "has another decimal sign than the rest of its column; mend it",
            )),
        };
        self.rows.iter().zip(&self.readings).map(value).collect()
    }

    fn stray(&self, row: &'a Record) -> crate::Error {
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
        self.fault(row, &format!("{problem}; {remedy}"))
    }

    fn fault(&self, row: &'a Record, problem: &str) -> crate::Error {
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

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
    numbers: usize,
    /// The rows that hold something else than a number or a gap.
    strays: Vec<&'a Record>,
    /// How many numbers show a decimal point, and how many a comma.
    marks: [usize; 2],
    ambiguous: Option<&'a Record>,
}

impl<'a> Survey<'a> {
    pub fn new(column: Column, rows: &'a [Record], input: &'a Input) -> Self {
        let mut survey = Self {
            column,
            rows,
            input,
            unit: "",
            numbers: 0,
            strays: Vec::new(),
            marks: [0; 2],
            ambiguous: None,
        };
        let cells = Vec::from_iter(rows.iter().map(|row| survey.cell(row)));
        let mut units = BTreeMap::<&str, usize>::new();
        for number in cells.iter().filter_map(|cell| cell.number()) {
            *units.entry(number.unit).or_default() += 1;
        }
        // A currency is often written on only some of the amounts.
        let money = cells
            .iter()
            .filter_map(|cell| cell.number())
            .find(|number| number.is_money());
        let commonest = units
            .into_iter()
            .rev()
            .max_by_key(|&(_, count)| count)
            .map(|(unit, _)| unit);
        survey.unit = money.map(|number| number.unit).or(commonest).unwrap_or("");

        let fits = |number: Number| {
            number.unit == survey.unit
                || (number.unit.is_empty() && (money.is_some() || number.any_value() == 0.0))
        };
        for (row, cell) in rows.iter().zip(cells) {
            match cell {
                Cell::Number(number) if fits(number) => {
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

    fn cell(&self, row: &'a Record) -> Cell<'a> {
        match self.text(row) {
            text if self.input.missing.iter().any(|word| word.trim() == text) => Cell::Missing,
            text => Cell::new(text),
        }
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
        let is_padded = |row: &'a Record| {
            let text = self.text(row);
            text.len() > 3
                && text.starts_with('0')
                && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        if is_alone {
            None
        } else if self.rows.iter().any(is_padded) {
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
        let numbers = self.rows.iter().filter_map(|row| self.cell(row).number());
        let mut values = Vec::from_iter(numbers.map(Number::any_value));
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

    /// Its decimal mark: as a flag says, or its own numbers show, or else those of `file`.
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
        let value = |row: &'a Record| match self.cell(row).number() {
            None => Ok(f64::NAN),
            Some(number) => number.value(mark).ok_or_else(|| {
                self.fault(
                    row,
                    "has another decimal sign than the rest of its column; mend it",
                )
            }),
        };
        self.rows.iter().map(value).collect()
    }

    fn stray(&self, row: &'a Record) -> crate::Error {
        let problem = match (self.cell(row).number(), self.unit) {
            (None, _) => "is not a number".into(),
            (Some(_), "") => "has a unit, unlike the rest".into(),
            (Some(_), unit) => format!("is not in {unit}, unlike the rest"),
        };
        let remedy = match self.is_text() {
            true => "the column holds text, which has no distance".into(),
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

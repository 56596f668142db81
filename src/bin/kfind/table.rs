//! What was read, whichever kind of file it came from.

use std::fmt;

use csv::StringRecord;
use kfind::ndarray::Array2;
use serde::{Deserialize, Serialize};

/// A column of the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Counts from 0.
    pub index: usize,
    /// Empty if it has none.
    pub name: String,
}

impl Column {
    /// The name, or else the number.
    pub fn label(&self) -> String {
        match self.name.as_str() {
            "" => self.to_string(),
            name => name.into(),
        }
    }

    /// The number that flags take.
    pub fn number(&self) -> usize {
        self.index.saturating_add(1)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "column {}", self.number()),
            name => write!(f, "column {} ({name:?})", self.number()),
        }
    }
}

/// The columns that are clustered by, and how many the file has in all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub columns: Vec<Column>,
    pub width: usize,
}

/// The rows of a file.
#[derive(Debug)]
pub struct Table {
    pub layout: Layout,
    /// The columns of the layout. A missing value is NaN.
    pub values: Array2<f64>,
    /// Whether the cells of two of those columns name different units.
    pub has_mixed_units: bool,
    /// `None` for an array.
    pub sheet: Option<Sheet>,
    /// Everything that was left out or assumed.
    pub notes: Vec<String>,
}

impl Table {
    /// The position of a row in the file: its line from 1, or in an array its row from 0.
    pub fn position(&self, row: usize) -> usize {
        self.sheet
            .as_ref()
            .map_or(row, |sheet| sheet.rows[row].line)
    }

    /// What [`position`](Self::position) counts.
    pub fn row_noun(&self) -> &'static str {
        if self.sheet.is_some() { "line" } else { "row" }
    }

    pub fn column_labels(&self) -> Vec<String> {
        self.layout.columns.iter().map(Column::label).collect()
    }

    /// The rows that have every value.
    pub fn complete_rows(&self) -> Vec<usize> {
        let is_complete = |&row: &usize| !self.values.row(row).iter().any(|value| value.is_nan());
        (0..self.values.nrows()).filter(is_complete).collect()
    }
}

/// Delimited text as the user wrote it.
#[derive(Debug)]
pub struct Sheet {
    /// Every column.
    pub columns: Vec<Column>,
    /// Those that describe the rows, but have no distance.
    pub text_columns: Vec<Column>,
    pub rows: Vec<Record>,
    pub delimiter: u8,
    pub has_decimal_commas: bool,
    /// Whether it came from a program that takes UTF-8 only with a byte-order mark.
    pub needs_bom: bool,
}

/// One row of text, and the line that it starts on.
#[derive(Debug)]
pub struct Record {
    pub line: usize,
    pub cells: StringRecord,
}

impl Record {
    /// A cell without the space around it.
    pub fn text(&self, index: usize) -> &str {
        self.cells[index].trim()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim)
    }
}

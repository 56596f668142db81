//! The numbers to cluster, whichever kind of file they came from.

use std::fmt;

use kfind::ndarray::{Array2, Axis};

use crate::Result;
use crate::options::Input;

/// A column of the file.
#[derive(Clone, Debug)]
pub struct Column {
    pub index: usize,
    /// Empty if it has none.
    pub name: String,
}

impl Column {
    /// The name, or else the number.
    #[cfg(feature = "plot")]
    pub fn label(&self) -> String {
        match self.name.as_str() {
            "" => self.to_string(),
            name => name.into(),
        }
    }

    /// The flag that leaves this column out.
    pub fn ignore_flag(&self) -> String {
        format!("--ignore {}", self.index + 1)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "column {}", self.index + 1),
            name => write!(f, "column {} ({name:?})", self.index + 1),
        }
    }
}

/// Those of `all` that `--columns` and `--ignore` leave.
pub fn choose(all: &[Column], input: &Input) -> Result<Vec<Column>> {
    let find = |wanted: &String| -> Result<usize> {
        let mut named = all.iter().filter(|column| column.name == wanted.trim());
        match (named.next(), named.next(), wanted.trim().parse::<usize>()) {
            (Some(column), None, _) => Ok(column.index),
            (_, _, Ok(number)) if (1..=all.len()).contains(&number) => Ok(number - 1),
            (Some(_), ..) => Err(format!("two columns are named {wanted:?}; give a number").into()),
            _ => {
                let known: Vec<String> = all.iter().take(30).map(Column::to_string).collect();
                Err(format!("there is no column {wanted:?} among {}", known.join(", ")).into())
            }
        }
    };
    let find_all = |names: &[String]| names.iter().map(find).collect::<Result<Vec<_>>>();
    let (wanted, ignored) = (find_all(&input.columns)?, find_all(&input.ignore)?);
    let is_chosen = |column: &&Column| {
        (wanted.is_empty() || wanted.contains(&column.index)) && !ignored.contains(&column.index)
    };
    Ok(all.iter().filter(is_chosen).cloned().collect())
}

/// The chosen columns.
#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    /// A missing value is NaN, until [`Self::complete`].
    pub values: Array2<f64>,
    /// Where each row is in the file.
    pub places: Vec<usize>,
    /// What the places count.
    pub place_name: &'static str,
    /// Everything that was left out.
    pub notes: Vec<String>,
}

impl Table {
    pub fn place(&self, row: usize) -> String {
        format!("{} {}", self.place_name, self.places[row])
    }

    /// Refuses rows with a missing value, or drops them if that was asked for.
    pub fn complete(mut self, input: &Input) -> Result<Self> {
        let first_gap = self
            .values
            .indexed_iter()
            .find(|(_, value)| !value.is_finite());
        let Some(((row, column), _)) = first_gap else {
            return Ok(self);
        };
        let (place, column) = (self.place(row), &self.columns[column]);
        if !input.drop_incomplete {
            return Err(format!(
                "{place}, {column}: the value is missing or infinite; leave such rows out with \
                 --drop-incomplete, or the column with {}",
                column.ignore_flag()
            )
            .into());
        }
        let is_complete = |&row: &usize| self.values.row(row).iter().all(|value| value.is_finite());
        let kept: Vec<usize> = (0..self.places.len()).filter(is_complete).collect();
        let dropped = self.places.len() - kept.len();
        self.notes.push(format!(
            "incomplete rows left out: {dropped}, the first at {place}"
        ));
        self.values = self.values.select(Axis(0), &kept);
        self.places = kept.iter().map(|&row| self.places[row]).collect();
        Ok(self)
    }
}

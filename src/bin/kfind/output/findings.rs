//! Everything that the report says, before it is put into words or JSON.

use std::collections::BTreeMap;

use kfind::ndarray::Axis;
use kfind::prelude::*;

use crate::Result;
use crate::fit::Answer;
use crate::table::{Column, Sheet, Table};

const EXEMPLARS: usize = 3;

#[derive(Debug)]
pub struct Findings<'a> {
    pub table: &'a Table,
    pub answer: &'a Answer,
    /// `None` for a row that has no values to label it by.
    pub assigned: Vec<Option<Assignment>>,
    /// The rows that have every value, and a label.
    pub complete_rows: Vec<usize>,
    pub profile: Profile,
    /// For each cluster, its most typical rows.
    pub exemplars: Vec<Vec<usize>>,
    /// For each cluster, its commonest value in each column of text.
    pub commonest: Vec<Vec<Commonest<'a>>>,
}

#[derive(Clone, Debug)]
pub struct Commonest<'a> {
    pub column: &'a Column,
    pub value: &'a str,
    /// Of the cluster's rows.
    pub share: f64,
    /// Of all rows that have a label.
    pub overall_share: f64,
}

impl<'a> Findings<'a> {
    pub fn new(table: &'a Table, answer: &'a Answer) -> Result<Self> {
        let model = answer.model();
        let assigned = model.assign_incomplete(&table.values)?;
        let mut complete_rows = table.complete_rows();
        complete_rows.retain(|&row| assigned[row].is_some());
        let mut exemplars =
            model.exemplars(&table.values.select(Axis(0), &complete_rows), EXEMPLARS)?;
        for row in exemplars.iter_mut().flatten() {
            *row = complete_rows[*row];
        }
        let profile = model.profile_incomplete(&table.values)?;
        Ok(Self {
            table,
            answer,
            commonest: match &table.sheet {
                Some(sheet) => commonest(sheet, &assigned, &profile),
                None => vec![Vec::new(); model.k()],
            },
            profile: profile.column_names(table.column_labels()),
            assigned,
            complete_rows,
            exemplars,
        })
    }

    pub fn outliers(&self) -> Vec<usize> {
        let is_outlier = |&row: &usize| self.assigned[row].is_some_and(|row| row.is_outlier);
        (0..self.assigned.len()).filter(is_outlier).collect()
    }

    /// The rows that were labelled by only some of their cells.
    pub fn incomplete(&self) -> Vec<usize> {
        let is_partial = |row: &usize| {
            self.assigned[*row].is_some() && self.complete_rows.binary_search(row).is_err()
        };
        (0..self.assigned.len()).filter(is_partial).collect()
    }

    pub fn unlabelled(&self) -> Vec<usize> {
        (0..self.assigned.len())
            .filter(|&row| self.assigned[row].is_none())
            .collect()
    }

    /// What the search warns of, in the command's terms. Outliers are counted apart.
    pub fn warnings(&self) -> Vec<String> {
        let Some(found) = self.answer.estimate() else {
            return Vec::new();
        };
        let name = |column: usize| self.table.layout.columns[column].label();
        let warnings = found.warnings().iter().filter_map(|warning| match *warning {
            Warning::DominantColumn { column } => Some(format!(
                "The scale of {} dwarfs the others, so it alone decides. If the units differ, pass --standardize.",
                name(column)
            )),
            Warning::Standardized { column } => Some(format!(
                "The scale of {} dwarfs the others, so each column was standardised.",
                name(column)
            )),
            Warning::OutsideRange { shown } => Some(format!("The data shows k = {shown}, which --max-k rules out.")),
            Warning::Outliers { .. } => None,
            other => Some(other.to_string()),
        });
        let limit = "The search ended at its limit, so a higher --max-k may give another k.";
        warnings
            .chain(found.hit_limit().then(|| limit.into()))
            .collect()
    }
}

fn commonest<'a>(
    sheet: &'a Sheet,
    assigned: &[Option<Assignment>],
    profile: &Profile,
) -> Vec<Vec<Commonest<'a>>> {
    let mut found = vec![Vec::new(); profile.clusters().len()];
    let labelled = assigned.iter().flatten().count();
    for column in &sheet.text_columns {
        let mut counts = vec![BTreeMap::<&str, usize>::new(); found.len()];
        for (row, assigned) in sheet.rows.iter().zip(assigned) {
            let value = row.text(column.index);
            if let Some(assigned) = assigned.filter(|_| !value.is_empty()) {
                *counts[assigned.label].entry(value).or_default() += 1;
            }
        }
        let overall = |value| {
            counts
                .iter()
                .filter_map(|counts| counts.get(value))
                .sum::<usize>()
        };
        for ((found, counts), cluster) in found.iter_mut().zip(&counts).zip(profile.clusters()) {
            // A name or an id that occurs once describes nothing.
            let most = counts.iter().rev().max_by_key(|&(_, count)| count);
            found.extend(
                most.filter(|&(_, &count)| count > 1)
                    .map(|(&value, &count)| Commonest {
                        column,
                        value,
                        share: count as f64 / cluster.size as f64,
                        overall_share: overall(value) as f64 / labelled as f64,
                    }),
            );
        }
    }
    found
}

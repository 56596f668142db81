//! Labels that have been checked against their points.

use std::collections::BTreeMap;

use crate::data::Points;
use crate::error::{Error, Result, ensure_memory, require};

/// Points in at least two clusters, which are numbered in the order that they first appear.
#[derive(Debug)]
pub(super) struct Partition<'a> {
    pub points: &'a Points<'a>,
    pub labels: Vec<u32>,
    /// The first row of each cluster.
    pub firsts: Vec<usize>,
    /// The number of rows that the points stand for: more than there are clusters.
    pub observations: f64,
}

impl<'a> Partition<'a> {
    pub(super) fn new(points: &'a Points<'a>, labels: &[usize]) -> Result<Self> {
        if labels.len() != points.len() {
            return Err(Error::LengthMismatch {
                what: "labels",
                expected: points.len(),
                found: labels.len(),
            });
        }
        ensure_memory::<[u64; 5]>(points.len())?;
        let (labels, firsts) = renumbered(labels);
        let observations = points.weights().map_or(points.len() as f64, |weights| {
            weights.iter().map(|weight| weight.max(1.0)).sum()
        });
        let k = firsts.len() as f64;
        require(
            (2.0..observations).contains(&k),
            "the number of distinct labels",
            k,
            "at least 2 and below the number of rows",
        )?;
        Ok(Self {
            points,
            labels,
            firsts,
            observations,
        })
    }

    pub(super) fn k(&self) -> usize {
        self.firsts.len()
    }

    /// The rows of each cluster.
    pub(super) fn members(&self) -> Vec<Vec<usize>> {
        crate::kernel::members(self.labels.iter().map(|&label| label as usize), self.k())
    }
}

/// The labels as numbers from 0, and the first row that has each.
fn renumbered(labels: &[usize]) -> (Vec<u32>, Vec<usize>) {
    let (mut small, mut large) = (vec![None; labels.len().min(1 << 16)], BTreeMap::new());
    let mut firsts = Vec::new();
    let numbers = labels.iter().enumerate().map(|(row, &label)| {
        let number = match small.get_mut(label) {
            Some(number) => number,
            None => large.entry(label).or_default(),
        };
        *number.get_or_insert_with(|| {
            firsts.push(row);
            firsts.len() as u32 - 1
        })
    });
    (numbers.collect(), firsts)
}

//! Weighted rows as the algorithms see them, with the indexes that they share.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::Array2;

use super::equal_rows::equal_rows;
use super::progress::{Observer, Progress};
use crate::error::{Error, Result, ensure_memory};
use crate::kernel::{Centred, Forest, QuantisedRows, Rows, Search, blocks};

/// At least one finite row, each of positive weight.
///
/// This is a [`Dataset`](super::Dataset) without the float type, so code on it compiles once.
#[derive(Debug)]
pub(crate) struct Points<'a> {
    rows: Rows<'a>,
    weights: Option<Cow<'a, [f64]>>,
    /// Whether the rows are unit vectors, and centres must be too.
    pub is_spherical: bool,
    pub observer: Option<&'a dyn Observer>,
    /// The work done on these points since the observer last heard of any.
    unreported_work: AtomicUsize,
    /// The largest k that has passed [`Self::check_k`].
    checked_k: AtomicUsize,
    forest: OnceLock<(Forest, Option<Vec<f64>>)>,
    quantised: OnceLock<Option<QuantisedRows>>,
}

impl<'a> Points<'a> {
    pub(crate) fn new(rows: Rows<'a>, weights: Option<Cow<'a, [f64]>>) -> Self {
        Self {
            rows,
            weights,
            is_spherical: false,
            observer: None,
            unreported_work: AtomicUsize::new(0),
            checked_k: AtomicUsize::new(0),
            forest: OnceLock::new(),
            quantised: OnceLock::new(),
        }
    }

    /// Other rows in the same space, under the same observer.
    pub(crate) fn derive<'b>(&self, rows: Rows<'b>, weights: Option<Cow<'b, [f64]>>) -> Points<'b>
    where
        'a: 'b,
    {
        Points {
            is_spherical: self.is_spherical,
            observer: self.observer,
            ..Points::new(rows, weights)
        }
    }

    /// The same rows and weights, without a copy.
    pub(crate) fn borrowed(&self) -> Points<'_> {
        self.derive(self.rows.borrowed(), self.weights().map(Into::into))
    }

    /// A copy of the given rows, with their weights. `indices` is not empty.
    pub(crate) fn select(&self, indices: &[usize]) -> Self {
        let weights = self
            .weights()
            .map(|weights| indices.iter().map(|&row| weights[row]).collect());
        self.derive(self.rows.select(indices), weights)
    }

    /// A copy of the given rows, each with the weight given beside it. `picks` is not empty.
    pub(crate) fn reweighted(&self, picks: &[(usize, f64)]) -> Self {
        let (indices, weights): (Vec<_>, Vec<_>) = picks.iter().copied().unzip();
        self.derive(self.rows.select(&indices), Some(weights.into()))
    }

    /// Each distinct row once, with the weight of all its copies. `None` if no row is repeated.
    pub(crate) fn merged(&self) -> Result<Option<Self>> {
        ensure_memory::<[u32; 8]>(self.len())?;
        let (firsts, weights) = equal_rows(self);
        if firsts.len() == self.len() {
            return Ok(None);
        }
        self.ensure_room_for(firsts.len())?;
        let firsts: Vec<usize> = firsts.into_iter().map(|row| row as usize).collect();
        Ok(Some(
            self.derive(self.rows.select(&firsts), Some(weights.into())),
        ))
    }

    pub(crate) fn rows(&self) -> &Rows<'a> {
        &self.rows
    }

    pub(crate) fn into_rows(self) -> Rows<'a> {
        self.rows
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn dim(&self) -> usize {
        self.rows.dim()
    }

    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights()
            .map_or(self.len() as f64, |weights| weights.iter().sum())
    }

    /// The given rows as centres.
    pub(crate) fn centres_at(&self, indices: &[usize]) -> Array2<f64> {
        let mut values = Vec::with_capacity(indices.len() * self.dim());
        for &row in indices {
            self.rows.append_row(row, &mut values);
        }
        Array2::from_shape_vec((indices.len(), self.dim()), values)
            .expect("one row was appended for each index")
    }

    /// Those of `candidates` that equal no earlier one, found lazily.
    pub(crate) fn distinct(
        &self,
        candidates: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = usize> {
        // Below this, squared differences underflow, and no distance tells rows apart.
        self.distinct_above(1e-145, candidates)
    }

    /// As [`distinct`](Self::distinct), with values no larger than `floor` taken for zero.
    fn distinct_above(
        &self,
        floor: f64,
        candidates: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = usize> {
        let (mut seen, mut row, mut bits) = (BTreeSet::new(), Vec::new(), Vec::new());
        let key = move |value: &f64| value.to_bits() * u64::from(value.abs() > floor);
        candidates.filter(move |&index| {
            row.clear();
            self.rows.append_row(index, &mut row);
            bits.clear();
            bits.extend(row.iter().map(key));
            !seen.contains(&bits) && seen.insert(bits.clone())
        })
    }

    /// Checks that `k` clusters can be formed, and that there is memory to form them.
    pub(crate) fn check_k(&self, k: usize) -> Result<()> {
        if k == 0 {
            return Err(Error::ZeroClusters);
        }
        if k <= self.checked_k.load(Ordering::Relaxed) {
            return Ok(());
        }
        // Labels, bounds and moves for each row, one index, and a few tables of centres.
        let (len, dim) = (self.len(), self.dim());
        let index_bytes = if Forest::suits(&self.rows) { 8 } else { 1 };
        let per_row = 24 + index_bytes * dim;
        ensure_memory::<u8>(
            len.saturating_mul(per_row)
                .saturating_add(k.min(len).saturating_mul(48 * dim)),
        )?;

        let distinct = self.distinct(0..len).take(k).count();
        if distinct < k {
            if self.distinct_above(0.0, 0..len).nth(k - 1).is_some() {
                return Err(Error::Underflow { k });
            }
            return Err(Error::TooFewDistinctRows {
                k,
                distinct,
                rows: len,
            });
        }
        self.checked_k.fetch_max(k, Ordering::Relaxed);
        Ok(())
    }

    /// Checks that there is memory to copy `count` of these rows, or all if they are fewer.
    pub(crate) fn ensure_room_for(&self, count: usize) -> Result<()> {
        let per_row = self.rows.bytes_per_row() + 16;
        ensure_memory::<u8>(count.min(self.len()).saturating_mul(per_row))
    }

    /// Checks that there is memory for a search that holds `vectors` rows or centres in `f64`,
    /// beside a few numbers for each of these rows.
    pub(crate) fn ensure_room_to_search(&self, vectors: usize) -> Result<()> {
        let values = vectors.saturating_mul(self.dim() + 4);
        ensure_memory::<f64>(values.saturating_add(self.len().saturating_mul(6)))
    }

    /// The given rows less their mean. `indices` is not empty.
    pub(crate) fn centred(&self, indices: &[usize]) -> Centred {
        // Copying costs several times as much as a pass that only reads.
        drop(self.report_work(8 * blocks::work(indices.len(), self.dim(), 0)));
        Centred::new(&self.rows, self.weights(), indices)
    }

    /// Tells the observer, if there is one.
    pub(crate) fn report(&self, progress: Progress) -> Result<()> {
        match self.observer {
            Some(observer) if observer.observe(progress).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// Tells the observer that `chosen` of `k` start centres have been found.
    pub(crate) fn report_seeding(&self, chosen: usize, k: usize) -> Result<()> {
        self.report(Progress::Seeding { chosen, k })
    }

    /// Counts `work` within a long step, and tells the observer whenever much has added up.
    ///
    /// A step that cannot stop halfway may drop the error: every later report repeats it.
    pub(crate) fn report_work(&self, work: usize) -> Result<()> {
        if self.observer.is_none() {
            return Ok(());
        }
        let earlier = self.unreported_work.fetch_add(work, Ordering::Relaxed);
        if earlier.saturating_add(work) < blocks::MUCH_WORK {
            return Ok(());
        }
        self.unreported_work.store(0, Ordering::Relaxed);
        self.report(Progress::Working)
    }

    /// The box trees over these rows, and the weights in their order.
    pub(crate) fn forest(&self) -> (&Forest, Option<&[f64]>) {
        let (forest, weights) = build_once(&self.forest, || {
            let forest = Forest::new(&self.rows);
            let weights = self.weights().map(|weights| {
                forest
                    .order()
                    .iter()
                    .map(|&row| weights[row as usize])
                    .collect()
            });
            (forest, weights)
        });
        (forest, weights.as_deref())
    }

    /// The nearest of row-major `centres` for every point.
    pub(crate) fn nearest(&self, centres: &[f64]) -> Vec<usize> {
        let bytes = self.quantised(centres.len() / self.dim(), 1);
        Search::new(&self.rows, bytes, centres)
            .labels_reporting(|work| drop(self.report_work(work)))
    }

    /// The rows as bytes, if `passes` more passes with `k` centres gain by them.
    pub(crate) fn quantised(&self, k: usize, passes: usize) -> Option<&QuantisedRows> {
        if !QuantisedRows::suits(&self.rows, k) {
            None
        } else if QuantisedRows::repays(k, passes) {
            build_once(&self.quantised, || QuantisedRows::new(&self.rows)).as_ref()
        } else {
            self.quantised.get()?.as_ref()
        }
    }
}

/// Builds outside the lock: a pool thread that waits on a parallel build takes up other tasks,
/// and one of those may want the same cell.
fn build_once<T>(cell: &OnceLock<T>, build: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let built = build();
        cell.get_or_init(|| built)
    })
}

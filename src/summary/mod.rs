//! Data larger than memory.
//!
//! A [`Summary`] holds a weighted sample of real rows. Each new row is kept with a chance that
//! grows with its weight and with how unusual it is. When the sample is full, the chances are
//! fitted again, and it is thinned to about half.

mod cells;
mod sample;
mod sampler;
#[cfg(feature = "serde")]
mod stored;

use ndarray::{Array1, ArrayRef1, ArrayRef2, ArrayView2};

use crate::cluster::{Clusterer, Clustering, checked_clustering};
use crate::data::{
    DEFAULT_SEED, Dataset, Float, MAX_ROWS, checked_rows, checked_weights, hash_row,
};
use crate::error::{Error, Result, ensure_memory, require};
use crate::estimate::{Estimate, KEstimator};
use crate::kernel::blocks;
use sample::{MAX_WEIGHT, Sample};
use sampler::Sampler;

const DEFAULT_CAPACITY: usize = 65_536;
const MIN_CAPACITY: usize = 64;

/// The bytes for each row held that it takes to make room: hashes, chances and picks.
const SCRATCH: usize = 64;

/// A stand-in of fixed size for any number of rows, on which to find k and to fit centres.
///
/// It takes chunks, merges with other summaries, and with the `serde` feature is saved and loaded.
/// Label the rows in a second pass, with [`Clustering::predict`].
///
/// It holds at most [`capacity`](Self::capacity) real rows, each weighted by how many it stands
/// for, so that any weighted sum over them is an unbiased estimate of the sum over all. Rows in
/// small or remote groups are more likely to be kept, and weigh less: the sensitivity sampling of
/// k-means coresets. That includes groups that only [`Standardized`](crate::adapt::Standardized) or
/// [`Cosine`](crate::adapt::Cosine) would reveal. No order of the rows, and no way to divide and
/// merge them, leaves a row a lower chance than a plain random sample of a quarter of the capacity
/// would.
///
/// On one machine, the same rows in the same order, with the same options, seed and version of this
/// crate, give the same bits with any chunks and any number of threads. Other CPUs and builds can
/// differ in the last digits of distances, and so now and then in results.
///
/// Taking a row costs about as much as labelling it with 32 centres, and up to three times that
/// where the columns differ much in scale, or the rows in length.
///
/// Rayon tasks can share one behind a `Mutex`, because it never waits on your pool. Called from a
/// task it stays on that thread, and otherwise it uses a pool of its own.
///
/// ```
/// use kfind::{ndarray::Axis, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 3).size(50_000).generate()?.points;
/// let chunks = || data.axis_chunks_iter(Axis(0), 8192);
///
/// let mut summary = Summary::new();
/// for chunk in chunks() {
///     summary.update(&chunk)?;
/// }
/// let found = summary.estimate(&PenalizedK::new())?;
/// assert_eq!((found.k(), summary.rows_seen()), (4, 200_000));
///
/// for chunk in chunks() {
///     assert_eq!(found.clustering().predict(&chunk)?.len(), chunk.nrows());
/// }
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Summary<F> {
    capacity: usize,
    /// The counter that is hashed for each row's random number. It starts from the seed.
    draw: u64,
    rows_seen: u64,
    total_weight: f64,
    is_exact: bool,
    sample: Sample<F>,
    /// `None` while every row is kept.
    sampler: Option<Sampler>,
}

impl<F: Float> Summary<F> {
    /// A summary of no rows, with room for 65,536. The first rows decide the number of columns.
    pub fn new() -> Self {
        Self {
            capacity: DEFAULT_CAPACITY,
            draw: sampler::first_draw(DEFAULT_SEED),
            rows_seen: 0,
            total_weight: 0.0,
            is_exact: true,
            sample: Sample::new(0),
            sampler: None,
        }
    }

    /// The most rows to hold: at least 64, and best 250 or more for each cluster expected.
    ///
    /// Memory grows only as rows come. Thinning them takes up to about as much again for a moment.
    #[must_use]
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Seeds the choice of rows. Summaries that are to be merged may share a seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        let draw = sampler::first_draw(seed);
        Self { draw, ..self }
    }

    /// Takes in `chunk`, which has one row a point and any strides, and may have no rows.
    ///
    /// # Errors
    /// If it is not finite or has another number of columns than earlier rows, or the capacity is
    /// out of range. The summary is then unchanged. An error counts rows within the chunk.
    /// If memory runs out, part of the chunk may have been taken in.
    pub fn update(&mut self, chunk: &ArrayRef2<F>) -> Result<()> {
        blocks::under_lock(|| self.take(chunk, None))
    }

    /// As [`update`](Self::update), with each row counting as many times as its weight. Rows of
    /// weight zero influence nothing, and may make up the whole chunk.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite and not negative, or their total passes 10²⁹⁰.
    pub fn update_weighted(&mut self, chunk: &ArrayRef2<F>, weights: &ArrayRef1<F>) -> Result<()> {
        let weights = match checked_weights(weights, chunk.nrows()) {
            Err(Error::ZeroWeights) => vec![0.0; chunk.nrows()],
            weights => weights?,
        };
        blocks::under_lock(|| self.take(chunk, Some(&weights)))
    }

    /// Takes in the rows that `other` stands for. The capacity stays this summary's.
    ///
    /// # Errors
    /// If the two have different numbers of columns, or as [`update_weighted`](Self::update_weighted).
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let (mut here, mut there) = (Summary::new(), Summary::new());
    /// here.update(&array![[0.0], [2.0]])?;
    /// there.update(&array![[10.0]])?;
    /// here.merge(&there)?;
    /// assert_eq!(here.fit(&KMeans::new(), 2)?.inertia(), 2.0);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if other.rows_seen == 0 {
            return Ok(());
        }
        let total_weight = self.total_weight + other.total_weight;
        self.check_room(other.sample.dim, total_weight)?;
        self.is_exact &= other.is_exact;
        blocks::under_lock(|| self.offer(&other.rows(), Some(&other.sample.weights)))?;
        self.record_totals(other.rows_seen, total_weight);
        Ok(())
    }

    /// Finds k, and the centres, with any estimator.
    ///
    /// The result's weights and inertias estimate those of all the rows. Its labels and sizes are
    /// those of [`rows`](Self::rows).
    ///
    /// # Errors
    /// If the summary has no rows, or the estimator fails.
    pub fn estimate(&self, estimator: &(impl KEstimator<F> + ?Sized)) -> Result<Estimate<F>> {
        let remark = (!self.is_exact).then(|| {
            let (held, seen) = (self.sample.len(), self.rows_seen);
            format!("This is from a summary, which holds {held} of {seen} rows.")
        });
        let found = self.on_rows(|data, rows| estimator.search(data)?.restore(data, rows))?;
        Ok(found.with_remarks(remark))
    }

    /// Fits `k` centres with any clusterer. The result reads like that of [`estimate`](Self::estimate).
    ///
    /// # Errors
    /// If the summary holds fewer than `k` distinct rows, or the clusterer fails.
    pub fn fit(&self, clusterer: &(impl Clusterer<F> + ?Sized), k: usize) -> Result<Clustering<F>> {
        self.on_rows(|data, rows| checked_clustering(clusterer, data, k)?.restore(data, rows))
    }

    /// Runs `job` on the rows that are held: checked and weighted, and as they are.
    fn on_rows<T>(
        &self,
        job: impl FnOnce(&Dataset<'_, F>, &ArrayRef2<F>) -> Result<T>,
    ) -> Result<T> {
        let rows = self.rows();
        blocks::under_lock(|| job(&Dataset::with_weights(&rows, self.wide_weights())?, &rows))
    }

    /// The rows that are held. They serve for pictures and metrics too.
    pub fn rows(&self) -> ArrayView2<'_, F> {
        self.sample.view()
    }

    /// The weight that each of [`rows`](Self::rows) stands for. They add up to the total weight.
    pub fn weights(&self) -> Array1<F> {
        let narrow = |weight| {
            F::nearest(weight)
                .max(F::min_positive_value())
                .min(F::max_value())
        };
        self.wide_weights().into_iter().map(narrow).collect()
    }

    fn wide_weights(&self) -> Vec<f64> {
        let weights = &self.sample.weights;
        if self.is_exact {
            return weights.clone();
        }
        let held: f64 = weights.iter().sum();
        let scaled = |weight: &f64| (weight / held * self.total_weight).max(f64::from_bits(1));
        weights.iter().map(scaled).collect()
    }

    /// How many rows of positive weight were taken in, here or by summaries that were merged.
    pub fn rows_seen(&self) -> u64 {
        self.rows_seen
    }

    /// Their total weight: their number, if they were not weighted.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// Whether nothing was left out. That holds while there are no more rows than the capacity, and
    /// for any number of rows of which no more than three quarters of the capacity are distinct.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    fn take(&mut self, chunk: &ArrayRef2<F>, weights: Option<&[f64]>) -> Result<()> {
        if chunk.nrows() == 0 {
            return Ok(());
        }
        let (rows, _) = checked_rows(chunk)?;
        let total_weight = weights.map_or(self.total_weight + rows.len() as f64, |weights| {
            weights.iter().fold(self.total_weight, |sum, w| sum + w)
        });
        self.check_room(rows.dim(), total_weight)?;
        match weights {
            Some(weights) if weights.contains(&0.0) => {
                let kept: Vec<usize> = (0..rows.len()).filter(|&row| weights[row] > 0.0).collect();
                let weights: Vec<f64> = kept.iter().map(|&row| weights[row]).collect();
                self.offer(&rows.select(&kept).view(), Some(&weights))?;
                self.record_totals(kept.len() as u64, total_weight);
            }
            _ => {
                self.offer(&rows.view(), weights)?;
                self.record_totals(rows.len() as u64, total_weight);
            }
        }
        Ok(())
    }

    /// Checks that rows of `dim` columns can be added, which would bring the weight to `total_weight`.
    fn check_room(&self, dim: usize, total_weight: f64) -> Result<()> {
        check_capacity(self.capacity)?;
        let expected = self.sample.dim;
        if self.sample.len() > 0 && dim != expected {
            return Err(Error::ColumnMismatch {
                expected,
                found: dim,
            });
        }
        require(
            total_weight <= MAX_WEIGHT,
            "the total weight",
            total_weight,
            "at most 1e290",
        )
    }

    fn record_totals(&mut self, rows: u64, total_weight: f64) {
        self.rows_seen = self.rows_seen.saturating_add(rows);
        self.total_weight = total_weight;
    }

    /// Offers checked, row-major rows of positive weight to the sample.
    fn offer(&mut self, rows: &ArrayRef2<F>, weights: Option<&[f64]>) -> Result<()> {
        let (len, dim) = rows.dim();
        let values = rows.as_slice().expect("checked rows are row-major");
        if self.sample.len() == 0 && len > 0 {
            self.sample = Sample::new(dim);
            // Summaries that share a seed must not keep the rows at the same places.
            let first_row: Vec<f64> = values[..dim].iter().map(|&value| value.into()).collect();
            self.draw = hash_row(&first_row, self.draw);
        }
        blocks::in_pool(sampler::work(len, dim), || {
            let mut start = 0;
            while start < len {
                // The rest of a batch is sampled again when the sampler changes. So no batch is
                // longer than the sample, which each change passes over anyway.
                let end = len.min(start + self.capacity.min(DEFAULT_CAPACITY));
                let weights = weights.map(|weights| &weights[start..end]);
                start += self.fill(&values[start * dim..end * dim], weights)?;
            }
            Ok(())
        })
    }

    /// Samples rows until one overfills the sample. Returns how many it went through.
    fn fill(&mut self, batch: &[F], weights: Option<&[f64]>) -> Result<usize> {
        let dim = self.sample.dim;
        let mut len = batch.len() / dim;
        let mut kept: Vec<(usize, f64)> = match (&self.sampler, weights) {
            (Some(sampler), _) => sampler.select(batch, dim, weights, self.draw),
            (None, Some(weights)) => weights.iter().copied().enumerate().collect(),
            (None, None) => (0..len).map(|row| (row, 1.0)).collect(),
        };
        let room = self.capacity.saturating_sub(self.sample.len());
        if let Some(&(overfilling, _)) = kept.get(room) {
            kept.truncate(room + 1);
            len = overfilling + 1;
        }
        self.sample.extend(batch, &kept, self.capacity + 1)?;
        self.draw = self.draw.wrapping_add(len as u64);
        if kept.len() > room {
            self.make_room()?;
        }
        Ok(len)
    }

    /// Frees at least a quarter of the capacity: by merging equal rows if that is enough, and
    /// otherwise by thinning the sample to half the capacity.
    fn make_room(&mut self) -> Result<()> {
        ensure_memory::<[u8; SCRATCH]>(self.sample.len())?;
        self.sample.merge_equal_rows();
        while self.sample.len() > self.capacity - self.capacity / 4 {
            let (sampler, kept) = Sampler::fit(&self.sample, self.capacity / 2, self.draw)?;
            self.draw = self.draw.wrapping_add(self.sample.len() as u64);
            if !kept.is_empty() {
                self.sample.keep(kept);
                (self.sampler, self.is_exact) = (Some(sampler), false);
            }
        }
        Ok(())
    }
}

impl<F: Float> Default for Summary<F> {
    fn default() -> Self {
        Self::new()
    }
}

fn check_capacity(capacity: usize) -> Result<()> {
    let is_valid = (MIN_CAPACITY..MAX_ROWS).contains(&capacity);
    require(
        is_valid,
        "capacity",
        capacity as f64,
        "at least 64, and below MAX_ROWS",
    )
}

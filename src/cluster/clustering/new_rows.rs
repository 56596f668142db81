//! What a fitted model says about any rows.

use ndarray::{Array2, ArrayRef1, ArrayRef2};

use super::assemble::cluster_sums;
use super::sites::Anchors;
use super::{Clustering, ZeroRows};
use crate::data::{Float, Points, Transform, bring_into_range, checked_rows, checked_weights};
use crate::error::{Error, Result, ensure_memory};
use crate::kernel::pairwise::Panel;
use crate::kernel::{Packed, Rows, blocks};
use crate::lloyd::flat;

impl<F: Float> Clustering<F> {
    /// The cluster of each row of `data`: that of its nearest [anchor](Self::anchors), or of the
    /// first where several are as near.
    ///
    /// # Errors
    /// If `data` is not finite or has another number of columns than the model, or if a
    /// [`Cosine`](crate::adapt::Cosine) model is given a row of zeros.
    pub fn predict(&self, data: &ArrayRef2<F>) -> Result<Vec<usize>> {
        self.label_rows(data, ZeroRows::Refuse)
    }

    /// The distance, not squared, from each row of `data` to each centre: an n × k table.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the table does not fit in memory or a distance is
    /// beyond the range of `F`.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let centres = array![[0.0, 0.0], [3.0, 4.0]];
    /// let model = Lloyd::new().init(Given::new(centres.clone())).fit(&centres, 2)?;
    /// assert_eq!(model.distances(&array![[3.0, 0.0], [0.0, 0.0]])?, array![[3.0, 4.0], [0.0, 5.0]]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn distances(&self, data: &ArrayRef2<F>) -> Result<Array2<F>> {
        let rows = self.working_rows(data, |_| true)?;
        let (len, dim, k) = (rows.len(), rows.dim(), self.k());
        ensure_memory::<F>(len.saturating_mul(k))?;
        let centres = Panel::new(&rows, flat(&self.centres.working));
        let exponent = -Transform::exponent(&self.transforms);

        let mut table = vec![F::zero(); len * k];
        let block = (16_384 / k).clamp(12, blocks::rows_per_block(dim, k));
        let parts = blocks::ranges(len, block).zip(table.chunks_mut(block * k));
        let are_finite = blocks::map(parts, 4 * blocks::work(len, dim, k), |(range, table)| {
            let mut distances = centres.distances(range);
            if exponent != 0 {
                for distance in &mut distances {
                    *distance = libm::scalbn(*distance, exponent);
                }
            }
            let mut is_finite = true;
            for (entry, distance) in table.iter_mut().zip(distances) {
                *entry = F::nearest(distance);
                is_finite &= entry.is_finite();
            }
            is_finite
        });
        if are_finite.contains(&false) {
            return Err(Error::Overflow);
        }
        Ok(Array2::from_shape_vec((len, k), table).expect("there are k distances a row"))
    }

    /// The [`inertia`](Self::inertia) that `data` has under this model, so lower is better.
    /// scikit-learn's `score` is its negative.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the sum overflows.
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = KMeans::new().fit(&array![[0.0], [10.0]], 2)?;
    /// assert_eq!(model.score(&array![[1.0], [8.0]])?, 5.0);
    /// assert_eq!(model.score_weighted(&array![[1.0], [8.0]], &array![3.0, 1.0])?, 7.0);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn score(&self, data: &ArrayRef2<F>) -> Result<f64> {
        self.inertia_of(&Points::new(self.working_rows(data, |_| true)?, None), 0)
    }

    /// As [`score`](Self::score), with each row counting as many times as its weight.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite, non-negative and not all zero.
    pub fn score_weighted(&self, data: &ArrayRef2<F>, weights: &ArrayRef1<F>) -> Result<f64> {
        let weights = checked_weights(weights, data.nrows())?;
        let is_counted = |row: usize| weights[row] > 0.0;
        let mut scaled = weights.clone();
        let exponent = bring_into_range(&mut scaled);
        let points = Points::new(self.working_rows(data, is_counted)?, Some(scaled.into()));
        if weights.contains(&0.0) {
            let counted: Vec<usize> = (0..points.len()).filter(|&row| is_counted(row)).collect();
            return self.inertia_of(&points.select(&counted), exponent);
        }
        self.inertia_of(&points, exponent)
    }

    /// `data` in the space that the model measures in: standard scores under
    /// [`Standardized`](crate::adapt::Standardized), unit vectors under
    /// [`Cosine`](crate::adapt::Cosine), and otherwise a copy. Use it to score or draw the rows as
    /// the model sees them. scikit-learn's `transform` is [`distances`](Self::distances).
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    ///
    /// ```
    /// use kfind::{ndarray::array, prelude::*};
    ///
    /// let model = Standardized::new(KMeans::new()).fit(&array![[0.0, 100.0], [2.0, 300.0]], 2)?;
    /// assert_eq!(model.transform(&array![[3.0, 200.0]])?, array![[2.0, 0.0]]);
    /// # Ok::<(), kfind::Error>(())
    /// ```
    pub fn transform(&self, data: &ArrayRef2<F>) -> Result<Array2<F>> {
        // A final rescaling only keeps squares in range, and every result undoes it.
        let visible = self.transforms.iter().rposition(|map| !map.keeps_units());
        let transforms = &self.transforms[..visible.map_or(0, |last| last + 1)];
        let rows = self.checked_rows(data)?;
        ensure_memory::<F>(data.len())?;
        let rows = transformed::<F>(transforms, rows, 0, |_| true)?;
        Ok(rows.view().to_owned())
    }

    pub(super) fn label_rows(
        &self,
        data: &ArrayRef2<F>,
        zero_rows: ZeroRows,
    ) -> Result<Vec<usize>> {
        let label = |rows: Rows<'_>| match Packed::suits(&rows, self.anchors().nrows()) {
            true => self.label_few(&rows),
            false => self.label(&Points::new(rows, None)),
        };
        if self.transforms.is_empty() {
            return Ok(label(self.checked_rows(data)?));
        }
        let block = blocks::rows_per_block(data.ncols(), 0).min(4096);
        self.map_blocks(data, block, zero_rows, label)
    }

    /// Joins what `job` gives for each `block` rows of `data`, in working coordinates. A block stays
    /// in cache, and no copy of all the rows is needed.
    pub(super) fn map_blocks<T: Send>(
        &self,
        data: &ArrayRef2<F>,
        block: usize,
        zero_rows: ZeroRows,
        job: impl Fn(Rows<'_>) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let rows = self.checked_rows(data)?;
        let (len, dim, values) = (rows.len(), rows.dim(), rows.view::<F>());
        let values = values.as_slice().expect("checked rows are row-major");
        let work = blocks::work(len, 2 * dim, self.anchors().nrows());
        let is_counted = |_| zero_rows == ZeroRows::Refuse;
        let parts = blocks::map(blocks::ranges(len, block), work, |range| {
            let rows = Rows::new(&values[range.start * dim..range.end * dim], dim);
            transformed::<F>(&self.transforms, rows, range.start, is_counted).map(&job)
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        let mut joined = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        parts.into_iter().for_each(|part| joined.extend(part));
        Ok(joined)
    }

    /// `data`, checked, in the coordinates that distances are measured in. A row of zeros is
    /// refused only if it `is_counted`.
    pub(crate) fn working_rows<'a>(
        &self,
        data: &'a ArrayRef2<F>,
        is_counted: impl Fn(usize) -> bool,
    ) -> Result<Rows<'a>> {
        let rows = self.checked_rows(data)?;
        if !self.transforms.is_empty() {
            ensure_memory::<F>(data.len())?;
        }
        transformed::<F>(&self.transforms, rows, 0, is_counted)
    }

    pub(super) fn check_width(&self, data: &ArrayRef2<F>) -> Result<()> {
        if data.ncols() != self.centroids().ncols() {
            return Err(Error::ColumnMismatch {
                expected: self.centroids().ncols(),
                found: data.ncols(),
            });
        }
        Ok(())
    }

    fn checked_rows<'a>(&self, data: &'a ArrayRef2<F>) -> Result<Rows<'a>> {
        self.check_width(data)?;
        if data.nrows() == 0 {
            return Ok(Rows::new(Vec::<F>::new(), data.ncols()));
        }
        Ok(checked_rows(data)?.0)
    }

    pub(super) fn label(&self, points: &Points<'_>) -> Vec<usize> {
        let mut labels = points.nearest(flat(&self.anchor_sites().working));
        if let Some(Anchors { owners, .. }) = &self.anchors {
            labels.iter_mut().for_each(|label| *label = owners[*label]);
        }
        labels
    }

    fn label_few(&self, rows: &Rows<'_>) -> Vec<usize> {
        let (owners, mut labels) = (self.anchor_labels(), Vec::with_capacity(rows.len()));
        let search = self.anchor_sites().neighbours(rows, &owners, 1);
        search.visit(0..rows.len(), &mut |_, nearest| {
            labels.push(nearest[0].cluster)
        });
        labels
    }

    /// The weights of `points` are the caller's times 2 to the `weight_exponent`.
    fn inertia_of(&self, points: &Points<'_>, weight_exponent: i32) -> Result<f64> {
        let labels = self.label(points);
        let inertias = cluster_sums(points, &self.centres.working, &labels).inertias;
        let inertia = self.in_units(inertias.iter().sum(), weight_exponent);
        let is_finite = inertia.is_finite();
        is_finite.then_some(inertia).ok_or(Error::Overflow)
    }
}

/// `rows` after `transforms`. The first of them is the caller's row `first`.
fn transformed<'a, F: Float>(
    transforms: &[Transform],
    mut rows: Rows<'a>,
    first: usize,
    is_counted: impl Fn(usize) -> bool,
) -> Result<Rows<'a>> {
    for transform in transforms {
        let unmappable = transform.unmappable(&rows.view::<F>());
        if let Some(row) = unmappable
            .into_iter()
            .map(|row| first + row)
            .find(|&row| is_counted(row))
        {
            return Err(Error::ZeroRow { row });
        }
        rows = transform.apply_to_rows::<F>(&rows);
    }
    Ok(rows)
}

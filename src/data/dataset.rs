//! The validated view that plug-ins receive.

use std::borrow::Cow;
use std::marker::PhantomData;

use ndarray::{Array2, ArrayRef1, ArrayRef2, ArrayView2};

use super::float::Float;
use super::points::Points;
use super::progress::{Observer, Progress};
use super::transform::Transform;
use super::validate::{SAFE_MAGNITUDE, checked_centres, checked_rows, checked_weights};
use crate::error::{Error, Result, ensure_memory};
use crate::kernel::Rows;

/// Rows and weights that have been checked, as every plug-in receives them.
///
/// A plug-in can rely on at least one row and one column, finite values, row-major order, and
/// positive weights. To that end rows of weight zero are left out, and `f64` data or weights
/// beyond 10^±30 are scaled by a power of two. A plug-in answers for the rows that it sees here;
/// `fit` and `estimate` carry the answer back to the caller's rows and units.
///
/// Row-major input is borrowed, not copied. Search indexes are built at most once for a `Dataset`,
/// so one that is kept and passed to [`Clusterer::cluster`](crate::cluster::Clusterer::cluster)
/// makes further fits cheaper.
///
/// ```
/// use kfind::{Dataset, ndarray::array};
///
/// let (rows, weights) = (array![[1.0, 2.0], [3.0, 4.0], [1.0, 2.0]], array![1.0, 0.0, 5.0]);
/// let data = Dataset::weighted(&rows, &weights)?;
/// assert_eq!((data.nrows(), data.ncols(), data.weight(1)), (2, 2, 5.0));
/// assert_eq!(data.count_distinct(10), 1);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Debug)]
pub struct Dataset<'a, F> {
    points: Points<'a>,
    /// The maps that led from the caller's rows to these, in order.
    transforms: Vec<Transform>,
    /// The caller's rows, if these are only rescaled. Rescaling can flush their small values to zero.
    unscaled: Option<Rows<'a>>,
    /// The weights are the caller's times 2 to this power.
    weight_exponent: i32,
    /// The caller's rows of weight zero, in rising order.
    left_out: Vec<usize>,
    float: PhantomData<F>,
}

impl<'a, F: Float> Dataset<'a, F> {
    /// Checks `data`, which has one row a point and any strides.
    ///
    /// # Errors
    /// If it is empty, past [`MAX_ROWS`](crate::MAX_ROWS) or [`MAX_COLUMNS`](crate::MAX_COLUMNS),
    /// or holds a NaN or an infinity.
    pub fn new(data: &'a ArrayRef2<F>) -> Result<Self> {
        let (rows, is_moderate) = checked_rows(data)?;
        Self::in_range(Points::new(rows, None), is_moderate)
    }

    /// Checks `data` and one weight for each of its rows.
    ///
    /// # Errors
    /// As [`new`](Self::new), and if a weight is negative or not finite, or all are zero.
    pub fn weighted(data: &'a ArrayRef2<F>, weights: &ArrayRef1<F>) -> Result<Self> {
        let checked = checked_rows(data)?;
        Self::from_checked(checked, checked_weights(weights, data.nrows())?)
    }

    /// As [`weighted`](Self::weighted), for weights that are known to be valid.
    pub(crate) fn with_weights(data: &'a ArrayRef2<F>, weights: Vec<f64>) -> Result<Self> {
        Self::from_checked(checked_rows(data)?, weights)
    }

    fn from_checked(
        (mut rows, is_moderate): (Rows<'a>, bool),
        mut weights: Vec<f64>,
    ) -> Result<Self> {
        let mut left_out = Vec::new();
        if weights.contains(&0.0) {
            let kept: Vec<usize>;
            (kept, left_out) = (0..rows.len()).partition(|&row| weights[row] > 0.0);
            ensure_memory::<F>(kept.len() * rows.dim())?;
            rows = rows.select(&kept);
            weights.retain(|&weight| weight > 0.0);
        }
        Ok(Self {
            weight_exponent: bring_into_range(&mut weights),
            left_out,
            ..Self::in_range(Points::new(rows, Some(weights.into())), is_moderate)?
        })
    }

    fn in_range(points: Points<'a>, is_moderate: bool) -> Result<Self> {
        let data = Self {
            points,
            transforms: Vec::new(),
            unscaled: None,
            weight_exponent: 0,
            left_out: Vec::new(),
            float: PhantomData,
        };
        match Transform::rescaling::<F>(data.points.rows(), is_moderate) {
            Some(rescale) => {
                let scaled = data.transformed(rescale)?;
                let unscaled = Some(data.points.into_rows());
                Ok(Self { unscaled, ..scaled })
            }
            None => Ok(data),
        }
    }

    /// A copy of this data in other coordinates.
    pub(crate) fn transformed(&self, transform: Transform) -> Result<Self> {
        ensure_memory::<F>(self.nrows() * self.ncols())?;
        // Directions are taken from the caller's origin, which rescaling may have moved.
        if let (Transform::Normalize, [rescale @ Transform::Rescale { .. }]) =
            (&transform, self.transforms())
        {
            let rows = self.unscaled.clone().unwrap_or_else(|| {
                let (values, _) = rescale.invert(&self.view()).into_raw_vec_and_offset();
                Rows::new(values, self.ncols())
            });
            let mut unscaled = self.with_rows(rows);
            unscaled.transforms.clear();
            return unscaled.transformed(transform);
        }
        if let Some(&row) = transform.unmappable(&self.view()).first() {
            let row = self.callers_row(row);
            return Err(Error::ZeroRow { row });
        }
        let mut data = self.with_rows(transform.apply_to_rows::<F>(self.points.rows()));
        data.points.is_spherical = transform == Transform::Normalize;
        data.transforms.push(transform);
        Ok(data)
    }

    /// The same data, reporting to `observer` instead.
    pub(crate) fn observed_by<'b>(&'b self, observer: &'b dyn Observer) -> Dataset<'b, F> {
        let mut points = self.points.borrowed();
        points.observer = Some(observer);
        Dataset {
            unscaled: self.unscaled.as_ref().map(Rows::borrowed),
            left_out: self.left_out.clone(),
            ..self.with_points(points)
        }
    }

    /// Other values for the same rows.
    fn with_rows(&self, rows: Rows<'a>) -> Self {
        let weights = self.weights().map(|weights| weights.to_vec().into());
        Self {
            left_out: self.left_out.clone(),
            ..self.with_points(self.points.derive(rows, weights))
        }
    }

    /// Other points of type `F` in the same coordinates, such as a sample of these.
    pub(crate) fn with_points<'b>(&self, points: Points<'b>) -> Dataset<'b, F> {
        Dataset {
            points,
            transforms: self.transforms.clone(),
            unscaled: None,
            weight_exponent: self.weight_exponent,
            left_out: Vec::new(),
            float: PhantomData,
        }
    }

    /// The caller's rows of weight zero, in rising order.
    pub(crate) fn left_out(&self) -> &[usize] {
        &self.left_out
    }

    /// Where a row stands among the caller's, which include those of weight zero.
    fn callers_row(&self, row: usize) -> usize {
        let skip = |row, &left_out| row + usize::from(left_out <= row);
        self.left_out.iter().fold(row, skip)
    }

    /// `labels` for these rows, from one for each of them or one for each of the caller's.
    pub(crate) fn own_labels<'l>(&self, labels: &'l [usize]) -> Cow<'l, [usize]> {
        if self.left_out.is_empty() || labels.len() != self.nrows() + self.left_out.len() {
            return labels.into();
        }
        let kept = (0..labels.len()).filter(|row| self.left_out.binary_search(row).is_err());
        kept.map(|row| labels[row]).collect()
    }

    /// A copy of the given rows with their weights, for methods that work on part of the data.
    ///
    /// # Errors
    /// If `rows` is empty or names a row that does not exist.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let last = *rows.iter().max().ok_or(Error::NoRows)?;
        crate::error::require(
            last < self.nrows(),
            "a selected row",
            last as f64,
            "below the number of rows",
        )?;
        Ok(Self {
            unscaled: self.unscaled.as_ref().map(|all| all.select(rows)),
            ..self.with_points(self.points.select(rows))
        })
    }

    /// The rows.
    pub fn view(&self) -> ArrayView2<'_, F> {
        self.points.rows().view()
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.points.len()
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.points.dim()
    }

    /// One positive weight a row, or `None` if the data is unweighted.
    pub fn weights(&self) -> Option<&[f64]> {
        self.points.weights()
    }

    /// The weight of one row: 1 if the data is unweighted.
    ///
    /// # Panics
    /// Like any indexing, if `row` is out of bounds.
    pub fn weight(&self, row: usize) -> f64 {
        assert!(row < self.nrows(), "there is no row {row}");
        self.points.weight(row)
    }

    /// The number of distinct rows, which is the largest possible k, counted no further than `limit`.
    pub fn count_distinct(&self, limit: usize) -> usize {
        self.points.distinct(0..self.nrows()).take(limit).count()
    }

    /// Tells the job's [`Observer`](crate::Observer), if it has one, of a step.
    ///
    /// # Errors
    /// [`Error::Cancelled`] if the observer asks to stop.
    pub fn report(&self, progress: Progress) -> Result<()> {
        self.points.report(progress)
    }

    pub(crate) fn points(&self) -> &Points<'a> {
        &self.points
    }

    pub(crate) fn transforms(&self) -> &[Transform] {
        &self.transforms
    }

    /// The nearest of `centres` for each row, the lowest on a tie.
    ///
    /// # Errors
    /// If there are no centres, or they are not finite or not as wide as the data.
    pub fn nearest(&self, centres: &ArrayRef2<F>) -> Result<Vec<usize>> {
        let centres = self.checked_centres(centres)?;
        Ok(self.points.nearest(&centres.into_raw_vec_and_offset().0))
    }

    /// Points in the units of the caller of `fit`, such as centres among a plug-in's options, in
    /// the units of these rows. The two differ under [`adapt`](crate::adapt), and for extreme values.
    ///
    /// # Errors
    /// If there are no points, or they are not finite or not as wide as the data.
    pub fn to_working_units(&self, points: &ArrayRef2<F>) -> Result<Array2<F>> {
        self.checked_centres(points)?;
        let apply = |points: Array2<F>, transform: &Transform| transform.apply(&points);
        Ok(self.transforms.iter().fold(points.to_owned(), apply))
    }

    /// At least one finite centre that is as wide as the rows, widened.
    pub(crate) fn checked_centres(&self, centres: &ArrayRef2<F>) -> Result<Array2<f64>> {
        match centres.nrows() {
            0 => Err(Error::ZeroClusters),
            k => checked_centres(centres, (k, self.ncols())),
        }
    }

    /// A weighted sum of squared distances in the caller's units.
    pub(crate) fn restore_inertia(&self, inertia: f64) -> Result<f64> {
        self.restore_sum(inertia, 2 * Transform::exponent(&self.transforms))
    }

    /// A weighted sum of terms that are 2 to the `exponent` too large, for the caller's weights.
    pub(crate) fn restore_sum(&self, sum: f64, exponent: i32) -> Result<f64> {
        let sum = libm::scalbn(sum, -exponent - self.weight_exponent);
        sum.is_finite().then_some(sum).ok_or(Error::Overflow)
    }
}

/// Scales positive weights so that sums and products of them are safe, and raises any that is then
/// below 10⁻¹²⁰ to that. Returns the power of two.
pub(crate) fn bring_into_range(weights: &mut [f64]) -> i32 {
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let is_safe = (SAFE_MAGNITUDE.recip()..SAFE_MAGNITUDE).contains(&heaviest);
    let exponent = if is_safe { 0 } else { -libm::ilogb(heaviest) };
    for weight in weights {
        if !is_safe {
            *weight = libm::scalbn(*weight, exponent);
        }
        *weight = weight.max(SAFE_MAGNITUDE.powi(-4));
    }
    exponent
}

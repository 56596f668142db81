//! The location and spread of columns, and the axes of greatest spread.

use std::f64::consts::FRAC_1_SQRT_2;

use ndarray::{Array1, Array2, ArrayRef2, Axis};

use super::float::Float;
use super::points::Points;
use super::rng::{DEFAULT_SEED, Rng};
use super::validate::SAFE_MAGNITUDE;
use crate::kernel::{Rows, blocks};

/// A value, and the weight of its row.
type Cell = (f64, f64);

/// The weighted mean and standard deviation of each column.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Columns {
    pub means: Vec<f64>,
    /// Zero for a column that is constant but for rounding.
    pub spreads: Vec<f64>,
}

impl Columns {
    pub(crate) fn of(points: &Points<'_>) -> Self {
        let (means, total) = (means(points), points.total_weight());
        let average = |sums: Vec<f64>| sums.into_iter().map(|sum| sum / total).collect::<Vec<_>>();

        // Squares are taken in each column's own unit, in which they cannot underflow.
        let units = average(sum_columns(points, |column, value| {
            (value - means[column]).abs()
        }));
        let gains: Vec<f64> = units
            .iter()
            .map(|unit| unit.max(f64::MIN_POSITIVE).recip())
            .collect();
        let variances = average(sum_columns(points, |column, value| {
            ((value - means[column]) * gains[column]).powi(2)
        }));
        let spreads = (0..points.dim()).map(|column| {
            let spread = variances[column].sqrt() / gains[column];
            let is_constant = spread <= 2.0 * f64::EPSILON * means[column].abs();
            if is_constant { 0.0 } else { spread }
        });
        Self {
            spreads: spreads.collect(),
            means,
        }
    }

    /// As [`Self::of`], but where wild cells make up most of a column's variance, its mean and
    /// spread are those of its other cells. `F` is the type of the rows.
    pub(crate) fn without_wild_cells<F: Float>(points: &Points<'_>) -> Self {
        /// Wild cells with half the variance give a kurtosis of about 7.5 at the least. One pass
        /// thus spares most columns a sort.
        const SUSPECT_KURTOSIS: f64 = 6.0;

        let mut columns = Self::of(points);
        let fourth_powers = sum_columns(points, |column, value| {
            ((value - columns.means[column]) / columns.spreads[column]).powi(4)
        });
        let suspects = (0..points.dim()).filter(|&column| {
            let kurtosis = fourth_powers[column] / points.total_weight();
            columns.spreads[column] > 0.0 && kurtosis > SUSPECT_KURTOSIS
        });
        let (len, rows) = (points.len(), points.rows().view::<F>());
        let measured = blocks::map(suspects, blocks::work(len, points.dim(), 0), |column| {
            let cells = (0..len).map(|row| (rows[[row, column]].into(), points.weight(row)));
            let (values, weights): (Vec<_>, Vec<_>) = tame_cells(cells.collect()).unzip();
            let tame = Points::new(Rows::new(values, 1), Some(weights.into()));
            drop(points.report_work(blocks::work(len, 1, 0)));
            (column, Self::of(&tame))
        });
        for (column, tame) in measured {
            // The thin end of a skewed column adds less than that, and belongs to it.
            if tame.spreads[0] > 0.0 && tame.spreads[0] < FRAC_1_SQRT_2 * columns.spreads[column] {
                columns.means[column] = tame.means[0];
                // The scores of the wild cells must still be in range.
                let least = columns.spreads[column] / SAFE_MAGNITUDE;
                columns.spreads[column] = tame.spreads[0].max(least);
            }
        }
        columns
    }
}

/// The weighted mean of each column. Sums start amid the rows, so a far origin costs no digits.
fn means(points: &Points<'_>) -> Vec<f64> {
    let (origin, total) = (points.rows().origin(), points.total_weight());
    let sums = sum_columns(points, |column, value| value - origin[column]);
    origin
        .iter()
        .zip(sums)
        .map(|(origin, sum)| origin + sum / total)
        .collect()
}

/// Those of a column's cells that are not far beyond its bulk.
fn tame_cells(mut cells: Vec<Cell>) -> impl Iterator<Item = Cell> {
    /// The share of the weight at each end that is not part of the bulk, and so may be wild.
    const TAIL: f64 = 0.05;
    /// How far a cell may lie from the bulk, in widths of that: 15 deviations from a normal mean.
    const REACH: f64 = 4.0;

    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let median = quantile(cells.iter(), 0.5).unwrap_or_default();
    // A value that fills most of a column says nothing of its scale. Were it counted, the few cells
    // that vary in a sparse or 0/1 column would all be wild.
    let varying = cells.iter().filter(|cell| cell.0 != median);
    let low = quantile(varying.clone(), TAIL).map_or(median, |low| low.min(median));
    let high = quantile(varying.rev(), TAIL).map_or(median, |high| high.max(median));
    let reach = REACH * (high - low);
    let is_tame = move |cell: &Cell| (low - reach..=high + reach).contains(&cell.0);
    cells.into_iter().filter(is_tame)
}

/// The value at which `cells`, in their order, pass `share` of their weight.
fn quantile<'a>(mut cells: impl Iterator<Item = &'a Cell> + Clone, share: f64) -> Option<f64> {
    let goal = share * cells.clone().map(|cell| cell.1).sum::<f64>();
    let mut passed = 0.0;
    cells.find_map(|&(value, weight)| {
        passed += weight;
        (passed > goal).then_some(value)
    })
}

/// For each column, the weighted sum of `term(column, value)`.
fn sum_columns(points: &Points<'_>, term: impl Fn(usize, f64) -> f64 + Sync) -> Vec<f64> {
    let (len, dim) = (points.len(), points.dim());
    let ranges = blocks::ranges(len, blocks::rows_per_block(dim, 0));
    let parts = blocks::map(ranges, blocks::work(len, dim, 0), |range| {
        let (mut sums, mut values) = (vec![0.0; dim], Vec::with_capacity(dim));
        for row in range {
            values.clear();
            points.rows().append_row(row, &mut values);
            let weight = points.weight(row);
            for (column, (sum, &value)) in sums.iter_mut().zip(&values).enumerate() {
                *sum += weight * term(column, value);
            }
        }
        sums
    });
    (0..dim)
        .map(|column| parts.iter().map(|sums| sums[column]).sum())
        .collect()
}

/// All of `0..len`, or a fixed random choice of `limit` of them in rising order.
pub(crate) fn spot_check(len: usize, limit: usize) -> Vec<usize> {
    let mut rng = Rng::new(DEFAULT_SEED);
    let count = len.min(limit);
    let start = |stratum: usize| (stratum as u64 * len as u64 / count as u64) as usize;
    (0..count)
        .map(|stratum| start(stratum) + rng.index(start(stratum + 1) - start(stratum)))
        .collect()
}

/// The directions in which points spread most, and the point that they pass through.
#[derive(Clone, Debug)]
pub(crate) struct PrincipalAxes {
    pub mean: Array1<f64>,
    /// Orthogonal unit rows, the widest first. Those beyond the rank of the points may be zero.
    pub axes: Array2<f64>,
}

impl PrincipalAxes {
    /// The first `count` axes of a sample of `points`, by orthogonal iteration.
    ///
    /// Axes of nearly equal spread stay mixed, and serve as well that way.
    pub(crate) fn of(points: &Points<'_>, count: usize) -> Self {
        Self::roughly(points, count, 30)
    }

    /// The same after only a few `iterations`, which find the space that the axes span.
    pub(crate) fn roughly(points: &Points<'_>, count: usize, iterations: usize) -> Self {
        const SAMPLE: usize = 2048;

        let rows = spot_check(points.len(), SAMPLE);
        let mean = Array1::from(means(points));
        let roots = Array1::from_iter(rows.iter().map(|&row| points.weight(row).sqrt()));
        let sample = (points.centres_at(&rows) - &mean) * roots.insert_axis(Axis(1));
        let reach = sample.fold(f64::MIN_POSITIVE, |reach, value| reach.max(value.abs()));
        // Directions need few digits, and products in `f32` take half the time.
        let sample = sample.mapv(|value| (value / reach) as f32);

        let mut rng = Rng::new(DEFAULT_SEED);
        let mut axes = Array2::from_shape_fn((count, points.dim()), |_| rng.uniform() - 0.5);
        for _ in 0..iterations {
            let along = axes.mapv(|value| value as f32).dot(&sample.t());
            axes = along.dot(&sample).mapv(f64::from);
            orthonormalize(&mut axes);
            drop(points.report_work(blocks::work(rows.len(), points.dim(), 2 * count)));
        }
        Self { mean, axes }
    }

    /// The coordinates of `points` along the axes.
    pub(crate) fn project(&self, points: &ArrayRef2<f64>) -> Array2<f64> {
        (&points.view() - &self.mean).dot(&self.axes.t())
    }
}

/// Gram–Schmidt, twice over. A row that shrinks again the second time was rounding noise.
fn orthonormalize(axes: &mut Array2<f64>) {
    for index in 0..axes.nrows() {
        let mut axis = axes.row(index).to_owned();
        let lengths = [(); 2].map(|()| {
            for earlier in axes.rows().into_iter().take(index) {
                let overlap = earlier.dot(&axis);
                axis.scaled_add(-overlap, &earlier);
            }
            axis.dot(&axis).sqrt()
        });
        let is_new = lengths[1].is_normal() && lengths[1] > 0.5 * lengths[0];
        let gain = if is_new { lengths[1].recip() } else { 0.0 };
        axes.row_mut(index).assign(&(axis * gain));
    }
}

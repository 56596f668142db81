//! The location and spread of columns.

use std::f64::consts::FRAC_1_SQRT_2;

use super::float::Float;
use super::points::Points;
use super::statistics::{Weighted, quantile_in_order};
use super::validate::SAFE_MAGNITUDE;
use crate::kernel::{Rows, blocks};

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
            // The tail of a skewed column is under half of its variance, and is kept.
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
pub(super) fn means(points: &Points<'_>) -> Vec<f64> {
    let (origin, total) = (points.rows().origin(), points.total_weight());
    let sums = sum_columns(points, |column, value| value - origin[column]);
    origin
        .iter()
        .zip(sums)
        .map(|(origin, sum)| origin + sum / total)
        .collect()
}

/// Those of a column's cells that are not far beyond its bulk.
fn tame_cells(mut cells: Vec<Weighted>) -> impl Iterator<Item = Weighted> {
    /// The share of the weight at each end that is not part of the bulk, and so may be wild.
    /// It is just over a twentieth, so that one cell in twenty lies outside.
    const TAIL: f64 = 0.05 + 1e-9;
    /// How far a cell may lie from the bulk, in widths of that: 15 deviations from a normal mean.
    const REACH: f64 = 4.0;

    cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let median = quantile_in_order(cells.iter(), 0.5).unwrap_or_default();
    // A value that fills most of a column says nothing of its scale. Were it counted, the few cells
    // that vary in a sparse or 0/1 column would all be wild.
    let varying = cells.iter().filter(|cell| cell.0 != median);
    let low = quantile_in_order(varying.clone(), TAIL).map_or(median, |low| low.min(median));
    let high = quantile_in_order(varying.rev(), TAIL).map_or(median, |high| high.max(median));
    let reach = REACH * (high - low);
    let is_tame = move |cell: &Weighted| (low - reach..=high + reach).contains(&cell.0);
    cells.into_iter().filter(is_tame)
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

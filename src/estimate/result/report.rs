//! The printed report.

use std::fmt;

use ndarray::ArrayRef2;

use super::Estimate;
use crate::data::columns::Columns;
use crate::data::statistics::stratified_indices;
use crate::data::{Float, Points};
use crate::kernel::squared_distance;
use crate::lloyd::centre;

impl<F: Float> fmt::Display for Estimate<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "k = {}", self.k())?;
        if let (Some(first), Some(last)) = (self.curve.first(), self.curve.last()) {
            write!(f, " (tried {} to {})", first.k, last.k)?;
        }
        if let Some(confidence) = self.confidence {
            write!(f, "\nThe answer is {confidence}.")?;
        }
        if let Some(trace) = &self.trace {
            write!(f, "\n{}", trace.decision)?;
        }
        for remark in &self.remarks {
            write!(f, "\n{remark}")?;
        }
        if self.candidates.len() > 1 {
            let others: Vec<String> = self.candidates[1..].iter().map(usize::to_string).collect();
            write!(
                f,
                "\nOther candidates, the best first: {}.",
                others.join(", ")
            )?;
        }
        if self.hit_limit {
            f.write_str("\nThe search ended at its limit, so a wider k_range may give another k.")?;
        }
        for warning in &self.warnings {
            write!(f, "\n{warning}")?;
        }
        Ok(())
    }
}

/// See [`Estimate::dominant_column`]. A large share of the variance is not enough: clusters that
/// lie along a column give it one too, although its unit is that of the others.
pub(super) fn dominant_column(
    points: &Points<'_>,
    labels: &[usize],
    centres: &ArrayRef2<f64>,
) -> Option<usize> {
    const ROWS: usize = 512;
    let mut rows = stratified_indices(points.len(), ROWS);
    // One wild cell would otherwise pass for the scale of its column.
    let remoteness =
        |row: usize| squared_distance(&points.rows().row(row), centre(centres, labels[row]));
    rows.sort_by_cached_key(|&row| remoteness(row).to_bits());
    rows.truncate(rows.len() - rows.len().div_ceil(100).min(rows.len() / 20));
    let sample = points.select(&rows);
    let spreads = Columns::of(&sample).spreads;
    let widest = (0..points.dim()).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b]))?;

    // All variances are relative to that of the widest column.
    let relative = |length: f64| (length / spreads[widest]).powi(2);
    let rest = (0..points.dim()).filter(|&column| column != widest && spreads[column] > 0.0);
    let others = rest
        .map(|column| relative(spreads[column]))
        .reduce(|a, b| a + b)?;
    if others > 1.0 / 9.0 {
        return None;
    }
    let (mut scatter, mut total) = (0.0, 0.0);
    for row in rows {
        let offset = points.rows().row(row)[widest] - centres[[labels[row], widest]];
        scatter += points.weight(row) * relative(offset);
        total += points.weight(row);
    }
    let within = scatter / total;
    let is_code = others < 1e-3 && within < 1e-4 * others;
    (is_code || within > 4.0 * others).then_some(widest)
}

//! Recognises columns that were rounded to a grid.

use super::FEW_VALUES;
use crate::data::Points;

/// Distances that differ by less than this share are the same step.
const STEP_SLACK: f64 = 0.02;

/// The most rows that are read to tell. Of wide rows, fewer are.
pub(super) const PROBES: usize = 1024;
const PROBED_VALUES: usize = 32 * PROBES;

/// What one column's values look like.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Constant,
    Continuous,
    /// On a grid of this step, with many values or a thin tail.
    Rounded(f64),
    /// A few values this far apart, none of them rare.
    Levels(f64),
}

/// The step that each column was rounded to, or 0. `rows` are distinct, and have `weights`.
pub(super) fn steps(points: &Points<'_>, rows: &[u32], weights: &[f64]) -> Vec<f64> {
    let dim = points.dim();
    if points.is_spherical {
        return vec![0.0; dim];
    }
    // A run shows the step of a sorted column, and a spread of rows that of the others.
    let half = (PROBED_VALUES / dim).clamp(PROBES / 8, PROBES) / 2;
    let run = rows.len().min(half);
    let probes: Vec<usize> = (0..run)
        .chain((run..rows.len()).step_by(rows.len().div_ceil(half)))
        .collect();
    let mut values = Vec::new();
    for &probe in &probes {
        points.rows().append_row(rows[probe] as usize, &mut values);
    }
    let columns: Vec<Column> = (0..dim)
        .map(|axis| {
            let column = values[axis..].iter().step_by(dim).copied();
            classify(column.zip(probes.iter().map(|&p| weights[p])).collect())
        })
        .collect();

    // Beside a continuous column, or in a handful of rows, a few levels are real gaps.
    let is_grid = rows.len() > FEW_VALUES && !columns.contains(&Column::Continuous);
    let step = |column| match column {
        Column::Rounded(step) => step,
        Column::Levels(step) if is_grid => step,
        _ => 0.0,
    };
    columns.into_iter().map(step).collect()
}

fn classify(mut levels: Vec<(f64, f64)>) -> Column {
    levels.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    levels.dedup_by(|next, level| {
        let is_same = next.0 == level.0;
        if is_same {
            level.1 += next.1;
        }
        is_same
    });
    let gaps = || levels.windows(2).map(|pair| pair[1].0 - pair[0].0);
    let Some(step) = gaps().reduce(f64::min) else {
        return Column::Constant;
    };
    if 2 * gaps()
        .filter(|&gap| gap <= step * (1.0 + STEP_SLACK))
        .count()
        < levels.len()
    {
        return Column::Continuous;
    }
    let heaviest = levels.iter().map(|level| level.1).fold(0.0, f64::max);
    let lighter_end = levels[0].1.min(levels[levels.len() - 1].1);
    if levels.len() > FEW_VALUES || (levels.len() > 2 && 4.0 * lighter_end < heaviest) {
        Column::Rounded(step)
    } else {
        Column::Levels(step)
    }
}

/// Whether most of `rows` have a neighbour on the grid, so that equal rows are to be expected.
pub(super) fn fills_grid(points: &Points<'_>, rows: &[u32], steps: &[f64]) -> bool {
    if steps.iter().all(|&step| step == 0.0) {
        return false;
    }
    let dim = points.dim();
    let mut values = Vec::new();
    for &row in rows.iter().take(((1 << 17) / dim).max(64)) {
        points.rows().append_row(row as usize, &mut values);
    }
    let cells = || values.chunks_exact(dim);
    let has_neighbour = |cell: &[f64]| {
        cells().any(|other| {
            let mut distance = 0.0;
            let is_near = cell.iter().zip(other).zip(steps).all(|((a, b), step)| {
                if a != b {
                    distance += (a - b).abs() / step;
                }
                distance <= 1.0 + STEP_SLACK
            });
            is_near && distance > 0.0
        })
    };
    let probes = cells().step_by(cells().len().div_ceil(32));
    2 * probes.clone().filter(|cell| has_neighbour(cell)).count() > probes.len()
}

//! Stage 6: carries the groups of the sample to every row.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::cloud::means;
use super::prepare::nearest;
use super::search::Grouping;
use super::thresholds::OUTLYING;
use crate::cluster::{Clustering, StopReason};
use crate::data::statistics::weighted_quantile;
use crate::data::{Float, Points, Transform};
use crate::error::{Error, Result};
use crate::estimate::penalized::refine;
use crate::kernel::{Rows, squared_distance};
use crate::lloyd::{centre, flat};

/// The clustering of `points` that shows the groups of `sample`, and its number of outliers.
///
/// Round groups are refined by Lloyd's algorithm, unless outliers or a much larger neighbour would
/// drag a centre away. Otherwise each centre is the mean of its rows, outliers aside.
pub(super) fn label<F: Float>(
    points: &Points<'_>,
    sample: &Points<'_>,
    grouping: &Grouping,
) -> Result<(Clustering<F>, usize)> {
    let (groups, k) = (&grouping.groups, grouping.groups.len());
    let centres = sites(sample, groups);
    let (anchors, owners) = match &grouping.pieces {
        Some(pieces) => anchors(sample, groups, pieces),
        None => (centres.clone(), Vec::from_iter(0..k)),
    };
    let reaches = reaches(sample, groups, &centres);
    let mut inliers = vec![Vec::new(); k];
    for (row, (anchor, distance)) in nearest(points, &anchors).into_iter().enumerate() {
        if distance <= reaches[owners[anchor]] {
            inliers[owners[anchor]].push(row);
        }
    }
    let outliers = points.len() - inliers.iter().map(Vec::len).sum::<usize>();

    if grouping.pieces.is_none() && outliers == 0 {
        let (solver, fit) = refine(points, centres.clone())?;
        let starts = Points::new(Rows::new(flat(&centres), points.dim()), None);
        if starts.nearest(flat(&fit.centres)).into_iter().eq(0..k) {
            return Ok((Clustering::from_fit(solver, fit), 0));
        }
    }
    let is_whole = inliers.iter().all(|rows| !rows.is_empty());
    let means = if is_whole {
        sites(points, &inliers)
    } else {
        centres.clone()
    };
    let anchors = if grouping.pieces.is_some() {
        anchors
    } else {
        means.clone()
    };
    let clustering = match Clustering::from_anchors(points, means, anchors, owners) {
        // Rounding to the rows' own type can put two anchors on one spot.
        Err(Error::EmptyCluster { .. }) => refine(points, centres.clone())
            .map(|(solver, fit)| Clustering::from_fit(solver, fit))?,
        anchored => anchored?.with_stop(0, StopReason::Grouped),
    };
    Ok((clustering, outliers))
}

/// For each group, the squared distance beyond which a row is an outlier: several times that of
/// its furthest sampled row, or of the typical group's. Single values have no such distance.
fn reaches(sample: &Points<'_>, groups: &[Vec<usize>], centres: &Array2<f64>) -> Vec<f64> {
    let radius = |(group, rows): (usize, &Vec<usize>)| {
        let distance =
            |&row: &usize| squared_distance(&sample.rows().row(row), centre(centres, group));
        rows.iter().map(distance).fold(0.0, f64::max)
    };
    let radii = Vec::from_iter(groups.iter().enumerate().map(radius));
    let spread = radii.iter().zip(groups).filter(|(_, rows)| rows.len() > 1);
    let typical = weighted_quantile(spread.map(|(&radius, _)| (radius, 1.0)).collect(), 0.5);
    Vec::from_iter(
        radii
            .iter()
            .map(|radius| (1.0 + OUTLYING).powi(2) * radius.max(typical)),
    )
}

/// The means of `groups`, on the unit sphere if the rows are.
fn sites(points: &Points<'_>, groups: &[Vec<usize>]) -> Array2<f64> {
    let means = means(points, groups);
    if points.is_spherical {
        Transform::Normalize.apply(&means)
    } else {
        means
    }
}

/// The mean of each group's rows in each of `pieces`, and its group. A second round gives the rows
/// that the first would misplace an anchor of their own.
fn anchors(
    sample: &Points<'_>,
    groups: &[Vec<usize>],
    pieces: &[usize],
) -> (Array2<f64>, Vec<usize>) {
    let round = |piece_of: &dyn Fn(usize) -> usize| {
        let mut cells = BTreeMap::<_, Vec<usize>>::new();
        for (group, rows) in groups.iter().enumerate() {
            rows.iter()
                .for_each(|&row| cells.entry((group, piece_of(row))).or_default().push(row));
        }
        let owners = cells.keys().map(|&(group, _)| group).collect();
        (sites(sample, &Vec::from_iter(cells.into_values())), owners)
    };
    let (first, _) = round(&|row| pieces[row]);
    let nearest = sample.nearest(flat(&first));
    round(&|row| nearest[row])
}

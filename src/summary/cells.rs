//! A row's importance (its sensitivity), estimated from a rough clustering into *cells*.

use std::ops::Range;

use crate::data::columns::Columns;
use crate::data::statistics::{quantile, stratified_indices};
use crate::data::{Dataset, Float, Points, Rng, Transform};
use crate::error::Result;
use crate::init::{KMeansPlusPlus, distances_from};
use crate::kernel::{Rows, Search, distances_to_centres};
use crate::lloyd::{Solver, Stop, flat};

/// The most cells. They need not match the clusters, only show what is unusual.
pub(super) const MAX_CELLS: usize = 32;

/// Half of the sample is drawn by weight alone, which holds for any order of the data. A quarter
/// goes evenly to the cells, which keeps the small groups that have one, and a quarter by squared
/// distance from the cell's centre, which finds those that have none yet.
const BY_WEIGHT: f64 = 0.5;
const BY_CELL: f64 = 0.25;
const BY_ERROR: f64 = 0.25;

/// A map that stretches some distances this many times more than others can reveal a group that
/// the rows as they are hide.
const DISTORTION: f64 = 4.0;

/// The size of the sample that decides whether another view is worth testing on all rows.
const PILOT_ROWS: usize = 2048;

/// Cells fitted to a sample, which say how much each row matters.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Cells {
    /// The maps from the caller's rows to the space of `centres`.
    pub transforms: Vec<Transform>,
    /// Row-major.
    pub centres: Vec<f64>,
    /// The importance of a row at each centre. Over the sample, importance averages 1.
    pub importances: Vec<f64>,
    /// The squared distance from the centre that adds 1 to it.
    pub reach: f64,
}

impl Cells {
    /// Up to `count` cells for `data` as it is, and as many for each view of it that differs much:
    /// that of `Standardized` and that of `Cosine`. Which one will be asked for is not yet known.
    pub(super) fn for_each_view<F: Float>(
        data: &Dataset<'_, F>,
        count: usize,
        rng: &mut Rng,
    ) -> Result<Vec<Self>> {
        let (points, rescale) = (data.points(), data.transforms());
        let mut views = vec![Self::fit(points, rescale.to_vec(), count, rng)?];
        // Most tables are far from needing another view, and a few rows show that.
        let pilot = points.select(&stratified_indices(points.len(), PILOT_ROWS));
        let maps = [standard_scores, directions].into_iter();
        let likely = maps.filter(|map| map(&pilot, DISTORTION / 2.0).is_some());
        for map in likely.filter_map(|map| map(points, DISTORTION)) {
            points.ensure_room_for(points.len())?;
            let rows = map.apply_to_rows::<F>(points.rows());
            let mapped = Points::new(rows, points.weights().map(Into::into));
            views.push(Self::fit(&mapped, [rescale, &[map]].concat(), count, rng)?);
        }
        Ok(views)
    }

    fn fit(
        points: &Points<'_>,
        transforms: Vec<Transform>,
        count: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        let sample =
            KMeansPlusPlus::sample(points, count, rng)?.map(|picks| points.reweighted(&picks));
        let points = sample.as_ref().unwrap_or(points);
        let count = points.distinct(0..points.len()).take(count).count();
        let seeds = KMeansPlusPlus::centres(points, count, rng)?;
        let fit = Solver::for_passes(points, 2).run(seeds, Stop::new(1, 0.0))?;

        let total: f64 = fit.weights.iter().sum();
        let importance = |weight: &f64| BY_WEIGHT + BY_CELL * total / (count as f64 * weight);
        Ok(Self {
            transforms,
            centres: flat(&fit.centres).to_vec(),
            importances: fit.weights.iter().map(importance).collect(),
            reach: (fit.error() / total / BY_ERROR).max(f64::MIN_POSITIVE),
        })
    }

    /// The caller's `rows` in the space of the centres.
    pub(super) fn mapped<'a, F: Float>(&self, rows: Rows<'a>) -> Rows<'a> {
        let map = |rows, transform: &Transform| transform.apply_to_rows::<F>(&rows);
        self.transforms.iter().fold(rows, map)
    }

    /// The importance of each in `range` of the mapped `rows`. `search` is for those and the centres.
    pub(super) fn importances(
        &self,
        rows: &Rows<'_>,
        search: &Search<'_>,
        range: Range<usize>,
    ) -> Vec<f64> {
        let labels = search.labels_of(&Vec::from_iter(range.start as u32..range.end as u32));
        let mut importances = distances_to_centres(rows, range.start, &labels, &self.centres);
        for (importance, label) in importances.iter_mut().zip(labels) {
            *importance = self.importances[label as usize] + *importance / self.reach;
        }
        importances
    }

    /// Whether cells that were loaded are ones that rows of `dim` columns could have led to.
    #[cfg(feature = "serde")]
    pub(super) fn is_valid(&self, dim: usize) -> bool {
        let is_positive = |value: &f64| value.is_finite() && *value > 0.0;
        self.transforms.len() <= 2
            && self.transforms.iter().all(|map| map.is_valid(dim))
            && !self.importances.is_empty()
            && self.importances.len().checked_mul(dim) == Some(self.centres.len())
            && self.centres.iter().all(|value| value.is_finite())
            && self.importances.iter().all(is_positive)
            && is_positive(&self.reach)
    }
}

/// The map to standard scores, if the spreads of the columns differ by more than `ratio`.
fn standard_scores(points: &Points<'_>, ratio: f64) -> Option<Transform> {
    let mut columns = Columns::of(points);
    // A column may be constant only so far. The first row to differ in it is then very unusual.
    for (spread, mean) in columns.spreads.iter_mut().zip(&columns.means) {
        *spread = spread
            .max(2.0 * f64::EPSILON * mean.abs())
            .max(f64::MIN_POSITIVE);
    }
    let [least, most] = [0.0, 1.0].map(|share| quantile(&columns.spreads, share));
    (most > ratio * least).then_some(Transform::Standardize(columns))
}

/// The map to directions, if the lengths of the rows differ by more than twice `ratio`. In two
/// columns, those of a plain Gaussian about the origin already differ almost fivefold.
fn directions(points: &Points<'_>, ratio: f64) -> Option<Transform> {
    let squares = distances_from(points, &vec![0.0; points.dim()]);
    let [short, long] = [0.1, 0.9].map(|share| quantile(&squares, share).sqrt());
    (points.dim() > 1 && long > 2.0 * ratio * short).then_some(Transform::Normalize)
}

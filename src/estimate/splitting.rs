//! How the estimators that split and join clusters begin and end a search.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use ndarray::{Array1, Array2};

use super::counts::{Counts, Sample};
use super::{CurvePoint, Estimate};
use crate::cluster::{Clusterer, Clustering, checked_clustering};
use crate::data::{Dataset, Float, Points, Rng};
use crate::error::Result;
use crate::init::KMeansPlusPlus;
use crate::lloyd::{Fit, Solver, Stop};

/// The end of a range of k that was left open.
pub(super) const DEFAULT_LAST_K: usize = 1000;

/// Runs `search` on a sample of about `size` observations, for the k in `range`.
/// Data that is only a few point masses goes to `clusterer` instead.
pub(super) fn on_sample<F: Float>(
    data: &Dataset<'_, F>,
    range: RangeInclusive<usize>,
    size: usize,
    seed: u64,
    clusterer: &dyn Clusterer<F>,
    search: impl FnOnce(&Sample<'_>, RangeInclusive<usize>, &mut Rng) -> Result<Estimate<F>>,
) -> Result<Estimate<F>> {
    ensure_room(data.points(), size)?;
    let counts = Counts::new(data.points())?;
    if counts.is_point_masses() {
        // No test can find these clusters, since it takes the copies of a row for one observation.
        let k = *range.end();
        let clustering = checked_clustering(clusterer, data, k)?;
        let hit_limit = data.count_distinct(k + 1) > k;
        let estimate = CurveBuilder::default().into_estimate(clustering, hit_limit)?;
        let remark = "There are too few distinct rows to test, so each is a cluster.";
        return Ok(estimate.with_remarks([remark.into()]));
    }
    let mut rng = Rng::new(seed);
    let sample = counts.sample(size, &mut rng);
    drop(counts);
    search(&sample, range, &mut rng)
}

/// Checks that there is memory to count `points`, and to search a sample of `size` observations.
pub(super) fn ensure_room(points: &Points<'_>, size: usize) -> Result<()> {
    // The sample as it is and jittered, the groups being tested, and the parts cut from those.
    const COPIES: usize = 6;
    points.ensure_room_to_search(COPIES * points.len().min(size.saturating_mul(2)))
}

/// One or more centres as the rows of an array.
pub(super) fn stacked(centres: &[Array1<f64>]) -> Array2<f64> {
    Array2::from_shape_fn((centres.len(), centres[0].len()), |(row, column)| {
        centres[row][column]
    })
}

/// The centres of `fit`, with one for both of each of `pairs`. A pair is passed over if an earlier
/// one has taken either cluster.
pub(super) fn with_pairs_joined(fit: &Fit, pairs: impl Iterator<Item = [usize; 2]>) -> Array2<f64> {
    let pairs = fit.disjoint(pairs);
    let mut centres: Vec<_> = pairs.iter().map(|&pair| fit.joint_centre(pair)).collect();
    let taken: BTreeSet<usize> = pairs.into_iter().flatten().collect();
    let untouched = (0..fit.k()).filter(|cluster| !taken.contains(cluster));
    centres.extend(untouched.map(|cluster| fit.centres.row(cluster).to_owned()));
    stacked(&centres)
}

/// Fits every row from `centres`, or afresh if there are fewer than `least` of them.
pub(super) fn fit_all_rows<F: Float>(
    points: &Points<'_>,
    centres: Array2<f64>,
    least: usize,
    stop: Stop,
    rng: &mut Rng,
) -> Result<Clustering<F>> {
    points.check_k(centres.nrows().max(least))?;
    let mut solver = Solver::for_passes(points, 4);
    let fit = if centres.nrows() < least {
        solver.run(KMeansPlusPlus::centres(points, least, rng)?, CONVERGE)?
    } else {
        solver.run(centres, stop)?
    };
    Ok(Clustering::from_fit(solver, fit))
}

/// Lloyd's algorithm, until little changes.
pub(super) const CONVERGE: Stop = Stop::new(100, 1e-5);

/// The curve of a search that may come to the same k more than once. The last visit stands.
#[derive(Debug, Default)]
pub(super) struct CurveBuilder(BTreeMap<usize, CurvePoint>);

impl CurveBuilder {
    pub(super) fn record(&mut self, k: usize, inertia: f64, score: f64) {
        self.0.insert(k, CurvePoint::new(k, inertia, score));
    }

    /// The estimate whose one candidate is `clustering`. A k that was not visited scores 0.
    pub(super) fn into_estimate<F: Float>(
        mut self,
        clustering: Clustering<F>,
        hit_limit: bool,
    ) -> Result<Estimate<F>> {
        let k = clustering.k();
        self.record(
            k,
            clustering.inertia(),
            self.0.get(&k).map_or(0.0, |point| point.score),
        );
        Estimate::new(
            clustering,
            vec![k],
            self.0.into_values().collect(),
            hit_limit,
        )
    }
}

//! The additive, multiplicative and combined rules of Kamgar-Parsi and Kamgar-Parsi.
//!
//! [`Penalty`] cites their work, and states how the procedure is filled in where it is open.

use super::{PenalizedK, Penalty, refine};
use crate::cluster::{Clusterer, Clustering, clustering_in_units};
use crate::data::{Dataset, Float, Progress, Rng};
use crate::error::Result;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::estimate::{CurvePoint, Estimate};
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, Solver, Stop, centre, total_scatter};
use crate::plugin::{check_range, is_at_limit};

const DEFAULT_LAST: usize = 30;

/// The sweep sees every distinct row, if there are no more than twice this many.
const SAMPLE: usize = 1 << 14;

pub(super) fn search<F: Float, C: Clusterer<F>>(
    options: &PenalizedK<C>,
    data: &Dataset<'_, F>,
) -> Result<Estimate<F>> {
    let (penalty, counts) = (options.penalty, Counts::new(data.points())?);
    let distinct = counts.weights().len();
    // k·Eₖ falls to 0 as k nears the number of rows.
    let default_last = distinct.isqrt().clamp(2, DEFAULT_LAST);
    let range = options.range.resolve(data, default_last)?;

    let size = SAMPLE.max(range.end().saturating_mul(64));
    data.points()
        .ensure_room_to_search(2 * distinct.min(size.saturating_mul(2)))?;
    let (points, scale) = (options.clusterer.is_none() && distinct.div_ceil(2) > size)
        .then(|| counts.sample(size, &mut Rng::new(options.seed)))
        .filter(|sample| sample.exact.check_k(*range.end()).is_ok())
        .map_or_else(
            || (counts.merged(), 1.0),
            |sample| (sample.exact, sample.scale),
        );
    let mut sweep = Sweep::default();
    if let Some(clusterer) = &options.clusterer {
        for k in range.clone() {
            sweep.offer(fit_of(&clustering_in_units(clusterer, data, k)?));
            data.report(Progress::Tried { k })?;
        }
    } else {
        sweep = Sweep::over(&points, range.clone())?;
    }

    let fits: Vec<&Fit> = sweep.fits().collect();
    let scatter = total_scatter(&points)?.max(f64::MIN_POSITIVE);
    let has_additive = penalty != Penalty::Multiplicative;
    let point = |fit: &&Fit| CurvePoint {
        estimated_k: has_additive.then(|| estimated_k(fit, &fits)).flatten(),
        ..CurvePoint::new(
            fit.k(),
            fit.error() * scale,
            fit.k() as f64 * fit.error() / scatter,
        )
    };
    let curve: Vec<CurvePoint> = fits.iter().map(point).collect();
    let (candidates, remark) = rank(penalty, &curve);

    let k = candidates[0];
    let best = fits[k - curve[0].k];
    let clustering = if options.clusterer.is_some() {
        // A plug-in's centres stay as it made them.
        let mut solver = Solver::for_passes(data.points(), 1);
        let fit = solver.run(best.centres.clone(), Stop::AT_ONCE)?;
        Clustering::from_fit(solver, fit).with_stop(best.iterations, best.reason)
    } else {
        let (solver, fit) = refine(data.points(), best.centres.clone())?;
        Clustering::from_fit(solver, fit)
    };
    let is_at_limit = is_at_limit(k, &range, &(1..=distinct));
    let estimate = Estimate::new(clustering, candidates, curve, is_at_limit)?
        .with_remarks([remark.into()])
        .with_score_name("k · Eₖ / E₁");
    check_range(estimate, data, &range, options.seed)
}

fn fit_of<F: Float>(clustering: &Clustering<F>) -> Fit {
    Fit {
        centres: clustering.wide_centres(),
        weights: clustering.cluster_weights().to_vec(),
        errors: clustering.cluster_inertias().to_vec(),
        iterations: clustering.iterations(),
        reason: clustering.stop_reason(),
    }
}

/// The k ≥ 2 with the least Eₖ + λk, for the λ that `assumed` implies.
fn estimated_k(assumed: &Fit, fits: &[&Fit]) -> Option<usize> {
    let at = |cluster| centre(&assumed.centres, cluster);
    let closest = (0..assumed.k())
        .flat_map(|a| (0..a).map(move |b| squared_distance(at(a), at(b))))
        .reduce(f64::min)?;
    // Their NL²/K, where L is half the distance between centres.
    let lambda = assumed.weights.iter().sum::<f64>() * closest / (4.0 * assumed.k() as f64);
    let penalized = |fit: &Fit| fit.error() + lambda * fit.k() as f64;
    fits.iter()
        .filter(|fit| fit.k() >= 2)
        .min_by(|a, b| penalized(a).total_cmp(&penalized(b)))
        .map(|fit| fit.k())
}

/// The candidates, the answer first, and a sentence on how it was reached.
fn rank(penalty: Penalty, curve: &[CurvePoint]) -> (Vec<usize>, &'static str) {
    let is_additive = |place: usize| curve[place].estimated_k == Some(curve[place].k);
    let is_dip = |place: usize| {
        let score = curve[place].score;
        (1..curve.len() - 1).contains(&place)
            && score < curve[place - 1].score
            && score <= curve[place + 1].score
    };
    let mut by_score: Vec<usize> = (0..curve.len()).collect();
    by_score.sort_by(|&a, &b| curve[a].score.total_cmp(&curve[b].score));
    let those = |holds: &dyn Fn(usize) -> bool| -> Vec<usize> {
        let places = by_score.iter().filter(|&&place| holds(place));
        places.map(|&place| curve[place].k).collect()
    };

    let multiplicative = those(&|place| place == by_score[0] || is_dip(place));
    let (own, success, failure) = match penalty {
        Penalty::Additive => (
            those(&is_additive),
            "Of the additive penalty's candidates, this has the least k × error.",
            "The additive penalty has no candidate, so this is the multiplicative answer.",
        ),
        Penalty::Combined => (
            those(&|place| is_additive(place) && is_dip(place)),
            "The additive and multiplicative penalties agree on this.",
            "The two penalties share no answer, so this is the multiplicative one.",
        ),
        _ => return (multiplicative, "This has the least k × error."),
    };
    if own.is_empty() {
        (multiplicative, failure)
    } else {
        (own, success)
    }
}

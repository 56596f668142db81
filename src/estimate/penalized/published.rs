//! The additive, multiplicative and combined rules of Kamgar-Parsi and Kamgar-Parsi.
//!
//! [`Penalty`] cites their work, and states how the procedure is filled in where it is open.

use std::ops::RangeInclusive;

use super::{Found, Job, Penalty};
use crate::data::{Dataset, Float, Points, Rng};
use crate::error::Result;
use crate::estimate::CurvePoint;
use crate::estimate::counts::Counts;
use crate::estimate::pilot::check_range;
use crate::estimate::scoring::merged;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, Solver, centre};

const DEFAULT_LAST: usize = 30;

/// The sweep sees every distinct row, if there are no more than twice this many.
const SAMPLE: usize = 1 << 14;

pub(super) fn search<'a, F: Float>(
    job: &Job<'a>,
    data: &Dataset<'_, F>,
    penalty: Penalty,
    seed: u64,
) -> Result<Found<'a>> {
    let (mut found, range) = search_range(job, penalty, &mut Rng::new(seed))?;
    let (hit_limit, objection) = check_range(data, &range, seed, found.hit_limit)?;
    found.hit_limit = hit_limit;
    found.remarks.extend(objection);
    Ok(found)
}

/// The answer, flagged only if it is at an end of the range, and that range.
fn search_range<'a>(
    job: &Job<'a>,
    penalty: Penalty,
    rng: &mut Rng,
) -> Result<(Found<'a>, RangeInclusive<usize>)> {
    let counts = Counts::new(job.points);
    let distinct = counts.weights().len();
    // k·Eₖ falls to 0 as k nears the number of rows.
    let default_last = distinct.isqrt().clamp(2, DEFAULT_LAST);
    let range = job.range.resolve(job.points, default_last)?;

    let size = SAMPLE.max(range.end().saturating_mul(64));
    let (rows, top) = (
        distinct.min(size.saturating_mul(2)),
        range.end() + range.end() / 2,
    );
    Sweep::ensure_room(job.points.dim(), rows, top, top - range.start())?;
    let sample = (job.plug_in.is_none() && distinct.div_ceil(2) > size)
        .then(|| counts.sample(size, rng))
        .filter(|sample| sample.exact.check_k(*range.end()).is_ok());
    let unsampled;
    let (points, scale) = match &sample {
        Some(sample) => (&sample.exact, sample.scale),
        None => {
            unsampled = merged(job.points, &counts);
            (&unsampled, 1.0)
        }
    };
    let sweep = match job.plug_in {
        Some(fit_at) => {
            let mut sweep = Sweep::default();
            sweep.call_at_each(points, range.clone(), fit_at)?;
            sweep
        }
        None => Sweep::over(points, range.clone())?,
    };

    let fits: Vec<&Fit> = sweep.fits().collect();
    let (scatter, has_additive) = (scatter(points)?, penalty != Penalty::Multiplicative);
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
    let (solver, fit) = job.finish(fits[k - curve[0].k])?;
    let found = Found {
        solver,
        fit,
        candidates,
        curve,
        hit_limit: (k == *range.end() && k < distinct) || (k == *range.start() && k > 1),
        remarks: vec![remark.into()],
    };
    Ok((found, range))
}

/// E₁, kept above zero.
fn scatter(points: &Points<'_>) -> Result<f64> {
    let whole = Solver::for_passes(points, 1).one_cluster()?;
    Ok(whole.error().max(f64::MIN_POSITIVE))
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

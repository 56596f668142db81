//! The default rule. `docs/finding-k.md` explains it, and `thresholds` has all its numbers.
//!
//! 1. `prepare`, `knots`, `strays`: draw a sample, count dependent rows once, set outliers aside.
//! 2. `levels`: group it at every scale, by k-means and along the `graph` of neighbours.
//! 3. `score`: ask how well neighbours agree with each level.
//! 4. `borders`: join the clusters of the best levels wherever no valley parts them.
//! 5. `choose`: pick one.
//! 6. `label`: carry it to every row.
//!
//! `count` runs stages 1 to 5, and `report` turns their trace into evidence.

mod borders;
mod choose;
mod cloud;
mod count;
mod geodesic;
mod graph;
mod knots;
mod label;
mod levels;
mod line;
mod mechanism;
mod prepare;
mod report;
mod score;
mod strays;
#[cfg(test)]
mod tests;
mod thresholds;
mod windows;

pub use mechanism::Mechanism;
pub(super) use mechanism::Rule;

use super::{Job, PenalizedK};
use crate::cluster::{Clusterer, Clustering, clustering_in_units};
use crate::data::columns::Columns;
use crate::data::{Dataset, Float, Progress, Rng, Transform};
use crate::error::Result;
use crate::estimate::sweep::Sweep;
use crate::estimate::{Estimate, Warning};
use count::Survey;

/// The largest answer, unless a range allows more.
const DEFAULT_LAST: usize = 1024;

pub(super) fn search<F: Float, C: Clusterer<F>>(
    options: &PenalizedK<C>,
    data: &Dataset<'_, F>,
) -> Result<Estimate<F>> {
    let (rule, points) = (options.rule, data.points());
    let last = DEFAULT_LAST.max(*options.range.resolve(points, DEFAULT_LAST)?.end());
    let mut rng = Rng::new(options.seed);
    let survey = Survey::new(points, last, rule, &mut rng)?;

    // A given clusterer is promised the caller's own units, and directions have none.
    let may_standardize = options.clusterer.is_none() && !points.is_spherical;
    if may_standardize && rule.uses(Mechanism::Standardizing) {
        let columns =
            Columns::without_wild_cells::<F>(&survey.rows.select(&survey.count.groups.concat()));
        if let Some(column) = prepare::dominant_column(&columns) {
            let transform = Transform::Standardize(columns);
            let standardized = data.transformed(transform.clone())?;
            let other = Survey::new(standardized.points(), last, rule, &mut rng)?;
            if other.count.is_clearer_than(&survey.count) {
                let found = answer(options, &standardized, other)?.preceded_by(&transform);
                return Ok(found.with_warnings([Warning::Standardized { column }]));
            }
        }
    }
    answer(options, data, survey)
}

/// Brings what `survey` counted within the range, and labels every row.
fn answer<F: Float, C: Clusterer<F>>(
    options: &PenalizedK<C>,
    data: &Dataset<'_, F>,
    survey: Survey<'_>,
) -> Result<Estimate<F>> {
    let points = data.points();
    let range = options.range.resolve(points, DEFAULT_LAST)?;
    let shown = survey.count.groups.len();
    let k = shown.clamp(*range.start(), *range.end());
    let mut warnings = Vec::from_iter((k != shown).then_some(Warning::OutsideRange { shown }));

    let mut curve = report::curve(&survey, k, &range);
    let clustering = match &options.clusterer {
        Some(clusterer) => {
            curve.retain(|point| point.k <= 2 * k + 2);
            let mut answer = None;
            for point in &mut curve {
                let clustering = clustering_in_units(clusterer, data, point.k)?;
                point.inertia = clustering.inertia();
                answer = answer.or((point.k == k).then_some(clustering));
                points.report(Progress::Tried { k: point.k })?;
            }
            answer.expect("the curve has the answer")
        }
        None if k == shown => {
            let (clustering, rows) = label::label(points, &survey.rows, &survey.count)?;
            warnings.extend((rows > 0).then_some(Warning::Outliers { rows }));
            clustering
        }
        None => {
            let searched = survey.rows.check_k(k).map_or(points, |()| &survey.rows);
            let sweep = Sweep::over(searched, k..=k)?;
            let level = sweep.fits().next().expect("a sweep is never empty");
            let (solver, fit) = Job::without_plug_in(points, options.range).finish(level)?;
            Clustering::from_fit(solver, fit)
        }
    };

    for point in curve.iter_mut().filter(|point| point.inertia.is_nan()) {
        point.inertia = clustering.inertia();
    }
    let candidates = report::candidates(clustering.k(), &survey.count, &range);
    let hit_limit = clustering.k() != shown;
    Ok(Estimate::new(clustering, candidates, curve, hit_limit)?
        .with_score_name("−(agreement + modularity / 4)")
        .with_confidence(report::confidence(&survey.count, hit_limit))
        .with_warnings(warnings)
        .with_trace(survey.count.trace))
}

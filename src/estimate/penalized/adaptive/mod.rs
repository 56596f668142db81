//! The default rule. `docs/finding-k.md` explains it, and `thresholds` has all its numbers.
//!
//! 1. `prepare`, `microclusters`, `outliers`: draw a sample, count dependent rows once, and set
//!    outliers aside.
//! 2. `levels`: group it at every scale, by k-means and along the `graph` of neighbours.
//! 3. `score`: ask how well neighbours agree with each level.
//! 4. `borders`, `reading`: join the clusters of the best levels wherever no valley parts them.
//! 5. `choose`: pick one.
//! 6. `label`: carry it to every row.
//!
//! `search` runs stages 1 to 5, and `report` turns their trace into evidence.

mod borders;
mod choose;
mod cloud;
mod geodesic;
mod graph;
mod label;
mod levels;
mod line;
mod mechanism;
mod microclusters;
mod mixture;
mod outliers;
mod prepare;
mod reading;
mod report;
mod score;
mod search;
#[cfg(test)]
mod tests;
mod thresholds;
mod windows;

pub use mechanism::Mechanism;
pub(super) use mechanism::Rule;

use std::ops::RangeInclusive;

use super::PenalizedK;
use crate::cluster::{Clusterer, KMeans, clustering_in_units};
use crate::data::columns::Columns;
use crate::data::statistics::stratified_indices;
use crate::data::{Dataset, Float, Progress, Rng, Transform, checked_rows};
use crate::error::Result;
use crate::estimate::{Estimate, Warning};
use search::Searched;

/// The largest answer, unless a range allows more.
const DEFAULT_LAST: usize = 1024;

pub(super) fn search<F: Float, C: Clusterer<F>>(
    options: &PenalizedK<C>,
    data: &Dataset<'_, F>,
) -> Result<Estimate<F>> {
    let (rule, points) = (options.rule, data.points());
    let range = options.range.resolve(data, DEFAULT_LAST)?;
    let last = DEFAULT_LAST.max(*range.end());
    let mut rng = Rng::new(options.seed);
    let searched = Searched::new(points, last, rule, &mut rng)?;

    // A given clusterer is promised the caller's own units, and directions have none.
    let may_standardize =
        !options.keeps_units && options.clusterer.is_none() && !points.is_spherical;
    if may_standardize
        && rule.uses(Mechanism::Standardizing)
        && let Some((column, transform)) = standard_scores::<F>(&searched)
    {
        let standardized = data.transformed(transform.clone())?;
        let own_range = options.range.resolve(&standardized, DEFAULT_LAST)?;
        // The scores of outliers can overflow, and those of close rows can round to one.
        let is_usable = matches!(checked_rows(&standardized.view()), Ok((_, true)))
            && own_range.start() == range.start();
        if is_usable {
            let other = Searched::new(standardized.points(), last, rule, &mut rng)?;
            if other.grouping.is_clearer_than(&searched.grouping) {
                let found =
                    answer(options, &standardized, own_range, other)?.preceded_by(&transform);
                return Ok(found.with_warnings([Warning::Standardized { column }]));
            }
        }
    }
    answer(options, data, range, searched)
}

/// The column that dominates the clustered rows, if one does, and the map to their standard scores.
fn standard_scores<F: Float>(searched: &Searched<'_>) -> Option<(usize, Transform)> {
    let kept = searched.grouping.groups.concat();
    let columns = |most: usize| {
        let places = stratified_indices(kept.len(), most).into_iter();
        let rows = Vec::from_iter(places.map(|place| kept[place]));
        Columns::without_wild_cells::<F>(&searched.rows.select(&rows))
    };
    // A few hundred rows tell whether one column dominates.
    let column = prepare::dominant_column(&columns(256))?;
    Some((column, Transform::Standardize(columns(kept.len()))))
}

/// Brings the k that was found within the range, and labels every row.
fn answer<F: Float, C: Clusterer<F>>(
    options: &PenalizedK<C>,
    data: &Dataset<'_, F>,
    range: RangeInclusive<usize>,
    searched: Searched<'_>,
) -> Result<Estimate<F>> {
    let points = data.points();
    let shown = searched.grouping.groups.len();
    let k = shown.clamp(*range.start(), *range.end());
    let mut warnings = Vec::from_iter((k != shown).then_some(Warning::OutsideRange { shown }));

    let curve = |inertia| report::curve(&searched, (k, inertia), &range);
    let (clustering, curve) = if let Some(clusterer) = &options.clusterer {
        // It supplies every inertia.
        let (mut curve, mut answer) = (curve(0.0), None);
        curve.retain(|point| point.k <= 2 * k + 2);
        for point in &mut curve {
            let clustering = clustering_in_units(clusterer, data, point.k)?;
            point.inertia = clustering.inertia();
            answer = answer.or((point.k == k).then_some(clustering));
            points.report(Progress::Tried { k: point.k })?;
        }
        (answer.expect("the curve has the answer"), curve)
    } else {
        let (clustering, rows) = match k == shown {
            true => label::label(points, &searched.rows, &searched.grouping)?,
            false => (
                clustering_in_units(&KMeans::new().seed(options.seed), data, k)?,
                0,
            ),
        };
        warnings.extend((rows > 0).then_some(Warning::Outliers { rows }));
        let curve = curve(clustering.inertia());
        (clustering, curve)
    };
    let candidates = report::candidates(clustering.k(), &searched.grouping, &range);
    let hit_limit = clustering.k() != shown;
    Ok(Estimate::new(clustering, candidates, curve, hit_limit)?
        .with_score_name("−score of the level")
        .with_confidence(report::confidence(&searched.grouping, hit_limit))
        .with_warnings(warnings)
        .with_trace(searched.grouping.trace))
}

//! Rows that lie far from all others, and the small clusters among them.

use super::cloud::{self, Cloud};
use super::line::Line;
use super::mechanism::Mechanism;
use super::microclusters::Microcluster;
use super::thresholds::{BULK, CLEAR_SEPARATION, ISOLATION, NEIGHBOURS, OUTLYING};
use crate::data::Points;
use crate::data::statistics::weighted_quantile;

/// For each row, whether its neighbours are several times further off than those of most rows.
pub(super) fn find(cloud: &Cloud<'_>) -> Vec<bool> {
    let len = cloud.len();
    // Fewer rows than this may be the whole of a far group, and must not vouch for each other.
    let rank = (((1.0 - BULK) * len as f64) as usize).clamp(1, NEIGHBOURS);
    let weight = |row: usize| cloud.points.weight(row);
    let usual_weight = weighted_quantile(
        (0..len).map(|row| (weight(row), weight(row))).collect(),
        0.5,
    );
    let is_oversampled = |rows: &[usize]| rows.iter().all(|&row| weight(row) < usual_weight);
    let mut is_attached = vec![true; len];
    for rows in cloud::members(&cloud.graph.components)
        .iter()
        .filter(|rows| is_oversampled(rows))
    {
        rows.iter().for_each(|&row| is_attached[row] = false);
    }
    let radius = |row: usize| {
        let radius = cloud.graph.nearest[row]
            .get(rank - 1)
            .map_or(0.0, |link| link.length);
        // The far end of a tail was sampled more densely, and must not outlast its beginning.
        let thinning = if is_attached[row] {
            (usual_weight / weight(row)).max(1.0)
        } else {
            1.0
        };
        radius * thinning.powf(cloud.dimension.recip())
    };
    let radii = (0..len).map(|row| (radius(row), cloud.points.weight(row)));
    // In a short list, too, one row must be able to lie outside the bulk.
    let usual = weighted_quantile(radii.collect(), BULK.min(1.0 - 1.5 / len as f64));
    let limit = OUTLYING * cloud.chance_ratio() * usual;
    let mut is_outlier = Vec::from_iter(
        (0..len).map(|row| radius(row) > limit && cloud.rule.uses(Mechanism::Outliers)),
    );

    let heaviest_kept = (0..len)
        .filter(|&row| !is_outlier[row])
        .map(weight)
        .fold(0.0, f64::max);
    // Nor may shreds of it remain between the outliers, with a false valley on each side.
    let kept = Vec::from_iter((0..len).filter(|&row| !is_outlier[row]));
    if kept.len() == len {
        return is_outlier;
    }
    for places in cloud::members(&cloud.graph.among(&kept).components) {
        let rows = Vec::from_iter(places.into_iter().map(|place| kept[place]));
        if is_attached[rows[0]] && is_oversampled(&rows) && heaviest_kept >= usual_weight {
            rows.iter().for_each(|&row| is_outlier[row] = true);
        }
    }
    is_outlier
}

/// The clusters among the outliers: rows that lie close together, and far from all `groups`.
/// `exact` has the rows' true weights.
pub(super) fn far_groups(
    cloud: &Cloud<'_>,
    exact: &Points<'_>,
    microclusters: &[Microcluster],
    is_outlier: &[bool],
    groups: &[Vec<usize>],
) -> Vec<Vec<usize>> {
    if !is_outlier.contains(&true) || !cloud.rule.uses(Mechanism::FarGroups) {
        return Vec::new();
    }
    let mut is_loose = is_outlier.to_vec();
    // Takes `rows` out of the loose ones, if they all are.
    let take = |is_loose: &mut [bool], rows: &[usize]| {
        let are_loose = rows.iter().all(|&row| is_loose[row]);
        rows.iter().for_each(|&row| is_loose[row] &= !are_loose);
        are_loose
    };
    let count = |is_loose: &[bool]| is_loose.iter().filter(|&&is_loose| is_loose).count();

    let others = Vec::from_iter(groups.iter().map(|rows| cloud.cluster(rows.clone())));
    let is_apart = |rows: &[usize]| {
        let own = cloud.cluster(rows.to_vec());
        others
            .iter()
            .all(|other| Line::new(cloud, &own, other).separation() > CLEAR_SEPARATION)
    };
    let mut far = cloud::members(&cloud.graph.components);
    far.retain(|rows| is_outlier[rows[0]] && is_apart(rows) && take(&mut is_loose, rows));
    // The more outliers there are, the likelier it is that some fall close together.
    let scattered = count(&is_loose);
    far.retain(|rows| rows.len() > scattered);

    let mut microclusters = Vec::from_iter(
        microclusters
            .iter()
            .filter(|microcluster| take(&mut is_loose, &microcluster.rows)),
    );
    // A microcluster that chance explains is more outliers, which raises the bar for the others.
    let mut scattered = count(&is_loose);
    let evidence =
        |microcluster: &Microcluster| (microcluster.rows.len() - 1) as f64 * microcluster.isolation;
    microclusters.sort_by(|a, b| evidence(a).total_cmp(&evidence(b)));
    for microcluster in microclusters {
        if evidence(microcluster) > (2.0 * (1.0 + scattered as f64).powi(2)).ln() {
            far.push(microcluster.rows.clone());
        } else {
            scattered += microcluster.rows.len();
        }
    }

    // Equal rows are one row here, and stand out by their weight alone.
    let heaviest = groups
        .iter()
        .flatten()
        .map(|&row| exact.weight(row))
        .fold(0.0, f64::max);
    let is_repeated = |&row: &usize| is_loose[row] && exact.weight(row) > ISOLATION * heaviest;
    far.extend((0..cloud.len()).filter(is_repeated).map(|row| vec![row]));
    far
}

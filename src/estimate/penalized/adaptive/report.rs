//! The candidates, the curve and the sentences that go with an answer.

use std::ops::RangeInclusive;

use ndarray::Array2;

use super::groups::Groups;
use super::length::Lengths;
use super::pieces::Cloud;
use super::survey::Survey;
use super::touching::SHARP_BEND;
use super::valley::{CLEAR, SIGNIFICANT};
use crate::estimate::CurvePoint;
use crate::estimate::sweep::Sweep;
use crate::kernel::Search;
use crate::lloyd::flat;

const MAX_CANDIDATES: usize = 5;

/// Nearest centres represent the groups if they give this share of the rows their group's label.
const FAITHFUL: f64 = 0.9;

/// `k`, and then the levels where the error curve bends, the sharpest first.
pub(super) fn candidates(k: usize, lengths: &Lengths, range: &RangeInclusive<usize>) -> Vec<usize> {
    let last = lengths.shortest().max(k);
    let mut others: Vec<usize> = (lengths.tried())
        .filter(|other| *other != k && *other <= last && range.contains(other))
        .filter(|&other| lengths.bend(other) > SHARP_BEND && lengths.at(other) < 0.0)
        .collect();
    others.sort_by(|&a, &b| lengths.bend(b).total_cmp(&lengths.bend(a)));
    std::iter::once(k)
        .chain(others)
        .take(MAX_CANDIDATES)
        .collect()
}

/// The levels within `range`. `own` has the fits of the user's clusterer, if there is one.
pub(super) fn curve(
    survey: &Survey<'_>,
    own: &Sweep,
    range: &RangeInclusive<usize>,
) -> Vec<CurvePoint> {
    let point = |k: usize| {
        let estimated = survey.fit(k).error() * survey.sample.scale;
        let inertia = own.get(k).map_or(estimated, |fit| fit.error());
        CurvePoint::new(k, inertia, survey.lengths.at(k))
    };
    survey
        .lengths
        .tried()
        .filter(|k| range.contains(k))
        .map(point)
        .collect()
}

/// How clear the answer is, and what the labels cannot show. `means` are those of `groups`.
pub(super) fn remarks(cloud: &Cloud<'_>, groups: &Groups, means: &Array2<f64>) -> Vec<String> {
    if groups.len() <= 1 {
        return vec!["The data show no clusters: no valley in the density divides them.".into()];
    }
    let clarity = match groups.shallowest {
        CLEAR.. => "The answer is clear: a deep valley in the density parts every two clusters.",
        SIGNIFICANT.. => {
            "The answer is likely: some clusters touch, with a shallow valley between."
        }
        _ => {
            "The answer is uncertain: some clusters overlap, and only their shapes tell them apart."
        }
    };
    let mut remarks = vec![clarity.to_owned()];

    let labels = Search::new(cloud.points.rows(), None, flat(means)).labels();
    let (mut grouped, mut agreeing) = (0.0, 0.0);
    for (label, group) in groups.members.iter().enumerate() {
        for &row in group.iter().flat_map(|piece| &piece.rows) {
            grouped += cloud.points.weight(row);
            agreeing += cloud.points.weight(row) * f64::from(labels[row] == label);
        }
    }
    if agreeing < FAITHFUL * grouped {
        remarks.push(format!(
            "Nearest-centre labels cannot represent these groups: they misplace about {:.0}% of the rows.",
            100.0 * (1.0 - agreeing / grouped)
        ));
    }
    remarks
}

/// Says that the data shows `shown` clusters, though `k` is the answer.
pub(super) fn out_of_range(shown: usize, k: usize) -> String {
    match shown {
        1 => "The data show no clusters, but the range does not allow 1.".into(),
        _ if shown < k => format!("The data show only {shown} clusters, which is below the range."),
        _ => "The data show more clusters than the range allows.".into(),
    }
}

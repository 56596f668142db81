//! Runs the stages that count the clusters, on as large a sample as their number needs.

use super::choose::choose;
use super::cloud::Cloud;
use super::mechanism::{Mechanism, Rule};
use super::score::{Score, Scorer};
use super::thresholds::{
    BULK, CLEAR, FEW_ROWS, FEW_VALUES, PIECES, ROWS_PER_CLUSTER, SAMPLE, SIGNIFICANT, TIE,
};
use super::{cloud, microclusters, outliers, prepare};
use crate::data::statistics::weighted_quantile;
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::estimate::counts::Counts;
use crate::estimate::{Decision, Reading, Trace};
use crate::lloyd::total_scatter;

/// The clusters of a sample.
#[derive(Debug)]
pub(super) struct Grouping {
    /// The rows of each. Outliers are in none.
    pub groups: Vec<Vec<usize>>,
    /// A small piece for each row, if nearest centres would not show the groups.
    pub pieces: Option<Vec<usize>>,
    /// The reading that won.
    pub reading: Reading,
    /// A score that can be compared with that of the same rows in other units.
    pub shape_free_score: f64,
    /// For each k of the sweep, the share of the scatter that it leaves.
    pub scatter: Vec<(usize, f64)>,
    pub trace: Trace,
}

/// A sample of the table, and its clusters.
#[derive(Debug)]
pub(super) struct Searched<'a> {
    pub rows: Points<'a>,
    pub grouping: Grouping,
    /// The scatter of the table within the axes that were searched, and outside them.
    pub scatter: [f64; 2],
}

impl<'a> Searched<'a> {
    /// Finds up to `last` clusters, or enough to show that there are more.
    pub(super) fn new(
        points: &'a Points<'a>,
        last: usize,
        rule: Rule,
        rng: &mut Rng,
    ) -> Result<Self> {
        let counts = Counts::new(points)?.each_once();
        let values = microclusters::repeated_values(points, &counts, FEW_VALUES);
        let Some(values) = values.filter(|_| rule.uses(Mechanism::RepeatedValues)) else {
            return Self::of_sample(points, &counts, last, rule, rng);
        };
        let rows = points.select(&values);
        let each_once = points.rows().select(&values);
        let cloud = Cloud::new(prepare::reduce(&points.derive(each_once, None)).0, rule);
        let mut grouping = group(&cloud, &rows, PIECES)?;
        if !grouping.is_beyond_doubt() {
            let each = (0..values.len()).map(|row| vec![row]).collect();
            grouping.replace(each, Decision::RepeatedValues, Score::FULL);
        }
        let scatter = [total_scatter(points)?, 0.0];
        Ok(Self {
            rows,
            grouping,
            scatter,
        })
    }

    fn of_sample(
        points: &Points<'_>,
        counts: &Counts<'a>,
        last: usize,
        rule: Rule,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (mut size, mut pieces) = (SAMPLE, PIECES);
        loop {
            let rows = counts.sample_len(size);
            // The sample is held as it is and spread out, and is copied to be indexed and split.
            points.ensure_room_to_search(4 * rows + 9 * pieces.min(rows))?;
            let sample = prepare::draw(points, counts, size, rule, rng);
            let (reduced, scatter) = prepare::reduce(&sample.jittered);
            let cloud = Cloud::new(reduced, rule);
            loop {
                let grouping = group(&cloud, &sample.exact, pieces)?;
                let k = grouping.suspected().min(last);
                // Spare pieces show whether there are more clusters. Beside plain blobs, few do.
                let spare = if grouping.is_settled() { k / 5 } else { k };
                let needs_pieces = k + spare > pieces && grouping.groups.len() <= last;
                // While a piece may hold several clusters, a shallow valley is no reason for more rows.
                let wanted = k * if needs_pieces {
                    FEW_ROWS as usize
                } else {
                    grouping.rows_per_cluster()
                };
                let needs_rows = 2 * wanted > 3 * size && !sample.is_complete;
                if !(needs_pieces || needs_rows) || !rule.uses(Mechanism::LargerSample) {
                    let scale = sample.jittered.total_weight() * sample.inertia_scale()?;
                    let scatter = scatter.map(|part| part * scale);
                    return Ok(Self {
                        rows: sample.exact,
                        grouping,
                        scatter,
                    });
                }
                if needs_pieces {
                    pieces = 2 * pieces.max(k);
                }
                if needs_rows {
                    size = wanted;
                    break;
                }
                points.ensure_room_to_search(9 * pieces.min(rows))?;
            }
        }
    }
}

impl Grouping {
    /// The most clusters that there is any sign of. A sample can show more than it can prove.
    fn suspected(&self) -> usize {
        let levels = self.trace.levels.iter();
        let best = levels.max_by(|a, b| a.score.total_cmp(&b.score));
        best.map_or(1, |level| level.k).max(self.groups.len())
    }

    /// How many rows a cluster would settle k. Only a valley that is hard to see takes many.
    fn rows_per_cluster(&self) -> usize {
        let is_clear = self.is_beyond_doubt() && self.reading.shallowest > CLEAR;
        let is_irregular = self.reading.is_trusted && !self.reading.is_plain;
        if is_clear || is_irregular || self.is_settled() {
            FEW_ROWS as usize
        } else {
            ROWS_PER_CLUSTER
        }
    }

    /// Whether the clusters are plain blobs, none had to be joined, and the typical valley is real.
    fn is_settled(&self) -> bool {
        let reading = &self.reading;
        reading.is_plain
            && reading.k == reading.pieces
            && reading.k > 1
            && reading.typical_depth > SIGNIFICANT
    }

    /// Whether there are clusters, with real valleys and few neighbours across them.
    fn is_beyond_doubt(&self) -> bool {
        let is_deep = self.reading.shallowest > SIGNIFICANT && self.reading.agreement > BULK;
        self.groups.len() > 1 && (is_deep || self.trace.decision == Decision::Microclusters)
    }

    /// Whether this grouping proves more clusters than `other`, or scores better and is no less sure.
    pub(super) fn is_clearer_than(&self, other: &Self) -> bool {
        let has_more = self.groups.len() > other.groups.len() && other.groups.len() > 1;
        let scores_better = self.shape_free_score > other.shape_free_score + TIE;
        (has_more && self.reading.shallowest > CLEAR)
            || (scores_better && (self.is_beyond_doubt() || !other.is_beyond_doubt()))
    }

    fn replace(&mut self, groups: Vec<Vec<usize>>, decision: Decision, score: Score) {
        (self.groups, self.pieces) = (groups, None);
        (self.trace.decision, self.trace.score) = (decision, score.total);
        self.shape_free_score = score.shape_free;
    }
}

/// `exact` has the rows of `cloud` with their true weights, and the sweep goes up to `pieces`.
fn group(cloud: &Cloud<'_>, exact: &Points<'_>, pieces: usize) -> Result<Grouping> {
    let microclusters = microclusters::find(cloud);
    match microclusters::partition(cloud, &microclusters)
        .filter(|_| cloud.rule.uses(Mechanism::Microclusters))
    {
        Some(parts) => group_microclusters(cloud, exact, parts, pieces),
        None => {
            let is_outlier = outliers::find(cloud);
            let kept = Vec::from_iter((0..cloud.len()).filter(|&row| !is_outlier[row]));
            let mut grouping = match kept.len() == cloud.len() {
                true => choose(cloud, pieces)?,
                false => choose(&cloud.among(&kept), pieces)?,
            };
            grouping.renumber(cloud.len(), |row| std::slice::from_ref(&kept[row]));
            let far =
                outliers::far_groups(cloud, exact, &microclusters, &is_outlier, &grouping.groups);
            (grouping.trace.rows, grouping.trace.outliers) =
                (cloud.len(), cloud.len() - kept.len());
            if !far.is_empty() && grouping.groups.len() == 1 {
                (grouping.trace.decision, grouping.trace.score) = (Decision::Valleys, TIE);
            }
            grouping.trace.far_groups = far.len();
            grouping.groups.extend(far);
            Ok(grouping)
        }
    }
}

/// Searches one row of each of `parts`. They are the answer themselves if they form no clusters.
fn group_microclusters(
    cloud: &Cloud<'_>,
    exact: &Points<'_>,
    mut parts: Vec<Vec<usize>>,
    pieces: usize,
) -> Result<Grouping> {
    let firsts = Vec::from_iter(parts.iter().map(|rows| rows[0]));
    let collapsed = Cloud::new(cloud.points.select(&firsts), cloud.rule);
    let mut grouping = group(&collapsed, &exact.select(&firsts), pieces)?;
    if grouping.is_beyond_doubt() {
        grouping.renumber(cloud.len(), |part| &parts[part]);
    } else {
        let score = Scorer::new(cloud).score(&cloud::labels(&parts, cloud.len()));
        // A row alone is an outlier, unless it is repeated.
        let weights = (0..cloud.len()).map(|row| (exact.weight(row), 1.0));
        let usual = weighted_quantile(weights.collect(), 0.5);
        parts.retain(|rows| rows.len() > 1 || exact.weight(rows[0]) >= 2.0 * usual);
        grouping.replace(parts, Decision::Microclusters, score);
    }
    Ok(grouping)
}

impl Grouping {
    /// Carries the grouping to a sample of `len` rows, in which each row so far stands for `rows(row)`.
    fn renumber<'r>(&mut self, len: usize, rows: impl Fn(usize) -> &'r [usize]) {
        for group in &mut self.groups {
            *group = group.iter().flat_map(|&row| rows(row)).copied().collect();
        }
        if let Some(pieces) = &mut self.pieces {
            let old = std::mem::replace(pieces, vec![usize::MAX; len]);
            for (row, piece) in old.into_iter().enumerate() {
                rows(row).iter().for_each(|&row| pieces[row] = piece);
            }
        }
    }
}

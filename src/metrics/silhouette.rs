//! The mean silhouette, without a table of distances.

use std::ops::Range;

use ndarray::ArrayRef2;

use super::ValidityIndex;
use super::partition::Partition;
use crate::data::{DEFAULT_SEED, Dataset, Float, Points, Rng};
use crate::error::{Result, require};
use crate::kernel::blocks;
use crate::kernel::pairwise::Panel;

/// The fewest rows that a sample takes from a cluster that has as many.
const MIN_PER_CLUSTER: usize = 8;

/// Clusters that have fewer rows on average would leave most SIMD lanes idle in [`sum_by_clusters`].
const MIN_CLUSTER_SIZE: usize = 48;

/// Rows in one task.
const TASK: usize = 384;

/// The mean over rows of (b − a) / max(a, b), where a is a row's mean distance to the others in its
/// cluster, and b that to the nearest other cluster (Rousseeuw, "Silhouettes", 1987). It lies from
/// −1 to 1, and higher is better. A row alone in its cluster scores 0.
///
/// It takes O(n² d) time and O(n) memory. Past about 100,000 rows use [`sampled_silhouette`].
///
/// # Errors
/// If the data is empty or not finite, or the labels are not one a row with from 2 to n − 1
/// distinct values.
///
/// ```
/// use kfind::{metrics::silhouette, ndarray::array};
///
/// // The rows score 3/4, 2/3 and 0.
/// let score = silhouette(&array![[0.0], [1.0], [4.0]], &[0, 0, 1])?;
/// assert!((score - 17.0 / 36.0).abs() < 1e-15);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn silhouette<F: Float>(data: &ArrayRef2<F>, labels: &[usize]) -> Result<f64> {
    Silhouette::exact().score(&Dataset::new(data)?, labels)
}

/// An estimate of [`silhouette`] from about `size` rows. With k clusters it takes
/// O(n d + (size + 8 k)² d) time.
///
/// Each cluster gives rows in proportion to its size, but at least eight or all that it has.
/// Data of no more than `size` rows gets the exact value.
///
/// # Errors
/// As [`silhouette`], and if `size` is 0.
///
/// ```
/// use kfind::{metrics::{sampled_silhouette, silhouette}, synth::Blobs};
///
/// let blobs = Blobs::gaussians(3, 2).size(2000).generate()?;
/// let estimate = sampled_silhouette(&blobs.points, &blobs.labels, 500, 7)?;
/// assert!((estimate - silhouette(&blobs.points, &blobs.labels)?).abs() < 0.02);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn sampled_silhouette<F: Float>(
    data: &ArrayRef2<F>,
    labels: &[usize],
    size: usize,
    seed: u64,
) -> Result<f64> {
    let index = Silhouette::sampled(size).seed(seed);
    index.score(&Dataset::new(data)?, labels)
}

/// [`silhouette`] or [`sampled_silhouette`] as a [`ValidityIndex`].
///
/// ```
/// use kfind::{metrics::Silhouette, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 2).generate()?.points;
/// assert_eq!(ByIndex::new(Silhouette::sampled(5000)).estimate(&data)?.k(), 4);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Silhouette {
    size: usize,
    seed: u64,
}

impl Silhouette {
    /// From all pairs of rows.
    pub fn exact() -> Self {
        Self::sampled(usize::MAX)
    }

    /// From about `size` rows, where there are more.
    pub fn sampled(size: usize) -> Self {
        Self {
            size,
            seed: DEFAULT_SEED,
        }
    }

    /// Seeds the sample. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    fn measure(self, points: &Points<'_>, labels: &[usize]) -> Result<f64> {
        require(self.size > 0, "the sample size", 0.0, "at least 1")?;
        let members = Partition::new(points, labels)?.members();
        let mut groups: Vec<Group> = members
            .into_iter()
            .map(|rows| Group::whole(points, rows))
            .collect();
        if points.len() > self.size {
            let rate = self.size as f64 / total_weight(&groups);
            let mut rng = Rng::new(self.seed);
            for group in &mut groups {
                let count = (rate * group.total).round() as usize;
                group.thin(count.max(MIN_PER_CLUSTER), &mut rng);
            }
        }
        let len = groups.iter().map(|group| group.rows.len()).sum();
        let work = blocks::work(len, points.dim(), len);
        let total = if len < MIN_CLUSTER_SIZE * groups.len() {
            sum_by_bands(points, &groups, work)
        } else {
            blocks::in_pool(work, || sum_by_clusters(points, &groups))
        };
        Ok(total? / total_weight(&groups))
    }
}

impl<F: Float> ValidityIndex<F> for Silhouette {
    fn score(&self, data: &Dataset<'_, F>, labels: &[usize]) -> Result<f64> {
        self.measure(data.points(), &data.own_labels(labels))
    }

    fn is_higher_better(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        "silhouette"
    }
}

/// The rows that stand for one cluster.
struct Group {
    rows: Vec<usize>,
    weights: Vec<f64>,
    total: f64,
    /// The weight of one observation, which is what a row leaves out of its own cluster.
    unit: f64,
}

impl Group {
    fn whole(points: &Points<'_>, rows: Vec<usize>) -> Self {
        let weights: Vec<f64> = rows.iter().map(|&row| points.weight(row)).collect();
        Self {
            total: weights.iter().sum(),
            rows,
            weights,
            unit: 1.0,
        }
    }

    /// What the row at `place` adds to the total, given its weighted `sum` of distances to this
    /// group and its mean distance to the nearest `other`.
    fn term(&self, place: usize, sum: f64, other: f64) -> f64 {
        let weight = self.weights[place];
        let own_weight = self.total - weight.min(self.unit);
        let own = sum / own_weight;
        if own_weight > 0.0 && own != other {
            weight * (other - own) / own.max(other)
        } else {
            0.0
        }
    }

    /// Keeps one row from a random place in each of `count` equal shares of the weight.
    fn thin(&mut self, count: usize, rng: &mut Rng) {
        if self.rows.len() <= count {
            return;
        }
        self.unit = self.total / count as f64;
        let (mut at, mut covered) = (0, self.weights[0]);
        let picks = (0..count).map(|share| {
            let place = (share as f64 + rng.uniform()) * self.unit;
            while covered <= place && at + 1 < self.rows.len() {
                at += 1;
                covered += self.weights[at];
            }
            self.rows[at]
        });
        self.rows = picks.collect();
        self.weights = vec![self.unit; count];
    }
}

fn total_weight(groups: &[Group]) -> f64 {
    groups.iter().map(|group| group.total).sum()
}

/// The weighted sum of the scores, for small clusters. Each pair of rows is measured twice: a band
/// of rows from any clusters is compared with one cluster after another.
fn sum_by_bands(points: &Points<'_>, groups: &[Group], work: usize) -> Result<f64> {
    let places = |(at, group): (usize, &Group)| (0..group.rows.len()).map(move |place| (at, place));
    let members = Vec::from_iter(groups.iter().enumerate().flat_map(places));
    let bands = members.chunks(Panel::capacity(points.dim()));
    let totals = blocks::map(bands, 4 * work, |band| {
        let rows = Vec::from_iter(band.iter().map(|&(at, place)| groups[at].rows[place]));
        let panel = panel_of(points, &rows);
        let (mut own, mut nearest) = (vec![0.0; band.len()], vec![f64::INFINITY; band.len()]);
        let mut first = 0;
        for (at, group) in groups.iter().enumerate() {
            points.report_work(blocks::work(group.rows.len(), points.dim(), band.len()))?;
            let unused = &mut vec![0.0; group.rows.len()];
            let mut sums = panel.sums(&[], &group.rows, &group.weights, unused);
            while band.get(first).is_some_and(|member| member.0 == at) {
                own[first] = std::mem::replace(&mut sums[first], f64::INFINITY);
                first += 1;
            }
            lower(&mut nearest, &sums, group.total);
        }
        let terms = band.iter().zip(own).zip(nearest);
        Ok(terms
            .map(|((&(at, place), sum), other)| groups[at].term(place, sum, other))
            .sum::<f64>())
    });
    totals.into_iter().sum()
}

fn panel_of<'a>(points: &'a Points<'_>, rows: &[usize]) -> Panel<'a> {
    let values = points.centres_at(rows);
    Panel::new(
        points.rows(),
        values.as_slice().expect("rows are row-major"),
    )
}

/// The same sum, with each pair of rows measured once. Each cluster in turn is compared with itself
/// and all later ones, so no row needs more than one running sum and one least mean.
fn sum_by_clusters(points: &Points<'_>, groups: &[Group]) -> Result<f64> {
    let for_each_row = |value: f64| -> Vec<Vec<f64>> {
        let filled = |group: &Group| vec![value; group.rows.len()];
        groups.iter().map(filled).collect()
    };
    let (mut sums, mut nearest) = (for_each_row(0.0), for_each_row(f64::INFINITY));
    let mut total = 0.0;

    for (turn, group) in groups.iter().enumerate() {
        for band in blocks::ranges(group.rows.len(), Panel::capacity(points.dim())) {
            let outward = measure_band(points, &groups[turn..], band.clone(), &mut sums[turn..])?;
            add(&mut sums[turn][band.clone()], &outward[0]);
            for (other, sums) in groups[turn..].iter().zip(&outward).skip(1) {
                lower(&mut nearest[turn][band.clone()], sums, other.total);
            }
        }
        for later in turn + 1..groups.len() {
            lower(&mut nearest[later], &sums[later], group.total);
            sums[later].fill(0.0);
        }
        for (place, (&sum, &other)) in sums[turn].iter().zip(&nearest[turn]).enumerate() {
            total += group.term(place, sum, other);
        }
    }
    Ok(total)
}

/// Compares `band`, some rows of the first group, with every row from its start on.
///
/// Adds to `sums` each such row's weighted distances to the band. Returns, for each group, the
/// band's weighted distances to that group's rows past the band.
fn measure_band(
    points: &Points<'_>,
    groups: &[Group],
    band: Range<usize>,
    sums: &mut [Vec<f64>],
) -> Result<Vec<Vec<f64>>> {
    let panel = panel_of(points, &groups[0].rows[band.clone()]);
    let weights = &groups[0].weights[band.clone()];

    let (own, later) = sums.split_first_mut().expect("the band is in a group");
    let (within, rest) = own[band.start..].split_at_mut(band.len());
    let mut spans = vec![(0, band.start, within), (0, band.end, rest)];
    spans.extend(
        (1..)
            .zip(later)
            .map(|(group, sums)| (group, 0, &mut sums[..])),
    );
    let len = spans.iter().map(|(.., sums)| sums.len()).sum();
    let tasks = spans.into_iter().flat_map(|(group, start, sums)| {
        let starts = (start..).step_by(TASK);
        starts
            .zip(sums.chunks_mut(TASK))
            .map(move |(start, sums)| (group, start, sums))
    });

    let work = 4 * blocks::work(len, points.dim(), band.len());
    let parts = blocks::map(tasks, work, |(group, start, sums)| {
        points.report_work(blocks::work(sums.len(), points.dim(), band.len()))?;
        let (other, range) = (&groups[group], start..start + sums.len());
        let part = panel.sums(
            weights,
            &other.rows[range.clone()],
            &other.weights[range],
            sums,
        );
        Ok((group, start, part))
    });
    let mut outward = vec![vec![0.0; band.len()]; groups.len()];
    for (group, start, part) in parts.into_iter().collect::<Result<Vec<_>>>()? {
        // Pairs inside the band are in `sums` already, both ways round.
        if group > 0 || start >= band.end {
            add(&mut outward[group], &part);
        }
    }
    Ok(outward)
}

fn add(sums: &mut [f64], terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Lowers each least mean distance to that which `sums` give for a cluster of this `weight`.
fn lower(nearest: &mut [f64], sums: &[f64], weight: f64) {
    for (nearest, sum) in nearest.iter_mut().zip(sums) {
        *nearest = nearest.min(sum / weight);
    }
}

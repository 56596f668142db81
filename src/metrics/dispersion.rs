//! Indexes that set the spread within clusters against the distances between their means.

use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1};

use super::ValidityIndex;
use super::partition::Partition;
use crate::data::{Dataset, Float};
use crate::error::Result;
use crate::kernel::pairwise::Panel;
use crate::kernel::{Moments, Move, Rows, blocks, distances_to_centres};

/// The variance between clusters over that within them (Caliński and Harabasz, "A dendrite method
/// for cluster analysis", 1974). Higher is better. It takes O(n d) time.
///
/// Clusters without any spread give infinity, where scikit-learn gives 1.
///
/// # Errors
/// If the data is empty or not finite, or the labels are not one a row with from 2 to n − 1
/// distinct values.
///
/// ```
/// use kfind::{metrics::calinski_harabasz, ndarray::array};
///
/// assert_eq!(calinski_harabasz(&array![[0.0], [1.0], [10.0], [11.0]], &[0, 0, 1, 1])?, 200.0);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn calinski_harabasz<F: Float>(data: &ArrayRef2<F>, labels: &[usize]) -> Result<f64> {
    CalinskiHarabasz.score(&Dataset::new(data)?, labels)
}

/// The mean over clusters of the worst ratio of two clusters' radii to the distance between them
/// (Davies and Bouldin, "A cluster separation measure", 1979). Lower is better. It takes
/// O(n d + k² d) time.
///
/// Two clusters with the same mean give infinity, where scikit-learn leaves that pair out.
///
/// # Errors
/// As [`calinski_harabasz`].
///
/// ```
/// use kfind::{metrics::davies_bouldin, ndarray::array};
///
/// assert_eq!(davies_bouldin(&array![[0.0], [1.0], [10.0], [11.0]], &[0, 0, 1, 1])?, 0.1);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn davies_bouldin<F: Float>(data: &ArrayRef2<F>, labels: &[usize]) -> Result<f64> {
    DaviesBouldin.score(&Dataset::new(data)?, labels)
}

/// [`calinski_harabasz`] as a [`ValidityIndex`].
///
/// ```
/// use kfind::{metrics::CalinskiHarabasz, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 2).generate()?.points;
/// assert_eq!(ByIndex::new(CalinskiHarabasz).estimate(&data)?.k(), 4);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CalinskiHarabasz;

/// [`davies_bouldin`] as a [`ValidityIndex`].
///
/// ```
/// use kfind::{metrics::DaviesBouldin, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 2).generate()?.points;
/// assert_eq!(ByIndex::new(DaviesBouldin).estimate(&data)?.k(), 4);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DaviesBouldin;

impl<F: Float> ValidityIndex<F> for CalinskiHarabasz {
    fn score(&self, data: &Dataset<'_, F>, labels: &[usize]) -> Result<f64> {
        let partition = Partition::new(data.points(), &data.own_labels(labels))?;
        Ok(variance_ratio(&partition))
    }

    fn is_higher_better(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        "Calinski–Harabasz index"
    }
}

impl<F: Float> ValidityIndex<F> for DaviesBouldin {
    fn score(&self, data: &Dataset<'_, F>, labels: &[usize]) -> Result<f64> {
        let partition = Partition::new(data.points(), &data.own_labels(labels))?;
        Ok(mean_overlap(&partition))
    }

    fn is_higher_better(&self) -> bool {
        false
    }

    fn name(&self) -> &str {
        "Davies–Bouldin index"
    }
}

fn variance_ratio(partition: &Partition<'_>) -> f64 {
    let (weights, means) = weights_and_means(partition);
    let within = sum_by_cluster(partition, &means, |squared| squared).sum();
    let offsets = &means - &means.row(0);
    let offsets = &offsets - weights.dot(&offsets) / weights.sum();
    let between = weights.dot(&offsets.pow2().sum_axis(Axis(1)));
    if between == 0.0 {
        return 0.0;
    }
    let k = partition.k() as f64;
    between / within * (partition.observations - k) / (k - 1.0)
}

fn mean_overlap(partition: &Partition<'_>) -> f64 {
    let (weights, means) = weights_and_means(partition);
    let radii = sum_by_cluster(partition, &means, f64::sqrt) / weights;
    let (k, dim) = means.dim();
    let values = means.as_slice().expect("the means are row-major");
    let rows = Rows::new(values, dim);
    let panel = Panel::new(&rows, values);
    let worst = blocks::map(blocks::ranges(k, 24), blocks::work(k, dim, k), |range| {
        let distances = panel.distances(range.clone());
        let worst_of = |(a, distances): (usize, &[f64])| {
            let ratio = |b: usize| match distances[b] {
                0.0 => f64::INFINITY,
                distance => (radii[a] + radii[b]) / distance,
            };
            (0..k).filter(|&b| b != a).map(ratio).fold(0.0, f64::max)
        };
        range.zip(distances.chunks(k)).map(worst_of).sum::<f64>()
    });
    worst.iter().sum::<f64>() / k as f64
}

/// Blocks of many more than k rows, because each has its own table of sums.
fn row_blocks(partition: &Partition<'_>) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (len, dim) = (partition.points.len(), partition.points.dim());
    blocks::ranges(len, blocks::rows_per_block(dim, 0).max(16 * partition.k()))
}

/// Each mean is summed from a row of its own cluster, which keeps it exact far from the origin.
fn weights_and_means(partition: &Partition<'_>) -> (Array1<f64>, Array2<f64>) {
    let Partition { points, labels, .. } = partition;
    let mut means = points.centres_at(&partition.firsts);
    let anchors = means.as_slice().expect("the means are row-major");
    let work = blocks::work(points.len(), points.dim(), 0);
    let parts = blocks::map(row_blocks(partition), work, |range| {
        let moves = [range.map(Move::joining).collect()];
        Moments::of_moves(points.rows(), points.weights(), labels, anchors, &moves)
    });
    let mut sums = parts[0].clone();
    parts[1..].iter().for_each(|part| sums.add(part));

    let weights = Array1::from_iter(sums.scalars.iter().map(|cluster| cluster.weight));
    let offsets = sums.offsets.chunks(points.dim()).zip(&weights);
    for (mut mean, (offset, &weight)) in means.rows_mut().into_iter().zip(offsets) {
        mean += &(&aview1(offset) / weight);
    }
    (weights, means)
}

/// For each cluster, the weighted sum of `term` of its rows' squared distances to its mean.
fn sum_by_cluster(
    partition: &Partition<'_>,
    means: &Array2<f64>,
    term: impl Fn(f64) -> f64 + Sync,
) -> Array1<f64> {
    let (points, k) = (partition.points, partition.k());
    let means = means.as_slice().expect("the means are row-major");
    let work = blocks::work(points.len(), points.dim(), 1);
    let parts = blocks::map(row_blocks(partition), work, |range| {
        let labels = &partition.labels[range.clone()];
        let distances = distances_to_centres(points.rows(), range.start, labels, means);
        let mut sums = Array1::<f64>::zeros(k);
        for ((row, &label), distance) in range.zip(labels).zip(distances) {
            sums[label as usize] += points.weight(row) * term(distance);
        }
        sums
    });
    parts
        .iter()
        .fold(Array1::zeros(k), |sums, part| sums + part)
}

//! Centres that follow the rows one at a time.

use ndarray::Array2;

use super::Initializer;
use super::draw::distinct_rows;
use crate::data::{Dataset, Float, Points, Rng, narrowed};
use crate::error::Result;
use crate::kernel::{Search, blocks, squared_distance};
use crate::lloyd::{centre, flat};

/// Draws k rows, then gives each other row in turn to its nearest centre, which at once moves to
/// the mean of its rows.
///
/// The result depends on the order of the rows. It takes O(n k d) time, like one iteration of
/// Lloyd's algorithm, but on one thread.
///
/// The name follows Peña, Lozano and Larrañaga, "An empirical comparison of four initialization
/// methods for the k-means algorithm", 1999.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[1.0], [2.0], [6.0]];
/// let centres = MacQueen::new().initialize(&Dataset::new(&rows)?, 1, &mut Rng::new(0))?;
/// assert_eq!(centres, array![[3.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MacQueen;

impl MacQueen {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for MacQueen {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        let seeds = distinct_rows(points, k, rng);
        Ok(narrowed(&running_means(points, seeds)?))
    }
}

/// Rows are searched in batches of this many against the centres as the batch began.
const BATCH: usize = 256;

fn running_means(points: &Points<'_>, mut seeds: Vec<usize>) -> Result<Array2<f64>> {
    let mut centres = points.centres_at(&seeds);
    let mut weights: Vec<f64> = seeds.iter().map(|&row| points.weight(row)).collect();
    seeds.sort_unstable();
    let mut values = Vec::new();
    for batch in blocks::ranges(points.len(), BATCH) {
        points.report_work(blocks::work(batch.len(), points.dim(), seeds.len()))?;
        let rows: Vec<u32> = batch
            .filter(|row| seeds.binary_search(row).is_err())
            .map(|row| row as u32)
            .collect();
        let (mut labels, mut gaps) = (vec![0; rows.len()], vec![0.0; rows.len()]);
        let earlier = centres.clone();
        Search::new(points.rows(), None, flat(&earlier)).run(&rows, &mut labels, &mut gaps);

        let mut drift = 0.0_f64;
        for ((row, label), gap) in rows.into_iter().zip(labels).zip(gaps) {
            values.clear();
            points.rows().append_row(row as usize, &mut values);
            // The batch's answer stands unless two centres could have closed the gap since.
            let cluster = if f64::from(gap) > 2.0 * drift {
                label as usize
            } else {
                nearest(&centres, &values)
            };
            let weight = points.weight(row as usize);
            weights[cluster] += weight;
            let share = weight / weights[cluster];
            for (mean, value) in centres.row_mut(cluster).iter_mut().zip(&values) {
                *mean += share * (value - *mean);
            }
            drift = drift
                .max(squared_distance(centre(&centres, cluster), centre(&earlier, cluster)).sqrt());
        }
    }
    Ok(centres)
}

fn nearest(centres: &Array2<f64>, point: &[f64]) -> usize {
    let distances = flat(centres)
        .chunks_exact(point.len())
        .map(|centre| squared_distance(centre, point));
    distances
        .enumerate()
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0, |(cluster, _)| cluster)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::synth::Blobs;

    #[test]
    fn batches_equal_one_row_at_a_time() -> Result<()> {
        for dims in [1, 2, 9] {
            let rows = Blobs::gaussians(4, dims)
                .size(500)
                .spacing(3.0)
                .generate()?
                .points;
            let data = Dataset::new(&rows)?;
            let seeds = vec![700, 3, 1999, 4, 1200, 256];
            let (mut centres, mut counts) = (data.points().centres_at(&seeds), [1.0; 6]);
            for row in (0..rows.nrows()).filter(|row| !seeds.contains(row)) {
                let cluster = nearest(&centres, centre(&rows, row));
                counts[cluster] += 1.0;
                let step = &rows.row(row) - &centres.row(cluster);
                centres
                    .row_mut(cluster)
                    .scaled_add(1.0 / counts[cluster], &step);
            }
            assert_eq!(running_means(data.points(), seeds)?, centres);
        }
        Ok(())
    }
}

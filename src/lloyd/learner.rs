//! Moves centres by one batch of rows at a time.

use ndarray::Array2;

use super::engine::Layout;
use super::solver::constrain;
use super::totals::Totals;
use super::{centre, flat};
use crate::data::Points;
use crate::kernel::{Move, Search, blocks};

/// Centres that are running means of the rows that batches have given them.
#[derive(Debug)]
pub(crate) struct Learner<'a> {
    points: &'a Points<'a>,
    centres: Array2<f64>,
    /// How many rows each centre has been given, with the earlier ones discounted.
    counts: Vec<f64>,
    batches: usize,
    /// Valid for the rows of the last batch.
    labels: Vec<u32>,
}

impl<'a> Learner<'a> {
    pub(crate) fn new(points: &'a Points<'a>, start: Array2<f64>) -> Self {
        Self {
            points,
            counts: vec![0.0; start.nrows()],
            centres: start,
            batches: 0,
            labels: vec![0; points.len()],
        }
    }

    pub(crate) fn into_centres(self) -> Array2<f64> {
        self.centres
    }

    /// Learns from `batch`, rows that were drawn by weight. If it `needs_gain`, returns the
    /// fraction of their error that the step took off.
    pub(crate) fn learn(&mut self, batch: &[u32], needs_gain: bool) -> Option<f64> {
        let totals = self.totals_of(batch);
        // Early batches were labelled by poor centres, so batch t counts about t³ times as much.
        let kept = self.batches as f64 / (self.batches as f64 + 3.0);
        self.batches += 1;

        let mut next = flat(&self.centres).to_vec();
        let (mut before, mut after) = (0.0, 0.0);
        for (cluster, new) in next.chunks_exact_mut(self.points.dim()).enumerate() {
            let (old, weight) = (centre(&self.centres, cluster), totals.weight(cluster));
            self.counts[cluster] = kept * self.counts[cluster] + weight;
            if weight > 0.0 {
                totals.mean(cluster, new);
                let share_of_past = 1.0 - weight / self.counts[cluster];
                new.iter_mut()
                    .zip(old)
                    .for_each(|(new, old)| *new += share_of_past * (old - *new));
                if !constrain(self.points, new) {
                    new.copy_from_slice(old);
                }
                if needs_gain {
                    before += totals.error(cluster, old);
                    after += totals.error(cluster, new);
                }
            }
        }
        self.centres =
            Array2::from_shape_vec(self.centres.dim(), next).expect("the shape is unchanged");
        needs_gain.then(|| (before - after) / before.max(f64::MIN_POSITIVE))
    }

    fn totals_of(&mut self, batch: &[u32]) -> Totals {
        let (rows, (k, dim)) = (self.points.rows(), self.centres.dim());
        let search = Search::new(rows, self.points.quantised(k, 4), flat(&self.centres));
        let parts = batch.chunks(blocks::rows_per_block(dim, k).min(1024));
        let found = blocks::map(parts.clone(), blocks::work(batch.len(), dim, k), |part| {
            drop(self.points.report_work(blocks::work(part.len(), dim, k)));
            search.labels_of(part)
        });
        for (&row, &label) in batch.iter().zip(found.iter().flatten()) {
            self.labels[row as usize] = label;
        }
        let join = |&row: &u32| Move::joining(row as usize);
        let joins = Vec::from_iter(parts.map(|part| part.iter().map(join).collect()));
        // The rows were drawn by weight, so each counts once.
        let layout = Layout {
            rows,
            weights: None,
            order: None,
        };
        Totals::of_batch(layout, &self.labels, flat(&self.centres), &joins)
    }
}

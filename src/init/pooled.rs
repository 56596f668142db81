//! Greedy k-means++ in rounds, for many seeds in many columns.
//!
//! One pass over the rows as bytes serves the candidates of a whole round. Each keeps the list of
//! rows that it would win, which only shrinks, so one that loses stays in the pool at no cost. A
//! seed is the best of the pool, and far fewer need be drawn for it.

use std::collections::BinaryHeap;
use std::iter::repeat_with;

use super::draw::Urn;
use crate::data::{Points, Rng};
use crate::error::{Result, ensure_memory};
use crate::kernel::{Hit, QuantisedRows, Sketch, blocks};

/// The rows drawn for a seed. The last quarter get twice as many, because few clusters then lack one.
const DRAWS: usize = 2;

/// The most seeds in a round, whose candidates then stay in cache.
const MAX_ROUND: usize = 64;

/// `k` rows, or `None` if the bytes turn out too coarse to tell the rows apart.
pub(super) fn pooled_seeds(
    points: &Points<'_>,
    k: usize,
    rng: &mut Rng,
) -> Result<Option<Vec<usize>>> {
    let Some(bytes) = points.quantised(k, usize::MAX) else {
        return Ok(None);
    };
    // Over all rounds, each row is on about this many lists.
    ensure_memory::<Hit>(points.len().saturating_mul(32 * DRAWS))?;
    let mut pool = Pool::new(points, bytes);
    let (mut seeds, mut candidates) = (Vec::with_capacity(k), vec![Urn::of_rows(points).draw(rng)]);
    let mut goal = 1;
    loop {
        pool.admit(candidates)?;
        let before = seeds.len();
        while seeds.len() < goal
            && let Some(seed) = pool.take_best()
        {
            seeds.push(seed);
            points.report_seeding(seeds.len(), k)?;
        }
        let distances = pool.distances.iter().copied().enumerate();
        if seeds.len() == before || !bytes.resolves(distances.clone()) {
            return Ok(None);
        }
        if seeds.len() == k {
            return Ok(Some(seeds));
        }
        // The draws of a round do not see its seeds, so those must be few beside the earlier ones.
        let count = (seeds.len() / 4).clamp(2, MAX_ROUND).min(k - seeds.len());
        let urn = Urn::new(distances.map(|(row, distance)| points.weight(row) * distance));
        let draws = if seeds.len() < k - k / 4 {
            DRAWS
        } else {
            2 * DRAWS
        };
        candidates = repeat_with(|| urn.draw(rng)).take(draws * count).collect();
        goal = seeds.len() + count;
    }
}

struct Pool<'a> {
    points: &'a Points<'a>,
    bytes: &'a QuantisedRows,
    /// Each row's squared distance to its nearest seed.
    distances: Vec<f64>,
    /// For each row that has been drawn, the rows that it may still win.
    hits: Vec<Option<Vec<Hit>>>,
    /// The candidates, keyed by the bits of an upper bound on their gain.
    queue: BinaryHeap<(u64, usize)>,
}

impl<'a> Pool<'a> {
    fn new(points: &'a Points<'a>, bytes: &'a QuantisedRows) -> Self {
        Self {
            points,
            bytes,
            distances: vec![f64::INFINITY; points.len()],
            hits: vec![None; points.len()],
            queue: BinaryHeap::new(),
        }
    }

    fn admit(&mut self, mut candidates: Vec<usize>) -> Result<()> {
        candidates.sort_unstable();
        candidates.dedup();
        candidates.retain(|&row| self.hits[row].is_none());
        let (len, dim, count) = (self.points.len(), self.points.dim(), candidates.len());
        let sketch = Sketch::at_rows(self.bytes, &candidates);
        let block = (len / 16).next_multiple_of(32).clamp(256, 4096);
        let parts = self.distances.chunks(block).enumerate();
        let parts = blocks::map(parts, blocks::work(len, dim, count), |(index, limits)| {
            self.points
                .report_work(blocks::work(limits.len(), dim, count))?;
            Ok(sketch.hits(index * block, limits))
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        for (at, row) in candidates.into_iter().enumerate() {
            self.hits[row] = Some(Vec::from_iter(parts.iter().map(|part| &part[at][..])).concat());
            self.queue.push((u64::MAX, row));
        }
        Ok(())
    }

    /// Makes a seed of the candidate that gains most, if any gains. Gains only fall, so few need
    /// be brought up to date: the lazy greedy algorithm.
    fn take_best(&mut self) -> Option<usize> {
        loop {
            let (_, row) = self.queue.pop()?;
            let (hits, distances) = (self.hits[row].as_mut()?, &mut self.distances);
            let mut gain = 0.0;
            hits.retain(|hit| {
                let saving = (distances[hit.row as usize] - hit.distance).max(0.0);
                gain += self.points.weight(hit.row as usize) * saving;
                saving > 0.0
            });
            if hits.is_empty() {
                continue;
            }
            let entry = (gain.to_bits(), row);
            if self.queue.peek().is_some_and(|&next| next > entry) {
                self.queue.push(entry);
                continue;
            }
            for hit in std::mem::take(hits) {
                distances[hit.row as usize] = hit.distance;
            }
            return Some(row);
        }
    }
}

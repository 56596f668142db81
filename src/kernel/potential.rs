//! Each row's weighted squared distance to its nearest seed, as k-means++ needs it.

use fearless_simd::{dispatch, prelude::*};

use super::blocks;
use super::element::Element;
use super::rows::{Rows, with_values};
use super::tile::{Frame, MAX_LANES, max_offset, scale_for};

/// Rows in a strip: a whole number of pairs of vectors at every SIMD level.
const STRIP: usize = 64;

/// Vectors that are worked on together.
const VECTORS: usize = 2;

/// Coordinates are scaled to this size, which leaves `f32` most of its range for small distances.
const MAX_OFFSET: f64 = 1e12;

/// One value for each row of a strip.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Lanes([f32; STRIP]);

impl Lanes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, start: usize) -> S::f32s {
        S::f32s::from_slice(simd, &self.0[start..][..S::f32s::LEN])
    }
}

/// A transposed `f32` copy of some rows, with their distances to the seeds chosen so far.
#[derive(Debug)]
pub(crate) struct Potential<'a> {
    rows: &'a Rows<'a>,
    /// For each strip, each of its columns.
    columns: Vec<Lanes>,
    /// Relative to the heaviest row; zero in the padding.
    weights: Vec<Lanes>,
    /// Weight times squared distance. Before the first seed, weight times a huge number.
    costs: Vec<Lanes>,
    /// The sum of `costs` over each strip.
    sums: Vec<f32>,
    /// What `costs` and `sums` would become with each candidate, a run of candidates a strip.
    trials: (Vec<Lanes>, Vec<f32>),
}

impl<'a> Potential<'a> {
    pub(crate) fn new(rows: &'a Rows<'a>, weights: Option<&[f64]>) -> Self {
        let strips = rows.len().div_ceil(STRIP);
        let heaviest = weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
        let mut relative = vec![Lanes([0.0; STRIP]); strips];
        for row in 0..rows.len() {
            relative[row / STRIP].0[row % STRIP] =
                weights.map_or(1.0, |weights| (weights[row] / heaviest) as f32);
        }
        let costs: Vec<_> = relative
            .iter()
            .map(|strip| Lanes(strip.0.map(|weight| weight * 1e33)))
            .collect();
        Self {
            rows,
            columns: with_values!(rows, values => transposed(rows, values)),
            weights: relative,
            sums: costs.iter().map(|strip| strip.0.iter().sum()).collect(),
            costs,
            trials: Default::default(),
        }
    }

    /// The rows that lie the given fractions of the way through the total cost, so that uniform
    /// fractions draw in proportion to cost. `None` once every row lies on a seed.
    pub(crate) fn draw(&self, fractions: &[f64]) -> Option<Vec<usize>> {
        let mut total = 0.0;
        let ends: Vec<f64> = self
            .sums
            .iter()
            .map(|&sum| {
                total += f64::from(sum);
                total
            })
            .collect();
        let last = self.sums.iter().rposition(|&sum| sum > 0.0)?;
        let locate = |fraction: &f64| {
            let target = fraction * total;
            let strip = ends[..last].partition_point(|&end| end <= target);
            let mut left = target - (ends[strip] - f64::from(self.sums[strip]));
            let mut found = 0;
            // If rounding leaves something over, the last row with any cost takes it.
            for (lane, &cost) in self.costs[strip]
                .0
                .iter()
                .enumerate()
                .filter(|(_, cost)| **cost > 0.0)
            {
                found = lane;
                left -= f64::from(cost);
                if left < 0.0 {
                    break;
                }
            }
            strip * STRIP + found
        };
        Some(fractions.iter().map(locate).collect())
    }

    /// Makes a seed of the candidate that leaves the least total cost, and returns it.
    pub(crate) fn take_best(&mut self, candidates: &[usize]) -> usize {
        let (dim, count, strips) = (self.rows.dim(), candidates.len(), self.sums.len());
        let points: Vec<f32> = candidates
            .iter()
            .flat_map(|row| {
                self.columns[row / STRIP * dim..][..dim]
                    .iter()
                    .map(move |column| column.0[row % STRIP])
            })
            .collect();
        let (mut trial_costs, mut trial_sums) = std::mem::take(&mut self.trials);
        trial_costs.resize(strips * count, Lanes([0.0; STRIP]));
        trial_sums.resize(strips * count, 0.0);

        let block = blocks::rows_per_block(dim, count) / STRIP;
        let parts = blocks::ranges(strips, block)
            .zip(trial_costs.chunks_mut(block * count))
            .zip(trial_sums.chunks_mut(block * count));
        blocks::map(
            parts,
            blocks::work(self.rows.len(), dim, count) / 2,
            |((range, costs), sums)| {
                let outputs = costs.chunks_mut(count).zip(sums.chunks_mut(count));
                dispatch!(self.rows.level(), simd => {
                    for (strip, (costs, sums)) in range.zip(outputs) {
                        self.try_all(simd, strip, &points, costs, sums);
                    }
                });
            },
        );

        let totals = (0..count).map(|i| {
            trial_sums[i..]
                .iter()
                .step_by(count)
                .map(|&sum| f64::from(sum))
                .sum::<f64>()
        });
        let best = totals
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(i, _)| i);
        for strip in 0..strips {
            self.costs[strip] = trial_costs[strip * count + best];
            self.sums[strip] = trial_sums[strip * count + best];
        }
        self.trials = (trial_costs, trial_sums);
        candidates[best]
    }

    /// Tries each of `points` on one strip, in groups that fit in registers.
    #[inline(always)]
    fn try_all<S: Simd>(
        &self,
        simd: S,
        strip: usize,
        points: &[f32],
        costs: &mut [Lanes],
        sums: &mut [f32],
    ) {
        let mut next = 0;
        while next < sums.len() {
            let points = &points[next * self.rows.dim()..];
            let (costs, sums) = (&mut costs[next..], &mut sums[next..]);
            next += match sums.len() {
                1 => self.try_seeds::<_, 1>(simd, strip, points, costs, sums),
                2 => self.try_seeds::<_, 2>(simd, strip, points, costs, sums),
                3 | 5 | 6 => self.try_seeds::<_, 3>(simd, strip, points, costs, sums),
                _ => self.try_seeds::<_, 4>(simd, strip, points, costs, sums),
            };
        }
    }

    /// Writes a strip's costs, and their sum, with each of the first `COUNT` of `points` as one
    /// more seed. Returns `COUNT`.
    #[inline(always)]
    fn try_seeds<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        strip: usize,
        points: &[f32],
        new_costs: &mut [Lanes],
        sums: &mut [f32],
    ) -> usize {
        let (dim, lanes, zero) = (self.rows.dim(), S::f32s::LEN, S::f32s::splat(simd, 0.0));
        let columns = &self.columns[strip * dim..][..dim];
        let (weights, costs) = (&self.weights[strip], &self.costs[strip]);
        let new_costs = &mut new_costs[..COUNT];
        let mut seeds = [&points[..dim]; COUNT];
        for seed in 0..COUNT {
            seeds[seed] = &points[seed * dim..][..dim];
        }
        let mut totals = [zero; COUNT];
        for start in (0..STRIP).step_by(VECTORS * lanes) {
            let mut distances = [[zero; COUNT]; VECTORS];
            for axis in 0..dim {
                for i in 0..VECTORS {
                    let values = columns[axis].load(simd, start + i * lanes);
                    for seed in 0..COUNT {
                        let difference = values - seeds[seed][axis];
                        distances[i][seed] = difference.mul_add(difference, distances[i][seed]);
                    }
                }
            }
            for i in 0..VECTORS {
                let at = start + i * lanes;
                for seed in 0..COUNT {
                    let cost =
                        (distances[i][seed] * weights.load(simd, at)).min(costs.load(simd, at));
                    cost.store_slice(&mut new_costs[seed].0[at..][..lanes]);
                    totals[seed] += cost;
                }
            }
        }
        for seed in 0..COUNT {
            sums[seed] = totals[seed].reduce_sum();
        }
        COUNT
    }
}

fn transposed<F: Element>(rows: &Rows<'_>, values: &[F]) -> Vec<Lanes> {
    let (len, dim) = (rows.len(), rows.dim());
    let max_offset = dispatch!(rows.level(), _ => max_offset(values, rows.origin()));
    let frame = Frame::new(values, rows.origin(), scale_for(max_offset / MAX_OFFSET));
    let mut columns = vec![Lanes([0.0; STRIP]); len.div_ceil(STRIP) * dim];
    blocks::map(
        columns.chunks_mut(dim).enumerate(),
        blocks::work(len, dim, 0),
        |(strip, columns)| {
            dispatch!(rows.level(), simd => fill_strip(simd, &frame, strip * STRIP, len, columns));
        },
    );
    columns
}

#[inline(always)]
fn fill_strip<S: Simd, F: Element>(
    simd: S,
    frame: &Frame<'_, F>,
    first: usize,
    len: usize,
    columns: &mut [Lanes],
) {
    let lanes = S::f32s::LEN;
    for start in (0..STRIP).step_by(lanes) {
        let rows: [u32; MAX_LANES] =
            std::array::from_fn(|lane| (first + start + lane).min(len - 1) as u32);
        frame.for_each_square(
            simd,
            &rows,
            &rows,
            0..columns.len(),
            #[inline(always)]
            |axis, square| {
                for (column, values) in columns[axis..].iter_mut().zip(square) {
                    // Only rows at both ends of the range of `f32` overflow.
                    values
                        .max(-1e13)
                        .min(1e13)
                        .store_slice(&mut column.0[start..][..lanes]);
                }
            },
        );
    }
}

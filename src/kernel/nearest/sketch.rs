//! Approximate distances between quantised points, with no exact re-ranking.
//!
//! These serve steps whose result need only be good, such as seeding. No final label comes from here.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::byte_dot::{ByteDot, with_byte_dot};
use super::byte_tile::{ByteTile, Roundings};
use super::quantised::{BytePoints, QuantisedRows};
use super::ranking::{Scores, TopTwo, VECTORS, tile_of};
use crate::kernel::labels::set_bits;
use crate::kernel::rows::Rows;

/// With fewer centres, exact steps take hardly longer.
const MIN_CENTRES: usize = 128;

/// Centres, rounded like the rows of one table.
#[derive(Debug)]
pub(crate) struct Sketch<'a> {
    rows: &'a QuantisedRows,
    centres: Vec<Centre>,
    words: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Centre {
    byte_sum: i32,
    minus_two_steps: f32,
    /// Its squared length after the rounding.
    norm: f32,
}

/// Rows that choose among the same centres.
#[derive(Clone, Debug)]
pub(crate) struct RowGroup<'a> {
    /// Their places in a list of rows.
    pub places: Range<usize>,
    /// At least one.
    pub centres: &'a [u32],
    /// Their squared distances from the first centre are raised by this fraction.
    pub penalty: f32,
}

/// A row, and its squared distance from a centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hit {
    pub row: u32,
    pub distance: f64,
}

impl<'a> Sketch<'a> {
    /// Whether this CPU can sketch `k` centres for `rows`, and gains by it.
    pub(crate) fn suits(rows: &Rows<'_>, k: usize) -> bool {
        k >= MIN_CENTRES && QuantisedRows::suits(rows, k)
    }

    /// `None` if one of row-major `centres` is out of the range that can be quantised.
    pub(crate) fn new(rows: &'a QuantisedRows, centres: &[f64]) -> Option<Self> {
        let bytes = rows.round_centres(centres)?;
        Some(Self::of(rows, &bytes, 0..bytes.roundings.len()))
    }

    /// Some of the rows themselves as the centres.
    pub(crate) fn at_rows(rows: &'a QuantisedRows, indices: &[usize]) -> Self {
        Self::of(rows, &rows.bytes, indices.iter().copied())
    }

    fn of(
        rows: &'a QuantisedRows,
        bytes: &BytePoints,
        points: impl Iterator<Item = usize>,
    ) -> Self {
        let (mut centres, mut words) = (Vec::new(), Vec::new());
        for point in points {
            let (byte_sum, squares) = bytes.sums(rows.level, point);
            let step = bytes.roundings[point].step;
            words.extend_from_slice(bytes.words_of(point));
            centres.push(Centre {
                byte_sum,
                minus_two_steps: -2.0 * step,
                norm: squares as f32 * step * step,
            });
        }
        Self {
            rows,
            centres,
            words,
        }
    }

    /// For each row of each group, in order, the nearest of its centres.
    pub(crate) fn nearest_among(&self, indices: &[u32], groups: &[RowGroup<'_>]) -> Vec<u32> {
        let mut labels = Vec::new();
        with_byte_dot!(self.rows.level, simd, GROUP => {
            Scan::<_, GROUP>::new(simd, self).nearest_among(indices, groups, &mut labels)
        });
        labels
    }

    /// For each centre, those of the rows from `first` on that it is nearer to than their `limits`,
    /// which are squared distances.
    pub(crate) fn hits(&self, first: usize, limits: &[f64]) -> Vec<Vec<Hit>> {
        let mut hits = vec![Vec::new(); self.centres.len()];
        with_byte_dot!(self.rows.level, simd, GROUP => {
            Scan::<_, GROUP>::new(simd, self).hits(first, limits, &mut hits)
        });
        hits
    }

    /// For each row of `range`, its nearest centres in the order of their labels: about `count`.
    pub(crate) fn neighbourhoods(&self, range: Range<usize>, count: usize) -> Vec<Vec<u32>> {
        let mut lists = vec![Vec::new(); range.len()];
        with_byte_dot!(self.rows.level, simd, GROUP => {
            Scan::<_, GROUP>::new(simd, self).neighbourhoods(range.start, count, &mut lists)
        });
        lists
    }

    fn labels(&self) -> Vec<u32> {
        (0..self.centres.len() as u32).collect()
    }
}

/// One thread's scan of some tiles. `GROUP` centres are scored at a time.
struct Scan<'a, S: Simd, const GROUP: usize> {
    simd: S,
    sketch: &'a Sketch<'a>,
    tile: ByteTile<'a, S>,
    /// ‖c‖² − 2x·c for the last tile.
    scores: Vec<Scores<S>>,
}

impl<'a, S: ByteDot, const GROUP: usize> Scan<'a, S, GROUP> {
    const TILE: usize = VECTORS * S::f32s::LEN;

    #[inline(always)]
    fn new(simd: S, sketch: &'a Sketch<'a>) -> Self {
        Self {
            simd,
            sketch,
            tile: ByteTile::new(simd, &sketch.rows.bytes),
            scores: Vec::new(),
        }
    }

    /// Scores the rows of `indices` from `start` on against `labels`.
    #[inline(always)]
    fn score(&mut self, indices: &[u32], start: usize, labels: &[u32]) -> [Roundings<S>; VECTORS] {
        let (simd, rows) = (self.simd, self.sketch.rows);
        let (centres, words) = (&self.sketch.centres, &self.sketch.words);
        let ahead = tile_of::<S>(indices, start + Self::TILE);
        let roundings = self.tile.load(simd, &tile_of::<S>(indices, start), &ahead);
        if self.scores.len() < labels.len() {
            let zeros = [S::f32s::splat(simd, 0.0); VECTORS];
            self.scores
                .resize(labels.len().next_multiple_of(GROUP), zeros);
        }
        for (labels, scores) in labels
            .chunks(GROUP)
            .zip(self.scores.as_chunks_mut::<GROUP>().0)
        {
            let (mut group, mut points) = ([&centres[0]; GROUP], [(&words[..], 0); GROUP]);
            for i in 0..GROUP {
                let label = labels[i.min(labels.len() - 1)] as usize;
                group[i] = &centres[label];
                points[i] = (
                    &words[label * rows.bytes.words_per_point..],
                    group[i].byte_sum,
                );
            }
            let sums = self.tile.products(simd, points);
            for i in 0..GROUP {
                for vector in 0..VECTORS {
                    let product = sums[i][vector].to_float::<S::f32s>() * group[i].minus_two_steps;
                    scores[i][vector] = product.mul_add(roundings[vector].step, group[i].norm);
                }
            }
        }
        roundings
    }

    #[inline(always)]
    fn nearest_among(mut self, indices: &[u32], groups: &[RowGroup<'_>], found: &mut Vec<u32>) {
        for &RowGroup {
            ref places,
            centres: labels,
            penalty,
        } in groups
        {
            let end = found.len() + places.len();
            for start in places.clone().step_by(Self::TILE) {
                let roundings = self.score(indices, start, labels);
                for (score, rounding) in self.scores[0].iter_mut().zip(roundings) {
                    *score += (*score + rounding.norm) * penalty;
                }
                let mut top = [TopTwo::new(self.simd); VECTORS];
                top[0].label = S::u32s::splat(self.simd, labels[0]);
                top[1].label = top[0].label;
                for (&label, scores) in labels.iter().zip(&self.scores) {
                    for vector in 0..VECTORS {
                        top[vector].offer(self.simd, label as usize, scores[vector]);
                    }
                }
                for top in top {
                    found.extend_from_slice(top.label.as_slice());
                }
            }
            found.truncate(end);
        }
    }

    #[inline(always)]
    fn hits(mut self, first: usize, limits: &[f64], hits: &mut [Vec<Hit>]) {
        let (lanes, labels) = (S::f32s::LEN, self.sketch.labels());
        let indices = Vec::from_iter(first as u32..(first + limits.len()) as u32);
        let unit = f64::from(self.sketch.rows.scale).powi(-2);
        for start in (0..limits.len()).step_by(Self::TILE) {
            let roundings = self.score(&indices, start, &labels);
            let squares = self.tile.squares(self.simd);
            for (vector, limits) in limits[start..].chunks(lanes).take(VECTORS).enumerate() {
                let step = roundings[vector].step;
                let norms = squares[vector].to_float::<S::f32s>() * step * step;
                let mut cutoff = S::f32s::splat(self.simd, f32::NEG_INFINITY);
                for (lane, limit) in limits.iter().enumerate() {
                    cutoff[lane] = (limit / unit) as f32;
                }
                let cutoff = cutoff - norms;
                for (scores, hits) in self.scores.iter().zip(&mut *hits) {
                    for lane in set_bits(scores[vector].simd_lt(cutoff).to_bitmask()) {
                        hits.push(Hit {
                            row: indices[start + vector * lanes + lane],
                            distance: f64::from((norms[lane] + scores[vector][lane]).max(0.0))
                                * unit,
                        });
                    }
                }
            }
        }
    }

    /// Splits the centres into buckets, and takes the mean of the buckets' lowest scores as the
    /// cutoff. Its rank is a little over half the number of buckets, so no scores need be sorted.
    #[inline(always)]
    fn neighbourhoods(mut self, first: usize, count: usize, lists: &mut [Vec<u32>]) {
        let (lanes, labels) = (S::f32s::LEN, self.sketch.labels());
        let indices = Vec::from_iter(first as u32..(first + lists.len()) as u32);
        let none = S::f32s::splat(self.simd, f32::INFINITY);
        let mut buckets = vec![none; (7 * count / 4).clamp(1, labels.len())];
        for (tile, lists) in lists.chunks_mut(Self::TILE).enumerate() {
            self.score(&indices, tile * Self::TILE, &labels);
            let scores = &self.scores[..labels.len()];
            for (vector, lists) in lists.chunks_mut(lanes).enumerate() {
                buckets.fill(none);
                for round in scores.chunks(buckets.len()) {
                    for (lowest, scores) in buckets.iter_mut().zip(round) {
                        *lowest = lowest.min(scores[vector]);
                    }
                }
                let mut cutoff = S::f32s::splat(self.simd, 0.0);
                for lowest in &buckets {
                    cutoff = lowest.mul_add((buckets.len() as f32).recip(), cutoff);
                }
                lists.iter_mut().for_each(|list| list.reserve(2 * count));
                for (label, scores) in (0..).zip(scores) {
                    let are_near = scores[vector].simd_le(cutoff).to_bitmask();
                    for lane in set_bits(are_near & ((1 << lists.len()) - 1)) {
                        lists[lane].push(label);
                    }
                }
            }
        }
    }
}

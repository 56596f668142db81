//! Scalar quantisation to one byte a coordinate, with the size of each point's residual.

use fearless_simd::{Level, dispatch, prelude::*};

use super::MIN_FILTERED_ROWS;
use super::byte_dot::row_range;
use crate::kernel::blocks;
use crate::kernel::element::Element;
use crate::kernel::pages::{filled, zeros};
use crate::kernel::prefetch::{prefetch, prefetch_row};
use crate::kernel::rows::{Rows, with_values};
use crate::kernel::tile::{Frame, MAX_LANES, max_offset, scale_for};

/// Longer rows could overflow a 32-bit sum of byte products.
const MAX_DIM: usize = 1 << 15;

/// With up to this many centres, a pass takes longer to read the rows than to score them.
pub(super) const FEW_CENTRES: usize = 16;

/// Bytes resolve a squared distance only if it is this many times the squared residual.
pub(super) const MIN_SIGNAL_TO_NOISE: f64 = 128.0;

/// How one point was rounded: x = `step` × its bytes + a residual.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rounding {
    pub step: f32,
    /// ‖x‖².
    pub norm: f32,
    /// The squared length of the residual.
    pub residual: f32,
}

/// Points as signed bytes, four to a word.
#[derive(Debug)]
pub(super) struct BytePoints {
    /// `words_per_point` for each point, then one vector of padding.
    pub words: Vec<u32>,
    pub words_per_point: usize,
    pub roundings: Vec<Rounding>,
}

/// A copy of a table with one byte a value, for the byte filter and for sketches.
#[derive(Debug)]
pub(crate) struct QuantisedRows {
    pub(super) bytes: BytePoints,
    pub(super) origin: Vec<f64>,
    pub(super) scale: f32,
    pub(super) level: Level,
}

impl QuantisedRows {
    /// Whether this CPU can filter `rows` by bytes, and gains by it with `k` centres.
    ///
    /// Many centres gain by the faster products. A few gain by reading less memory, unless the
    /// rows are so long, or the bytes as coarse as those of AVX2, that many rows stay ambiguous.
    pub(crate) fn suits(rows: &Rows<'_>, k: usize) -> bool {
        let (dim, Some(range)) = (rows.dim(), row_range(rows.level())) else {
            return false;
        };
        match k {
            ..=FEW_CENTRES => {
                let resolves = range > 64.0 && 32.0 * dim as f32 <= range * range;
                resolves && dim >= 48 && rows.len() >= 8192
            }
            _ => (48..=MAX_DIM).contains(&dim) && k >= 96 && rows.len() >= MIN_FILTERED_ROWS,
        }
    }

    /// Whether `passes` passes with `k` centres save more than it costs to make the copy.
    pub(crate) fn repays(k: usize, passes: usize) -> bool {
        passes >= 16 || k.saturating_mul(passes) >= 256
    }

    pub(crate) fn new(rows: &Rows<'_>) -> Option<Self> {
        let (dim, level) = (rows.dim(), rows.level());
        let range = row_range(level)?;
        // The bounds are tightest around the mean, and a sample's is near enough.
        let sample = (0..rows.len()).step_by(rows.len().div_ceil(1024).max(4));
        let (sample, mut origin) = (rows.select(&Vec::from_iter(sample)), vec![0.0; dim]);
        let scale = with_values!(sample, values => dispatch!(level, _ => {
            add_mean(values, &mut origin);
            rows.round(&mut origin);
            scale_for(max_offset(values, &origin))
        }));
        Some(Self {
            bytes: with_values!(rows, values => BytePoints::new(level, values, &origin, scale, range)),
            origin,
            scale,
            level,
        })
    }

    /// Row-major `centres` as bytes. `None` if one's norm is too large or too small for `f32`.
    pub(super) fn round_centres(&self, centres: &[f64]) -> Option<BytePoints> {
        let bytes = BytePoints::new(self.level, centres, &self.origin, self.scale, 127.0);
        let is_in_range = |rounding: &Rounding| (1e-20..1e20).contains(&rounding.norm);
        bytes.roundings.iter().all(is_in_range).then_some(bytes)
    }

    /// Whether the bytes can measure most of the given squared distances, each from the row named
    /// beside it. They cannot among tight groups that lie far apart.
    pub(crate) fn resolves(&self, distances: impl Iterator<Item = (usize, f64)>) -> bool {
        let noise_factor = MIN_SIGNAL_TO_NOISE * f64::from(self.scale).powi(-2);
        let (mut total, mut noise) = (0.0, 0.0);
        for (row, distance) in distances {
            total += distance;
            noise += distance.min(noise_factor * f64::from(self.bytes.roundings[row].residual));
        }
        2.0 * noise < total
    }
}

/// Adds the mean of row-major `points` to `target`.
#[inline(always)]
fn add_mean<F: Element>(points: &[F], target: &mut [f64]) {
    let share = target.len() as f64 / points.len() as f64;
    for point in points.chunks_exact(target.len()) {
        for (sum, &value) in target.iter_mut().zip(point) {
            *sum += share * value.into();
        }
    }
}

impl BytePoints {
    /// Rounds each point, seen from `origin` and scaled, to whole numbers within ±`range`.
    pub(super) fn new<F: Element>(
        level: Level,
        values: &[F],
        origin: &[f64],
        scale: f32,
        range: f32,
    ) -> Self {
        let dim = origin.len();
        let (len, words_per_point) = (values.len() / dim, dim.div_ceil(4));
        let frame = Frame::new(values, origin, scale);
        let mut words = zeros(len * words_per_point + MAX_LANES);
        let mut roundings = filled(len, Rounding::default());

        let block = blocks::rows_per_block(dim, 0);
        let parts = blocks::ranges(len, block)
            .zip(words.chunks_mut(block * words_per_point))
            .zip(roundings.chunks_mut(block));
        blocks::map(
            parts,
            blocks::work(len, dim, 0),
            |((rows, words), roundings)| {
                let mut point = vec![0.0; dim.next_multiple_of(4 * MAX_LANES)];
                dispatch!(level, simd => {
                    let targets = words.chunks_exact_mut(words_per_point).zip(roundings);
                    for (row, (words, rounding)) in rows.zip(targets) {
                        load_point(simd, &frame, row, &mut point);
                        *rounding = round_point(simd, &point, range, words);
                    }
                });
            },
        );
        Self {
            words,
            words_per_point,
            roundings,
        }
    }

    /// The signed bytes of one point.
    pub(super) fn bytes(&self, point: usize) -> impl Iterator<Item = i8> {
        let bytes = self
            .words_of(point)
            .iter()
            .flat_map(|word| word.to_le_bytes());
        bytes.map(|byte| byte as i8)
    }

    /// The sum of a point's bytes, and that of their squares.
    pub(super) fn sums(&self, level: Level, point: usize) -> (i32, i32) {
        let (mut sum, mut squares) = (0, 0);
        dispatch!(level, _ => {
            for word in self.words_of(point) {
                for shift in [0, 8, 16, 24] {
                    let byte = (word << shift) as i32 >> 24;
                    sum += byte;
                    squares += byte * byte;
                }
            }
        });
        (sum, squares)
    }

    /// Starts to load one point.
    #[inline(always)]
    pub(super) fn prefetch(&self, point: u32) {
        prefetch_row(&self.words, point as usize, self.words_per_point);
        prefetch(&self.roundings, point as usize);
    }

    pub(super) fn words_of(&self, point: usize) -> &[u32] {
        &self.words[point * self.words_per_point..][..self.words_per_point]
    }
}

/// Fills `point` with a row's coordinates in `frame`, leaving zeros after them.
#[inline(always)]
fn load_point<S: Simd, F: Element>(simd: S, frame: &Frame<'_, F>, row: usize, point: &mut [f32]) {
    let (row, lanes) = (frame.row::<S>(row), S::f32s::LEN);
    for axis in (0..row.len()).step_by(lanes) {
        frame
            .load(simd, row, axis)
            .store_slice(&mut point[axis..][..lanes]);
    }
}

/// `point` is a whole number of runs of four vectors; each run packs into one vector of words.
#[inline(always)]
fn round_point<S: Simd>(simd: S, point: &[f32], range: f32, words: &mut [u32]) -> Rounding {
    let lanes = S::f32s::LEN;
    let zero = S::f32s::splat(simd, 0.0);
    let (mut largest, mut norm, mut residual) = (zero, zero, zero);
    for chunk in point.chunks_exact(lanes) {
        let x = S::f32s::from_slice(simd, chunk);
        largest = largest.max(x.abs());
        norm = x.mul_add(x, norm);
    }
    let step = largest.reduce_max().max(1e-15) / range;

    for (run, words) in point.chunks_exact(4 * lanes).zip(words.chunks_mut(lanes)) {
        let mut whole = [S::i32s::splat(simd, 0); 4];
        for i in 0..4 {
            let x = S::f32s::from_slice(simd, &run[i * lanes..][..lanes]);
            let rounded = (x * (1.0 / step)).round_ties_even();
            let difference = x - rounded * step;
            residual = difference.mul_add(difference, residual);
            whole[i] = rounded.to_int();
        }
        let bytes = whole[0].narrow(whole[1]).narrow(whole[2].narrow(whole[3]));
        let packed: S::u32s = bytes.bitcast();
        if words.len() == lanes {
            packed.store_slice(words);
        } else {
            words.copy_from_slice(&packed.as_slice()[..words.len()]);
        }
    }
    Rounding {
        step,
        norm: norm.reduce_sum(),
        residual: residual.reduce_sum(),
    }
}

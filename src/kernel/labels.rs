//! Labels, and the record of their changes.

use fearless_simd::{dispatch, prelude::*, u32x16};

use super::rows::Rows;

/// The label of a row that is in no cluster yet.
pub(crate) const UNASSIGNED: u32 = u32::MAX;

/// A row whose label has changed, and the label that it had.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub row: u32,
    pub from: u32,
}

impl Move {
    /// The move of a row that was in no cluster.
    #[inline]
    pub(crate) fn joining(row: usize) -> Self {
        Self {
            row: row as u32,
            from: UNASSIGNED,
        }
    }
}

/// Overwrites the `labels` of `rows` from `first` on with `new` ones, and records the changes.
pub(crate) fn relabel(
    rows: &Rows<'_>,
    first: usize,
    labels: &mut [u32],
    new: &[u32],
    moves: &mut Vec<Move>,
) {
    dispatch!(rows.level(), simd => overwrite(simd, first, labels, new, moves));
}

#[inline(always)]
pub(super) fn overwrite<S: Simd>(
    simd: S,
    first: usize,
    labels: &mut [u32],
    new: &[u32],
    moves: &mut Vec<Move>,
) {
    // One word of changes at a time, because which rows change is hard to predict.
    for (run, (labels, new)) in labels.chunks_mut(64).zip(new.chunks(64)).enumerate() {
        let (old_vectors, old_tail) = labels.as_chunks();
        let (new_vectors, new_tail) = new.as_chunks();
        let mut changed = 0;
        for (i, (old, new)) in old_vectors.iter().zip(new_vectors).enumerate() {
            let differ =
                u32x16::load_array_ref(simd, old).simd_ne(u32x16::load_array_ref(simd, new));
            changed |= differ.to_bitmask() << (16 * i);
        }
        for (i, (old, new)) in old_tail.iter().zip(new_tail).enumerate() {
            changed |= u64::from(old != new) << (16 * old_vectors.len() + i);
        }
        moves.reserve(changed.count_ones() as usize);
        for i in set_bits(changed) {
            let from = std::mem::replace(&mut labels[i], new[i]);
            moves.push(Move {
                row: (first + 64 * run + i) as u32,
                from,
            });
        }
    }
}

/// The positions of the ones in `mask`, the lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// The rows of each of `k` clusters.
pub(crate) fn members(labels: impl Iterator<Item = usize>, k: usize) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); k];
    for (row, label) in labels.enumerate() {
        members[label].push(row);
    }
    members
}

//! Finds equal rows.

use super::points::Points;
use crate::kernel::blocks;

/// 2⁶⁴ over the golden ratio, the multiplier of Fibonacci hashing.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// Where each distinct row first occurs, in that order, and the summed weight of each.
pub(crate) fn equal_rows(points: &Points<'_>) -> (Vec<u32>, Vec<f64>) {
    const VACANT: u32 = u32::MAX;
    let (len, rows) = (points.len(), points.rows());
    let mut hashes = vec![0_u32; len];
    let parts = blocks::ranges(len, 1 << 13).zip(hashes.chunks_mut(1 << 13));
    blocks::map(
        parts,
        blocks::work(len, points.dim(), 16),
        |(range, hashes)| {
            let mut values = Vec::new();
            for (row, hash) in range.zip(hashes) {
                values.clear();
                rows.append_row(row, &mut values);
                *hash = quick_hash(&values);
            }
        },
    );

    // An open-addressed table of places in `firsts`, never more than half full.
    let mut slots = vec![VACANT; 2 * len];
    let (mut firsts, mut weights) = (Vec::with_capacity(len), Vec::with_capacity(len));
    for (row, &hash) in hashes.iter().enumerate() {
        let mut slot = ((u128::from(hash) * slots.len() as u128) >> 32) as usize;
        loop {
            let place = slots[slot];
            if place == VACANT {
                slots[slot] = firsts.len() as u32;
                firsts.push(row as u32);
                weights.push(points.weight(row));
                break;
            }
            let first = firsts[place as usize] as usize;
            if hashes[first] == hash && rows.compare(first, row).is_eq() {
                weights[place as usize] += points.weight(row);
                break;
            }
            slot = if slot + 1 < slots.len() { slot + 1 } else { 0 };
        }
    }
    (firsts, weights)
}

/// 64 well-mixed bits that are equal for equal rows, and the same on every machine.
pub(crate) fn hash_row(row: &[f64], seed: u64) -> u64 {
    // Adding zero turns −0 into 0.
    let mixed = row.iter().fold(fold(seed ^ GOLDEN), |hash, value| {
        fold(hash ^ (value + 0.0).to_bits()).rotate_left(23)
    });
    fold(fold(mixed) ^ GOLDEN)
}

/// A faster hash than [`hash_row`]: the columns are mixed independently, and then summed.
fn quick_hash(row: &[f64]) -> u32 {
    let (mut sum, mut key) = (0_u64, 0_u64);
    for value in row {
        key = key.wrapping_add(GOLDEN);
        sum = sum.wrapping_add(fold(fold(key ^ (value + 0.0).to_bits())));
    }
    (fold(sum ^ GOLDEN) >> 32) as u32
}

fn fold(bits: u64) -> u64 {
    let product = u128::from(bits) * u128::from(GOLDEN);
    product as u64 ^ (product >> 64) as u64
}

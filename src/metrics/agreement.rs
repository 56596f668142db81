//! How far two clusterings agree.

use ndarray::ArrayRef2;

use crate::data::{Dataset, Float};
use crate::error::{Error, Result};
use crate::kernel::{Rows, Search};

/// The adjusted Rand index of two labellings (Hubert and Arabie, "Comparing partitions", 1985):
/// 1 for the same partition under any names, and about 0 for unrelated ones.
///
/// Labels may be any numbers. It takes O(n) time where they are small, and O(n log n) otherwise.
///
/// # Errors
/// If the two differ in length.
///
/// ```
/// use kfind::metrics::adjusted_rand;
///
/// assert_eq!(adjusted_rand(&[0, 0, 1, 1], &[7, 7, 3, 3])?, 1.0);
/// assert_eq!(adjusted_rand(&[0, 0, 1, 1], &[0, 1, 0, 1])?, -0.5);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn adjusted_rand(a: &[usize], b: &[usize]) -> Result<f64> {
    if a.len() != b.len() {
        return Err(Error::LengthMismatch {
            what: "labels",
            expected: a.len(),
            found: b.len(),
        });
    }
    let bound = |labels: &[usize]| labels.iter().max().map_or(0, |&last| last as u128) + 1;
    let (a_bound, b_bound) = (bound(a), bound(b));
    let in_a = pairs_alike(a.iter().map(|&a| a as u128), a_bound);
    let in_b = pairs_alike(b.iter().map(|&b| b as u128), b_bound);
    let cells = a
        .iter()
        .zip(b)
        .map(|(&a, &b)| a as u128 * b_bound + b as u128);
    let in_both = pairs_alike(cells, a_bound.saturating_mul(b_bound));
    if in_a == in_both && in_b == in_both {
        return Ok(1.0);
    }
    let (only_a, only_b) = (in_a - in_both, in_b - in_both);
    let in_neither = pairs(a.len()) - in_both - only_a - only_b;
    let [both, only_a, only_b, neither] =
        [in_both, only_a, only_b, in_neither].map(|pairs| pairs as f64);
    let scale = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither);
    Ok(2.0 * (both * neither - only_a * only_b) / scale)
}

/// How many pairs of `keys`, which are below `bound`, are equal.
fn pairs_alike(keys: impl ExactSizeIterator<Item = u128>, bound: u128) -> u128 {
    if bound <= keys.len() as u128 {
        let mut counts = vec![0; bound as usize];
        keys.for_each(|key| counts[key as usize] += 1);
        counts.into_iter().map(pairs).sum()
    } else {
        let mut keys: Vec<u128> = keys.collect();
        keys.sort_unstable();
        keys.chunk_by(|a, b| a == b)
            .map(|run| pairs(run.len()))
            .sum()
    }
}

fn pairs(count: usize) -> u128 {
    count as u128 * count.saturating_sub(1) as u128 / 2
}

/// How many clusters one set of centres has that the other lacks (Fränti, Rezaei and Zhao,
/// "Centroid index: cluster level similarity measure", 2014). Against the true centres, 0 means
/// that every cluster was found.
///
/// Each centre points to its nearest in the other set. The index is the number that nothing points
/// to, in the set that has more of them.
///
/// # Errors
/// If either set is empty or not finite, or they differ in their number of columns.
///
/// ```
/// use kfind::{metrics::centroid_index, ndarray::array};
///
/// let truth = array![[0.0], [10.0], [20.0]];
/// assert_eq!(centroid_index(&truth, &array![[19.0], [1.0], [11.0]])?, 0);
/// assert_eq!(centroid_index(&truth, &array![[-1.0], [1.0], [14.0]])?, 1);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn centroid_index<F: Float>(a: &ArrayRef2<F>, b: &ArrayRef2<F>) -> Result<usize> {
    Dataset::new(a)?;
    Dataset::new(b)?;
    let both = ndarray::concatenate(ndarray::Axis(0), &[a.view(), b.view()]).map_err(|_| {
        Error::ColumnMismatch {
            expected: a.ncols(),
            found: b.ncols(),
        }
    })?;
    // As one data set, they are brought into a safe range by the same factor.
    let values: Vec<f64> = Dataset::new(&both)?
        .view()
        .iter()
        .map(|&value| value.into())
        .collect();
    let (a, b) = values.split_at(a.len());
    let orphans = |from: &[f64], to: &[f64]| {
        let mut chosen = Search::new(&Rows::new(from, both.ncols()), None, to).labels();
        chosen.sort_unstable();
        chosen.dedup();
        to.len() / both.ncols() - chosen.len()
    };
    Ok(orphans(a, b).max(orphans(b, a)))
}

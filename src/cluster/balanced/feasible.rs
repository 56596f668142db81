//! A greedy labelling that meets the size bounds, as a feasible start for the flow.

use ndarray::ArrayRef2;

use super::sizes::SizeBounds;
use crate::data::Points;
use crate::error::Result;
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::centre;

/// Moves rows from each cluster that has too many to the nearest that have room.
pub(super) fn make_feasible(
    points: &Points<'_>,
    centres: &ArrayRef2<f64>,
    sizes: SizeBounds,
    labels: &mut [u32],
) -> Result<()> {
    let mut members = members(labels, centres.nrows());
    let quotas = quotas(&members, sizes);
    let distance = |a, b| squared_distance(centre(centres, a), centre(centres, b));
    for from in 0..members.len() {
        while members[from].len() > quotas[from] {
            let open = (0..members.len()).filter(|&to| members[to].len() < quotas[to]);
            let (_, to) = (open.map(|to| (distance(from, to), to)))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .expect("the quotas add up to the rows");
            let count = (members[from].len() - quotas[from]).min(quotas[to] - members[to].len());

            let mut values = Vec::new();
            let regret = |&row: &usize| {
                values.clear();
                points.rows().append_row(row, &mut values);
                let [here, there] =
                    [from, to].map(|cluster| squared_distance(&values, centre(centres, cluster)));
                (points.weight(row) * (there - here), row)
            };
            let mut ranked: Vec<(f64, usize)> = members[from].iter().map(regret).collect();
            ranked
                .select_nth_unstable_by(count - 1, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            members[from] = ranked[count..].iter().map(|&(_, row)| row).collect();
            for &(_, row) in &ranked[..count] {
                labels[row] = to as u32;
                members[to].push(row);
            }
            points.report_work(4 * blocks::work(ranked.len() + members.len(), points.dim(), 2))?;
        }
    }
    Ok(())
}

/// The rows of each of `k` clusters.
pub(super) fn members(labels: &[u32], k: usize) -> Vec<Vec<usize>> {
    crate::kernel::members(labels.iter().map(|&label| label as usize), k)
}

/// Sizes within bounds that add up to the rows: those of `members`, all shifted about alike.
fn quotas(members: &[Vec<usize>], sizes: SizeBounds) -> Vec<usize> {
    let rows: usize = members.iter().map(Vec::len).sum();
    let shifted = |shift: isize| {
        members
            .iter()
            .map(move |rows| sizes.clamp(rows.len().saturating_add_signed(shift)))
    };
    let total = |shift| shifted(shift).map(|size| size as u64).sum::<u64>();
    let (mut too_low, mut enough) = (-(rows as isize) - 1, rows as isize);
    while too_low + 1 < enough {
        let middle = too_low.midpoint(enough);
        if total(middle) < rows as u64 {
            too_low = middle;
        } else {
            enough = middle;
        }
    }
    let mut spare = total(enough) - rows as u64;
    let settle = |(high, low): (usize, usize)| {
        let takes_low = spare > 0 && low < high;
        spare -= u64::from(takes_low);
        if takes_low { low } else { high }
    };
    shifted(enough).zip(shifted(too_low)).map(settle).collect()
}

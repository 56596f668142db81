//! Finding rows for clusters that have none.

use ndarray::Array2;

use super::flat;
use super::solver::Solver;
use super::totals::Totals;
use crate::kernel::{Move, blocks, distances_to_centres};

impl Solver<'_> {
    /// The totals as they would be if each `empty` cluster took one of the farthest rows.
    pub(super) fn totals_with_relocation(&self, centres: &Array2<f64>, empty: &[usize]) -> Totals {
        let (mut totals, mut labels) = (self.totals.clone(), self.labels.clone());
        let far = self.farthest_rows(centres, empty.len(), true);
        let moves = far.into_iter().zip(empty).map(|(row, &cluster)| Move {
            row: row as u32,
            from: std::mem::replace(&mut labels[row], cluster as u32),
        });
        let moves = vec![moves.collect()];
        totals.follow(self.layout, &labels, flat(centres), moves);
        totals
    }

    /// Up to `count` distinct rows that lie off their centres, the farthest first. With
    /// `spare_donors`, no cluster gives up its last row.
    pub(super) fn farthest_rows(
        &self,
        centres: &Array2<f64>,
        count: usize,
        spare_donors: bool,
    ) -> Vec<usize> {
        let mut left: Vec<i64> = (0..centres.nrows())
            .map(|cluster| self.totals.rows(cluster))
            .collect();
        let mut shortlist = self.shortlist(centres, count + centres.nrows());
        shortlist.retain(|&(_, row)| {
            let left = &mut left[self.labels[row] as usize];
            *left -= 1;
            *left > 0 || !spare_donors
        });
        shortlist
            .into_iter()
            .map(|(_, row)| row)
            .take(count)
            .collect()
    }

    /// The `count` farthest distinct rows, with their squared distances.
    fn shortlist(&self, centres: &Array2<f64>, count: usize) -> Vec<(f64, usize)> {
        let rows = self.layout.rows;
        // Ties go by value, so that the order of the rows does not matter.
        let rank = |a: &(f64, usize), b: &(f64, usize)| {
            b.0.total_cmp(&a.0).then_with(|| rows.compare(a.1, b.1))
        };
        let trim = |list: &mut Vec<(f64, usize)>| {
            list.sort_by(rank);
            list.dedup_by(|a, b| rank(a, b).is_eq());
            list.truncate(count);
        };
        let ranges = blocks::ranges(rows.len(), 1 << 14);
        let lists = blocks::map(ranges, blocks::work(rows.len(), rows.dim(), 1), |range| {
            let distances = distances_to_centres(
                rows,
                range.start,
                &self.labels[range.clone()],
                flat(centres),
            );
            let (mut list, mut floor) = (Vec::new(), f64::from_bits(1));
            for (distance, row) in distances.into_iter().zip(range) {
                if distance >= floor {
                    list.push((distance, row));
                    if list.len() >= 2 * count {
                        trim(&mut list);
                        floor = list.get(count - 1).map_or(floor, |last| last.0);
                    }
                }
            }
            trim(&mut list);
            list
        });
        let mut list = lists.concat();
        trim(&mut list);
        list
    }
}

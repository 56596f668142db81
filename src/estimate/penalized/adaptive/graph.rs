//! The graph that links each row of the sample to its nearest neighbours.

use std::collections::BTreeMap;

use super::thresholds::{NEIGHBOURS, SAMPLE};
use crate::data::Points;
use crate::kernel::pairwise::Panel;
use crate::kernel::{Search, blocks, set_bits};
use crate::lloyd::flat;

/// Rows are searched in cells of about this many.
const CELL: usize = 64;

/// A neighbour, and the distance to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub to: usize,
    pub length: f64,
}

#[derive(Debug)]
pub(super) struct Graph {
    /// Each row's neighbours, the nearest first.
    pub nearest: Vec<Vec<Link>>,
    /// For each row, the links that lead from it and to it. A mutual one is there twice.
    pub links: Vec<Vec<Link>>,
    /// A label for each row, which is the same for two rows if links lead from one to the other.
    pub components: Vec<usize>,
}

impl Graph {
    pub(super) fn new(points: &Points<'_>) -> Self {
        Self::from_nearest(nearest_neighbours(points))
    }

    fn from_nearest(nearest: Vec<Vec<Link>>) -> Self {
        let with_room = |own: &Vec<Link>| {
            let mut links = Vec::with_capacity(3 * NEIGHBOURS);
            links.extend_from_slice(own);
            links
        };
        let mut links = Vec::from_iter(nearest.iter().map(with_room));
        for (row, neighbours) in nearest.iter().enumerate() {
            for &Link { to, length } in neighbours {
                links[to].push(Link { to: row, length });
            }
        }
        Self {
            components: components(&links),
            nearest,
            links,
        }
    }

    /// The links among `rows`, which rise, and are numbered from 0 in the result.
    pub(super) fn among(&self, rows: &[usize]) -> Self {
        let mut places = vec![None; self.nearest.len()];
        (rows.iter().enumerate()).for_each(|(place, &row)| places[row] = Some(place));
        let renumbered = |&Link { to, length }: &Link| places[to].map(|to| Link { to, length });
        let kept = |&row: &usize| self.nearest[row].iter().filter_map(renumbered).collect();
        Self::from_nearest(rows.iter().map(kept).collect())
    }

    /// For each of `k` clusters, its number of links to each that it has any to, itself included.
    pub(super) fn between(&self, labels: &[usize], k: usize) -> Vec<BTreeMap<usize, f64>> {
        let (mut counts, mut inside) = (vec![BTreeMap::new(); k], vec![0.0; k]);
        for (row, link) in self.edges() {
            let [a, b] = [row, link.to].map(|row| labels[row]);
            if a == b {
                inside[a] += 2.0;
            } else {
                *counts[a].entry(b).or_default() += 1.0;
                *counts[b].entry(a).or_default() += 1.0;
            }
        }
        for (own, (counts, inside)) in counts.iter_mut().zip(inside).enumerate() {
            counts.insert(own, inside);
        }
        counts
    }

    /// Those of the two nearest rows that have `row` among their own two nearest.
    pub(super) fn mutual_neighbours(&self, row: usize) -> impl Iterator<Item = usize> {
        let two_nearest = |row: usize| self.nearest[row].iter().take(2).map(|link| link.to);
        two_nearest(row).filter(move |&other| two_nearest(other).any(|back| back == row))
    }

    /// Every link once: the row that it leads from, and the link.
    pub(super) fn edges(&self) -> impl Iterator<Item = (usize, Link)> {
        let rows = self.nearest.iter().enumerate();
        rows.flat_map(|(row, links)| links.iter().map(move |&link| (row, link)))
    }
}

fn components(links: &[Vec<Link>]) -> Vec<usize> {
    let (mut labels, mut pending) = (vec![None; links.len()], Vec::new());
    for first in 0..links.len() {
        pending.extend(labels[first].is_none().then_some(first));
        while let Some(row) = pending.pop() {
            labels[row] = Some(first);
            for link in &links[row] {
                if labels[link.to].replace(first).is_none() {
                    pending.push(link.to);
                }
            }
        }
    }
    labels.into_iter().flatten().collect()
}

/// Each cell looks through the others from the nearest on, and skips those that are too far to
/// hold a neighbour. That is exact up to twice [`SAMPLE`] rows, after which a cell stops looking.
fn nearest_neighbours(points: &Points<'_>) -> Vec<Vec<Link>> {
    let (len, count) = (points.len(), NEIGHBOURS.min(points.len() - 1));
    let pivots = points.select(&Vec::from_iter((0..len).step_by(CELL)));
    let pivot_values = pivots.rows().view::<f64>();
    let cells = Search::new(points.rows(), None, flat(&pivot_values)).labels();
    let mut order = Vec::from_iter(0..len);
    order.sort_by_key(|&row| cells[row]);
    let starts = Vec::from_iter(
        (0..=pivots.len()).map(|cell| order.partition_point(|&row| cells[row] < cell)),
    );
    let sorted = points.select(&order);

    let batches =
        (order.chunk_by(|&a, &b| cells[a] == cells[b])).flat_map(|cell| cell.chunks(CELL));
    let work = blocks::work(len, points.dim(), len);
    let found = blocks::map(batches, work, |batch| {
        let queries = points.centres_at(batch);
        let to_pivots = Panel::new(pivots.rows(), flat(&queries)).distances(0..pivots.len());
        let to_pivot = |cell: usize| &to_pivots[cell * batch.len()..][..batch.len()];
        let closeness =
            Vec::from_iter((0..pivots.len()).map(|cell| to_pivot(cell).iter().sum::<f64>()));
        let mut visits = Vec::from_iter(0..pivots.len());
        visits.sort_by(|&a, &b| closeness[a].total_cmp(&closeness[b]));

        let panel = Panel::new(sorted.rows(), flat(&queries));
        let mut lists = vec![Vec::<Link>::with_capacity(count + 1); batch.len()];
        let (mut reach, mut seen) = (vec![f64::INFINITY; batch.len()], 0);
        for cell in visits {
            // A row of that cell lies beyond the plane halfway between the two pivots.
            let mut bounds = to_pivot(cell)
                .iter()
                .zip(to_pivot(cells[batch[0]]))
                .zip(&reach);
            if seen > 2 * SAMPLE || bounds.all(|((far, own), &reach)| (far - own) / 2.0 > reach) {
                continue;
            }
            let range = starts[cell]..starts[cell + 1];
            seen += range.len();
            let table = panel.distances(range.clone());
            for (&to, lengths) in order[range].iter().zip(table.chunks_exact(batch.len())) {
                let nearer = (lengths.iter().zip(&reach).enumerate())
                    .fold(0_u64, |mask, (query, (length, reach))| {
                        mask | u64::from(length < reach) << query
                    });
                for query in set_bits(nearer).filter(|&query| batch[query] != to) {
                    let (list, length) = (&mut lists[query], lengths[query]);
                    list.insert(
                        list.partition_point(|link| link.length <= length),
                        Link { to, length },
                    );
                    list.truncate(count);
                    if list.len() == count {
                        reach[query] = list[count - 1].length;
                    }
                }
            }
        }
        // A cancelled job ends at the next step that can fail.
        drop(points.report_work(blocks::work(seen, points.dim(), 8 * batch.len())));
        lists
    });
    let mut nearest = vec![Vec::new(); len];
    for (&row, list) in order.iter().zip(found.into_iter().flatten()) {
        nearest[row] = list;
    }
    nearest
}

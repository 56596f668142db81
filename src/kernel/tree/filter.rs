//! Labels the rows of a forest, dropping on the way down every centre that no point of a box can
//! be nearest to (Kanungo et al., "An efficient k-means clustering algorithm", 2002).

use fearless_simd::{Level, dispatch, prelude::*};

use super::{Bounds, FAN_OUT, FIRST_LEAF, Forest, LEAF_ROWS, NODES, TREE_ROWS, with_const_dim};
use crate::kernel::blocks;
use crate::kernel::element::Element;
use crate::kernel::labels::{Move, UNASSIGNED, overwrite};
use crate::kernel::rows::with_values;

/// For each node, the label that all its rows have, or `UNASSIGNED` if they may differ.
///
/// A box that keeps its owner is skipped, so a pass only touches the borders between clusters.
#[derive(Debug)]
pub(crate) struct Owners(Vec<[u32; NODES]>);

impl Owners {
    pub(crate) fn new(forest: &Forest) -> Self {
        Self(vec![[UNASSIGNED; NODES]; forest.corners.len()])
    }
}

impl Forest {
    /// Brings `labels`, which follow the sorted rows, up to date. Returns the changes, in order.
    pub(crate) fn assign(
        &self,
        centres: &[f64],
        owners: &mut Owners,
        labels: &mut [u32],
    ) -> Vec<Vec<Move>> {
        let (len, dim) = (self.rows.len(), self.rows.dim());
        let trees = owners
            .0
            .iter_mut()
            .zip(labels.chunks_mut(TREE_ROWS))
            .enumerate();
        let work = blocks::work(len, dim, (centres.len() / dim).isqrt());
        blocks::map(trees, work, |(tree, (owners, labels))| {
            with_values!(self.rows, values => with_const_dim!(dim, D => {
                let centres = centres.as_chunks::<D>().0;
                let mut walk = Walk {
                    level: self.rows.level(),
                    first_row: tree * TREE_ROWS,
                    rows: &values.as_chunks::<D>().0[tree * TREE_ROWS..][..labels.len()],
                    boxes: self.corners[tree].as_chunks::<D>().0.as_chunks::<2>().0,
                    owners,
                    labels,
                    candidates: centres.iter().copied().zip(0..).collect(),
                    moves: Vec::new(),
                };
                walk.visit(0, 0);
                walk.moves
            }))
        })
    }
}

/// A centre and its label.
type Candidate<const D: usize> = ([f64; D], u32);

/// One pass over one tree.
struct Walk<'a, F, const D: usize> {
    level: Level,
    first_row: usize,
    rows: &'a [[F; D]],
    boxes: &'a [Bounds<D>],
    owners: &'a mut [u32; NODES],
    labels: &'a mut [u32],
    /// A stack: the survivors of each node on the path from the root, in order of label.
    candidates: Vec<Candidate<D>>,
    moves: Vec<Move>,
}

impl<F: Element, const D: usize> Walk<'_, F, D> {
    /// The parent's survivors are `candidates[inherited..]`.
    fn visit(&mut self, node: usize, inherited: usize) {
        let bounds = &self.boxes[node];
        if bounds[0][0] > bounds[1][0] {
            return;
        }
        let own = self.candidates.len();
        self.push_survivors(bounds, inherited);

        if let [(_, owner)] = self.candidates[own..] {
            self.label_subtree(node, owner);
        } else if node >= FIRST_LEAF {
            self.owners[node] = UNASSIGNED;
            let first = (node - FIRST_LEAF) * LEAF_ROWS;
            let (rows, candidates) = (&self.rows[first..], &self.candidates[own..]);
            let labels = dispatch!(self.level, simd => nearest_in_leaf(simd, rows, candidates));
            self.relabel(first, &labels);
        } else {
            self.owners[node] = UNASSIGNED;
            for child in children(node) {
                self.visit(child, own);
            }
        }
        self.candidates.truncate(own);
    }

    /// Keeps the candidate nearest to the middle of the box, and those that beat it somewhere.
    #[inline(always)]
    fn push_survivors(&mut self, [low, high]: &Bounds<D>, inherited: usize) {
        let middle = std::array::from_fn(|axis| 0.5 * (low[axis] + high[axis]));
        let (mut closest, mut least) = (inherited, f64::INFINITY);
        let own = self.candidates.len();
        for i in inherited..own {
            let distance = distance(&middle, &self.candidates[i].0);
            (closest, least) =
                std::hint::select_unpredictable(distance < least, (i, distance), (closest, least));
        }
        let closest = self.candidates[closest].0;
        // Wide enough that no rounding in a leaf could have decided otherwise.
        let margin = 1e-13 * (least + distance(low, high)) + f64::MIN_POSITIVE;

        self.candidates.extend_from_within(inherited..own);
        let survivors = &mut self.candidates[own..];
        let mut kept = 0;
        for i in 0..survivors.len() {
            let rival = survivors[i];
            let corner = std::array::from_fn(|axis| {
                [low, high][usize::from(rival.0[axis] > closest[axis])][axis]
            });
            let beaten = distance(&corner, &rival.0) > distance(&corner, &closest) + margin;
            survivors[kept] = rival;
            kept += usize::from(!beaten);
        }
        self.candidates.truncate(own + kept);
    }

    /// Gives every row under `node` to `owner`.
    fn label_subtree(&mut self, node: usize, owner: u32) {
        if std::mem::replace(&mut self.owners[node], owner) == owner {
            return;
        }
        if node >= FIRST_LEAF {
            self.relabel((node - FIRST_LEAF) * LEAF_ROWS, &[owner; LEAF_ROWS]);
        } else {
            children(node).for_each(|child| self.label_subtree(child, owner));
        }
    }

    fn relabel(&mut self, first: usize, new: &[u32; LEAF_ROWS]) {
        let labels = self.labels.get_mut(first..).unwrap_or_default();
        let len = labels.len().min(LEAF_ROWS);
        let (first, labels, new) = (self.first_row + first, &mut labels[..len], &new[..len]);
        dispatch!(self.level, simd => overwrite(simd, first, labels, new, &mut self.moves));
    }
}

fn children(node: usize) -> std::ops::Range<usize> {
    FAN_OUT * node + 1..FAN_OUT * (node + 1) + 1
}

#[inline(always)]
fn distance<const D: usize>(a: &[f64; D], b: &[f64; D]) -> f64 {
    (0..D)
        .map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis]))
        .sum()
}

/// The nearest candidate for each of the first `LEAF_ROWS` rows, with the arithmetic of
/// [`exact`](crate::kernel::distance) in every lane.
#[inline(always)]
fn nearest_in_leaf<S: Simd, F: Element, const D: usize>(
    simd: S,
    rows: &[[F; D]],
    candidates: &[Candidate<D>],
) -> [u32; LEAF_ROWS] {
    const VECTORS: usize = 4;
    let padded;
    let rows = match rows.first_chunk::<LEAF_ROWS>() {
        Some(full) => full,
        None => {
            padded = std::array::from_fn(|i| rows[i.min(rows.len() - 1)]);
            &padded
        }
    };
    let mut columns = [[0.0; LEAF_ROWS]; D];
    for i in 0..LEAF_ROWS {
        for axis in 0..D {
            columns[axis][i] = rows[i][axis].into();
        }
    }

    let lanes = S::f64s::LEN;
    let mut labels = [0; LEAF_ROWS];
    for start in (0..LEAF_ROWS).step_by(VECTORS * lanes) {
        let mut least = [S::f64s::splat(simd, f64::INFINITY); VECTORS];
        let mut nearest = [S::u64s::splat(simd, candidates[0].1.into()); VECTORS];
        for (centre, label) in candidates {
            for i in 0..VECTORS {
                let mut distance = least[i];
                for axis in 0..D {
                    let difference =
                        S::f64s::from_slice(simd, &columns[axis][start + i * lanes..][..lanes])
                            - centre[axis];
                    let square = difference * difference;
                    distance = if axis == 0 { square } else { distance + square };
                }
                nearest[i] = distance
                    .simd_lt(least[i])
                    .select(S::u64s::splat(simd, (*label).into()), nearest[i]);
                least[i] = least[i].min(distance);
            }
        }
        for i in (0..VECTORS).step_by(2) {
            nearest[i]
                .narrow(nearest[i + 1])
                .store_slice(&mut labels[start + i * lanes..][..2 * lanes]);
        }
    }
    labels
}

//! Orders rows along a Z-curve, by counting sorts on ever finer grids.
//!
//! Each grid covers only the box of the rows that it sorts, so outliers and dense spots cost
//! another level instead of leaving most rows in one cell.

use super::{Bounds, LEAF_ROWS, bounds_of, empty, union};
use crate::kernel::element::Element;
use crate::kernel::{blocks, pages};

/// More cells than 2 to this power would be more write streams than the cache can hold.
const MAX_BITS: u32 = 11;

/// Bounds the time on rows that spread over hundreds of orders of magnitude.
const MAX_LEVELS: u32 = 8;

/// The sorted rows, and the original index of each.
pub(super) fn by_location<F: Element, const D: usize>(rows: &[[F; D]]) -> (Vec<F>, Vec<u32>) {
    let mut sorted = pages::zeros(rows.len() * D);
    let mut order = pages::zeros(rows.len());
    let parts = blocks::map(
        rows.chunks(1 << 15),
        blocks::work(rows.len(), D, 0),
        bounds_of,
    );
    let bounds = parts.into_iter().fold(empty(), union);
    let target = sorted.as_chunks_mut().0;
    let sizes = scatter(rows, 0.., bounds, target, &mut order);
    sort_cells(target, &mut order, &sizes, 1);
    (sorted, order)
}

/// Sorts further within each crowded cell.
fn sort_cells<F: Element, const D: usize>(
    mut rows: &mut [[F; D]],
    mut order: &mut [u32],
    sizes: &[u32],
    level: u32,
) {
    let work = blocks::work(rows.len(), D, 32);
    let cells = sizes.iter().filter_map(|&size| {
        let cell = (
            rows.split_off_mut(..size as usize)?,
            order.split_off_mut(..size as usize)?,
        );
        (size as usize > LEAF_ROWS && level < MAX_LEVELS).then_some(cell)
    });
    blocks::map(cells, work, |(rows, order)| {
        let bounds = bounds_of(rows);
        if bounds[0] != bounds[1] {
            let (source, indices) = (rows.to_vec(), order.to_vec());
            let sizes = scatter(&source, indices.into_iter(), bounds, rows, order);
            drop(source);
            sort_cells(rows, order, &sizes, level + 1);
        }
    });
}

/// One counting sort. Returns the number of rows in each cell.
fn scatter<F: Element, const D: usize>(
    source: &[[F; D]],
    indices: impl Iterator<Item = u32>,
    bounds: Bounds<D>,
    rows: &mut [[F; D]],
    order: &mut [u32],
) -> Vec<u32> {
    let bits = (source.len() / 2).max(2).ilog2().min(MAX_BITS);
    let grid = Grid::new(bounds, bits);
    let cells: Vec<u16> = source.iter().map(|row| grid.cell(row)).collect();
    let mut sizes = vec![0; 1 << bits];
    for &cell in &cells {
        sizes[usize::from(cell)] += 1;
    }
    let mut next: Vec<u32> = sizes
        .iter()
        .scan(0, |end, size| Some(std::mem::replace(end, *end + size)))
        .collect();
    for ((row, cell), index) in source.iter().zip(cells).zip(indices) {
        let slot = &mut next[usize::from(cell)];
        (rows[*slot as usize], order[*slot as usize]) = (*row, index);
        *slot += 1;
    }
    sizes
}

/// A box halved again and again across its longest side.
struct Grid<const D: usize> {
    low: [f64; D],
    slabs_per_unit: [f64; D],
    /// For each axis and slab, the bits that it sets in a cell's number.
    codes: [Vec<u16>; D],
}

impl<const D: usize> Grid<D> {
    fn new([low, high]: Bounds<D>, bits: u32) -> Self {
        let mut sides: [f64; D] = std::array::from_fn(|axis| high[axis] - low[axis]);
        let mut codes = [(); D].map(|()| vec![0_u16]);
        for bit in (0..bits).rev() {
            let axis = (0..D)
                .max_by(|&a, &b| sides[a].total_cmp(&sides[b]))
                .unwrap_or(0);
            sides[axis] /= 2.0;
            codes[axis] = codes[axis]
                .iter()
                .flat_map(|&code| [code, code | 1 << bit])
                .collect();
        }
        Self {
            low,
            slabs_per_unit: sides.map(f64::recip),
            codes,
        }
    }

    #[inline(always)]
    fn cell<F: Element>(&self, row: &[F; D]) -> u16 {
        let mut cell = 0;
        for axis in 0..D {
            let slab = ((row[axis].into() - self.low[axis]) * self.slabs_per_unit[axis]) as u32;
            cell |= self.codes[axis][(slab as usize).min(self.codes[axis].len() - 1)];
        }
        cell
    }
}

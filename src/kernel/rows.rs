//! A row-major table of either float type.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::element::{Element, Stored, Values};
use super::{blocks, pages};

/// Evaluates `$body` with `$values` bound to the typed slice behind `$rows`.
macro_rules! with_values {
    ($rows:expr, $values:ident => $body:expr) => {
        match $rows.values() {
            $crate::kernel::element::Values::Single(values) => {
                let $values: &[f32] = values;
                $body
            }
            $crate::kernel::element::Values::Double(values) => {
                let $values: &[f64] = values;
                $body
            }
        }
    };
}
pub(super) use with_values;

/// A table with at least one column, borrowed where its layout allows.
#[derive(Clone, Debug)]
pub(crate) struct Rows<'a> {
    values: Values<'a>,
    len: usize,
    dim: usize,
    origin: OnceLock<Vec<f64>>,
    level: Level,
}

impl<'a> Rows<'a> {
    pub(crate) fn new<F: Stored>(values: impl Into<Cow<'a, [F]>>, dim: usize) -> Self {
        let values = values.into();
        Self {
            len: values.len() / dim,
            values: F::erase(values),
            dim,
            origin: OnceLock::new(),
            level: Level::new(),
        }
    }

    /// A row-major copy of a view of any strides.
    pub(crate) fn copied<F: Stored>(view: ArrayView2<'_, F>) -> Self {
        let (len, dim) = view.dim();
        let mut buffer = pages::zeros(view.len());
        // Short blocks keep a transposition in cache.
        let rows = (16_384 / dim).max(16);
        let pairs = view
            .axis_chunks_iter(Axis(0), rows)
            .zip(buffer.chunks_mut(rows * dim));
        blocks::map(pairs, blocks::work(len, dim, 0), |(source, target)| {
            ArrayViewMut2::from_shape(source.dim(), target)
                .expect("the buffer is as long as the view")
                .assign(&source);
        });
        Self::new(buffer, dim)
    }

    /// The same rows, without a copy.
    pub(crate) fn borrowed(&self) -> Rows<'_> {
        with_values!(self, values => Rows::new(values, self.dim))
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    pub(crate) fn bytes_per_row(&self) -> usize {
        match self.values {
            Values::Single(_) => 4 * self.dim,
            Values::Double(_) => 8 * self.dim,
        }
    }

    pub(super) fn values(&self) -> &Values<'a> {
        &self.values
    }

    /// The instruction set that kernels use on these rows.
    pub(super) fn level(&self) -> Level {
        self.level
    }

    pub(super) fn at_level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The rows as an array. `F` is the type that they were made from.
    pub(crate) fn view<F: Stored>(&self) -> ArrayView2<'_, F> {
        F::recover(&self.values)
            .and_then(|values| ArrayView2::from_shape((self.len, self.dim), values).ok())
            .expect("rows are viewed in the type that they are stored in")
    }

    /// The values of one row. `F` is the type that they were made from.
    pub(crate) fn slice<F: Stored>(&self, index: usize) -> &[F] {
        let values = F::recover(&self.values).expect("rows are read in their own type");
        &values[index * self.dim..][..self.dim]
    }

    /// The values of one row, widened.
    pub(crate) fn row(&self, index: usize) -> Vec<f64> {
        let mut row = Vec::with_capacity(self.dim);
        self.append_row(index, &mut row);
        row
    }

    /// Appends the values of one row, widened, to `target`.
    pub(crate) fn append_row(&self, index: usize, target: &mut Vec<f64>) {
        fn append<F: Element>(row: &[F], target: &mut Vec<f64>) {
            target.extend(row.iter().map(|&value| value.into()));
        }
        with_values!(self, values => append(&values[index * self.dim..][..self.dim], target));
    }

    /// Orders two rows by their values.
    pub(crate) fn compare(&self, a: usize, b: usize) -> Ordering {
        let [a, b] = [a, b].map(|row| row * self.dim..(row + 1) * self.dim);
        with_values!(self, values => values[a].partial_cmp(&values[b])).unwrap_or(Ordering::Equal)
    }

    /// A copy of the given rows, in the given order.
    pub(crate) fn select(&self, indices: &[usize]) -> Rows<'static> {
        with_values!(self, values => {
            let mut selected = Vec::with_capacity(indices.len() * self.dim);
            for index in indices {
                selected.extend_from_slice(&values[index * self.dim..][..self.dim]);
            }
            Rows::new(selected, self.dim)
        })
    }

    /// Rounds `point` to values that the rows' own type can hold.
    pub(crate) fn round(&self, point: &mut [f64]) {
        if let Values::Single(_) = self.values {
            for value in point {
                *value = f64::from(*value as f32);
            }
        }
    }

    /// Whether every value is a number no further than `limit` from zero.
    pub(crate) fn is_within(&self, limit: f64) -> bool {
        #[inline(always)]
        fn all_within<F: Element>(values: &[F], limit: f64) -> bool {
            let (low, high) = (F::narrow(-limit), F::narrow(limit));
            // No early exit, so that the loop vectorises.
            let mut within = true;
            for &value in values {
                within &= (low <= value) & (value <= high);
            }
            within
        }
        with_values!(self, values => {
            blocks::map(values.chunks(1 << 16), values.len().saturating_mul(8), |block| {
                dispatch!(self.level, _ => all_within(block, limit))
            })
        })
        .into_iter()
        .all(|within| within)
    }

    /// A point amid the rows that outliers cannot move: the median of a few rows, by column.
    ///
    /// Rounding errors grow with the distance from the origin, so kernels measure from here.
    pub(crate) fn origin(&self) -> &[f64] {
        self.origin.get_or_init(|| {
            let count = self.len.min(15);
            let mut sample = Vec::with_capacity(count * self.dim);
            for i in 0..count {
                self.append_row(i * (self.len / count), &mut sample);
            }
            let mut column = Vec::with_capacity(count);
            (0..self.dim)
                .map(|axis| {
                    column.clear();
                    column.extend(sample[axis..].iter().step_by(self.dim));
                    *column.select_nth_unstable_by(count / 2, f64::total_cmp).1
                })
                .collect()
        })
    }
}

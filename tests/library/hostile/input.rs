//! Hostile tables, weights and labels.

use std::collections::BTreeSet;

use kfind::Float;
use kfind::ndarray::{Array1, Array2, ArrayRef1, ArrayView2, Axis, Slice};

use crate::hostile::dice::Dice;

/// A table, the way it is viewed, and perhaps weights.
pub struct Input<F> {
    stored: Array2<F>,
    layout: Layout,
    pub weights: Option<Array1<F>>,
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Plain,
    Transposed,
    Reversed,
    Stepped,
    /// The first row, again and again.
    Broadcast,
}

impl<F: Float> Input<F> {
    pub fn new(dice: &mut Dice, columns: usize) -> Self {
        let rows = match dice.below(400) {
            0 => 2000 + dice.below(3000),
            1..20 => 60 + dice.below(300),
            20..150 => dice.option(&[1, 2, 3], &[0]),
            _ => 4 + dice.below(40),
        };
        let columns = if rows > 1000 { columns.min(9) } else { columns };
        Self::of_shape(dice, rows, columns)
    }

    pub fn of_shape(dice: &mut Dice, rows: usize, columns: usize) -> Self {
        let layout = match dice.below(20) {
            0..3 => Layout::Transposed,
            3..6 => Layout::Reversed,
            6..8 => Layout::Stepped,
            8 => Layout::Broadcast,
            _ => Layout::Plain,
        };
        let values = table(dice, rows, columns);
        let stored = match layout {
            Layout::Transposed => values.t().as_standard_layout().into_owned(),
            Layout::Stepped => Array2::from_shape_fn((2 * rows, columns), |(row, column)| {
                values[[row / 2, column]]
            }),
            _ => values,
        };
        let weights = dice.one_in(2).then(|| weights(dice, rows));
        let input = Self {
            stored,
            layout,
            weights,
        };
        dice.noted((
            std::any::type_name::<F>(),
            layout,
            input.view(),
            &input.weights,
        ));
        input
    }

    pub fn view(&self) -> ArrayView2<'_, F> {
        let mut view = self.stored.view();
        match self.layout {
            Layout::Transposed => view.reversed_axes(),
            Layout::Reversed => {
                view.slice_each_axis_inplace(|_| Slice::new(0, None, -1));
                view
            }
            Layout::Stepped => view.slice_axis_move(Axis(0), Slice::new(0, None, 2)),
            Layout::Broadcast if !view.is_empty() => {
                let strides = kfind::ndarray::ShapeBuilder::strides(view.dim(), (0, 1));
                ArrayView2::from_shape(strides, self.stored.as_slice().unwrap()).unwrap()
            }
            _ => view,
        }
    }

    pub fn weights(&self) -> Option<&ArrayRef1<F>> {
        self.weights.as_deref()
    }

    /// The rows of positive weight, widened.
    pub fn counted_rows(&self) -> impl Iterator<Item = Array1<f64>> {
        let is_counted = |&row: &usize| {
            self.weights()
                .is_none_or(|weights| weights[row] > F::zero())
        };
        (0..self.view().nrows())
            .filter(is_counted)
            .map(|row| self.view().row(row).mapv(F::into))
    }

    /// Counted no further than `limit`.
    pub fn distinct_rows(&self, limit: usize) -> usize {
        let bits = |row: Array1<f64>| row.mapv(|value| (value + 0.0).to_bits()).to_vec();
        let mut seen = BTreeSet::new();
        let distinct = self
            .counted_rows()
            .map(bits)
            .filter(|row| seen.insert(row.clone()));
        distinct.take(limit).count()
    }
}

pub fn columns(dice: &mut Dice) -> usize {
    dice.option(&[1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 7, 8, 9, 17, 65], &[0])
}

/// A magnitude from the least subnormal to the greatest value of `F`.
pub fn magnitude<F: Float>(dice: &mut Dice) -> f64 {
    let [least, epsilon, greatest]: [f64; 3] =
        [F::min_positive_value(), F::epsilon(), F::max_value()].map(F::into);
    match dice.below(3) {
        0 => dice.pick(&[
            least * epsilon,
            least,
            least.sqrt(),
            1e-30,
            1e30,
            greatest.sqrt(),
            greatest,
        ]),
        _ => greatest.powf(2.0 * dice.rng.uniform() - 1.0),
    }
}

fn finite<F: Float>(value: f64) -> F {
    let greatest: f64 = F::max_value().into();
    F::nearest(value.clamp(-greatest, greatest))
}

pub fn table<F: Float>(dice: &mut Dice, rows: usize, columns: usize) -> Array2<F> {
    let (pattern, groups) = (dice.below(9), 1 + dice.below(5));
    let mut values = Array2::from_shape_fn((rows, columns), |(row, column)| {
        let (noise, group) = (
            dice.rng.uniform() - dice.rng.uniform(),
            (row * (column + 1) % groups) as f64,
        );
        match pattern {
            0 => 1.0,
            1 => group,
            2 => (3.0 * noise).round(),
            3 => noise.powi(15),
            4 => row as f64,
            5 => 0.5_f64.powi(row as i32 % 64),
            6 => 1.0 + group * F::epsilon().into(),
            7 => noise,
            _ => 10.0 * group + noise,
        }
    });
    for _ in 0..dice.below(3) {
        let size = dice.pick(&[1.0, -1.0]) * magnitude::<F>(dice);
        let (row, column) = (dice.below(rows), dice.below(columns));
        match dice.below(7) {
            _ if values.is_empty() => {}
            0 | 1 => values *= size,
            2 => values += dice.pick(&[1e5, -3e7, 1e15, size]),
            3 => values.column_mut(column).mapv_inplace(|value| value * size),
            4 => values.column_mut(column).fill(size),
            5 => values[[row, column]] = size,
            _ => values.row_mut(row).fill(dice.pick(&[0.0, -0.0, size])),
        }
        values.mapv_inplace(finite);
    }
    let mut values = values.mapv(finite);
    if !values.is_empty() && dice.spoils() {
        values[[dice.below(rows), dice.below(columns)]] =
            dice.pick(&[F::nan(), F::infinity(), F::neg_infinity()]);
    }
    values
}

fn weights<F: Float>(dice: &mut Dice, rows: usize) -> Array1<F> {
    let (pattern, size) = (dice.below(7), magnitude::<F>(dice));
    let mut weights = Array1::from_shape_fn(rows + usize::from(dice.spoils()), |row| {
        finite::<F>(match pattern {
            0 => size,
            1 => dice.below(3) as f64,
            2 => dice.pick(&[1.0, 16_777_216.0]),
            3 => magnitude::<F>(dice),
            4 if row == 0 => size,
            5 => dice.below(1000) as f64,
            _ => dice.rng.uniform(),
        })
    });
    if rows > 0 && dice.spoils() {
        weights[dice.below(rows)] = dice.pick(&[F::nan(), F::infinity(), -F::one()]);
    }
    dice.is_spoiled |= weights.iter().all(|weight| weight.is_zero());
    weights
}

pub fn labels(dice: &mut Dice, rows: usize) -> Vec<usize> {
    let names = &[0, usize::MAX, 1, 7, 1 << 20][..1 + dice.below(5)];
    let (are_all_apart, len) = (dice.one_in(10), rows + usize::from(dice.spoils()));
    let labels = (0..len)
        .map(|row| if are_all_apart { row } else { dice.pick(names) })
        .collect();
    dice.noted(labels)
}

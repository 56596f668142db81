//! Cuts one cluster in two across its longest axis.

use ndarray::{Array1, Array2, ArrayRef1, Zip};

use crate::data::Points;

/// Steps towards the principal axis, and then steps of 2-means.
const POWER_STEPS: usize = 4;
const LLOYD_STEPS: usize = 4;

/// The two halves of a cluster.
#[derive(Debug)]
pub(crate) struct Halves {
    pub centres: [Array1<f64>; 2],
    /// For each row, whether it is in the second half. Neither is empty.
    pub is_second: Vec<bool>,
    /// How much less error the two centres leave than one.
    pub gain: f64,
}

/// Halves the given `rows`, which weigh `weight(row)`. `None` if they all lie on one spot.
///
/// In many dimensions 2-means is blind until it is near the right axis, so that is found first.
pub(crate) fn halve(
    points: &Points<'_>,
    rows: &[usize],
    weight: impl Fn(usize) -> f64,
) -> Option<Halves> {
    let rows: Vec<_> = rows.iter().map(|&row| (row, weight(row))).collect();
    let cluster = Centred::new(points, &rows)?;
    // A sum over all rows, with signs that follow no pattern, leans towards the long axes.
    let signs = (1..=rows.len()).map(|place| (place as f64 * 0.754_877_666).fract() - 0.5);
    let mut axis = cluster.sum(&signs.collect::<Array1<f64>>());
    for _ in 0..POWER_STEPS {
        axis = cluster.sum(&cluster.project(&axis));
    }
    let mut halves = cluster.cut(&cluster.project(&axis), 0.0).or_else(|| {
        // Only an exact symmetry, or one row that outweighs the rest beyond rounding, defeats that
        // cut. Any column that varies will do then, from either end.
        let mut columns = cluster.columns.rows().into_iter();
        columns.find_map(|column| {
            cluster
                .cut(&column, 0.0)
                .or_else(|| cluster.cut(&-&column, 0.0))
        })
    })?;

    for _ in 0..LLOYD_STEPS {
        let [first, second] = &halves.centres;
        let axis = second - first;
        let boundary = unit(&axis).dot(&(first + second)) / 2.0;
        match cluster.cut(&cluster.project(&axis), boundary) {
            Some(next) if next.gain > halves.gain * (1.0 + 1e-3) => halves = next,
            _ => break,
        }
    }
    for centre in &mut halves.centres {
        *centre += &cluster.mean;
    }
    Some(halves)
}

/// Rows less their mean, stored by column so that every loop runs along the rows.
struct Centred {
    columns: Array2<f64>,
    weights: Array1<f64>,
    mean: Array1<f64>,
}

impl Centred {
    fn new(points: &Points<'_>, rows: &[(usize, f64)]) -> Option<Self> {
        let origin = points.rows().row(rows.iter().find(|row| row.1 > 0.0)?.0);
        let (mut columns, mut values) = (vec![0.0; origin.len() * rows.len()], Vec::new());
        for (place, &(row, _)) in rows.iter().enumerate() {
            values.clear();
            points.rows().append_row(row, &mut values);
            for (axis, (value, origin)) in values.iter().zip(&origin).enumerate() {
                columns[axis * rows.len() + place] = value - origin;
            }
        }
        let mut columns = Array2::from_shape_vec((origin.len(), rows.len()), columns).ok()?;
        let weights: Array1<f64> = rows.iter().map(|row| row.1).collect();
        let offset = columns.dot(&weights) / weights.sum();
        for (mut column, &offset) in columns.rows_mut().into_iter().zip(&offset) {
            column -= offset;
        }
        Some(Self {
            columns,
            weights,
            mean: offset + Array1::from(origin),
        })
    }

    /// The weighted sum of the rows, each times its factor.
    fn sum(&self, factors: &ArrayRef1<f64>) -> Array1<f64> {
        self.columns.dot(&(&self.weights * &factors.view()))
    }

    /// The place of each row along `axis`.
    fn project(&self, axis: &Array1<f64>) -> Array1<f64> {
        let mut places = Array1::zeros(self.weights.len());
        for (column, factor) in self.columns.rows().into_iter().zip(unit(axis)) {
            places.scaled_add(factor, &column);
        }
        places
    }

    /// The halves on either side of `boundary`, unless one is empty.
    fn cut(&self, places: &ArrayRef1<f64>, boundary: f64) -> Option<Halves> {
        let is_second = places.mapv(|place| f64::from(place > boundary));
        let weights = Zip::from(&is_second)
            .and(&self.weights)
            .fold([0.0; 2], |[first, second], side, weight| {
                [first + (1.0 - side) * weight, second + side * weight]
            });
        if weights.contains(&0.0) {
            return None;
        }
        // The two halves' sums cancel.
        let sum = self.sum(&is_second);
        let centres = [&sum / -weights[0], &sum / weights[1]];
        Some(Halves {
            gain: centres[1].dot(&sum) - centres[0].dot(&sum),
            is_second: places.iter().map(|&place| place > boundary).collect(),
            centres,
        })
    }
}

/// `axis` at length 1, or as it is if it has none.
fn unit(axis: &Array1<f64>) -> Array1<f64> {
    let largest = axis.fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let axis = axis / largest;
    &axis / axis.dot(&axis).sqrt().max(f64::MIN_POSITIVE)
}

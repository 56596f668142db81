//! Cuts one cluster in two, by a few steps of 2-means and without randomness.

use ndarray::{Array2, aview1};

use crate::data::Points;
use crate::data::axes::{normalize, power_iteration};
use crate::kernel::Centred;

const POWER_STEPS: usize = 4;
const TWO_MEANS_STEPS: usize = 4;

/// Two centres for the rows of one cluster.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub centres: Array2<f64>,
    /// How much less error they leave than one centre.
    pub gain: f64,
}

impl Split {
    /// Starts from a cut across the principal axis of `rows`. `None` if they all lie on one spot.
    ///
    /// In many dimensions 2-means hardly moves until it is near the right axis, so that comes first.
    pub(crate) fn across_principal_axis(points: &Points<'_>, rows: &[usize]) -> Option<Self> {
        let cluster = points.centred(rows);
        // A sum over all rows, with signs that follow no pattern, leans towards the long axes.
        let mut place = 0.0_f64;
        let start = cluster.combine(|| {
            place += 0.754_877_666;
            place -= f64::from(place >= 1.0);
            place - 0.5
        });
        let multiply = |axis: &[f64]| cluster.scatter_times(axis);
        let axis = power_iteration(start, points.dim(), POWER_STEPS, multiply);
        match Cut::new(&cluster, axis, 0.0) {
            Some(cut) => Some(cut.improved(&cluster, 0.0).into_split(&cluster, points)),
            // An exact symmetry can cancel that sum.
            None => Self::towards_farthest_row(points, rows),
        }
    }

    /// The better of two starts: a cut through the mean, which finds two halves, and a centre on
    /// the farthest row, which finds a small group far out. `None` if all lie on one spot.
    pub(crate) fn towards_farthest_row(points: &Points<'_>, rows: &[usize]) -> Option<Self> {
        let cluster = points.centred(rows);
        let distances = cluster.squared_distances();
        // Ties go by value, so that the order of the rows does not matter.
        let by_value = |a: usize, b: usize| points.rows().compare(rows[b], rows[a]);
        let farthest = (0..rows.len()).max_by(|&a, &b| {
            (distances[a].total_cmp(&distances[b])).then_with(|| by_value(a, b))
        })?;
        let reach = distances[farthest].sqrt();
        let negligible = 0.01 * cluster.total_weight() * cluster.average(distances);

        let cuts = [0.0, reach / 2.0].into_iter().filter_map(|boundary| {
            let cut = Cut::new(&cluster, cluster.offset(farthest), boundary)?;
            Some(cut.improved(&cluster, negligible))
        });
        let is_better = |cut: &Cut, best: &Cut| cut.gain > best.gain * (1.0 + 1e-6);
        let best = cuts.reduce(|best, cut| if is_better(&cut, &best) { cut } else { best })?;
        Some(best.into_split(&cluster, points))
    }
}

/// The two sides of a plane.
struct Cut {
    /// The weighted sum of the second side's offsets from the mean. That of the first cancels it.
    sum: Vec<f64>,
    weights: [f64; 2],
    gain: f64,
}

impl Cut {
    /// At the distance `boundary` from the mean along `axis`. `None` if a side is empty.
    fn new(cluster: &Centred, mut axis: Vec<f64>, boundary: f64) -> Option<Self> {
        normalize(&mut axis);
        let (mut sum, mut weights) = cluster.sum_beyond(&axis, boundary);
        if weights[0] < 1e-6 * weights[1] {
            // The sum of so light a side would be lost in the rounding of the other's.
            axis.iter_mut().for_each(|value| *value = -*value);
            (sum, weights) = cluster.sum_beyond(&axis, -boundary);
        }
        let [first, second] = weights;
        let gain = sum
            .iter()
            .map(|sum| sum * (sum / first + sum / second))
            .sum();
        (first > 0.0 && second > 0.0).then_some(Self { sum, weights, gain })
    }

    /// Moves the plane midway between the means, for as long as that gains more than `negligible`.
    fn improved(mut self, cluster: &Centred, negligible: f64) -> Self {
        for _ in 0..TWO_MEANS_STEPS {
            let (mut axis, [first, second]) = (self.sum.clone(), self.weights);
            let length = normalize(&mut axis);
            let midway = f64::midpoint(-length / first, length / second);
            let Some(next) = Self::new(cluster, axis, midway) else {
                break;
            };
            let is_settled = next.gain - self.gain <= negligible.max(1e-3 * self.gain);
            self = next;
            if is_settled {
                break;
            }
        }
        self
    }

    fn into_split(self, cluster: &Centred, points: &Points<'_>) -> Split {
        let [first, second] = self.weights;
        let centres = Array2::from_shape_fn((2, points.dim()), |(side, axis)| {
            cluster.mean[axis] + self.sum[axis] / [-first, second][side]
        });
        let mut gain = self.gain;
        if points.is_spherical {
            // Centres are scaled onto the unit sphere, and the gain grows by about as much.
            let mean = aview1(&cluster.mean);
            let square = mean.dot(&mean);
            gain /= f64::midpoint(square.sqrt(), (square + gain / (first + second)).sqrt())
                .max(f64::MIN_POSITIVE);
        }
        Split { centres, gain }
    }
}

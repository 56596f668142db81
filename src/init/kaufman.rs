//! Kaufman and Rousseeuw's greedy choice of representative rows.

use ndarray::Array2;

use super::Initializer;
use super::coverage::{Coverage, distances_from};
use super::draw::stand_in;
use crate::data::{Dataset, Float, Points, Progress, Rng, narrowed};
use crate::error::Result;
use crate::lloyd::{Solver, Stop, flat};

/// Starts with the row nearest the mean, then keeps adding the row that would bring the other rows
/// closest to a centre, in plain, unsquared distance. It favours dense regions and shuns outliers.
///
/// On m rows that takes up to O(k m² d) time and O(m) memory. Data with more than 1,000 rows, and
/// more than 4k, is therefore represented by a random sample of that size; nothing else is random.
///
/// It is the best of the four in Peña, Lozano and Larrañaga, "An empirical comparison of four initialization
/// methods for the k-means algorithm", 1999.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[0.0], [1.0], [2.0], [20.0], [21.0], [22.0], [-45.0]];
/// let centres = Kaufman::new().initialize(&Dataset::new(&rows)?, 2, &mut Rng::new(0))?;
/// assert_eq!(centres, array![[2.0], [20.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kaufman;

impl Kaufman {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for Kaufman {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        let sample = stand_in(points, (4 * k).max(1000), k, rng);
        let points = sample.as_ref().unwrap_or(points);
        Ok(narrowed(&points.centres_at(&greedy_seeds(points, k)?)))
    }
}

fn greedy_seeds(points: &Points<'_>, k: usize) -> Result<Vec<usize>> {
    let mean = Solver::for_passes(points, 1)
        .run(points.centres_at(&[0]), Stop::new(1, 0.0))?
        .centres;
    let closeness: Vec<f64> = distances_from(points, flat(&mean))
        .iter()
        .map(|distance| -distance)
        .collect();
    let mut coverage = Coverage::new(points);
    coverage.add(first_greatest(&closeness));

    let lightest = (0..points.len())
        .map(|row| points.weight(row))
        .fold(f64::INFINITY, f64::min);
    // A gain can only fall as seeds are added, so an old one is an upper bound, and only the
    // leading row's needs to be brought up to date.
    let mut gains = vec![f64::INFINITY; points.len()];
    for chosen in 2..=k {
        let reach: Vec<f64> = coverage
            .distances()
            .iter()
            .map(|distance| distance.sqrt())
            .collect();
        let mut is_current = vec![false; points.len()];
        let mut leader = first_greatest(&gains);
        while !is_current[leader] {
            gains[leader] = gain(points, &reach, leader, lightest);
            is_current[leader] = true;
            leader = first_greatest(&gains);
        }
        coverage.add(leader);
        points.report(Progress::Seeding { chosen, k })?;
    }
    Ok(coverage.seeds().to_vec())
}

/// How much nearer to a seed the other rows come if `candidate` is one. A row heavier than the
/// `lightest` stands for several, and all but one of those count as others.
fn gain(points: &Points<'_>, reach: &[f64], candidate: usize, lightest: f64) -> f64 {
    if reach[candidate] == 0.0 {
        return f64::NEG_INFINITY;
    }
    let mut savings = distances_from(points, &points.rows().row(candidate));
    for (saving, reach) in savings.iter_mut().zip(reach) {
        *saving = (reach - saving.sqrt()).max(0.0);
    }
    let own = std::mem::take(&mut savings[candidate]) * (points.weight(candidate) - lightest);
    own + savings
        .iter()
        .enumerate()
        .map(|(row, saving)| points.weight(row) * saving)
        .sum::<f64>()
}

/// The index of the greatest value. Ties are common on a line, and go to the first even where
/// rounding has blurred them, so that the units of the data do not decide.
fn first_greatest(values: &[f64]) -> usize {
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let floor = greatest * (1.0 - 1e-9 * greatest.signum());
    values.iter().position(|&value| value >= floor).unwrap_or(0)
}

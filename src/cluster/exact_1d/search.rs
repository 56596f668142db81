//! The search for the price at which the cheapest partition has exactly k segments.

use super::penalized::{Point, cheapest_bounds, merged};
use crate::error::Result;

/// How many points merge into one in the coarse problem that suggests a price.
const COARSENING: usize = 32;

/// The means of the `k` segments with the least squared error, in ascending order.
///
/// `points` ascend strictly, and `1 <= k <= points.len()`. `step` is called before each price is
/// tried, and may cancel.
pub(super) fn optimal_means(
    points: &[Point],
    k: usize,
    step: &mut dyn FnMut() -> Result<()>,
) -> Result<Vec<f64>> {
    let (bounds, _) = search(points, k, step)?;
    Ok(segments(points, &bounds).map(|s| merged(s).value).collect())
}

/// A partition that is the cheapest at `price`, and so the best of its size.
struct Partition {
    bounds: Vec<usize>,
    error: f64,
    price: f64,
}

impl Partition {
    fn new(points: &[Point], bounds: Vec<usize>, price: f64) -> Self {
        let error = segments(points, &bounds).map(squared_error).sum();
        Self {
            bounds,
            error,
            price,
        }
    }

    fn k(&self) -> usize {
        self.bounds.len() - 1
    }
}

/// The optimal bounds for `k` segments, and a price that yields them.
///
/// The least error is convex in k, so each k is the cheapest at some price. The search narrows a
/// bracket of two partitions, one with too few segments and one with too many.
fn search(
    points: &[Point],
    k: usize,
    step: &mut dyn FnMut() -> Result<()>,
) -> Result<(Vec<usize>, f64)> {
    let n = points.len();
    if k == 1 {
        return Ok((vec![0, n], f64::INFINITY));
    }
    if k == n {
        return Ok(((0..=n).collect(), 0.0));
    }
    let mut few = Partition::new(points, vec![0, n], f64::INFINITY);
    // `None` stands for one segment a point, which has no error and is too long to write out.
    let mut many: Option<Partition> = None;
    let mut guess = None;
    if n / COARSENING >= 4 * k {
        let coarse: Vec<Point> = points.chunks(COARSENING).map(merged).collect();
        guess = Some(search(&coarse, k, step)?.1);
    }
    loop {
        step()?;
        let (many_k, many_error, many_price) = many
            .as_ref()
            .map_or((n, 0.0, 0.0), |m| (m.k(), m.error, m.price));
        // At the slope of the chord, both ends cost the same and anything between is no dearer.
        let chord = (few.error - many_error) / (many_k - few.k()) as f64;
        guess = guess.filter(|&price| many_price < price && price < few.price);
        let price = guess.unwrap_or(chord);
        let bounds = cheapest_bounds(points, price);
        let found = bounds.len() - 1;
        if found == k {
            return Ok((bounds, price));
        }
        if few.k() < found && found < many_k {
            // On smooth data the error falls as 1/k², and so the price as 1/k³.
            guess = Some(price * (found as f64 / k as f64).powi(3));
            let partition = Partition::new(points, bounds, price);
            if found < k {
                few = partition;
            } else {
                many = Some(partition);
            }
        } else if guess.take().is_none() {
            let many = many.map_or_else(|| (0..=n).collect(), |m| m.bounds);
            return Ok((splice(&few.bounds, &many, k), price));
        }
    }
}

/// Joins a head of `many` to a tail of `few` to make `k` segments.
///
/// Where both are cheapest at one price, so is the result, provided that they are joined where a
/// segment of `many` lies within one of `few`.
fn splice(few: &[usize], many: &[usize], k: usize) -> Vec<usize> {
    let extra = k + 1 - few.len();
    let last = few.len() - 1;
    let tail = (1..last)
        .find(|&i| many[i + extra] <= few[i])
        .unwrap_or(last);
    [&many[..tail + extra], &few[tail..]].concat()
}

fn segments<'a>(points: &'a [Point], bounds: &'a [usize]) -> impl Iterator<Item = &'a [Point]> {
    bounds.windows(2).map(|pair| &points[pair[0]..pair[1]])
}

fn squared_error(points: &[Point]) -> f64 {
    let mean = merged(points).value;
    points
        .iter()
        .map(|p| p.weight * (p.value - mean).powi(2))
        .sum()
}

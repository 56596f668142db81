//! The cheapest partition of a sorted line when every segment costs its error plus a fixed price.

use std::collections::VecDeque;

/// A value on the line, with a positive weight.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    pub value: f64,
    pub weight: f64,
}

/// The bounds `0 = b₀ < b₁ < … = n` of the segments that minimise error + `price` × segments.
///
/// `points` ascend strictly.
pub(super) fn cheapest_bounds(points: &[Point], price: f64) -> Vec<usize> {
    // No segment spans a gap whose two ends alone would pay for a cut. Solving each run in its
    // own coordinates keeps far outliers from drowning the sums of the rest.
    let joinable = |a: &Point, b: &Point| {
        let gap = b.value - a.value;
        a.weight / (a.weight + b.weight) * b.weight * gap * gap <= price
    };
    let mut bounds = vec![0];
    let mut offset = 0;
    for run in points.chunk_by(joinable) {
        let first = bounds.len();
        let last_starts = Run::new(run).last_starts(price);
        let mut end = run.len();
        while end > 0 {
            bounds.push(offset + end);
            end = last_starts[end];
        }
        bounds[first..].reverse();
        offset += run.len();
    }
    bounds
}

/// The weighted mean of some points, exact for a single one.
pub(super) fn merged(points: &[Point]) -> Point {
    let origin = points[0].value;
    let weight: f64 = points.iter().map(|p| p.weight).sum();
    let moment: f64 = points.iter().map(|p| p.weight * (p.value - origin)).sum();
    Point {
        value: origin + moment / weight,
        weight,
    }
}

/// The weight and the first moment of all the points before some position.
#[derive(Clone, Copy, Default)]
struct Prefix {
    weight: f64,
    moment: f64,
}

/// A position at which the last segment may start.
#[derive(Clone, Copy)]
struct Start {
    position: usize,
    prefix: Prefix,
    /// The cost of the points before `position`.
    cost: f64,
    /// The first end for which no earlier start is cheaper.
    best_from: usize,
}

impl Start {
    /// The cost up to `end`, less the sum of squares, which is the same for every start.
    fn cost_to(&self, end: Prefix) -> f64 {
        let moment = end.moment - self.prefix.moment;
        self.cost - moment * (moment / (end.weight - self.prefix.weight))
    }
}

struct Run {
    prefixes: Vec<Prefix>,
}

impl Run {
    fn new(points: &[Point]) -> Self {
        let whole = merged(points);
        // A weight lost to rounding would leave a segment with none.
        let least_weight = whole.weight * f64::EPSILON;
        let mut sum = Prefix::default();
        let mut prefixes = Vec::with_capacity(points.len() + 1);
        prefixes.push(sum);
        prefixes.extend(points.iter().map(|point| {
            let weight = point.weight.max(least_weight);
            sum.weight += weight;
            sum.moment += weight * (point.value - whole.value);
            sum
        }));
        Self { prefixes }
    }

    /// For each end, where the last segment of the cheapest partition up to it starts.
    ///
    /// Segment errors obey the quadrangle inequality, so a later start that once overtakes an
    /// earlier one stays ahead, and the starts still in play form a queue.
    fn last_starts(&self, price: f64) -> Vec<usize> {
        let n = self.prefixes.len() - 1;
        let mut last_starts = vec![0; n + 1];
        let mut best = Start {
            position: 0,
            prefix: self.prefixes[0],
            cost: 0.0,
            best_from: 1,
        };
        let mut waiting = VecDeque::<Start>::new();
        for (end, last_start) in last_starts.iter_mut().enumerate().skip(1) {
            if let Some(&next) = waiting.front().filter(|next| next.best_from <= end) {
                best = next;
                waiting.pop_front();
            }
            *last_start = best.position;
            let prefix = self.prefixes[end];
            let mut start = Start {
                position: end,
                prefix,
                cost: best.cost_to(prefix) + price,
                best_from: end + 1,
            };
            if end == n || !self.overtakes(&start, waiting.back().unwrap_or(&best), n) {
                continue;
            }
            while waiting
                .back()
                .is_some_and(|rival| self.overtakes(&start, rival, rival.best_from))
            {
                waiting.pop_back();
            }
            start.best_from = match waiting.back() {
                Some(rival) => self.first_overtaking(&start, rival, rival.best_from),
                None => self.first_overtaking(&start, &best, end),
            };
            if start.best_from <= n {
                waiting.push_back(start);
            }
        }
        last_starts
    }

    fn overtakes(&self, start: &Start, rival: &Start, end: usize) -> bool {
        let end = self.prefixes[end];
        start.cost_to(end) < rival.cost_to(end)
    }

    /// The first end after `behind` at which `start` is cheaper than `rival`, or one past the last.
    fn first_overtaking(&self, start: &Start, rival: &Start, mut behind: usize) -> usize {
        // It is usually close, so stride outwards before bisecting.
        let mut ahead = self.prefixes.len();
        let mut stride = 1_usize;
        while ahead - behind > 1 {
            let probe = behind + stride.min((ahead - behind) / 2);
            if self.overtakes(start, rival, probe) {
                ahead = probe;
            } else {
                behind = probe;
                stride = stride.saturating_mul(2);
            }
        }
        ahead
    }
}

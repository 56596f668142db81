//! Counts rows in windows along a line, to find a valley whatever the shapes beside it.

use std::ops::Range;

use super::line::Projected;

/// The way between the two peaks is cut into this many steps, and a valley spans some of them.
const STEPS: u32 = 24;
const WIDTHS: [u32; 8] = [1, 2, 4, 6, 8, 12, 16, 20];

/// Compares the density in a window at each peak with that in the emptiest window between them.
/// Returns the likelihood-ratio z against the lower peak, less a penalty for trying narrow windows.
pub(super) fn depth(sides: &[Vec<Projected>; 2], others: &[Projected]) -> f64 {
    let [lower, upper] = sides.each_ref().map(|side| Cumulative::new(side.clone()));
    let (from, to) = (lower.quantile(0.5), upper.quantile(0.5));
    if from >= to {
        return f64::NEG_INFINITY;
    }
    // About 0.75 standard deviations to each side. One or two rows have none, but are no sharp peak.
    let reach = |side: &Cumulative| {
        (0.45 * (side.quantile(0.8) - side.quantile(0.2)))
            .max(0.25 * (to - from) / side.projected.len() as f64)
    };
    let (lower_reach, upper_reach) = (reach(&lower), reach(&upper));
    let all = Cumulative::new([&lower.projected[..], &upper.projected, others].concat());

    let step = (to - from) / f64::from(STEPS);
    let edges: Vec<Edge> = (0..STEPS)
        .map(|edge| all.edge(from + step * f64::from(edge)))
        .collect();
    let lower_peak = all.edge(from - lower_reach)..all.edge(from + lower_reach);
    let upper_peak = all.edge(to - upper_reach)..all.edge(to + upper_reach);

    let mut deepest = f64::NEG_INFINITY;
    for width in WIDTHS {
        // The largest of m independent normal values is about √(2 ln m). Three come free.
        let expected_maximum = |windows: f64| (2.0 * windows.ln()).sqrt();
        let penalty = 0.5
            * (expected_maximum(f64::from(STEPS) / f64::from(width)) - expected_maximum(3.0))
                .max(0.0);
        for (&start, &end) in edges[1..].iter().zip(&edges[1 + width as usize..]) {
            let before = lower_peak.start..lower_peak.end.min(start);
            let after = upper_peak.start.max(end)..upper_peak.end;
            // The lesser contrast counts, so the second matters only if the first is the deepest yet.
            let first = all.contrast(before, start..end) - penalty;
            if first > deepest {
                deepest = deepest.max(first.min(all.contrast(after, start..end) - penalty));
            }
        }
    }
    deepest
}

/// A place on the line, and how many rows lie below it.
#[derive(Clone, Copy)]
struct Edge {
    place: f64,
    rank: usize,
}

impl Edge {
    fn min(self, other: Self) -> Self {
        if self.place < other.place {
            self
        } else {
            other
        }
    }

    fn max(self, other: Self) -> Self {
        if self.place > other.place {
            self
        } else {
            other
        }
    }
}

/// Marks in order, with running sums of their weights and squared weights.
struct Cumulative {
    projected: Vec<Projected>,
    sums: Vec<[f64; 2]>,
}

impl Cumulative {
    fn new(mut projected: Vec<Projected>) -> Self {
        projected.sort_by(|a, b| a.place.total_cmp(&b.place));
        let running = projected.iter().scan([0.0; 2], |sums, row| {
            *sums = [sums[0] + row.weight, sums[1] + row.weight * row.weight];
            Some(*sums)
        });
        Self {
            sums: std::iter::once([0.0; 2]).chain(running).collect(),
            projected,
        }
    }

    fn quantile(&self, share: f64) -> f64 {
        let last = self.projected.len() - 1;
        let target = share * self.sums[last + 1][0];
        let rank = self.sums[1..].partition_point(|sums| sums[0] <= target);
        self.projected[rank.min(last)].place
    }

    fn edge(&self, place: f64) -> Edge {
        let rank = self.projected.partition_point(|row| row.place < place);
        Edge { place, rank }
    }

    fn sums(&self, window: &Range<Edge>) -> [f64; 2] {
        let (start, end) = (self.sums[window.start.rank], self.sums[window.end.rank]);
        [end[0] - start[0], end[1] - start[1]]
    }

    /// The signed root of the likelihood ratio for two Poisson rates: positive if `peak` is denser.
    fn contrast(&self, peak: Range<Edge>, valley: Range<Edge>) -> f64 {
        let [in_peak, peak_squares] = self.sums(&peak);
        let [in_valley, _] = self.sums(&valley);
        let total = in_peak + in_valley;
        if total <= 0.0 {
            return 0.0;
        }
        // An empty valley proves less where each row that it might have held stands for many.
        let width = |window: &Range<Edge>| window.end.place - window.start.place;
        let margin = width(&valley) / 4.0;
        let around = self.edge(valley.start.place - margin)..self.edge(valley.end.place + margin);
        let [in_around, around_squares] = self.sums(&around);
        let unit = (peak_squares + around_squares) / (in_peak + in_around);

        let expected = total * width(&peak) / (width(&peak) + width(&valley));
        let term = |seen: f64, expected: f64| {
            if seen > 0.0 {
                seen * (seen / expected).ln()
            } else {
                0.0
            }
        };
        let ratio = term(in_peak, expected) + term(in_valley, total - expected);
        (2.0 * ratio / unit)
            .max(0.0)
            .sqrt()
            .copysign(in_peak - expected)
    }
}

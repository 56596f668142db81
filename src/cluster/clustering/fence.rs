//! The distance beyond which a row is unlike those of a cluster.
//!
//! It is a fence in the manner of Tukey's: the median distance, plus a multiple of the way from there
//! to the ninth decile. That assumes no shape and no number of columns.

/// The longest tail that the distances of a Gaussian can have is that of χ² with one degree of
/// freedom, where one direction dominates many others. This multiple leaves 0.4% of it outside.
const FENCE_MULTIPLE: f64 = 3.5;

/// The quantiles of this many distances are too uncertain to stand alone. The fence is twice as
/// wide there, and narrows as they grow in number.
pub(super) const FEW_ROWS: usize = 10;

/// A sampled row's distance to its anchor, and the weight that it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct WeightedDistance {
    pub length: f64,
    pub weight: f64,
}

/// Distinct distances in rising order, so that a repeated row equals a heavier one.
pub(super) struct Distances {
    lengths: Vec<f64>,
    /// The weight up to and including each.
    totals: Vec<f64>,
    /// Whether they are between unit vectors.
    are_chords: bool,
}

impl Distances {
    /// `distances` is not empty.
    pub(super) fn of(distances: &[WeightedDistance], are_chords: bool) -> Self {
        // Integers sort fastest. The index replaces the low bits of each length, which also makes
        // lengths equal that differ only by rounding.
        const PLACE: u64 = (1 << 16) - 1;
        let key = |(distance, place): (&WeightedDistance, u64)| {
            distance.length.to_bits() & !PLACE | place
        };
        let mut keys: Vec<u64> = distances.iter().zip(0..=PLACE).map(key).collect();
        keys.sort_unstable();

        let [mut lengths, mut totals] = [(); 2].map(|()| Vec::with_capacity(keys.len()));
        let mut total = 0.0;
        for (at, key) in keys.iter().enumerate() {
            total += distances[(key & PLACE) as usize].weight;
            if keys.get(at + 1).is_none_or(|next| next ^ key > PLACE) {
                lengths.push(f64::from_bits(key & !PLACE));
                totals.push(total);
            }
        }
        Self {
            lengths,
            totals,
            are_chords,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.lengths.len()
    }

    /// A quantile of the `count` shortest.
    pub(super) fn quantile(&self, share: f64, count: usize) -> f64 {
        // The slack keeps a tie a tie when all weights are scaled.
        let weight = share * self.totals[count - 1] * (1.0 - 1e-12);
        self.lengths[self.totals.partition_point(|&total| total < weight)]
    }

    /// The fence of the distances up to `start`, then of all within it, and so on. Outliers beyond
    /// a gap are never reached, however many they are (the forward search of Atkinson and Riani).
    pub(super) fn fence(&self, start: f64) -> f64 {
        let within = |limit: f64| self.lengths.partition_point(|&length| length <= limit);
        let mut count = within(start);
        loop {
            let (median, decile) = (self.quantile(0.5, count), self.quantile(0.9, count));
            let multiple = FENCE_MULTIPLE * (1.0 + FEW_ROWS as f64 / count as f64);
            let on_sphere = self
                .are_chords
                .then(|| chord_fence(median, decile, multiple));
            let fence = (on_sphere.flatten()).unwrap_or(median + multiple * (decile - median));
            // A handful of distances may be equal by chance, or by symmetry.
            let fence = fence.max(median * (1.0 + 3.0 / count as f64));
            match within(fence) {
                more if more > count => count = more,
                _ => return fence,
            }
        }
    }
}

/// The fence for distances between unit vectors, if it differs from the plain one.
///
/// These crowd together below √2, where a plain fence would take in unrelated directions. The
/// tangent of the angle is the distance that a row had before it was scaled to unit length, so it is
/// fenced instead. Where the tangents vary widely, rows come near the origin, and their tail is too
/// long for that.
fn chord_fence(median: f64, decile: f64, multiple: f64) -> Option<f64> {
    let [median, decile] = [median, decile].map(|chord| libm::tan(2.0 * libm::asin(0.5 * chord)));
    let fence = median + multiple * (decile - median);
    (median < decile && decile < 1.6 * median).then(|| 2.0 * libm::sin(0.5 * libm::atan(fence)))
}

//! The essay's two counts, exactly as it gives them. Both take sorted values.

use crate::estimate::group::Position;

/// The running mean and standard deviation of weighted values.
#[derive(Clone, Copy, Default)]
struct Running {
    weight: f64,
    mean: f64,
    scatter: f64,
}

impl Running {
    fn with(self, &(value, own_weight): &Position) -> Self {
        let (weight, step) = (self.weight + own_weight, value - self.mean);
        let mean = self.mean + step * (own_weight / weight);
        Self {
            weight,
            mean,
            scatter: self.scatter + step * step * self.weight * (own_weight / weight),
        }
    }

    fn sd(self) -> f64 {
        (self.scatter / self.weight).sqrt()
    }
}

/// Walks up the values, and begins a new sample at each that is over three standard deviations
/// from the current one's mean, once that has `min_size` values. Returns how many samples it used.
pub(super) fn iterative(line: &[Position], min_size: usize) -> usize {
    let (mut samples, mut size, mut current) = (1, 0, Running::default());
    for position in line {
        if size >= min_size && (position.0 - current.mean).abs() > 3.0 * current.sd() {
            (samples, size, current) = (samples + 1, 0, Running::default());
        }
        (size, current) = (size + 1, current.with(position));
    }
    samples
}

/// How often the values can be halved, into the first half if that lowers the standard deviation
/// by more than `tolerance`, or else into the second if that does.
pub(super) fn recursive(line: &[Position], tolerance: f64) -> usize {
    let sd = |part: &[Position]| part.iter().fold(Running::default(), Running::with).sd();
    let (first, second) = line.split_at(line.len() / 2);
    let whole = sd(line);
    let tighter = [first, second]
        .into_iter()
        .find(|half| !half.is_empty() && sd(half) + tolerance < whole);
    tighter.map_or(0, |half| 1 + recursive(half, tolerance))
}

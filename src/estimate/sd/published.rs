//! The essay's two counts, as it describes them. Both take sorted values.

use crate::data::statistics::Weighted;

/// The running mean and standard deviation of weighted values.
#[derive(Clone, Copy, Default)]
struct Running {
    weight: f64,
    mean: f64,
    scatter: f64,
}

impl Running {
    fn of(values: &[Weighted]) -> Self {
        values.iter().fold(Self::default(), Self::with)
    }

    fn with(self, &(value, own_weight): &Weighted) -> Self {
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
/// from the current one's mean. Returns how many samples it used, counting no further than `most`.
///
/// A sample begins as the next `min_size` values, but the walk does not skip them: the essay has
/// splits on consecutive values, and 22 samples among at most 700.
pub(super) fn iterative(line: &[Weighted], min_size: usize, most: usize) -> usize {
    let begun_at = |place: usize| Running::of(&line[place..][..min_size.min(line.len() - place)]);
    let (mut samples, mut current) = (1, begun_at(0));
    for (place, position) in line.iter().enumerate() {
        if (position.0 - current.mean).abs() <= 3.0 * current.sd() {
            current = current.with(position);
        } else if samples < most {
            (samples, current) = (samples + 1, begun_at(place));
        }
    }
    samples
}

/// How often the values can be halved, into the first half if that lowers the standard deviation
/// by more than `tolerance`, or else into the second if that does.
pub(super) fn recursive(line: &[Weighted], tolerance: f64) -> usize {
    let sd = |part: &[Weighted]| Running::of(part).sd();
    let (first, second) = line.split_at(line.len() / 2);
    let whole = sd(line);
    let tighter = [first, second]
        .into_iter()
        .find(|half| !half.is_empty() && sd(half) + tolerance < whole);
    tighter.map_or(0, |half| 1 + recursive(half, tolerance))
}

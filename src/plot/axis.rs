//! Axes whose ticks are short numbers, whatever the magnitude of the data.

use std::ops::Range;

/// The share of the span that is left free at each end.
const PADDING: f64 = 0.06;

/// Shows a value as (value − `offset`) / `unit`, and says so in its name.
///
/// This also keeps from plotters the empty, tiny and overflowing ranges that it cannot put ticks on.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub name: String,
    pub range: Range<f64>,
    /// Whether only whole numbers get a tick label.
    pub is_whole: bool,
    offset: f64,
    pub unit: f64,
}

impl Axis {
    /// An axis that covers the finite ones of `values`.
    pub(super) fn new(name: &str, values: impl Iterator<Item = f64>) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let ends = finite
            .map(|value| (value, value))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();

        let is_narrow = high > low && high - low < 1e-4 * low.abs();
        let offset = if is_narrow {
            rounded_to_span(low, high - low)
        } else {
            0.0
        };
        let magnitude = (low - offset).abs().max((high - offset).abs());
        let exponent = match magnitude {
            0.0 | 1e-2..1e6 => 0,
            _ => (magnitude.log10().floor() as i32).max(-307),
        };
        let unit = 10_f64.powi(exponent);
        let (low, high) = ((low - offset) / unit, (high - offset) / unit);
        let padding = if high - low > 1e-9 {
            PADDING * (high - low)
        } else {
            1.0
        };

        let mut name = name.to_owned();
        if is_narrow {
            name += &format!(" − {offset:e}").replace("− -", "+ ");
        }
        if exponent != 0 {
            name += &format!(" (× 1e{exponent})");
        }
        Self {
            name,
            range: low - padding..high + padding,
            is_whole: false,
            offset,
            unit,
        }
    }

    /// An axis for counts.
    pub(super) fn whole(name: &str, values: impl Iterator<Item = usize>) -> Self {
        let axis = Self::new(name, values.map(|value| value as f64));
        Self {
            is_whole: axis.unit == 1.0,
            ..axis
        }
    }

    /// Where `value` lies in [`range`](Self::range).
    pub(super) fn place(&self, value: f64) -> f64 {
        (value - self.offset) / self.unit
    }

    pub(super) fn span(&self) -> f64 {
        self.range.end - self.range.start
    }

    /// Lengthens the axis by `factor`, about its middle.
    pub(super) fn widen(&mut self, factor: f64) {
        let more = 0.5 * (factor - 1.0) * self.span();
        self.range = self.range.start - more..self.range.end + more;
    }

    pub(super) fn tick(&self, place: f64) -> String {
        // Adding zero turns −0 into 0.
        let rounded = (place * 1e10).round() / 1e10 + 0.0;
        if self.is_whole && rounded.fract() != 0.0 {
            String::new()
        } else {
            rounded.to_string()
        }
    }
}

/// `value` without the digits that are finer than `span`.
fn rounded_to_span(value: f64, span: f64) -> f64 {
    let digits = (value.abs().log10().floor() - span.log10().ceil()) as usize;
    let short = format!("{value:.digits$e}").parse().ok();
    short
        .filter(|short: &f64| short.is_finite())
        .unwrap_or(value)
}

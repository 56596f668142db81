//! The key to a picture of clusters: their colours, numbers and sizes.

use plotters::prelude::*;

use super::canvas::{Area, DrawResult, INK, font};

/// Pixels from one entry to the next, and those left of its text.
const LINE: i32 = 17;
const INDENT: i32 = 16;

/// How many rows each cluster has, and how many of all are outliers.
pub(super) struct Legend {
    pub sizes: Vec<usize>,
    pub outliers: usize,
}

impl Legend {
    /// The pixels that it needs across.
    pub(super) fn width(&self) -> u32 {
        let texts = (0..self.sizes.len()).map(|label| self.entry(label));
        let letters = texts.chain(self.outlier_entry()).map(|text| text.len());
        INDENT as u32 + 7 * letters.max().unwrap_or(0) as u32
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> DrawResult {
        let style = font(15, &INK);
        let top = |line: usize| LINE * (line as i32 + 1);
        let write = |line: usize, text: &str| area.draw_text(text, &style, (INDENT, top(line)));

        // Two lines are kept for the rest and for the outliers.
        let room = (area.dim_in_pixel().1 as i32 / LINE - 4).max(0) as usize;
        let mut line = self.sizes.len().min(room);
        for label in 0..line {
            let corners = [(0, top(label)), (10, top(label) + 10)];
            area.draw(&Rectangle::new(corners, colour_of(label).filled()))?;
            write(label, &self.entry(label))?;
        }
        if let more @ 1.. = self.sizes.len() - line {
            write(line, &format!("{more} more"))?;
            line += 1;
        }
        if let Some(text) = self.outlier_entry() {
            area.draw(&outlier_mark((5, top(line) + 6)))?;
            write(line, &text)?;
        }
        Ok(())
    }

    fn entry(&self, label: usize) -> String {
        match self.sizes[label] {
            1 => format!("{label}: 1 row"),
            size => format!("{label}: {size} rows"),
        }
    }

    fn outlier_entry(&self) -> Option<String> {
        match self.outliers {
            0 => None,
            1 => Some("1 outlier".into()),
            count => Some(format!("{count} outliers")),
        }
    }
}

pub(super) fn outlier_mark<Place>(place: Place) -> TriangleMarker<Place, i32> {
    TriangleMarker::new(place, 5, INK.filled())
}

/// Steps of the golden angle keep any number of hues apart, and shades tell near ones apart.
pub(super) fn colour_of(label: usize) -> HSLColor {
    let hue = (0.58 + 0.381_966 * label as f64).fract();
    HSLColor(hue, 0.7, [0.42, 0.56, 0.32][label / 3 % 3])
}

//! A model as a printed table, and the layout that it shares with a profile.

use std::fmt;

use super::Clustering;
use crate::data::Float;

/// Embeddings have more columns than a line can hold.
const SHOWN_COLUMNS: usize = 6;

/// The column of either table that holds text.
const TEXT_COLUMN: usize = 3;

/// One line a cluster: its rows, their root mean square distance, and the start of its centre.
impl<F: Float> fmt::Display for Clustering<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{} of {} in {}, with an inertia of {}",
            counted(self.k(), "cluster"),
            counted(self.sizes.iter().sum(), "row"),
            counted(self.centroids().ncols(), "column"),
            rounded(self.inertia())
        )?;
        let mut lines = vec![["cluster", "rows", "radius", "centre"].map(String::from)];
        for (cluster, centre) in self.centroids().rows().into_iter().enumerate() {
            let weight = self.cluster_weights[cluster].max(f64::MIN_POSITIVE);
            let values = centre
                .iter()
                .take(SHOWN_COLUMNS)
                .map(|&value| rounded(value.into()));
            let more = (centre.len() > SHOWN_COLUMNS).then(|| "…".into());
            lines.push([
                cluster.to_string(),
                self.sizes[cluster].to_string(),
                rounded(self.cluster_inertias[cluster].sqrt() / weight.sqrt()),
                Vec::from_iter(values.chain(more)).join(", "),
            ]);
        }
        write_table(f, &lines)
    }
}

/// Writes `lines` in columns. All but [`TEXT_COLUMN`] are aligned to the right.
pub(super) fn write_table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    lines: &[[String; N]],
) -> fmt::Result {
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = lines.iter().map(|line| line[column].chars().count());
        lengths.max().unwrap_or(0)
    });
    let set = |line: &[String; N]| {
        let cells: [String; N] = std::array::from_fn(|column| {
            let (cell, gap) = (&line[column], widths[column] - line[column].chars().count());
            match column == TEXT_COLUMN {
                true => format!("{cell}{}", " ".repeat(gap)),
                false => format!("{}{cell}", " ".repeat(gap)),
            }
        });
        cells.join("  ").trim_end().to_owned()
    };
    f.write_str(&Vec::from_iter(lines.iter().map(set)).join("\n"))
}

/// Four significant digits, and all those before the point.
pub(super) fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e3..1e12 => format!("{value:.0}"),
        size @ 1e-4..1e3 => {
            // Just below 1,000 the logarithm rounds to 3. Without a point, its zeros would be trimmed.
            let decimals = (3.0 - size.log10().floor()).max(1.0) as usize;
            let text = format!("{value:.decimals$}");
            text.trim_end_matches('0').trim_end_matches('.').into()
        }
        _ => format!("{value:.3e}"),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_just_below_a_thousand_keeps_its_zeros() {
        assert_eq!(super::rounded(1000_f64.next_down()), "1000");
    }
}

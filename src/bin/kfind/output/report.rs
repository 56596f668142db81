//! The report for a reader.

use std::fmt;

use super::Findings;
use crate::counted;
use crate::fit::Origin;

/// The most columns or places that one line lists.
const LISTED: usize = 12;

/// The most characters of a user's text on one line.
const LINE: usize = 110;

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_input(f)?;
        self.write_answer(f)?;
        writeln!(f, "\n{}", self.profile)?;
        self.write_clusters(f)?;
        match self.outliers().as_slice() {
            [] => write!(f, "\nNo outliers."),
            rows => write!(
                f,
                "\n{}: {}.",
                counted(rows.len(), "outlier"),
                self.positions(rows)
            ),
        }
    }
}

impl Findings<'_> {
    fn write_input(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) = self.table.values.dim();
        let names = printable(&listed(self.table.column_labels()));
        writeln!(
            f,
            "{}, clustered by {}: {names}.",
            counted(rows, "row"),
            counted(columns, "column")
        )?;
        if self.answer.units_differ {
            writeln!(
                f,
                "They seem to be in different units, so each was standardised; --no-standardize overrides that."
            )?;
        }
        if let rows @ [_, ..] = self.incomplete().as_slice() {
            let fit = match self.answer.origin {
                Origin::Loaded(_) => "",
                _ => "left out of the fit and ",
            };
            let (count, positions) = (counted(rows.len(), "incomplete row"), self.positions(rows));
            writeln!(f, "{count}, {fit}labelled by the other cells: {positions}.")?;
        }
        if let rows @ [_, ..] = self.unlabelled().as_slice() {
            let (count, positions) = (counted(rows.len(), "row"), self.positions(rows));
            writeln!(
                f,
                "{count} with nothing to cluster by, and so without a label: {positions}."
            )?;
        }
        Ok(())
    }

    fn write_answer(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\nk = {}", self.answer.model().k())?;
        match &self.answer.origin {
            Origin::Fitted(_) => write!(f, ", as asked")?,
            Origin::Loaded(_) => write!(f, ", from the saved model")?,
            Origin::Found(found) => {
                if let Some(confidence) = found.confidence() {
                    write!(f, " ({confidence})")?;
                }
                if let [_, others @ ..] = found.candidates()
                    && !others.is_empty()
                {
                    write!(f, "\nOther candidates, for --k: {}.", listed(others))?;
                }
            }
        }
        writeln!(f)?;
        (self.warnings().iter()).try_for_each(|warning| writeln!(f, "{}", printable(warning)))
    }

    fn write_clusters(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (cluster, (commonest, exemplars)) in
            self.commonest.iter().zip(&self.exemplars).enumerate()
        {
            if exemplars.is_empty() && commonest.is_empty() {
                continue;
            }
            if self.table.sheet.is_none() {
                let gap = if cluster == 0 { "\n" } else { "" };
                writeln!(
                    f,
                    "{gap}Typical of cluster {cluster}: {}",
                    self.positions(exemplars)
                )?;
                continue;
            }
            writeln!(f, "\nCluster {cluster}")?;
            for text in commonest {
                let (name, value) = (shortened(&text.column.label()), shortened(text.value));
                let [share, overall] = [text.share, text.overall_share].map(|share| 100.0 * share);
                writeln!(
                    f,
                    "  commonest {name}: {value} ({share:.0}%, overall {overall:.0}%)"
                )?;
            }
            for &row in exemplars {
                writeln!(
                    f,
                    "  typical, line {}: {}",
                    self.table.position(row),
                    shortened(&self.cells(row))
                )?;
            }
        }
        Ok(())
    }

    /// The cells of a row. Of a wide one, only the text, which says more than its numbers.
    fn cells(&self, row: usize) -> String {
        let Some(sheet) = &self.table.sheet else {
            return String::new();
        };
        let is_wide = sheet.columns.len() > LISTED && !sheet.text_columns.is_empty();
        let columns = if is_wide {
            &sheet.text_columns
        } else {
            &sheet.columns
        };
        Vec::from_iter(
            columns
                .iter()
                .map(|column| sheet.rows[row].text(column.index)),
        )
        .join(" | ")
    }

    fn positions(&self, rows: &[usize]) -> String {
        let positions = listed(rows.iter().map(|&row| self.table.position(row)));
        format!(
            "{}{} {positions}",
            self.table.row_noun(),
            if rows.len() == 1 { "" } else { "s" }
        )
    }
}

fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    let mut items = items.into_iter();
    let first = Vec::from_iter(items.by_ref().take(LISTED).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A terminal would act on the control characters in a cell.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LINE) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

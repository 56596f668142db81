//! Whether the columns of a table are in different units.

use kfind::ndarray::{ArrayRef2, ArrayView1};

use crate::table::Table;

/// Measurements of different things in one unit, such as the lengths of a flower, spread within
/// about this factor of each other.
const NAMED_RATIO: f64 = 5.0;

/// The axes of a map or the pixels of an image can spread far less evenly, and still share a unit.
const ALIKE_RATIO: f64 = 20.0;

/// Decides by the units that the cells name, or else by the names and the spreads of the columns.
pub fn differ(table: &Table, rows: &ArrayRef2<f64>) -> bool {
    let spreads = rows.columns().into_iter().map(spread);
    let mut spreads = Vec::from_iter(spreads.filter(|&spread| spread > 0.0));
    spreads.sort_by(f64::total_cmp);
    let [narrowest, .., widest] = spreads[..] else {
        return false;
    };
    if table.has_mixed_units {
        true
    } else if are_named_alike(table) {
        widest > ALIKE_RATIO * spreads[(spreads.len() - 1) / 2]
    } else {
        widest > NAMED_RATIO * narrowest
    }
}

/// The range without its outer twentieths, so that one typo does not pass for a unit.
fn spread(column: ArrayView1<'_, f64>) -> f64 {
    let mut values = Vec::from_iter(column.iter().copied().step_by(column.len().div_ceil(2000)));
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 20;
    values[values.len() - 1 - tail] - values[tail]
}

/// Whether the columns have no names, or numbered ones such as `pc1`, or are the axes of a space.
fn are_named_alike(table: &Table) -> bool {
    let stems = table.layout.columns.iter().map(|column| {
        column
            .name
            .to_lowercase()
            .replace(|c: char| !c.is_alphabetic(), "")
    });
    let stems = Vec::from_iter(stems);
    let is_axis = |stem: &String| {
        ["x", "y", "z", "lat", "lon", "lng", "latitude", "longitude"].contains(&stem.as_str())
    };
    stems.iter().all(|stem| *stem == stems[0]) || stems.iter().all(is_axis)
}

//! The evidence for a valley in the density between two pieces, as a depth in standard errors.
//!
//! Counting rows in windows assumes nothing, but needs many rows. Two stronger tests stand in
//! where they apply: one for a few rows far apart, and one for two bumps that touch.

use super::line::{Line, PARTED};
use super::mixture::{self, Mixture};
use super::pieces::{Cloud, Piece};
use super::windows;

/// A valley this deep is significant between two pieces.
pub(super) const SIGNIFICANT: f64 = 3.0;

/// The same where many splits or levels are tried, and any one could add a cluster.
pub(super) const CONVINCING: f64 = 3.5;

/// A valley this deep leaves no doubt.
pub(super) const CLEAR: f64 = 5.0;

/// With this many rows on each side, a wide separation needs no test.
const MANY_ROWS: f64 = 32.0;

/// Below this the windows see nothing that a fitted shape could confirm.
const HINT: f64 = 1.5;

/// Two fitted Gaussians have a valley if their saddle is below this share of the lower peak.
const LOW_SADDLE: f64 = 0.6;

/// What their depth is charged for the parameters that they have beyond one blob's.
const FITTING: f64 = 0.5;

/// The depth between a `pair` of `pieces`.
pub(super) fn between(cloud: &Cloud<'_>, pieces: &[Piece], pair: [usize; 2]) -> f64 {
    let mut line = Line::new(cloud, &pieces[pair[0]], &pieces[pair[1]]);
    let alone = depth(&line);
    let may_be_waist = alone >= SIGNIFICANT && line.separation() < PARTED;
    let may_touch = (HINT..CLEAR).contains(&alone) && mixture::is_plausible(&line);
    if may_be_waist || may_touch {
        line.add_passers(cloud, pieces, pair);
    }
    let counted = if may_be_waist { depth(&line) } else { alone };
    match may_touch.then(|| Mixture::fit(&line)) {
        Some(fitted) if fitted.saddle < LOW_SADDLE && fitted.advantage > 0.0 => {
            // It rests on assumed shapes, so it never makes a valley clear.
            let depth = (2.0 * fitted.advantage).sqrt() - FITTING;
            counted.max(depth.min(CLEAR.next_down()))
        }
        _ => counted,
    }
}

/// The depth on one `line`, whatever the shapes of its sides.
pub(super) fn depth(line: &Line) -> f64 {
    let excess = line.separation() / PARTED;
    if line.fewest >= MANY_ROWS && excess > 2.0 {
        return f64::INFINITY;
    }
    let counted = windows::depth(line);
    if excess > 1.0 && line.has_gap() {
        // The chance that m rows on each side all fall s times closer to their means than they
        // need to is about s^(2 − 2m), which a normal tail exp(−z²/2) turns into z.
        counted.max((4.0 * (line.fewest - 1.0) * excess.ln()).sqrt())
    } else {
        counted
    }
}

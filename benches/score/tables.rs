//! The printed tables.

use std::fmt::Display;

use crate::cases::Folder;
use crate::outcome::Outcome;
use crate::tally::Tally;

const CELL_WIDTH: usize = 10;
const FOLDER_WIDTH: usize = 18;

/// A line for each case, or if `quiet` for each that is wrong.
pub fn cases(outcomes: &[Outcome], quiet: bool) {
    let heading = ["accepted", "found", "Rand", "seconds", "verdict"];
    line("case", heading, CELL_WIDTH);
    for outcome in outcomes {
        if quiet && outcome.is_right() {
            continue;
        }
        let accepted: Vec<_> = outcome.case.accepted.iter().map(usize::to_string).collect();
        let mut cells = vec![
            accepted.join(","),
            outcome.k.to_string(),
            decimal(outcome.rand),
            decimal(outcome.seconds),
            verdict(outcome),
        ];
        cells.extend((!outcome.is_right()).then(|| "wrong".into()));
        line(&outcome.case.name, cells, CELL_WIDTH);
    }
    println!();
}

/// A line for each family, and one for all.
pub fn families(title: &str, outcomes: &[Outcome]) {
    let columns = |tally: &Tally| {
        let columns = [
            ("right", Some(tally.right().to_string())),
            ("of", Some(tally.cases().to_string())),
            ("Rand", Some(decimal(tally.rand()))),
            ("near", tally.near().map(decimal)),
            ("stability", tally.stability().map(decimal)),
            ("seconds", Some(decimal(tally.seconds()))),
        ];
        columns
            .into_iter()
            .filter_map(|(name, cell)| Some((name, cell?)))
    };
    let all = Tally::of(outcomes);
    line(title, columns(&all).map(|(name, _)| name), CELL_WIDTH);
    for (family, tally) in all.families().iter().chain([(&"all", &all)]) {
        line(family, columns(tally).map(|(_, cell)| cell), CELL_WIDTH);
    }
    println!();
}

/// Whether the confidence and the curve of an estimate can be believed. Every case counts alike.
pub fn evidence(outcomes: &[Outcome]) {
    let all = Tally::of(outcomes);
    line("confidence", ["cases", "right", "Rand"], CELL_WIDTH);
    let levels = all.split_by(|outcome| (outcome.confidence, verdict(outcome)));
    for ((_, name), tally) in levels.iter().rev() {
        let rand = tally.mean_by_case(|outcome| outcome.rand);
        let cells = [
            tally.cases().to_string(),
            decimal(tally.rate()),
            decimal(rand),
        ];
        line(name, cells, CELL_WIDTH);
    }
    let share = 100.0 * all.mean_by_case(|outcome| f64::from(outcome.curve_agrees));
    println!("\nThe curve has its least score at the answer in {share:.1}% of the cases.");
}

pub fn ablation_heading(folders: &[Folder]) {
    let names = folders.iter().map(|folder| &folder.name);
    line("right and Rand", names, FOLDER_WIDTH);
}

/// The outcomes of one estimator, with a column for each folder.
pub fn ablation_line(name: &str, folders: &[Vec<Outcome>]) {
    let cells = folders.iter().map(|outcomes| {
        let all = Tally::of(outcomes);
        format!("{}/{} {}", all.right(), all.cases(), decimal(all.rand()))
    });
    line(name, cells, FOLDER_WIDTH);
}

fn line(name: &str, cells: impl IntoIterator<Item = impl Display>, width: usize) {
    print!("{name:<30}");
    for cell in cells {
        print!("{cell:>width$}");
    }
    println!();
}

fn decimal(value: f64) -> String {
    format!("{value:.3}")
}

fn verdict(outcome: &Outcome) -> String {
    outcome
        .confidence
        .map_or("none".into(), |confidence| confidence.to_string())
}

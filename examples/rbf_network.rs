//! A radial basis function classifier with no gradient descent: `cargo run --example rbf_network`.
//!
//! After Turnbull and Elkan, "Fast recognition of musical genres using RBF networks", 2005: the
//! units come from clustering, and the output weights from least squares.

use kfind::Result;
use kfind::ndarray::{Array1, Array2, ArrayRef1, Axis, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

const CLASSES: usize = 4;
const STYLES_PER_CLASS: usize = 4;

/// Rows, and the class of each.
struct Labelled(Array2<f64>, Vec<usize>);

#[derive(Clone)]
struct Unit {
    centre: Array1<f64>,
    /// The mean squared distance of the unit's own rows from its centre.
    variance: f64,
}

/// One unit for each of `k` clusters.
fn units(rows: &Array2<f64>, k: usize) -> Result<Vec<Unit>> {
    let model = KMeans::new()
        .init(SubsetFurthestFirst::new())
        .fit(rows, k)?;
    let unit = |cluster| Unit {
        centre: model.centroids().row(cluster).to_owned(),
        variance: model.cluster_inertias()[cluster] / model.cluster_weights()[cluster],
    };
    Ok((0..k).map(unit).collect())
}

/// `k` units for each class. With k = 1, each is the class's maximum-likelihood Gaussian.
fn class_units(Labelled(rows, classes): &Labelled, k: usize) -> Result<Vec<Unit>> {
    let mut all = Vec::new();
    for class in 0..CLASSES {
        let own: Vec<usize> = (0..rows.nrows())
            .filter(|&row| classes[row] == class)
            .collect();
        all.extend(units(&rows.select(Axis(0), &own), k)?);
    }
    Ok(all)
}

/// Each unit's response to each row, and a last column of ones for the bias.
fn responses(rows: &Array2<f64>, units: &[Unit]) -> Array2<f64> {
    Array2::from_shape_fn((rows.nrows(), units.len() + 1), |(row, unit)| {
        units.get(unit).map_or(1.0, |Unit { centre, variance }| {
            (-(&rows.row(row) - centre).pow2().sum() / (2.0 * variance)).exp()
        })
    })
}

/// The X that brings A X nearest to B, by Gauss–Jordan elimination on the normal equations.
fn least_squares(a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    // The ridge keeps the pivots positive where two units coincide.
    let gram = a.t().dot(a) + 1e-6 * Array2::<f64>::eye(a.ncols());
    let mut system = kfind::ndarray::concatenate![Axis(1), gram, a.t().dot(b)];
    for pivot in 0..a.ncols() {
        let scaled = &system.row(pivot) / system[[pivot, pivot]];
        for mut row in system.rows_mut() {
            let factor = row[pivot];
            row.scaled_add(-factor, &scaled);
        }
        system.row_mut(pivot).assign(&scaled);
    }
    system.slice_move(s![.., a.ncols()..])
}

/// Trains the output weights, and returns the share of `test` that is classed rightly.
fn accuracy(units: &[Unit], train: &Labelled, test: &Labelled) -> f64 {
    let targets = Array2::<f64>::eye(CLASSES).select(Axis(0), &train.1);
    let weights = least_squares(&responses(&train.0, units), &targets);
    let outputs = responses(&test.0, units).dot(&weights);
    let wins = |output: &ArrayRef1<f64>, class: usize| output.iter().all(|&x| x <= output[class]);
    let rows = outputs.rows().into_iter().zip(&test.1);
    rows.filter(|(output, class)| wins(output, **class)).count() as f64 / test.1.len() as f64
}

fn main() -> Result<()> {
    // Each class is a few overlapping styles, scattered among those of the others.
    let styles = Blobs::gaussians(CLASSES * STYLES_PER_CLASS, 8)
        .spacing(3.5)
        .generate()?;
    let [train, test] = [0, 1].map(|half| {
        let classes = styles.labels[half..]
            .iter()
            .step_by(2)
            .map(|style| style % CLASSES);
        Labelled(
            styles.points.slice(s![half..;2, ..]).to_owned(),
            classes.collect(),
        )
    });
    let sources = [
        ("k-means", units(&train.0, 10)?),
        ("in-class k-means", class_units(&train, 3)?),
        ("a Gaussian for each class", class_units(&train, 1)?),
    ];

    println!("Units from                 units  held-out accuracy");
    let report = |name: &str, units: &[Unit]| {
        let accuracy = accuracy(units, &train, &test);
        println!("{name:<26}{:>6}{:>18.1}%", units.len(), 100.0 * accuracy);
        accuracy
    };
    let alone = sources.each_ref().map(|(name, units)| report(name, units));
    let together = report("all three", &sources.map(|(_, units)| units).concat());
    assert!(together > 0.85 && alone.iter().all(|&alone| together > alone));
    Ok(())
}

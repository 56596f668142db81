//! An initializer, a clusterer and an estimator of your own, composed with the built-in ones:
//! `cargo run --example custom_plugin`.
//!
//! Each implements one method. The data that it receives has been checked, and so is its result.

use kfind::metrics::centroid_index;
use kfind::ndarray::{Array2, Axis, concatenate, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Result, Rng};

/// Starts from rows evenly spaced through the table, which suits data that is stored by group.
struct EvenlySpaced;

impl<F: Float> Initializer<F> for EvenlySpaced {
    fn initialize(&self, data: &Dataset<F>, k: usize, _: &mut Rng) -> Result<Array2<F>> {
        let rows: Vec<usize> = (0..k)
            .map(|i| (2 * i + 1) * data.nrows() / (2 * k))
            .collect();
        Ok(data.view().select(Axis(0), &rows))
    }
}

/// Bisecting k-means: keeps cutting the cluster of greatest inertia in two.
struct Bisecting;

impl<F: Float> Clusterer<F> for Bisecting {
    fn cluster(&self, data: &Dataset<F>, k: usize) -> Result<Clustering<F>> {
        let mut model = Lloyd::new().cluster(data, 1)?;
        while model.k() < k {
            let inertias = model.cluster_inertias();
            let worst =
                (0..model.k()).fold(0, |a, b| if inertias[b] > inertias[a] { b } else { a });
            let rows: Vec<usize> = (0..data.nrows())
                .filter(|&row| model.labels()[row] == worst)
                .collect();
            let halves = KMeans::new().cluster(&data.select(&rows)?, 2)?;
            let old = model.centroids();
            let centres = concatenate![
                Axis(0),
                old.slice(s![..worst, ..]),
                old.slice(s![worst + 1.., ..]),
                halves.centroids()
            ];
            model = Clustering::new(data, centres)?;
        }
        Ok(model)
    }
}

/// The k up to `last` at which the inertia has fallen by the greatest factor.
struct SteepestFall<C> {
    clusterer: C,
    last: usize,
}

impl<F: Float, C: Clusterer<F>> KEstimator<F> for SteepestFall<C> {
    fn search(&self, data: &Dataset<F>) -> Result<Estimate<F>> {
        let mut best = self.clusterer.cluster(data, 1)?;
        let mut curve = vec![CurvePoint::new(1, best.inertia(), 1.0)];
        for k in 2..=data.count_distinct(self.last) {
            let model = self.clusterer.cluster(data, k)?;
            let fall = curve[k - 2].inertia / model.inertia();
            curve.push(CurvePoint::new(k, model.inertia(), fall));
            if fall > curve[best.k() - 1].score {
                best = model;
            }
        }
        let k = best.k();
        Estimate::new(best, vec![k], curve, k == self.last)
    }
}

fn main() -> Result<()> {
    let truth = Blobs::gaussians(6, 3).spacing(30.0).generate()?;
    let data = &truth.points;
    let report = |name: &str, model: &Clustering<f64>| -> Result<()> {
        println!(
            "{name:<46}k = {}, inertia {:.0}",
            model.k(),
            model.inertia()
        );
        assert_eq!(
            (
                model.k(),
                centroid_index(&model.centroids(), &truth.centroids)?
            ),
            (6, 0)
        );
        Ok(())
    };

    let spaced = Lloyd::new().init(EvenlySpaced);
    report("your initializer in Lloyd", &spaced.fit(data, 6)?)?;
    report("your clusterer", &Bisecting.fit(data, 6)?)?;
    let found = PenalizedK::new()
        .k_range(1..=12)
        .clusterer(Bisecting)
        .estimate(data)?;
    report("your clusterer in PenalizedK", found.clustering())?;
    let steepest = SteepestFall {
        clusterer: KMeans::new().init(EvenlySpaced),
        last: 12,
    };
    report(
        "your estimator on KMeans, from your start",
        steepest.estimate(data)?.clustering(),
    )?;

    // Weights, other strides and the wrappers come with the traits.
    let found = Standardized::new(steepest).estimate(data)?;
    report("the same, on standard scores", found.clustering())
}

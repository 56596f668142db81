//! What a fitted model can be asked: about rows, about its clusters, and about other models.

mod clusters;
mod outliers;
mod rows;
mod tallies;

use kfind::ndarray::{Array1, Array2};
use kfind::prelude::*;
use kfind::synth::Blobs;

/// Six overlapping clusters in three columns, and a model of every kind for them.
fn models() -> Vec<(Array2<f64>, Clustering<f64>)> {
    let blobs = Blobs::gaussians(6, 3).size(70).spacing(4.0);
    let data = blobs.generate().unwrap().points;
    let early = Lloyd::new().max_iter(1);
    let methods: [&dyn Clusterer<f64>; 6] = [
        &KMeans::new(),
        &early,
        &Standardized::new(&early),
        &Cosine::new(KMeans::new()),
        &Standardized::new(Cosine::new(KMeans::new())),
        &Cosine::new(Standardized::new(KMeans::new())),
    ];
    let scaled = [1.0, 1e-100, 1e100].map(|scale| &data * scale);
    let fit =
        |data: &Array2<f64>| methods.map(|method| (data.clone(), method.fit(data, 6).unwrap()));
    scaled.iter().flat_map(fit).collect()
}

fn column(values: &[f64]) -> Array2<f64> {
    Array1::from(values.to_vec()).insert_axis(kfind::ndarray::Axis(1))
}

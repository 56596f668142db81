//! Loads any bytes as each stored type, and uses whatever loads. The fuzzer shares this file.

use kfind::ndarray::Array2;
use kfind::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

/// Whether `bytes`, as JSON or as postcard, hold anything. Panics if that then misbehaves.
pub fn file(bytes: &[u8]) -> bool {
    as_float::<f32>(bytes) | as_float::<f64>(bytes)
}

fn as_float<F: Float + Serialize + DeserializeOwned>(bytes: &[u8]) -> bool {
    let used = [
        load(bytes).map(|model| clustering::<F>(&model)),
        load(bytes).map(|found| estimate::<F>(&found)),
        load(bytes).map(summary::<F>),
    ];
    used.iter().any(Option::is_some)
}

fn load<T: Serialize + DeserializeOwned + PartialEq>(bytes: &[u8]) -> Option<T> {
    let loaded = serde_json::from_slice(bytes)
        .or_else(|_| postcard::from_bytes(bytes))
        .ok()?;
    assert_loads_again(&loaded);
    Some(loaded)
}

fn assert_loads_again<T: Serialize + DeserializeOwned + PartialEq>(saved: &T) {
    let loaded: T = serde_json::from_slice(&serde_json::to_vec(saved).unwrap()).unwrap();
    assert!(loaded == *saved);
}

fn probes<F: Float>(rows: usize, columns: usize) -> Array2<F> {
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        F::nearest((-1.3_f64).powi((row + column % 7) as i32) - 1.0)
    })
}

fn clustering<F: Float>(model: &Clustering<F>) {
    let rows = probes(20, model.centroids().ncols());
    assert!(model.centroids().iter().all(|value| value.is_finite()));
    let sizes = model.sizes();
    assert!(model.inertia().is_finite() && (!sizes.contains(&0) || sizes == vec![0; model.k()]));
    let assigned = model.assign(&rows).unwrap_or_default();
    assert!(assigned.iter().all(|row| (0.0..=1.0).contains(&row.margin)));
    // Each may be refused, for an overflow or a row without a direction.
    let _ = (model.exemplars(&rows, 2), model.breaks(), model.to_string());
    let _ = model.profile(&rows).map(|profile| profile.to_string());
    assert_eq!(model.matching(model).unwrap().len(), model.k());
    if let Ok(whole) = model.merged(1) {
        assert_loads_again(&whole);
    }
    assert!(
        model
            .predict(&rows)
            .iter()
            .flatten()
            .all(|&label| label < model.k())
    );
    assert!(model.score(&rows).iter().all(|&score| score >= 0.0));
    assert!(
        model
            .distances(&rows)
            .iter()
            .flatten()
            .all(|&distance| distance >= F::zero())
    );
    #[cfg(feature = "plot")]
    kfind::plot::Plot::new().clusters(model, &rows).unwrap();
}

fn estimate<F: Float>(found: &Estimate<F>) {
    clustering(found.clustering());
    assert!(found.to_string().starts_with("k = "));
    #[cfg(feature = "plot")]
    {
        let plot = kfind::plot::Plot::new();
        plot.evidence(found).unwrap();
        let has_estimates = found
            .curve()
            .iter()
            .any(|point| point.estimated_k.is_some());
        assert_eq!(plot.estimated_k(found).is_ok(), has_estimates);
    }
}

fn summary<F: Float + Serialize + DeserializeOwned>(mut summary: Summary<F>) {
    // Either may be refused for too much weight.
    let _ = summary.update(&probes(70, summary.rows().ncols().max(1)));
    let _ = summary.merge(&summary.clone());
    assert!(
        summary
            .weights()
            .iter()
            .all(|weight| weight.is_finite() && *weight > F::zero())
    );
    assert_loads_again(&summary);
    if let Ok(model) = summary.fit(&KMeans::new(), 2) {
        clustering(&model);
    }
}

//! Cases whose right answer is known, in hostile units and with hostile weights.

use kfind::metrics::adjusted_rand;
use kfind::ndarray::Array1;
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::hostile::dice::Dice;
use crate::hostile::input::magnitude;

/// Groups that lie 30 deviations apart must be found, whatever the scale of the rows and weights.
pub fn far_groups<F: Float>(dice: &mut Dice) {
    let (k, columns) = (2 + dice.below(5), dice.pick(&[3, 4, 9, 65]));
    let blobs = Blobs::gaussians(k, columns).size(dice.pick(&[40, 150]));
    let blobs = blobs.spacing(30.0).seed(dice.seed());
    let sample = dice.noted(blobs).generate().unwrap();

    // Neither the rows nor the inertia may leave the range of their type.
    let limit = F::max_value().into().powf(0.3);
    let [scale, weight] = [(); 2].map(|()| magnitude::<F>(dice).clamp(limit.recip(), limit));
    let offset = dice.pick(&[0.0, -1e3, 1e4]);
    let rows = (sample.points).mapv(|value| F::nearest((value + offset) * scale));
    let weights = Array1::from_shape_simple_fn(rows.nrows(), || {
        F::nearest(weight * (1.0 + dice.rng.uniform()))
    });
    dice.noted((scale, weight, offset));

    let found = PenalizedK::new()
        .estimate_weighted(&rows, &weights)
        .unwrap();
    let fitted = KMeans::new().fit_weighted(&rows, &weights, k).unwrap();
    for model in [found.clustering(), &fitted] {
        assert_eq!(
            adjusted_rand(model.labels(), &sample.labels),
            Ok(1.0),
            "{found}"
        );
    }
}

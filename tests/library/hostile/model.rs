//! Every public call on a model.

use std::collections::BTreeSet;

use kfind::ndarray::{Array1, Array2, ArrayRef2, Axis, s};
use kfind::prelude::*;
use kfind::{Error, Result};

use crate::hostile::checks::warranted;
use crate::hostile::dice::Dice;
use crate::hostile::input::{Input, table};
use crate::support::assert_consistent;

/// Checks a model of `input`, and puts it to every use.
pub fn use_model<F: Float>(model: &Clustering<F>, input: &Input<F>, dice: &mut Dice) {
    let data = input.view();
    assert_consistent(model, &data, input.weights(), dice.has_own_labels);
    let score = match input.weights() {
        Some(weights) => model.score_weighted(&data, weights),
        None => model.score(&data),
    };
    if let Some(score) = warranted(score, input, dice) {
        assert!(score >= 0.0);
    }
    #[cfg(feature = "plot")]
    if data.nrows() < 8000 && dice.one_in(20) {
        let picture = kfind::plot::Plot::new().clusters(model, &data);
        crate::hostile::checks::assert_drawn(warranted(picture, input, dice));
    }

    let other = derived(model, dice);
    assert_describes_itself(model, &other);
    // The filters begin at 12 rows, and work on tiles of up to 32.
    let (rows, columns) = (
        dice.pick(&[0, 1, 2, 11, 12, 40]),
        dice.option(&[data.ncols()], &[0, data.ncols() + 1]),
    );
    let batch = match dice.below(4) {
        0 => data.slice(s![..data.nrows().min(8200), ..]).to_owned(),
        _ => table::<F>(dice, rows, columns),
    };
    dice.noted(&batch);
    let model = dice.pick(&[model, &other]);
    let labels = warranted(model.predict(&batch), input, dice);
    assert_measures(model, &batch, labels.as_deref(), dice);
    assert_explains(model, &batch, labels.as_deref(), dice);
}

/// A model that is made from `model`, or a copy if that overflows.
fn derived<F: Float>(model: &Clustering<F>, dice: &mut Dice) -> Clustering<F> {
    let (way, k) = (dice.below(3), 1 + dice.below(model.k()));
    assert!(
        model
            .merged(dice.pick(&[0, model.k() + 1, usize::MAX]))
            .is_err()
    );
    let outcome = match dice.noted((way, k)) {
        (0, _) => Ok(model.clone().without_labels()),
        (1, _) => Clustering::from_centroids(model.centroids().to_owned()),
        _ => model.merged(k).inspect(|merged| assert_eq!(merged.k(), k)),
    };
    match outcome {
        Err(Error::Overflow) => model.clone(),
        outcome => outcome.unwrap(),
    }
}

fn assert_describes_itself<F: Float>(model: &Clustering<F>, other: &Clustering<F>) {
    for model in [model, other] {
        assert!(!model.to_string().contains("NaN"), "{model}");
        assert_eq!(model.anchors().nrows(), model.anchor_labels().len());
        if let Ok(breaks) = model.breaks() {
            assert!(
                breaks.len() == model.k() - 1 && breaks.is_sorted(),
                "{breaks:?}"
            );
            assert!(breaks.iter().all(|border| border.is_finite()));
        }
    }
    let matching = other.matching(model).unwrap();
    let continued: Vec<usize> = matching.iter().flatten().copied().collect();
    assert!(matching.len() == other.k() && continued.iter().all(|&old| old < model.k()));
    assert_eq!(BTreeSet::from_iter(&continued).len(), continued.len());
}

/// The value of a call on rows that `predict` gave `labels`, unless it overflowed. On rows that
/// `predict` refused, a call need only not panic.
fn accepted<T>(outcome: Result<T>, labels: Option<&[usize]>) -> Option<(T, &[usize])> {
    match (outcome, labels) {
        (Err(Error::Overflow), _) | (_, None) => None,
        (outcome, Some(labels)) => Some((outcome.unwrap(), labels)),
    }
}

fn assert_measures<F: Float>(
    model: &Clustering<F>,
    batch: &ArrayRef2<F>,
    labels: Option<&[usize]>,
    dice: &mut Dice,
) {
    let (rows, k) = (batch.nrows(), model.k());
    assert!(
        labels.is_none_or(|labels| labels.len() == rows && labels.iter().all(|&label| label < k))
    );
    if let Some((distances, _)) = accepted(model.distances(batch), labels) {
        assert!(distances.dim() == (rows, k) && distances.iter().all(|&far| far >= F::zero()));
    }
    if let Some((score, _)) = accepted(model.score(batch), labels) {
        assert!((0.0..f64::INFINITY).contains(&score));
    }
    if let Some((mapped, _)) = accepted(model.transform(batch), labels) {
        assert!(mapped.dim() == batch.dim() && mapped.iter().all(|value| value.is_finite()));
    }
    let count = dice.pick(&[0, 1, k.min(2), k.div_ceil(2), k]);
    if let Some((nearest, labels)) = accepted(model.nearest(batch, count), labels) {
        assert_eq!(nearest.dim(), (rows, count));
        for (clusters, label) in nearest.rows().into_iter().zip(labels) {
            assert!(clusters.first().is_none_or(|first| first == label));
            assert_eq!(BTreeSet::from_iter(clusters).len(), count);
        }
    }
    assert!(
        model
            .nearest(batch, dice.pick(&[k + 1, usize::MAX]))
            .is_err()
    );
}

fn assert_explains<F: Float>(
    model: &Clustering<F>,
    batch: &Array2<F>,
    labels: Option<&[usize]>,
    dice: &mut Dice,
) {
    let is_sound = |row: &Assignment| {
        row.label < model.k()
            && (0.0..f64::INFINITY).contains(&row.distance)
            && (0.0..=1.0).contains(&row.margin)
    };
    if let Some((assigned, labels)) = accepted(model.assign(batch), labels) {
        assert!(assigned.iter().map(|row| &row.label).eq(labels) && assigned.iter().all(is_sound));
    }
    if let Some((tally, labels)) = accepted(model.tally(batch), labels) {
        let count = |cluster| labels.iter().filter(|&&label| label == cluster).count();
        let sizes = Vec::from_iter((0..model.k()).map(count));
        match model.clone().with_tally(&tally) {
            Ok(counted) => assert_eq!(counted.sizes(), sizes),
            Err(error) => assert!(sizes.contains(&0) || error == Error::Overflow, "{error}"),
        }
    }
    let count = dice.pick(&[0, 1, 5, usize::MAX]);
    if let Some((exemplars, labels)) = accepted(model.exemplars(batch, count), labels) {
        assert_eq!(exemplars.len(), model.k());
        // The rows that were fitted keep the labels that their clusterer chose.
        let own_labels = if dice.has_own_labels {
            model.labels()
        } else {
            labels
        };
        for (cluster, rows) in exemplars.iter().enumerate() {
            let fit = |labels: &[usize]| rows.iter().all(|&row| labels.get(row) == Some(&cluster));
            assert!(rows.len() <= count && (fit(labels) || fit(own_labels)));
        }
    }

    let mut holed = batch.clone();
    holed
        .iter_mut()
        .step_by(1 + dice.below(5))
        .take(200)
        .for_each(|cell| *cell = F::nan());
    if let Ok(assigned) = model.assign_incomplete(&holed) {
        assert!(assigned.len() == holed.nrows() && assigned.iter().flatten().all(is_sound));
    }
    let profile = match dice.below(3) {
        0 => accepted(model.profile(batch), labels).map(|(profile, _)| profile),
        1 => model.profile_incomplete(&holed).ok(),
        _ => {
            let weights: Array1<F> = table::<F>(dice, batch.nrows(), 1)
                .remove_axis(Axis(1))
                .abs();
            model.profile_weighted(batch, &weights).ok()
        }
    };
    if let Some(profile) = profile {
        assert_eq!(profile.clusters().len(), model.k());
        let text = profile.column_names(["first"]).to_string();
        assert!(!text.contains("NaN"), "{text}");
    }
}

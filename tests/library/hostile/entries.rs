//! One case for each kind of public entry.

use kfind::ideal::{IdealClusters, ball_volume};
use kfind::metrics::{self, ValidityIndex};
use kfind::ndarray::{ArrayRef2, ArrayView2, Axis, s};
use kfind::prelude::*;
use kfind::summary::Summary;
use kfind::synth::Blobs;
use kfind::{Error, Result, table};

use crate::hostile::checks::{Storable, has_blurred_rows, warranted, watched};
use crate::hostile::dice::Dice;
use crate::hostile::input::{Input, columns, labels, magnitude};
use crate::hostile::known;
use crate::hostile::methods::Chooser;
use crate::hostile::model::use_model;
use crate::support::{assert_consistent, assert_supported};

pub fn try_one<F: Storable>(dice: &mut Dice) {
    if dice.one_in(200) {
        return reach_an_engine::<F>(dice);
    }
    if dice.one_in(100) {
        return known::far_groups::<F>(dice);
    }
    let columns = columns(dice);
    let input = &Input::<F>::new(dice, columns);
    let chooser = Chooser::new(dice, input.view().ncols());
    match chooser.dice.below(40) {
        0..14 => fit(input, chooser),
        14..29 => estimate(input, chooser),
        29..31 => summarise(input, chooser),
        31..34 => initialize(input, chooser),
        34 => fit_nearby(input, chooser),
        35..38 => judge(input, chooser),
        38 => convert(input, dice),
        _ => generate(dice),
    }
}

/// Rows, columns and k for each engine that small tables never reach: the tree at each width, the
/// float filter with a lane a row and a lane a column, and the byte filter with many centres and few.
const ENGINE_SHAPES: [(usize, usize, usize); 8] = [
    (300, 1, 5),
    (2100, 2, 20),
    (16_400, 3, 4),
    (131_100, 4, 2),
    (400, 12, 30),
    (100, 300, 3),
    (300, 64, 256),
    (8200, 48, 3),
];

fn reach_an_engine<F: Float>(dice: &mut Dice) {
    let (rows, columns, k) = dice.pick(&ENGINE_SHAPES);
    let input = &Input::<F>::of_shape(dice, rows, columns);
    let k = input.distinct_rows(k);
    // Enough passes that every index repays its making.
    let lloyd = Lloyd::new().max_iter(16).tolerance(0.0).seed(dice.seed());
    let mut chooser = Chooser::new(dice, columns);
    let clusterer = chooser.perhaps_wrapped(Box::new(lloyd));
    fit_with(clusterer, k, input, chooser);
}

fn dataset<'a, F: Float>(input: &Input<F>, data: &'a ArrayRef2<F>) -> Result<Dataset<'a, F>> {
    match input.weights() {
        Some(weights) => Dataset::weighted(data, weights),
        None => Dataset::new(data),
    }
}

fn some_k<F: Float>(input: &Input<F>, dice: &mut Dice) -> usize {
    let distinct = input.distinct_rows(usize::MAX);
    let legal = [1, 2, 3, 1 + dice.below(20), 50].map(|k| k.min(distinct));
    let k = dice.option(&legal, &[0, distinct + 1, usize::MAX]);
    dice.noted(k)
}

/// Allows for the errors that a fit with the chosen method may rightly end in.
fn excuse<T, F: Float>(outcome: &Result<T>, input: &Input<F>, chooser: &mut Chooser<'_>) {
    chooser.dice.is_spoiled |= match outcome {
        // Rows that a wrapper or an underflow has made equal count as one.
        Err(Error::TooFewDistinctRows { .. } | Error::Underflow { .. }) => {
            chooser.is_mapped || has_blurred_rows(input)
        }
        Err(Error::Overflow) => chooser.is_given,
        Err(Error::Plugin { reason, .. }) if reason.contains("other units") => {
            chooser.is_paired && chooser.is_mapped
        }
        _ => false,
    };
}

fn fit<F: Float>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let k = some_k(input, chooser.dice);
    fit_with(chooser.clusterer(Some(k)), k, input, chooser);
}

fn fit_with<F: Float>(
    clusterer: impl Clusterer<F>,
    k: usize,
    input: &Input<F>,
    mut chooser: Chooser<'_>,
) {
    let clusterer = watched(clusterer);
    let outcome = match input.weights() {
        Some(weights) => clusterer.fit_weighted(&input.view(), weights, k),
        None => clusterer.fit(&input.view(), k),
    };
    excuse(&outcome, input, &mut chooser);
    if let Some(model) = warranted(outcome, input, chooser.dice) {
        assert_eq!(model.k(), k);
        use_model(&model, input, chooser.dice);
    }
}

fn fit_nearby<F: Float>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let (k, genetic) = (some_k(input, chooser.dice), chooser.genetic());
    let outcome = match input.weights() {
        Some(weights) => genetic.fit_nearby_weighted(&input.view(), weights, k),
        None => genetic.fit_nearby(&input.view(), k),
    };
    excuse(&outcome, input, &mut chooser);
    if let Some(models) = warranted(outcome, input, chooser.dice) {
        assert!(models.iter().any(|model| model.k() == k));
        models
            .iter()
            .for_each(|model| use_model(model, input, chooser.dice));
    }
}

fn initialize<F: Float>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let (k, data) = (some_k(input, chooser.dice), input.view());
    let init = chooser.initializer(Some(k));
    let outcome =
        dataset(input, &data).and_then(|data| init.initialize(&data, k, &mut chooser.dice.rng));
    excuse(&outcome, input, &mut chooser);
    if let Some(centres) = warranted(outcome, input, chooser.dice) {
        let is_valid =
            centres.dim() == (k, data.ncols()) && centres.iter().all(|value| value.is_finite());
        assert!(is_valid || chooser.dice.is_spoiled, "{centres}");
    }
}

fn estimate<F: Storable>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let widest = if input.view().nrows() < 50 {
        usize::MAX
    } else {
        12
    };
    let ranges = [
        (1, 6),
        (1, 6),
        (0, widest),
        (1, 1),
        (2, 2),
        (3, 9),
        (widest, widest),
    ];
    let (first, last) = chooser
        .dice
        .option(&ranges, &[(0, 0), (5, 2), (usize::MAX, 0)]);
    let estimator = watched(chooser.estimator(first..=last));
    chooser.dice.noted(first..=last);
    let outcome = match input.weights() {
        Some(weights) => estimator.estimate_weighted(&input.view(), weights),
        None => estimator.estimate(&input.view()),
    };
    // An estimator cannot know which rows its clusterer's wrapper makes equal.
    if chooser.is_paired && chooser.is_mapped {
        excuse(&outcome, input, &mut chooser);
    }
    let dice = chooser.dice;
    let Some(found) = warranted(outcome, input, dice) else {
        return;
    };
    let least = if chooser.is_mapped || has_blurred_rows(input) {
        1
    } else {
        input.distinct_rows(first)
    };
    assert!(
        (least..=last).contains(&found.k()) || dice.is_spoiled,
        "k = {}",
        found.k()
    );
    assert!(found.k() <= input.distinct_rows(usize::MAX));
    assert_supported(&found);
    F::assert_stored(&found);
    use_model(found.clustering(), input, dice);

    #[cfg(feature = "plot")]
    if dice.one_in(10) {
        let plot = kfind::plot::Plot::new();
        crate::hostile::checks::assert_drawn(warranted(plot.evidence(&found), input, dice));
        crate::hostile::checks::assert_drawn(plot.estimated_k(&found).ok());
    }
}

fn summarise<F: Float>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let capacity = chooser
        .dice
        .option(&[64, 64, 100, 65_536], &[0, 63, usize::MAX]);
    let mut parts = [0, 1].map(|_| Summary::new().capacity(capacity).seed(chooser.dice.seed()));
    let (data, chunk) = (input.view(), chooser.dice.pick(&[1, 7, 1000]));
    let take = |(index, rows): (usize, ArrayView2<F>)| match input.weights() {
        Some(weights) => parts[index % 2].update_weighted(
            &rows,
            &weights.slice(s![index * chunk..index * chunk + rows.nrows()]),
        ),
        None => parts[index % 2].update(&rows),
    };
    let taken = data
        .axis_chunks_iter(Axis(0), chunk)
        .enumerate()
        .try_for_each(take);
    let [mut summary, other] = parts;
    let outcome = taken.and_then(|()| summary.merge(&other));
    let total: f64 = input
        .weights()
        .into_iter()
        .flatten()
        .map(|&weight| weight.into())
        .sum();
    chooser.dice.is_spoiled |= total > 1e290;
    if warranted(outcome, input, chooser.dice).is_none() {
        return;
    }
    assert_eq!(summary.rows_seen(), input.counted_rows().count() as u64);
    assert!(
        summary
            .weights()
            .iter()
            .all(|weight| weight.is_finite() && *weight > F::zero())
    );

    let outcome = if chooser.dice.one_in(2) {
        summary.fit(
            &watched(chooser.clusterer(None)),
            input.distinct_rows(chooser.dice.pick(&[1, 2])),
        )
    } else {
        summary
            .estimate(&watched(chooser.estimator(1..=4)))
            .map(Estimate::into_clustering)
    };
    excuse(&outcome, input, &mut chooser);
    // A row of next to no weight need not be held.
    chooser.dice.is_spoiled |=
        !summary.is_exact() && matches!(outcome, Err(Error::TooFewDistinctRows { .. }));
    if let Some(model) = warranted(outcome, input, chooser.dice) {
        assert_consistent(&model, &summary.rows(), None, chooser.dice.has_own_labels);
    }
}

fn judge<F: Float>(input: &Input<F>, mut chooser: Chooser<'_>) {
    let (index, data) = (chooser.index::<F>(), input.view());
    let dice = chooser.dice;
    let (own, other) = (labels(dice, data.nrows()), labels(dice, data.nrows()));
    // An index is refused for too few clusters or too many, which these labels often are.
    let weighted = dataset(input, &data).and_then(|data| index.score(&data, &own));
    assert!(weighted.ok().is_none_or(|score| !score.is_nan()));
    for (score, range) in [
        (metrics::silhouette(&data, &own), -1.0..=1.0),
        (
            metrics::sampled_silhouette(
                &data,
                &own,
                dice.pick(&[0, 2, 10, usize::MAX]),
                dice.seed(),
            ),
            -1.0..=1.0,
        ),
        (metrics::calinski_harabasz(&data, &own), 0.0..=f64::INFINITY),
        (metrics::davies_bouldin(&data, &own), 0.0..=f64::INFINITY),
        (metrics::adjusted_rand(&own, &other), -1.0..=1.0),
    ] {
        assert!(
            score
                .as_ref()
                .ok()
                .is_none_or(|score| range.contains(score)),
            "{score:?}"
        );
    }
    let centres = crate::hostile::input::table::<F>(dice, 3, data.ncols());
    if let Some(missed) = warranted(metrics::centroid_index(&data, &centres), input, dice) {
        assert!(missed < data.nrows().max(3));
    }
}

fn convert<F: Float>(input: &Input<F>, dice: &mut Dice) {
    let values: Vec<F> = input.view().iter().copied().collect();
    let columns = dice.pick(&[0, 1, 2, input.view().ncols(), usize::MAX]);
    let is_whole = (1..usize::MAX).contains(&columns) && values.len().is_multiple_of(columns);
    for view in [
        table::from_slice(&values, columns),
        table::from_column_major(&values, columns),
    ] {
        assert_eq!(
            view.ok().map(|view| view.len()),
            is_whole.then_some(values.len())
        );
    }
    let rows: Vec<&[F]> = values.chunks(columns.max(1)).collect();
    assert!(
        table::from_rows(&rows)
            .ok()
            .is_none_or(|array| array.len() == values.len())
    );
    assert_eq!(
        table::from_arrays(values.as_chunks::<2>().0)
            .unwrap()
            .nrows(),
        values.len() / 2
    );
}

fn generate(dice: &mut Dice) {
    let mut count = || dice.option(&[1, 2, 3, 9], &[0, usize::MAX]);
    let (k, dims, size) = (count(), count(), count());
    let mut length = || {
        let extreme = magnitude::<f64>(dice);
        dice.amount(&[0.0, 1.0, 4.0, extreme])
    };
    let (spread, spacing, elongation) = (length(), length(), 1.0 + length());
    let blobs = dice.pick(&[Blobs::balls(k, dims), Blobs::gaussians(k, dims)]);
    if let Ok(sample) = dice
        .noted(
            blobs
                .size(size)
                .spread(spread)
                .spacing(spacing)
                .elongation(elongation),
        )
        .generate()
    {
        assert!(
            sample.points.dim() == (k * size, dims)
                && sample.points.iter().all(|value| value.is_finite())
        );
    }
    if let Ok(ideal) = IdealClusters::new(k, dims, spread, spacing) {
        for ideal in [ideal, ideal.with_points(size)] {
            let bounds = dice.noted(ideal).lambda_bounds();
            let figures = [
                ball_volume(dims, spread),
                ideal.dumbbell_error(),
                ideal.error_with_one_more(),
                bounds.start,
                bounds.end,
                ideal.multiplicative_drop_after(),
                ideal.multiplicative_drop_before().unwrap_or(0.0),
            ];
            assert!(!figures.iter().any(|figure| figure.is_nan()), "{figures:?}");
        }
    }
}

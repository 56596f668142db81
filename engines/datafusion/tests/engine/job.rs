//! The one call that does the whole job.

use std::f64::consts::TAU;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::prelude::{SessionConfig, SessionContext, col};
use kfind::ndarray::{Array1, Array2, array};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind_datafusion::{Error, Job, Result, model};

use crate::support::processes::Site;
use crate::support::tables::*;
use crate::support::{assert_near, assert_same_groups};

async fn run(job: Job, table: &RecordBatch) -> Result<Estimate<f64>> {
    job.run(frame(&SessionContext::new(), split(table, 4)))
        .await
}

/// So close together that the summary's centres are several rounds from the optimum.
fn overlapping() -> Array2<f64> {
    let blobs = Blobs::gaussians(4, 3).size(1000).spacing(3.0);
    blobs.generate().unwrap().points + 5.0
}

fn rough() -> Job {
    Job::new(["vector"]).k(4).capacity(128)
}

#[tokio::test]
async fn rounds_are_those_of_lloyd_in_memory() {
    let (points, table) = (overlapping(), vectors(&overlapping()));
    let start = run(rough().max_rounds(0), &table).await.unwrap();
    let found = run(rough().max_rounds(3).tolerance(0.0), &table)
        .await
        .unwrap();

    let lloyd = Lloyd::new().init(Given::new(start.clustering().centroids().to_owned()));
    let expected = lloyd.max_iter(3).tolerance(0.0).fit(&points, 4).unwrap();
    let model = found.clustering();
    assert_eq!(
        (model.iterations(), model.stop_reason()),
        (3, StopReason::MaxIterations)
    );
    assert_eq!(model.sizes(), expected.sizes());
    assert_near(model.inertia(), expected.inertia());
    assert!(model.labels().is_empty() && model.inertia() < start.clustering().inertia());
}

#[tokio::test]
async fn a_looser_tolerance_stops_sooner() {
    let table = vectors(&overlapping());
    let loose = run(rough().tolerance(0.5), &table)
        .await
        .unwrap()
        .into_clustering();
    let usual = run(rough(), &table).await.unwrap().into_clustering();
    assert_eq!(
        (loose.iterations(), loose.stop_reason()),
        (1, StopReason::Tolerance)
    );
    assert!(usual.iterations() > 1 && usual.inertia() < loose.inertia());
    assert!(usual.recentred().unwrap().inertia() >= (1.0 - 1e-4) * usual.inertia());
}

#[tokio::test]
async fn sizes_and_inertia_are_of_all_rows_under_every_option() {
    let points = overlapping();
    let weights = Array1::from_shape_fn(points.nrows(), |row| (row % 3) as f64);
    let nulls_for_zeros = weights
        .iter()
        .map(|&weight| (weight > 0.0).then_some(weight));
    let table = batch([
        ("vector", vectors(&points)["vector"].clone()),
        ("w", numbers(nulls_for_zeros)),
    ]);

    for (standardize, cosine) in [(false, false), (true, false), (false, true), (true, true)] {
        let job = rough().weights("w").standardize(standardize).cosine(cosine);
        let model = run(job.max_rounds(2), &table)
            .await
            .unwrap()
            .into_clustering();
        assert_near(
            model.inertia(),
            model.score_weighted(&points, &weights).unwrap(),
        );
        let labels = model.predict(&points).unwrap();
        let size = |cluster| labels.iter().filter(|&&label| label == cluster).count();
        assert_eq!(model.sizes(), Vec::from_iter((0..4).map(size)));

        let seen = model.transform(&points).unwrap();
        let is_unit = (seen.row(0).dot(&seen.row(0)) - 1.0).abs() < 1e-9;
        let is_centred = seen.mean().unwrap().abs() < 0.3;
        assert_eq!((is_centred, is_unit), (standardize, cosine));
    }
}

#[tokio::test]
async fn rings_keep_their_shape() {
    let ring = |row: usize| row % 2;
    let points = Array2::from_shape_fn((1200, 2), |(row, axis)| {
        let (sine, cosine) = (TAU * (row as f64 * 0.309_017).fract()).sin_cos();
        let radius = 2.0 + 4.0 * ring(row) as f64 + 0.3 * (row as f64 * 0.754_878).fract();
        radius * [sine, cosine][axis]
    });
    let found = run(Job::new(["vector"]), &vectors(&points)).await.unwrap();
    let labels = found.clustering().predict(&points).unwrap();
    assert_same_groups(&labels, &Vec::from_iter((0..1200).map(ring)));
    assert_eq!(found.clustering().sizes(), [600, 600]);
}

#[tokio::test]
async fn every_kind_of_list_gives_the_same_labels() {
    let sample = three_blobs();
    let points = (&sample.points * 100.0).round();
    let fixed = |item| DataType::FixedSizeList(Field::new("element", item, false).into(), 2);
    for kind in [
        fixed(DataType::Float32),
        fixed(DataType::Float16),
        DataType::new_list(DataType::Int32, true),
        DataType::new_large_list(DataType::Float64, false),
        DataType::new_list(DataType::Decimal128(12, 2), true),
    ] {
        let table = frame(
            &SessionContext::new(),
            split(&vectors_as(&points, &kind), 3),
        );
        let job = Job::new(["vector"]).k(3);
        let found = job.run::<f32>(table.clone()).await.unwrap();
        let label = job.label(model::literal(&found).unwrap());
        let labelled =
            (table.with_column("cluster", label)).and_then(|it| it.sort_by(vec![col("id")]));
        assert_same_groups(&labels(&collected(labelled.unwrap()).await), &sample.labels);
    }
}

#[tokio::test]
async fn lists_and_numbers_stand_side_by_side() {
    let vector = vectors(&array![[1.0, 2.0], [3.0, 6.0], [50.0, 50.0]])["vector"].clone();
    let table = batch([
        ("vector", vector),
        ("x", numbers([Some(10.0), Some(20.0), None])),
    ]);
    let job = Job::new(["x", "vector", "x"]).k(1);
    let found = job
        .run::<f64>(frame(&SessionContext::new(), vec![table]))
        .await
        .unwrap();
    assert_eq!(
        found.clustering().centroids(),
        array![[15.0, 2.0, 4.0, 15.0]]
    );
}

#[tokio::test]
async fn the_order_of_the_partitions_changes_no_bit() {
    let mut parts = split(&vectors(&overlapping()), 6);
    let (job, mut results) = (rough().max_rounds(2), Vec::new());
    // On this one thread, states arrive in the order of the partitions.
    for _ in 0..3 {
        let table = frame(&SessionContext::new(), parts.clone());
        results.push(job.run::<f64>(table).await.unwrap());
        parts.rotate_left(1);
        parts.swap(0, 3);
    }
    assert!(results.iter().all(|found| *found == results[0]));
    let reseeded = job
        .seed(1)
        .run::<f64>(frame(&SessionContext::new(), parts))
        .await;
    assert_ne!(reseeded.unwrap(), results[0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn threads_that_race_for_files_change_no_bit() {
    let site = Site::new(&split(&vectors(&overlapping()), 24));
    let context = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(4));
    let folder = site.path("in").display().to_string();
    let table = context
        .read_parquet(folder, Default::default())
        .await
        .unwrap();
    let job = rough().max_rounds(1);
    let first = job.run::<f64>(table.clone()).await.unwrap();
    for _ in 0..4 {
        assert_eq!(job.run::<f64>(table.clone()).await.unwrap(), first);
    }
}

#[tokio::test]
async fn errors_keep_their_type() {
    let table = batch([
        ("x", numbers([0.0, 1.0, 2.0, 3.0])),
        ("wild", numbers([0.0, 1.0, f64::NEG_INFINITY, 3.0])),
        ("w", numbers([1.0, -2.0, 1.0, 1.0])),
        ("zeros", numbers([0.0; 4])),
        ("vector", vectors(&Array2::ones((4, 2)))["vector"].clone()),
    ]);
    let error = async |job| run(job, &table).await.unwrap_err();
    let x = || Job::new(["x"]);

    assert!(matches!(error(Job::new([""; 0])).await, Error::NoColumns));
    assert!(matches!(
        error(Job::new(["X"])).await,
        Error::MissingColumn { .. }
    ));
    assert!(matches!(
        error(x().weights("vector")).await,
        Error::NotNumeric { .. }
    ));
    assert!(
        matches!(error(Job::new(["x", "wild"])).await, Error::NonFinite { column, .. } if column == "wild")
    );
    assert!(matches!(
        error(x().weights("w")).await,
        Error::InvalidWeight { value: -2.0 }
    ));
    assert!(matches!(error(x().weights("zeros")).await, Error::NoRows));
    assert!(matches!(error(x().cosine(true)).await, Error::ZeroRow));
    assert!(matches!(
        error(x().tolerance(f64::NAN)).await,
        Error::InvalidOption { .. }
    ));
    assert!(matches!(
        error(x().k(2).max_k(3)).await,
        Error::InvalidOption { .. }
    ));
    assert!(matches!(
        error(x().k(0)).await,
        Error::Kfind(kfind::Error::ZeroClusters)
    ));
    assert!(matches!(
        error(x().k(5)).await,
        Error::Kfind(kfind::Error::TooFewDistinctRows { .. })
    ));
}

//! Saving and loading. The files in `files/` are named by their version, and must always load.
#![cfg(feature = "serde")]

mod exercise;

use std::fmt::Debug;

use kfind::ndarray::{Array2, array, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

const CLUSTERING: &str = include_str!("files/clustering-1.json");
const MERGED: &str = include_str!("files/clustering-2.json");
const ESTIMATE: &str = include_str!("files/estimate-1.json");
const SUMMARY: &str = include_str!("files/summary-1.json");

fn assert_survives<T: Serialize + DeserializeOwned + PartialEq + Debug>(saved: &T) {
    let text = serde_json::to_string(saved).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&text).unwrap(), saved);
    let bytes = postcard::to_allocvec(saved).unwrap();
    assert_eq!(&postcard::from_bytes::<T>(&bytes).unwrap(), saved);
}

/// Loads a file, and checks that saving it again loses nothing.
fn load<T: Serialize + DeserializeOwned + PartialEq + Debug>(text: &str) -> T {
    fn assert_keeps(new: &Value, old: &Value) {
        match old.as_object() {
            Some(fields) => (fields.iter().filter(|(name, _)| *name != "version"))
                .for_each(|(name, value)| assert_keeps(&new[name], value)),
            None => assert_eq!(new, old),
        }
    }
    let loaded = serde_json::from_str(text).unwrap();
    assert_survives(&loaded);
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_keeps(
        &parse(&serde_json::to_string(&loaded).unwrap()),
        &parse(text),
    );
    loaded
}

/// `text`, with the value at a JSON pointer replaced.
fn altered(text: &str, pointer: &str, value: Value) -> String {
    let mut tree: Value = serde_json::from_str(text).unwrap();
    *tree.pointer_mut(pointer).unwrap() = value;
    tree.to_string()
}

fn refusal<T: DeserializeOwned + Debug>(text: &str, pointer: &str, value: Value) -> String {
    serde_json::from_str::<T>(&altered(text, pointer, value))
        .unwrap_err()
        .to_string()
}

#[test]
fn every_kind_of_result_survives_text_and_bytes() {
    fn check<F: Float + Serialize + DeserializeOwned>(data: &Array2<F>) {
        let model = KMeans::new().fit(data, 3).unwrap();
        assert_survives(&model);
        assert_survives(&Clustering::from_centroids(model.centroids().to_owned()).unwrap());
        assert_survives(&model.merged(2).unwrap().without_labels());
        assert_survives(
            &Standardized::new(Cosine::new(KMeans::new()))
                .fit(data, 3)
                .unwrap(),
        );
        assert_survives(
            &PenalizedK::new()
                .penalty(Penalty::Combined)
                .estimate(data)
                .unwrap(),
        );
        assert_survives(&GapStatistic::new().k_range(..5).estimate(data).unwrap());
        let mut summary = Summary::new().capacity(64);
        assert_survives(&summary);
        summary.update(data).unwrap();
        assert_survives(&summary);
    }
    let data = Blobs::gaussians(3, 2).size(40).generate().unwrap().points;
    check(&data.mapv(|value| value as f32));
    for scale in [1.0, 1e-200, 1e100] {
        check(&(&data * scale));
    }
}

#[test]
fn an_infinite_score_survives_json() {
    let two_values = Array2::from_shape_fn((60, 1), |(row, _)| (row / 30) as f64);
    let found = GapStatistic::new().estimate(&two_values).unwrap();
    assert_eq!(found.curve()[1].score, f64::INFINITY);
    assert_survives(&found);
}

#[test]
fn a_loaded_summary_goes_on_as_the_saved_one_would() {
    let data = Blobs::gaussians(3, 4).size(3000).generate().unwrap().points;
    let (mut whole, mut first) = (Summary::new().capacity(256), Summary::new().capacity(256));
    whole.update(&data).unwrap();
    first.update(&data.slice(s![..4000, ..])).unwrap();
    let bytes = postcard::to_allocvec(&first).unwrap();
    let mut resumed: Summary<f64> = postcard::from_bytes(&bytes).unwrap();
    resumed.update(&data.slice(s![4000.., ..])).unwrap();
    assert_eq!(resumed, whole);
}

#[test]
fn a_version_1_clustering_loads() {
    // Standardized, on (0, 0), (2, 0), (10, 1000) and (12, 1000).
    let model: Clustering<f64> = load(CLUSTERING);
    assert_eq!(
        model.centroids().round(),
        array![[1.0, 0.0], [11.0, 1000.0]]
    );
    assert_eq!(model.labels(), [0, 0, 1, 1]);
    assert_eq!(
        model.predict(&array![[12.0, 400.0], [0.0, 600.0]]).unwrap(),
        [1, 0]
    );
    let found = model.assign(&array![[2.5, 20.0], [11.0, 2000.0]]).unwrap();
    assert!(!found[0].is_outlier && found[1].is_outlier);
    // Four rows of two standard scores.
    assert!((model.merged(1).unwrap().inertia() - 8.0).abs() < 1e-12);
}

#[test]
fn a_version_2_clustering_loads() {
    // One iteration on 0, 2, 3, 10, 30 and 32 from 0, 2 and 30, merged into two clusters.
    let model: Clustering<f64> = load(MERGED);
    assert_eq!(model.anchors(), array![[0.0], [5.0], [31.0]]);
    assert_eq!(
        (model.anchor_labels(), model.sizes()),
        (vec![0, 0, 1], vec![4, 2])
    );
    assert_eq!(
        (model.breaks().unwrap(), model.inertia()),
        (vec![18.0], 65.0)
    );
    let found = model.assign(&array![[17.0], [500.0]]).unwrap();
    assert!(found[0].label == 0 && !found[0].is_outlier && found[1].is_outlier);
    let bytes = include_bytes!("files/clustering-2.postcard");
    assert_eq!(postcard::from_bytes(bytes), Ok(model));
}

#[test]
fn damage_to_the_fields_of_version_2_is_named() {
    for (pointer, value, cause) in [
        ("/version", json!(1), "not those of version 1"),
        ("/sizes/0", json!(9), "its sizes"),
        ("/anchors/owners/2", json!(0), "at least one to each"),
        ("/anchors/points", json!([0.0]), "its anchors"),
        ("/reaches/0", json!(-1), "its reaches"),
        ("/means", json!([]), "its means"),
    ] {
        let message = refusal::<Clustering<f64>>(MERGED, pointer, value);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_version_1_estimate_loads() {
    // By the Calinski–Harabasz index, on 0, 2, 10, 12, 20 and 22.
    let found: Estimate<f32> = load(ESTIMATE);
    assert_eq!((found.k(), found.clustering().inertia()), (3, 6.0));
    assert!((found.curve()[1].score - 100.0).abs() < 1e-9);
    assert!(found.to_string().starts_with("k = 3 (tried 2 to 4)"));
}

#[test]
fn the_dominant_column_of_version_1_becomes_a_warning() {
    let found: Estimate<f32> = load(&altered(ESTIMATE, "/dominant_column", json!(0)));
    assert_eq!(found.warnings(), [Warning::DominantColumn { column: 0 }]);
    assert_eq!(found.confidence(), None);
}

#[test]
fn version_1_bytes_leave_what_follows_them() {
    let bytes = [include_bytes!("files/estimate-1.postcard").as_slice(), &[7]].concat();
    let (found, next): (Estimate<f32>, u8) = postcard::from_bytes(&bytes).unwrap();
    assert_eq!((found.k(), next), (3, 7));
}

#[test]
fn own_labels_confidence_and_warnings_survive() {
    let rows = array![[0.0], [2.0], [4.0], [20.0]];
    let model = Clustering::from_labels(&Dataset::new(&rows).unwrap(), vec![0, 0, 1, 1]).unwrap();
    let found = Estimate::new(model, vec![2], Vec::new(), Limit::NotHit).unwrap();
    let found = found.with_confidence(Confidence::Likely).with_warnings([
        Warning::Outliers { rows: 2 },
        Warning::DominantColumn { column: 0 },
    ]);
    assert_survives(&found);
    assert!((found.to_string()).starts_with("k = 2\nThe answer is likely.\n2 rows lie far"));
}

#[test]
fn a_version_1_summary_loads_and_takes_more_rows() {
    // Of 500 rows near 0 and 500 near 100.
    let mut summary: Summary<f32> = load(SUMMARY);
    summary
        .update(&Array2::from_elem((1000, 1), 200.0))
        .unwrap();
    assert_eq!(summary.rows_seen(), 2000);
    let model = summary.fit(&KMeans::new(), 3).unwrap();
    let mut centres = Vec::from_iter(
        model
            .centroids()
            .iter()
            .map(|centre| (centre / 10.0).round() as i32),
    );
    centres.sort_unstable();
    assert_eq!(centres, [0, 10, 20]);
}

#[test]
fn a_version_1_summary_loads_f64_rows_that_are_plain_numbers() {
    let text = r#"{"version":1,"float":"f64","capacity":64,"draw":[1,2],"rows_seen":2,
        "total_weight":2.0,"is_exact":true,"columns":1,"sieve":null,"weights":[1.0,1.0],
        "rows":[0.1,-3]}"#;
    let summary: Summary<f64> = serde_json::from_str(text).unwrap();
    assert_eq!(summary.rows(), array![[0.1], [-3.0]]);
}

#[test]
fn a_version_2_summary_loads_with_its_views_and_not_if_they_are_damaged() {
    let text = r#"{"version":2,"float":"f64","capacity":64,"draw":[1,2],"rows_seen":2000,
        "total_weight":2000.0,"is_exact":false,"columns":2,
        "sieve":{"rescale":null,"centres":[0,0],"importances":[0.75],"reach":1e12,"mesh":1e6},
        "weights":[1000.0,1000.0],"rows":["1000.0","0.1","-1000.0","-0.1"],
        "other_views":[{"transforms":[{"Standardize":{"means":[0,0],"spreads":[1000,0.1]}}],
        "centres":[0,0],"importances":[0.75],"reach":8}]}"#;
    let mut summary: Summary<f64> = serde_json::from_str(text).unwrap();
    // Only the second view sees that the second row is unusual.
    summary.update(&array![[900.0, 0.0], [0.0, 900.0]]).unwrap();
    assert_eq!(
        summary.rows(),
        array![[1000.0, 0.1], [-1000.0, -0.1], [0.0, 900.0]]
    );

    for (sound, damaged) in [("[1000,0.1]", "[1000]"), (r#""reach":8"#, r#""reach":0"#)] {
        let error = serde_json::from_str::<Summary<f64>>(&text.replace(sound, damaged));
        assert!(error.unwrap_err().to_string().contains("its sieve"));
    }
}

#[test]
fn version_1_bytes_load_like_the_text_and_not_when_cut_short() {
    fn check<T: Serialize + DeserializeOwned + PartialEq + Debug>(text: &str, bytes: &[u8]) {
        assert_eq!(postcard::from_bytes::<T>(bytes).unwrap(), load(text));
        assert!((0..bytes.len()).all(|len| postcard::from_bytes::<T>(&bytes[..len]).is_err()));
    }
    check::<Clustering<f64>>(CLUSTERING, include_bytes!("files/clustering-1.postcard"));
    check::<Estimate<f32>>(ESTIMATE, include_bytes!("files/estimate-1.postcard"));
    check::<Summary<f32>>(SUMMARY, include_bytes!("files/summary-1.postcard"));
}

#[test]
fn damage_is_named() {
    let clustering = |pointer, value| refusal::<Clustering<f64>>(CLUSTERING, pointer, value);
    let estimate = |pointer, value| refusal::<Estimate<f32>>(ESTIMATE, pointer, value);
    let summary = |pointer, value| refusal::<Summary<f32>>(SUMMARY, pointer, value);
    for (message, cause) in [
        (
            clustering("/version", json!(3)),
            "found 3, but this release reads 1 to 2",
        ),
        (clustering("/version", json!(2)), "not those of version 2"),
        (clustering("/float", json!("f32")), "found f32, but f64"),
        (
            clustering("/labels/0", json!(2)),
            "a label names no cluster",
        ),
        (clustering("/labels", json!([0, 0])), "cluster 1 is empty"),
        (clustering("/columns", json!(3)), "a transform does not fit"),
        (clustering("/centres", json!([1.0])), "its centres"),
        (estimate("/version", json!(0)), "format version"),
        (estimate("/candidates", json!([])), "the candidates"),
        (estimate("/curve/0/k", json!(9)), "rising order"),
        (estimate("/dominant_column", json!(1)), "no column 1"),
        (summary("/version", json!(9)), "format version"),
        (summary("/float", json!("f64")), "found f64, but f32"),
        (summary("/capacity", json!(0)), "capacity"),
        (summary("/columns", json!(2)), "its rows"),
        (summary("/weights/0", json!(0)), "a weight"),
        (summary("/rows_seen", json!(1)), "its totals"),
        (summary("/sieve/centres", json!([])), "its sieve"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}

/// The JSON pointer of every part of `tree`, with at most two items of each list.
fn pointers(tree: &Value, at: &str) -> Vec<String> {
    let parts: Vec<(String, &Value)> = match tree {
        Value::Array(items) => (0..2).map(|index| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name.clone(), value))
            .collect(),
        _ => Vec::new(),
    };
    let below = parts
        .iter()
        .flat_map(|(name, part)| pointers(part, &format!("{at}/{name}")));
    below.chain([at.to_owned()]).collect()
}

#[test]
fn any_altered_file_is_refused_or_safe_to_use() {
    let values = json!([
        0,
        1,
        -1,
        64,
        u64::MAX,
        5e-324,
        1e-200,
        1e38,
        1e289,
        1e308,
        "inf",
        null,
        true,
        []
    ]);
    let (mut tried, mut loaded) = (0, 0);
    for text in [CLUSTERING, MERGED, ESTIMATE, SUMMARY] {
        for pointer in pointers(&serde_json::from_str(text).unwrap(), "") {
            for value in values.as_array().unwrap() {
                tried += 1;
                loaded += usize::from(exercise::file(
                    altered(text, &pointer, value.clone()).as_bytes(),
                ));
            }
        }
    }
    assert!(loaded > 100 && loaded < tried / 2, "{loaded} of {tried}");
}

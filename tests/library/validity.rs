//! The validity indexes.

use approx::assert_relative_eq;
use kfind::metrics::{
    CalinskiHarabasz, DaviesBouldin, Silhouette, ValidityIndex, calinski_harabasz, davies_bouldin,
    sampled_silhouette, silhouette,
};
use kfind::ndarray::{Array1, Array2, Axis, array};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Rng};

fn indexes<F: Float>() -> [Box<dyn ValidityIndex<F>>; 3] {
    [
        Box::new(Silhouette::exact()),
        Box::new(CalinskiHarabasz),
        Box::new(DaviesBouldin),
    ]
}

fn scores<F: Float>(data: &Dataset<F>, labels: &[usize]) -> [f64; 3] {
    indexes().map(|index| index.score(data, labels).unwrap())
}

fn assert_close(found: [f64; 3], expected: [f64; 3], tolerance: f64) {
    assert_relative_eq!(found[..], expected[..], max_relative = tolerance);
}

fn patterned() -> (Array2<f64>, Vec<usize>) {
    let labels: Vec<usize> = (0..300).map(|i| i * i % 7).collect();
    let data = Array2::from_shape_fn((300, 5), |(i, j)| {
        ((i * 37 + j * 101 + i * j * 13) % 97) as f64 / 10.0 + (labels[i] * (j + 1)) as f64
    });
    (data, labels)
}

/// What scikit-learn 1.9.1 gives for [`patterned`], the silhouette from direct distances.
const REFERENCE: [f64; 3] = [0.2665147018483435, 284.5480357304077, 1.3792650963332738];

fn naive_silhouette(data: &Array2<f64>, labels: &[usize], k: usize) -> f64 {
    let of_row = |row: usize| {
        let (mut sums, mut counts) = (vec![0.0; k], vec![0.0; k]);
        for other in (0..labels.len()).filter(|&other| other != row) {
            let squares = (0..data.ncols()).map(|j| (data[[row, j]] - data[[other, j]]).powi(2));
            sums[labels[other]] += squares.sum::<f64>().sqrt();
            counts[labels[other]] += 1.0;
        }
        let mean = |cluster: usize| sums[cluster] / counts[cluster];
        let others = (0..k).filter(|&cluster| cluster != labels[row]);
        let (a, b) = (
            mean(labels[row]),
            others.map(mean).fold(f64::INFINITY, f64::min),
        );
        if a.is_nan() { 0.0 } else { (b - a) / a.max(b) }
    };
    (0..labels.len()).map(of_row).sum::<f64>() / labels.len() as f64
}

#[test]
fn indexes_equal_scikit_learns_in_any_units_and_under_any_names() {
    let (data, labels) = patterned();
    let score = |data: Array2<f64>| scores(&Dataset::new(&data).unwrap(), &labels);
    assert_close(score(data.clone()), REFERENCE, 1e-12);
    assert_close(score(&data * 1e-200), REFERENCE, 1e-12);
    assert_close(score(&data * 1e200), REFERENCE, 1e-12);
    assert_close(score(&data + 1e9), REFERENCE, 1e-7);

    let single = data.mapv(|value| value as f32);
    let renamed: Vec<usize> = labels.iter().map(|label| usize::MAX - label).collect();
    assert_close(
        scores(&Dataset::new(&single).unwrap(), &renamed),
        REFERENCE,
        1e-6,
    );
}

#[test]
fn silhouette_equals_the_naive_one_across_block_edges() {
    let mut rng = Rng::new(1);
    for (rows, columns, k) in [
        (3, 1, 2),
        (37, 3, 30),
        (1100, 2, 140),
        (1300, 2, 2),
        (900, 9, 5),
        (150, 1100, 3),
    ] {
        let labels: Vec<usize> = (0..rows)
            .map(|row| if row < 2 { row } else { rng.index(k) })
            .collect();
        let data = Array2::from_shape_fn((rows, columns), |(row, _)| {
            rng.uniform() + 0.3 * labels[row] as f64
        });
        let expected = naive_silhouette(&data, &labels, k);
        assert_relative_eq!(
            silhouette(&data, &labels).unwrap(),
            expected,
            epsilon = 1e-12
        );
    }
}

#[test]
fn whole_weights_equal_repeated_rows_and_small_ones_are_shares() {
    let (data, mut labels) = patterned();
    labels[2] = 99;
    let counts = Array1::from_shape_fn(300, |row| (1 + row % 3) as f64);
    let copies: Vec<usize> = (0..300).flat_map(|row| vec![row; 1 + row % 3]).collect();
    let repeated_labels: Vec<usize> = copies.iter().map(|&row| labels[row]).collect();
    assert_close(
        scores(&Dataset::weighted(&data, &counts).unwrap(), &labels),
        scores(
            &Dataset::new(&data.select(Axis(0), &copies)).unwrap(),
            &repeated_labels,
        ),
        1e-12,
    );
    let shares = Array1::from_elem(300, 1.0 / 300.0);
    assert_close(
        scores(&Dataset::weighted(&data, &shares).unwrap(), &labels),
        scores(&Dataset::new(&data).unwrap(), &labels),
        1e-12,
    );
}

#[test]
fn a_sample_estimates_the_silhouette_and_keeps_small_clusters() {
    let blobs = Blobs::gaussians(3, 4)
        .sizes([4000, 1000, 3])
        .spacing(5.0)
        .generate()
        .unwrap();
    let exact = silhouette(&blobs.points, &blobs.labels).unwrap();
    let sampled =
        |size, seed| sampled_silhouette(&blobs.points, &blobs.labels, size, seed).unwrap();
    let mean = (0..40).map(|seed| sampled(300, seed)).sum::<f64>() / 40.0;
    assert_relative_eq!(mean, exact, epsilon = 0.005);
    assert_ne!(sampled(300, 0), sampled(300, 1));
    assert_eq!(sampled(5003, 0), exact);
}

#[test]
fn degenerate_clusters_get_their_limits() {
    let labels = [0, 0, 1, 1];
    let points = array![[0.0], [0.0], [5.0], [5.0]];
    assert_eq!(
        scores(&Dataset::new(&points).unwrap(), &labels),
        [1.0, f64::INFINITY, 0.0]
    );
    let equal = Array2::<f64>::ones((4, 1));
    assert_eq!(
        scores(&Dataset::new(&equal).unwrap(), &labels),
        [0.0, 0.0, f64::INFINITY]
    );
}

#[test]
fn unfit_labels_are_refused() {
    let data = array![[0.0], [1.0], [5.0]];
    let outcome = silhouette(&data, &[0, 1]);
    assert_matches!(outcome, Err(Error::LengthMismatch { found: 2, .. }));
    let outcome = calinski_harabasz(&data, &[4, 4, 4]);
    assert_matches!(outcome, Err(Error::InvalidParameter { value: 1.0, .. }));
    let outcome = davies_bouldin(&data, &[0, 1, 2]);
    assert_matches!(outcome, Err(Error::InvalidParameter { value: 3.0, .. }));
    let outcome = sampled_silhouette(&data, &[0, 0, 1], 0, 0);
    assert_matches!(outcome, Err(Error::InvalidParameter { value: 0.0, .. }));
}

#[cfg(feature = "rayon")]
#[test]
fn indexes_have_the_same_bits_on_any_number_of_threads() {
    let blobs = Blobs::gaussians(3, 100).size(1000).generate().unwrap();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| scores(&Dataset::new(&blobs.points).unwrap(), &blobs.labels))
    };
    assert_eq!(on(1), on(7));
}

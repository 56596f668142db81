//! An inverted-file index of image patches, with and without a cap on the length of its lists:
//! `cargo run --release --example vector_index`.

use kfind::ndarray::{Array2, ArrayRef1, Axis};
use kfind::prelude::*;
use kfind::{Result, Rng};

const SIDE: usize = 6;
const ROWS: usize = 10_000;
const QUERIES: usize = 200;
const LISTS: usize = 100;
const NEIGHBOURS: usize = 10;
const RECALL: f64 = 0.95;

/// Patches as a photo has them: most are nearly flat, and a few hold a strong edge.
fn patches(count: usize, rng: &mut Rng) -> Array2<f32> {
    let mut patches = Array2::zeros((count, SIDE * SIDE));
    for mut patch in patches.rows_mut() {
        let (shade, contrast) = (rng.uniform().powi(3), rng.uniform().powi(6));
        let (sin, cos) = (std::f64::consts::TAU * rng.uniform()).sin_cos();
        let offset = 4.0 * (rng.uniform() - 0.5);
        for (pixel, value) in patch.iter_mut().enumerate() {
            let [x, y] = [pixel % SIDE, pixel / SIDE].map(|at| at as f64 - 2.5);
            let edge = (2.0 * (x * cos + y * sin - offset)).tanh();
            *value = (shade + contrast * edge + 0.002 * rng.uniform()) as f32;
        }
    }
    patches
}

/// The rows, filed under the cluster that each was given.
struct Index {
    model: Clustering<f32>,
    lists: Vec<Vec<usize>>,
}

impl Index {
    fn new(rows: &Array2<f32>, clusterer: impl Clusterer<f32>) -> Result<Self> {
        let model = clusterer.fit(rows, LISTS)?;
        let mut lists = vec![Vec::new(); LISTS];
        for (row, &label) in model.labels().iter().enumerate() {
            lists[label].push(row);
        }
        let model = model.without_labels();
        Ok(Self { model, lists })
    }

    /// For each query, the rows in the lists of its `probes` nearest clusters.
    fn candidates(&self, queries: &Array2<f32>, probes: usize) -> Result<Vec<Vec<usize>>> {
        let nearest = self.model.nearest(queries, probes)?;
        let listed = |&cluster: &usize| self.lists[cluster].iter().copied();
        let rows = nearest.rows().into_iter();
        Ok(rows
            .map(|clusters| clusters.iter().flat_map(listed).collect())
            .collect())
    }
}

/// Those of `candidates` that are nearest to `query`.
fn scan(rows: &Array2<f32>, mut candidates: Vec<usize>, query: &ArrayRef1<f32>) -> Vec<usize> {
    let distance = |row: usize| {
        (rows.row(row).iter().zip(query))
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
    };
    candidates.sort_by_cached_key(|&row| distance(row).to_bits());
    candidates.truncate(NEIGHBOURS);
    candidates
}

fn main() -> Result<()> {
    let mut rng = Rng::new(1);
    let (rows, queries) = (patches(ROWS, &mut rng), patches(QUERIES, &mut rng));
    let exact = |query| {
        scan(
            &rows,
            (0..ROWS).collect(),
            &queries.index_axis(Axis(0), query),
        )
    };
    let truth: Vec<Vec<usize>> = (0..QUERIES).map(exact).collect();

    let capped = Balanced::new().sizes(..=2 * ROWS / LISTS);
    let indexes = [
        ("KMeans", Index::new(&rows, KMeans::new())?),
        ("Balanced", Index::new(&rows, capped)?),
    ];
    println!("          longest list  probes  recall  rows scanned");
    let mut costs = Vec::new();
    for (name, index) in &indexes {
        for probes in 1..=LISTS {
            let (mut scanned, mut hits) = (0, 0);
            for (query, candidates) in index.candidates(&queries, probes)?.into_iter().enumerate() {
                scanned += candidates.len();
                let found = scan(&rows, candidates, &queries.row(query));
                hits += found
                    .iter()
                    .filter(|row| truth[query].contains(row))
                    .count();
            }
            let recall = hits as f64 / (QUERIES * NEIGHBOURS) as f64;
            if recall >= RECALL {
                let (longest, mean) = (
                    index.lists.iter().map(Vec::len).fold(0, usize::max),
                    scanned / QUERIES,
                );
                println!("{name:<10}{longest:>12}{probes:>8}{recall:>8.2}{mean:>14}");
                costs.push(mean);
                break;
            }
        }
    }
    assert!(costs[1] < costs[0], "the cap must save work");
    Ok(())
}

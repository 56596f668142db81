//! Measures what a model says after the fit: `cargo bench --bench model -- [DIR]`.
//!
//! It times the calls, and counts the outliers that `assign` flags on Gaussians. DIR holds cases
//! from `real.py make`, on which it also scores the margin, the outlier flag and `matching`.

use std::any::type_name;
use std::collections::BTreeMap;
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use kfind::Rng;
use kfind::ndarray::{Array1, Array2, ArrayRef2, Axis, concatenate, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use ndarray_npy::read_npy;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Method<'a> = &'a dyn Clusterer<f32>;

fn main() -> Result<()> {
    speed()?;
    gaussians()?;
    match std::env::args().skip(1).find(|word| word != "--bench") {
        Some(dir) => real(Path::new(&dir)),
        None => Ok(()),
    }
}

/// The share of `rows` that are outliers.
fn flagged<F: Float>(model: &Clustering<F>, rows: &ArrayRef2<F>) -> Result<f64> {
    Ok(share(model.assign(rows)?.iter().map(|row| row.is_outlier)))
}

fn share(flags: impl Iterator<Item = bool>) -> f64 {
    mean(flags.map(f64::from))
}

/// The mean of those of `values` that are defined.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn gaussians() -> Result<()> {
    println!("Per cent flagged, for 5 Gaussians and 10 seeds. Far rows are 10 to 30 deviations");
    println!("beyond the radius of a cluster. A dirty fit has 5% of them.\n");
    println!("columns  rows  elongation  fitted     new     far  dirty: clean     far");
    for dims in [1, 2, 10, 100, 1000] {
        for (size, elongation) in [(20, 1.0), (400, 1.0), (400, 5.0)] {
            let runs = (0..10).map(|seed| gaussian_run(dims, size, elongation, seed));
            let runs = runs.collect::<Result<Vec<_>>>()?;
            let [fitted, new, far, clean, dirty] =
                std::array::from_fn(|at| 100.0 * mean(runs.iter().map(|run| run[at])));
            print!("{dims:7} {size:5} {elongation:11} ");
            println!("{fitted:7.2} {new:7.2} {far:7.1} {clean:13.2} {dirty:7.1}");
        }
    }
    Ok(())
}

fn gaussian_run(dims: usize, size: usize, elongation: f64, seed: u64) -> Result<[f64; 5]> {
    let blobs = Blobs::gaussians(5, dims)
        .size(2 * size)
        .elongation(elongation);
    let sample = blobs.spacing(100.0 * elongation).seed(seed).generate()?;
    let (fitted, new) = (
        sample.points.slice(s![..;2, ..]),
        sample.points.slice(s![1..;2, ..]),
    );
    let model = KMeans::new().fit(&fitted, 5)?;

    let (radius, mut rng) = (
        (model.inertia() / fitted.nrows() as f64).sqrt(),
        Rng::new(seed),
    );
    let mut far = Array2::from_shape_fn((fitted.nrows() / 19, dims), |_| rng.uniform() - 0.5);
    for mut row in far.rows_mut() {
        row *= (radius + elongation * (10.0 + 20.0 * rng.uniform())) / row.dot(&row).sqrt();
        row += &sample.centroids.row(rng.index(5));
    }
    let dirty = KMeans::new().fit(&concatenate![Axis(0), fitted, far], 5)?;
    Ok([
        flagged(&model, &fitted)?,
        flagged(&model, &new)?,
        flagged(&model, &far)?,
        flagged(&dirty, &fitted)?,
        flagged(&dirty, &far)?,
    ])
}

fn speed() -> Result<()> {
    println!("\nMicroseconds, the least of several runs.\n");
    print!("type    rows columns     k");
    CALLS.iter().for_each(|call| print!("{call:>10}"));
    println!();
    for (rows, dims, k) in [
        (200, 4, 3),
        (100_000, 2, 16),
        (100_000, 32, 100),
        (50_000, 128, 1000),
    ] {
        let data = Blobs::gaussians(20, dims)
            .size(rows / 20)
            .generate()?
            .points;
        time_calls(&data.mapv(|x| x as f32), k)?;
        time_calls(&data, k)?;
    }
    Ok(())
}

/// Those that end in 1 are given one row. `nearest` finds 8 clusters, or all if they are fewer.
const CALLS: [&str; 12] = [
    "predict",
    "assign",
    "nearest",
    "exemplars",
    "profile",
    "distances",
    "transform",
    "merged",
    "matching",
    "predict1",
    "assign1",
    "nearest1",
];

fn time_calls<F: Float>(data: &Array2<F>, k: usize) -> Result<()> {
    let fit = |seed| Lloyd::new().seed(seed).max_iter(3).fit(data, k);
    let (model, earlier, row) = (fit(0)?, fit(1)?, data.slice(s![..1, ..]));
    let calls: [&dyn Fn() -> bool; CALLS.len()] = [
        &|| black_box(model.predict(data)).is_ok(),
        &|| black_box(model.assign(data)).is_ok(),
        &|| black_box(model.nearest(data, k.min(8))).is_ok(),
        &|| black_box(model.exemplars(data, 5)).is_ok(),
        &|| black_box(model.profile(data)).is_ok(),
        &|| black_box(model.distances(data)).is_ok(),
        &|| black_box(model.transform(data)).is_ok(),
        &|| black_box(model.merged(2)).is_ok(),
        &|| black_box(model.matching(&earlier)).is_ok(),
        &|| black_box(model.predict(&row)).is_ok(),
        &|| black_box(model.assign(&row)).is_ok(),
        &|| black_box(model.nearest(&row, k.min(8))).is_ok(),
    ];
    print!(
        "{:4} {:7} {:7} {k:5}",
        type_name::<F>(),
        data.nrows(),
        data.ncols()
    );
    for call in calls {
        let (started, mut least) = (Instant::now(), f64::INFINITY);
        while started.elapsed().as_millis() < 60 {
            let start = Instant::now();
            assert!(call());
            least = least.min(start.elapsed().as_secs_f64() * 1e6);
        }
        print!("{least:10.*}", usize::from(least < 100.0));
    }
    println!();
    Ok(())
}

const FIGURES: [&str; 9] = [
    "margin: AUC for rows not of their cluster's commonest class",
    "margin: share of such rows among the lowest tenth",
    "margin: share of such rows among all",
    "outliers: new rows of the fitted classes",
    "outliers: rows of a class left out of the fit",
    "outliers: AUC of the distance for that class",
    "matching: rows that keep their number without it",
    "matching: rows that keep their number with it",
    "matching: the most that any mapping could keep",
];

fn real(dir: &Path) -> Result<()> {
    let mut families = BTreeMap::<String, Vec<Vec<f64>>>::new();
    for line in std::fs::read_to_string(dir.join("index.tsv"))?
        .lines()
        .skip(1)
    {
        let [name, family, ..] = Vec::from_iter(line.split('\t'))[..] else {
            return Err("index.tsv must start with the columns name and family".into());
        };
        let data: Array2<f32> = read_npy(dir.join(format!("{name}.npy")))?;
        let classes: Array1<i32> = read_npy(dir.join(format!("{name}.labels.npy")))?;
        let classes = Vec::from_iter(classes.iter().map(|&class| class as usize - 1));
        let k = classes.iter().max().map_or(0, |last| last + 1);
        let method: Method = match family {
            "text" => &Cosine::new(KMeans::new()),
            _ => &KMeans::new(),
        };
        let figures = [
            margins(&data, &classes, k, method)?,
            novelty(&data, &classes, k, method)?,
            continuity(&data, k, method)?,
        ];
        families
            .entry(family.into())
            .or_default()
            .push(figures.concat());
    }
    println!("\nKMeans, told k, and under Cosine for text. Means over the cases of each family.\n");
    families.keys().for_each(|family| print!("{family:>7}"));
    println!("    all");
    for (at, figure) in FIGURES.iter().enumerate() {
        let means = families
            .values()
            .map(|cases| mean(cases.iter().map(|case| case[at])));
        (means.clone().chain([mean(means)])).for_each(|mean| print!("{mean:7.3}"));
        println!("  {figure}");
    }
    Ok(())
}

/// The chance that a positive scores higher than a negative.
fn auc(mut scored: Vec<(f64, bool)>) -> f64 {
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut negatives, mut positives, mut wins) = (0.0, 0.0, 0.0);
    for (_, is_positive) in scored {
        if is_positive {
            (positives, wins) = (positives + 1.0, wins + negatives);
        } else {
            negatives += 1.0;
        }
    }
    wins / (positives * negatives)
}

/// For each of `k` clusters, the commonest of `classes` among its rows.
fn commonest(labels: &[usize], classes: &[usize], k: usize) -> Vec<usize> {
    let mut counts = vec![vec![0; k]; k];
    for (&label, &class) in labels.iter().zip(classes) {
        counts[label][class] += 1;
    }
    let most = |counts: &Vec<usize>| (0..k).max_by_key(|&class| counts[class]).unwrap_or(0);
    counts.iter().map(most).collect()
}

fn margins(data: &Array2<f32>, classes: &[usize], k: usize, method: Method) -> Result<[f64; 3]> {
    let model = method.fit(data, k)?;
    let class_of = commonest(model.labels(), classes, k);
    let rows = model.assign(data)?.into_iter().zip(classes);
    let mut doubts =
        Vec::from_iter(rows.map(|(row, &class)| (-row.margin, class_of[row.label] != class)));
    doubts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let wrong_among = |count: usize| share(doubts[..count].iter().map(|doubt| doubt.1));
    Ok([
        auc(doubts.clone()),
        wrong_among(doubts.len() / 10),
        wrong_among(doubts.len()),
    ])
}

/// Leaves out each of the first three classes in turn, and a fifth of the other rows.
fn novelty(data: &Array2<f32>, classes: &[usize], k: usize, method: Method) -> Result<[f64; 3]> {
    let mut runs = Vec::new();
    for left_out in 0..k.min(3) {
        let (novel, known): (Vec<_>, Vec<_>) =
            (0..classes.len()).partition(|&row| classes[row] == left_out);
        let (new, fitted): (Vec<usize>, Vec<_>) = known.into_iter().partition(|row| row % 5 == 0);
        let [fitted, new, novel] = [fitted, new, novel].map(|rows| data.select(Axis(0), &rows));
        let model = method.fit(&fitted, k - 1)?;
        let mut distances = Vec::new();
        for (rows, is_novel) in [(&new, false), (&novel, true)] {
            distances.extend(
                model
                    .assign(rows)?
                    .iter()
                    .map(|row| (row.distance, is_novel)),
            );
        }
        runs.push([
            flagged(&model, &new)?,
            flagged(&model, &novel)?,
            auc(distances),
        ]);
    }
    Ok(std::array::from_fn(|at| {
        mean(runs.iter().map(|run| run[at]))
    }))
}

/// Fits two halves of the rows apart, and compares the labels that they give to all.
fn continuity(data: &Array2<f32>, k: usize, method: Method) -> Result<[f64; 3]> {
    let earlier = method.fit(&data.slice(s![..;2, ..]), k)?;
    let later = method.fit(&data.slice(s![1..;2, ..]), k)?;
    let (old, new) = (earlier.predict(data)?, later.predict(data)?);
    let (matching, best) = (later.matching(&earlier)?, commonest(&new, &old, k));
    let kept = |renumber: &dyn Fn(usize) -> Option<usize>| {
        share(
            old.iter()
                .zip(&new)
                .map(|(&old, &new)| renumber(new) == Some(old)),
        )
    };
    Ok([
        kept(&Some),
        kept(&|new| matching[new]),
        kept(&|new| Some(best[new])),
    ])
}

//! How often the default finds one cluster in one blob: `cargo bench --bench structureless`.

use kfind::ndarray::Array2;
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Result, Rng};
use rand::RngExt;
use rand_distr::ChiSquared;

const FIRST_SEED: u64 = 9001;
const DIMS: [usize; 6] = [1, 2, 5, 10, 32, 128];

/// Each number of rows, and the runs for each shape and number of columns.
const SIZES: [(usize, usize); 6] = [
    (50, 25),
    (200, 25),
    (1000, 20),
    (10_000, 4),
    (100_000, 1),
    (1_000_000, 1),
];

#[derive(Clone, Copy, Debug)]
enum Shape {
    Gaussian,
    Elongated,
    Cube,
    StudentT,
}

impl Shape {
    fn draw(self, rows: usize, dims: usize, seed: u64) -> Result<Array2<f64>> {
        let (blob, mut rng) = (
            Blobs::gaussians(1, dims).size(rows).seed(seed),
            Rng::new(!seed),
        );
        Ok(match self {
            Self::Gaussian => blob.generate()?.points,
            Self::Elongated => blob.elongation(4.0).generate()?.points,
            Self::Cube => Array2::from_shape_simple_fn((rows, dims), || rng.uniform()),
            Self::StudentT => {
                let five_degrees = ChiSquared::new(5.0_f64).expect("5 is positive");
                let mut points = blob.generate()?.points;
                for mut row in points.rows_mut() {
                    row /= (rng.sample(five_degrees) / 5.0).sqrt();
                }
                points
            }
        })
    }
}

fn main() -> Result<()> {
    let (mut seed, mut all_right) = (FIRST_SEED, 0);
    for shape in [
        Shape::Gaussian,
        Shape::Elongated,
        Shape::Cube,
        Shape::StudentT,
    ] {
        print!("{:<10}", format!("{shape:?}"));
        for (rows, runs) in SIZES {
            let mut right = 0;
            for dims in DIMS.repeat(runs) {
                let found = PenalizedK::new().estimate(&shape.draw(rows, dims, seed)?)?;
                right += u64::from(found.k() == 1);
                seed += 1;
            }
            print!("  {rows} rows: {right}/{}", runs * DIMS.len());
            all_right += right;
        }
        println!();
    }
    println!("k = 1 in {all_right} of {} runs", seed - FIRST_SEED);
    Ok(())
}

//! Detects bits in bursts of unknown amplitude: `cargo run --example burst_receiver`.
//!
//! Senders at different distances arrive at different strengths, so no one threshold suits them.
//! Zhao, Nehorai and Porat (2006) answer with k-means in two steps. These two steps are a
//! reconstruction of the idea, not their algorithm.

use kfind::ndarray::{ArrayView2, Axis, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Result, Rng};

const BURSTS: u64 = 400;
const BITS: usize = 1000;

/// Each burst opens with this many alternating bits, which carry no data.
const PREAMBLE: usize = 16;

/// The level of a 1 in the weakest and the strongest burst. A 0 is a tenth of it.
const AMPLITUDES: [f64; 2] = [0.2, 1.0];
const NOISE: f64 = 0.04;

/// The bits that follow the preamble.
fn detect(burst: ArrayView2<f64>) -> Result<Vec<bool>> {
    // First, 2-means on the preamble finds both levels. `Exact1d` gives them in rising order.
    let opening = Exact1d::new().fit(&burst.slice(s![..PREAMBLE, ..]), 2)?;
    let mut levels = opening.centroids().column(0).to_vec();
    let mut counts = opening.sizes();

    // Then each sample is decided as it arrives, and refines the level that it is nearer to.
    let decide = |&sample: &f64| {
        let bit = sample > levels[0].midpoint(levels[1]);
        let nearer = usize::from(bit);
        counts[nearer] += 1;
        levels[nearer] += (sample - levels[nearer]) / counts[nearer] as f64;
        bit
    };
    Ok(burst.iter().skip(PREAMBLE).map(decide).collect())
}

fn main() -> Result<()> {
    let (mut rng, [weakest, strongest]) = (Rng::new(1), AMPLITUDES);
    let thresholds: Vec<f64> = (1..100).map(|step| 0.01 * f64::from(step)).collect();
    let (mut fixed_errors, mut errors, mut least_errors) = (vec![0; thresholds.len()], 0, 0);
    for seed in 0..BURSTS {
        let amplitude = weakest * (strongest / weakest).powf(rng.uniform());
        let bits: Vec<bool> = (0..PREAMBLE + BITS)
            .map(|place| {
                if place < PREAMBLE {
                    place % 2 == 1
                } else {
                    rng.index(2) == 1
                }
            })
            .collect();
        let noise = Blobs::gaussians(1, 1).size(bits.len()).spread(NOISE);
        let mut burst = noise.seed(seed).generate()?.points;
        for (mut sample, &bit) in burst.axis_iter_mut(Axis(0)).zip(&bits) {
            sample += if bit { amplitude } else { 0.1 * amplitude };
        }

        let wrong = |found: Vec<bool>| {
            found
                .iter()
                .zip(&bits[PREAMBLE..])
                .filter(|(a, b)| a != b)
                .count()
        };
        let above = |threshold| {
            burst
                .iter()
                .skip(PREAMBLE)
                .map(|&x| x > threshold)
                .collect()
        };
        errors += wrong(detect(burst.view())?);
        least_errors += wrong(above(0.55 * amplitude));
        for (errors, &threshold) in fixed_errors.iter_mut().zip(&thresholds) {
            *errors += wrong(above(threshold));
        }
    }

    let best_fixed = fixed_errors.into_iter().fold(usize::MAX, usize::min);
    println!("Bit error rate over {BURSTS} bursts of {BITS} bits");
    for (name, errors) in [
        ("the best fixed threshold", best_fixed),
        ("two-step k-means", errors),
        ("told each amplitude", least_errors),
    ] {
        println!(
            "{name:<26}{:.2e}",
            errors as f64 / (BURSTS as f64 * BITS as f64)
        );
    }
    assert!(10 * errors < best_fixed && 4 * errors < 5 * least_errors);
    Ok(())
}

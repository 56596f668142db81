//! Encodes an image as a palette and indices, and decodes it: `cargo run --example quantize`.

use kfind::ndarray::{Array2, Axis};
use kfind::prelude::*;
use kfind::{Result, Rng};

const WIDTH: usize = 640;
const HEIGHT: usize = 480;

/// A sunset over hills, with grain. One row a pixel: red, green and blue.
fn image() -> Array2<u8> {
    let mut rng = Rng::new(1);
    Array2::from_shape_fn((WIDTH * HEIGHT, 3), |(pixel, channel)| {
        let (x, y) = (
            (pixel % WIDTH) as f64 / WIDTH as f64,
            (pixel / WIDTH) as f64 / HEIGHT as f64,
        );
        let glow = (-12.0 * (x - 0.7).hypot(y - 0.45).powi(2)).exp();
        let colour = if y > 0.65 + 0.08 * (9.0 * x).sin() {
            [30.0 + 120.0 * glow, 150.0 - 110.0 * y, 30.0 + 40.0 * x]
        } else {
            [
                60.0 + 110.0 * y + 130.0 * glow,
                70.0 + 150.0 * glow,
                200.0 - 170.0 * y,
            ]
        };
        (colour[channel] + 6.0 * (rng.uniform() - 0.5)) as u8
    })
}

/// The palette of 2^`bits` colours, then each pixel's index in `bits` bits: 1, 2, 4 or 8.
fn encode(image: &Array2<u8>, bits: usize) -> Result<Vec<u8>> {
    let model = KMeans::new().fit(&image.mapv(f32::from), 1 << bits)?;
    let palette = model.centroids().mapv(|value| value.round() as u8);
    let pack = |labels: &[usize]| labels.iter().rfold(0, |byte, label| byte << bits | label) as u8;
    Ok(palette
        .into_iter()
        .chain(model.labels().chunks(8 / bits).map(pack))
        .collect())
}

fn decode(bytes: &[u8], bits: usize) -> Array2<u8> {
    let (palette, packed) = bytes.split_at(3 << bits);
    let index =
        |pixel: usize| usize::from(packed[pixel * bits / 8] >> (pixel * bits % 8)) % (1 << bits);
    let indices: Vec<usize> = (0..WIDTH * HEIGHT).map(index).collect();
    kfind::ndarray::aview2(palette.as_chunks::<3>().0).select(Axis(0), &indices)
}

/// The peak signal-to-noise ratio in decibels.
fn psnr(a: &Array2<u8>, b: &Array2<u8>) -> f64 {
    let squared_error = (a.mapv(f64::from) - b.mapv(f64::from)).pow2().sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / squared_error).log10()
}

fn main() -> Result<()> {
    let image = image();
    println!("colours    bytes  of the original     PSNR");
    let mut qualities = Vec::new();
    for bits in [1, 2, 4, 8] {
        let bytes = encode(&image, bits)?;
        let quality = psnr(&image, &decode(&bytes, bits));
        let share = 100.0 * bytes.len() as f64 / image.len() as f64;
        println!(
            "{:>7}{:>9}{share:>16.1}%{quality:>6.1} dB",
            1 << bits,
            bytes.len()
        );
        qualities.push(quality);
    }

    // The usual fixed palette: three bits of red, three of green and two of blue.
    let fixed = Array2::from_shape_fn(image.dim(), |(pixel, channel)| {
        let step = [32, 32, 64][channel];
        image[[pixel, channel]] / step * step + step / 2
    });
    let fixed = psnr(&image, &fixed);
    println!("A fixed palette of 256 colours gives {fixed:.1} dB.");
    assert!(qualities.is_sorted() && qualities[2] > fixed && qualities[3] > 38.0);
    Ok(())
}

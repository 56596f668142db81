//! Times 20 Lloyd iterations of the crate `kmeans_uni`: `kmeans-uni-peer DATA.npy K`.
//!
//! It takes no start centres, so its seeding is taken out as t(21 iterations) − t(1).

use std::error::Error;
use std::time::Instant;

use kmeans_uni::KMeansBuilder;
use ndarray::Array2;
use ndarray_npy::read_npy;

/// The best time of three fits, or of as many as take 0.1 s.
fn best_seconds(fit: impl Fn() -> bool) -> f64 {
    let mut times = Vec::new();
    while times.len() < 3 && times.first() < Some(&3.0) || times.iter().sum::<f64>() < 0.1 {
        let started = Instant::now();
        assert!(fit(), "the fit failed");
        times.push(started.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::INFINITY, f64::min)
}

macro_rules! twenty_iterations {
    ($data:expr, $k:expr, $finish:ident) => {{
        let values = $data.as_slice().ok_or("the data is not row-major")?;
        let [one, more] = [1, 21].map(|iterations| {
            best_seconds(|| {
                let builder = KMeansBuilder::new($k).iterations(iterations).tolerance(0.0);
                let config = builder.seed(0).cpu_simd().euclidean().$finish();
                config.fit(values, $data.ncols()).is_ok()
            })
        });
        more - one
    }};
}

/// Threads pay only on large data, so small data gets the better of both.
macro_rules! seconds {
    ($data:expr, $k:expr) => {{
        let threaded = twenty_iterations!($data, $k, parallel);
        match $data.len() {
            ..100_000 => threaded.min(twenty_iterations!($data, $k, build)),
            _ => threaded,
        }
    }};
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, k] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: kmeans-uni-peer DATA.npy K".into());
    };
    let k: usize = k.parse()?;
    let seconds: f64 = match read_npy::<_, Array2<f32>>(path) {
        Ok(data) => seconds!(data, k),
        Err(_) => {
            let data: Array2<f64> = read_npy(path)?;
            seconds!(data, k)
        }
    };
    println!("{seconds}");
    Ok(())
}

//! Shows a progress bar during a fit and a search, and cancels a job that takes too long.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Progress};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = Blobs::gaussians(40, 16).size(5000).generate()?.points;

    // Lloyd's algorithm takes at most `max_iter` iterations, which gives the bar a length.
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} {msg}")?;
    let bar = ProgressBar::new(100).with_style(style);
    let model = Observed::new(Lloyd::new().max_iter(100), |progress| {
        match progress {
            Progress::Seeding { chosen, k } => bar.set_message(format!("seeding {chosen}/{k}")),
            Progress::Iteration { iteration, .. } => {
                bar.set_message("iterations");
                bar.set_position(iteration as u64);
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })
    .fit(&data, 300)?;
    bar.finish_and_clear();
    println!("Fitted 300 centres in {} iterations.", model.iterations());

    // A search does not know beforehand how far it will go.
    let spinner = ProgressBar::new_spinner();
    let found = Observed::new(PenalizedK::new(), |progress| {
        if let Progress::Tried { k } = progress {
            spinner.set_message(format!("tried k = {k}"));
        }
        ControlFlow::Continue(())
    })
    .estimate(&data)?;
    spinner.finish_and_clear();
    println!("{found}");
    assert_eq!(found.k(), 40);

    let deadline = Instant::now() + Duration::from_millis(200);
    let outcome = Observed::new(KMeans::new().restarts(1_000_000), |_| {
        if Instant::now() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })
    .fit(&data, 40);
    assert_eq!(outcome, Err(Error::Cancelled));
    println!(
        "Cancelled a million restarts, {:.0?} after their deadline.",
        deadline.elapsed()
    );
    Ok(())
}

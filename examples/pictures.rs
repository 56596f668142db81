//! Draws the clusters that the default call finds, beside the evidence for their number.
//!
//! ```text
//! cargo run --example pictures --features plot > picture.svg
//! ```

use kfind::plot::Plot;
use kfind::prelude::*;
use kfind::synth::Blobs;

fn main() -> kfind::Result<()> {
    let blobs = Blobs::gaussians(9, 2)
        .sizes([160, 30, 70, 120, 40, 60, 100, 25, 80])
        .spreads([1.7, 0.7, 1.1, 1.5, 0.8, 1.2, 1.4, 0.6, 1.0])
        .elongation(1.4)
        .spacing(6.5);
    let data = blobs.seed(5).generate()?.points;
    let found = PenalizedK::new().estimate(&data)?;
    assert_eq!(found.k(), 9);

    let plot = Plot::new().size(500, 420).column_names(["x", "y"]);
    let (left, right) = (
        plot.clusters(found.clustering(), &data)?,
        plot.evidence(&found)?,
    );
    println!(r#"<svg viewBox="0 0 1000 420" xmlns="http://www.w3.org/2000/svg">"#);
    println!(r#"{left}<g transform="translate(500)">{right}</g></svg>"#);
    Ok(())
}

//! Pictures of an [`Estimate`] or a [`Clustering`], as SVG text.

mod axis;
mod canvas;
mod curve;
mod legend;
mod scatter;

use ndarray::ArrayRef2;

use crate::cluster::Clustering;
use crate::data::Float;
use crate::error::{Error, Result, require};
use crate::estimate::Estimate;
use canvas::Area;
use scatter::Scatter;

/// Draws pictures. Each is the text of an SVG file, in which titles and names stay text.
///
/// ```
/// use kfind::{plot::Plot, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(3, 2).generate()?.points;
/// let found = PenalizedK::new().estimate(&data)?;
/// let plot = Plot::new().title("Q&A").column_names(["length", "score"]);
/// assert!(plot.evidence(&found)?.starts_with("<svg"));
/// assert!(plot.clusters(found.clustering(), &data)?.contains("Q&amp;A"));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plot {
    title: Option<String>,
    column_names: Vec<String>,
    size: (u32, u32),
}

impl Plot {
    /// Pictures of 720 by 480 pixels, each with a title that says what it shows.
    pub fn new() -> Self {
        Self {
            title: None,
            column_names: Vec::new(),
            size: (720, 480),
        }
    }

    /// Replaces the title.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Names the axes of [`clusters`](Self::clusters), where those are columns of the data.
    #[must_use]
    pub fn column_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.column_names = names.into_iter().map(Into::into).collect();
        self
    }

    /// The size in pixels, from 300 to 10,000 each way.
    #[must_use]
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = (width, height);
        self
    }

    /// The estimator's score against k, above the inertia, with the answer and the other
    /// candidates marked. Scores that are infinite are left out, and a cross marks a level that the
    /// default estimator [overruled](crate::estimate::Trace::overruled).
    ///
    /// # Errors
    /// If the size is out of range.
    pub fn evidence<F: Float>(&self, found: &Estimate<F>) -> Result<String> {
        self.draw(&format!("The evidence for k = {}", found.k()), &|area| {
            curve::evidence(
                area,
                found.curve(),
                found.candidates(),
                found.score_name(),
                found.trace(),
            )
        })
    }

    /// The k that the additive penalty estimates against the k that it assumed. Its candidates lie
    /// on the diagonal.
    ///
    /// # Errors
    /// If the size is out of range, or the curve has no
    /// [`estimated_k`](crate::estimate::CurvePoint::estimated_k).
    pub fn estimated_k<F: Float>(&self, found: &Estimate<F>) -> Result<String> {
        if found
            .curve()
            .iter()
            .all(|point| point.estimated_k.is_none())
        {
            return Err(Error::Plot {
                reason:
                    "only the additive and the combined penalty estimate a k for each k assumed"
                        .into(),
            });
        }
        self.draw("Estimated against assumed k", &|area| {
            curve::estimated_k(area, found.curve(), found.k())
        })
    }

    /// The rows of `data` in the colour of their cluster, the centres, and a legend of the numbers
    /// and sizes. [Outliers](Clustering::assign) are triangles, at the edge if they lie far out.
    ///
    /// One column is drawn against the row number. More than two, and the directions of a
    /// [`Cosine`](crate::adapt::Cosine) model, are drawn on their two principal axes, in the
    /// coordinates that the model measures in. Of long data about 4,000 rows are drawn, with some
    /// from every cluster.
    ///
    /// # Errors
    /// If the size is out of range, or `data` is empty, not finite or not as wide as the model.
    pub fn clusters<F: Float>(&self, model: &Clustering<F>, data: &ArrayRef2<F>) -> Result<String> {
        let scatter = Scatter::new(model, data, &self.column_names)?;
        let title = match model.k() {
            1 => "1 cluster".into(),
            k => format!("{k} clusters"),
        };
        self.draw(&title, &|area| scatter.draw(area))
    }

    fn draw(&self, title: &str, paint: &dyn Fn(&Area<'_>) -> canvas::DrawResult) -> Result<String> {
        for (name, pixels) in [("width", self.size.0), ("height", self.size.1)] {
            let is_valid = (300..=10_000).contains(&pixels);
            require(is_valid, name, pixels.into(), "from 300 to 10,000")?;
        }
        let title = self.title.as_deref().unwrap_or(title);
        canvas::render(self.size, title, paint).map_err(|error| Error::Plot {
            reason: error.to_string(),
        })
    }
}

impl Default for Plot {
    fn default() -> Self {
        Self::new()
    }
}

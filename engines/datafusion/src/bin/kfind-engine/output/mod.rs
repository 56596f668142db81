//! The files that a job leaves.

mod labels;
mod staging;

use std::fs;
use std::time::Instant;

use datafusion::prelude::SessionContext;
use kfind::estimate::Estimate;
use kfind_datafusion::{Float, Job, model};

use crate::input::Input;
use crate::{At, Result, options};
use labels::Labels;
use staging::Staging;

/// None of them appears until all are written.
#[derive(Debug)]
pub struct Outputs<'a> {
    labels: Option<Labels<'a>>,
    model: Option<Staging>,
}

impl<'a> Outputs<'a> {
    /// Checks that they can be written, so that no long job ends in vain.
    pub fn new(options: &'a options::Estimate, input: &'a Input) -> Result<Self> {
        let labels = options.labels.as_deref();
        let labels = labels.map(|folder| Labels::new(input, folder, &options.label_column));
        let labels = labels.transpose()?;
        let model = options.model.as_deref().map(Staging::beside).transpose()?;

        if let Some(path) = model.as_ref().map(Staging::target) {
            if path.is_dir() || input.files.iter().any(|file| file.path == path) {
                return Err("it is a folder or an input; name another file for --model").at(path);
            }
            if (labels.as_ref()).is_some_and(|labels| path.starts_with(labels.target())) {
                return Err("the --labels folder is for Parquet files alone").at(path);
            }
        }
        Ok(Self { labels, model })
    }

    pub async fn write<F: Float>(
        self,
        context: &SessionContext,
        job: &Job,
        found: &Estimate<F>,
    ) -> Result<()> {
        if let Some(model) = &self.model {
            fs::write(model.finished(), serde_json::to_string(found)? + "\n").at(model.target())?;
        }
        if let Some(labels) = self.labels {
            let (start, label) = (Instant::now(), job.label(model::literal(found)?));
            labels.write(context, &label).await?;
            labels.commit()?;
            log::info!("labelled in {:.3} s", start.elapsed().as_secs_f64());
        }
        self.model.map_or(Ok(()), Staging::commit)
    }
}

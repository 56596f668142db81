//! A model in a file, with the columns that it takes.

use std::fs;
use std::path::Path;

use kfind::cluster::Clustering;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::fit::Scaling;
use crate::table::Layout;

/// The format of the fields here. The clustering has a version of its own.
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct SavedModel {
    kfind_model: u32,
    pub layout: Layout,
    pub scaling: Scaling,
    pub clustering: Clustering<f64>,
}

impl SavedModel {
    pub fn new(layout: &Layout, scaling: Scaling, clustering: &Clustering<f64>) -> Self {
        Self {
            kfind_model: VERSION,
            layout: layout.clone(),
            scaling,
            clustering: clustering.clone().without_labels(),
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(fs::write(path, serde_json::to_string(self)? + "\n")?)
    }

    pub fn load(path: &Path) -> Result<Self> {
        let saved: Self = serde_json::from_slice(&fs::read(path)?)
            .map_err(|error| format!("this is no model from --save, or it is damaged: {error}"))?;
        let Layout { columns, width } = &saved.layout;
        if saved.kfind_model != VERSION {
            let found = saved.kfind_model;
            return Err(format!(
                "the model is in format {found}, but this release reads {VERSION}"
            )
            .into());
        }
        if columns.len() != saved.clustering.centroids().ncols()
            || columns.iter().any(|column| column.index >= *width)
        {
            return Err("the model is damaged: its columns do not fit its centres".into());
        }
        Ok(saved)
    }
}

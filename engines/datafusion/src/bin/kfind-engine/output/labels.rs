//! Writing the rows again, with their labels.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::prelude::{Expr, SessionContext};
use futures::{TryStreamExt, stream};

use super::staging::{Staging, parent};
use crate::input::{self, Input, ParquetFile};
use crate::{At, Result};

/// The folder of labelled files.
#[derive(Debug)]
pub(super) struct Labels<'a> {
    input: &'a Input,
    column: &'a str,
    staging: Staging,
}

impl<'a> Labels<'a> {
    /// Checks all that can be checked before the job runs.
    pub(super) fn new(input: &'a Input, target: &Path, column: &'a str) -> Result<Self> {
        let has_column = |file: &&ParquetFile| file.schema.fields().find(column).is_some();
        if let Some(file) = input.files.iter().find(has_column) {
            let fault = format!("it has a column `{column}`; name another with --label-column");
            return Err(fault).at(&file.path);
        }
        let is_free = match fs::read_dir(target) {
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            entries => entries.at(target)?.next().is_none(),
        };
        if !is_free {
            return Err("this folder is not empty; name another for --labels").at(target);
        }
        let staging = Staging::beside(target)?;
        if staging.target().starts_with(&input.root) {
            return Err("it is inside the input, which it would become a part of").at(target);
        }
        Ok(Self {
            input,
            column,
            staging,
        })
    }

    pub(super) fn target(&self) -> &Path {
        self.staging.target()
    }

    /// Writes each file with `label` added, as many at once as `context` has partitions.
    ///
    /// One query for all would send every row through a single writer, and would leave its files
    /// behind if it had to be run again. A query for each writes to a fixed name instead.
    pub(super) async fn write(&self, context: &SessionContext, label: &Expr) -> Result<()> {
        let mut state = context.state();
        let options = &mut state.config_mut().options_mut().execution;
        let at_once = std::mem::replace(&mut options.target_partitions, 1);
        input::read_int96_as_microseconds(&mut options.parquet);
        let context = SessionContext::new_with_state(state);
        let files = stream::iter(self.input.files.iter().enumerate().map(Ok));
        let write =
            |(number, file)| self.write_file(&context, label, file, self.staging.part(number));
        files.try_for_each_concurrent(at_once, write).await
    }

    async fn write_file(
        &self,
        context: &SessionContext,
        label: &Expr,
        file: &ParquetFile,
        staged: PathBuf,
    ) -> Result<()> {
        let rows = input::read(context, slice::from_ref(file), &file.schema).await?;
        let labelled = rows.with_column(self.column, label.clone())?;
        let mut format = context.copied_table_options().parquet;
        // A row group is held in memory, and the default is gigabytes of embeddings.
        format.global.max_row_group_size = file.largest_row_group.max(1) as usize;
        let options = DataFrameWriteOptions::new().with_single_file_output(true);
        let url = input::url(&staged)?;
        let outcome = labelled.write_parquet(&url, options, Some(format)).await;

        // The file decides: an executor can die between writing it and being asked for its report.
        match (ParquetFile::open(&staged), outcome) {
            (Ok(written), _) if written.rows == file.rows => Ok(()),
            (_, Err(error)) => Err(kfind_datafusion::Error::from(error)).at(&file.path),
            (_, Ok(_)) => {
                let fault = "its labelled copy is missing or short; do all processes see --labels?";
                Err(fault).at(&file.path)
            }
        }
    }

    /// Moves the written files to the target, under the paths that they have in the input.
    pub(super) fn commit(self) -> Result<()> {
        let finished = self.staging.finished();
        let root = match self.input.root.is_dir() {
            true => &self.input.root,
            false => parent(&self.input.root)?,
        };
        for (number, file) in self.input.files.iter().enumerate() {
            let path = finished.join(file.path.strip_prefix(root)?);
            fs::create_dir_all(parent(&path)?).at(&path)?;
            fs::rename(self.staging.part(number), &path).at(&path)?;
        }
        self.staging.commit()
    }
}

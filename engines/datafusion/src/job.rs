//! The whole way from a table to a model.

use std::time::Instant;

use datafusion::arrow::datatypes::{FieldRef, Schema};
use datafusion::common::ScalarValue;
use datafusion::prelude::{DataFrame, Expr, SessionConfig, ident, lit};
use kfind::cluster::{Clustering, StopReason};
use kfind::estimate::Estimate;

use crate::error::{Error, Result};
use crate::float::{Float, Precision};
use crate::functions::{Count, Counted, Predict, Search, bytes};
use crate::model;
use crate::options::{self, Options};
use crate::rows::{Columns, check_weights};

/// Which columns to cluster by, and how.
///
/// [`run`](Self::run) does the whole job. [`aggregate`](Self::aggregate) and
/// [`label`](Self::label) give expressions, for queries of your own.
///
/// A row with a null in any of the columns, or in a list, is left out and gets a null label.
/// Setters never fail: options are checked when the job starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    columns: Vec<String>,
    weights: Option<String>,
    k: Option<usize>,
    options: Options,
    max_rounds: usize,
    tolerance: f64,
}

impl Job {
    /// Finds k for the rows that `columns` make up, each of numbers or of lists of numbers.
    ///
    /// Names are taken as they are, with their case, dots and quotes.
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            columns: columns.into_iter().map(Into::into).collect(),
            weights: None,
            k: None,
            options: Options::default(),
            max_rounds: 20,
            tolerance: 1e-4,
        }
    }

    /// Makes this many clusters, instead of finding their number.
    #[must_use]
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// Searches no further than this. The default is 1,024.
    #[must_use]
    pub fn max_k(mut self, max_k: usize) -> Self {
        self.options.max_k = Some(max_k);
        self
    }

    /// Counts each row as many times as `column` says. A null there counts as zero.
    #[must_use]
    pub fn weights(mut self, column: impl Into<String>) -> Self {
        self.weights = Some(column.into());
        self
    }

    /// Divides each column by its standard deviation in the summary, as
    /// [`Standardized`](kfind::adapt::Standardized) does.
    #[must_use]
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.options.standardize = standardize;
        self
    }

    /// Compares rows by direction, as [`Cosine`](kfind::adapt::Cosine) does, after any standardising.
    #[must_use]
    pub fn cosine(mut self, cosine: bool) -> Self {
        self.options.cosine = cosine;
        self
    }

    /// Seeds the summaries and the search. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// The most rows in each partition's [`Summary`](kfind::summary::Summary), and in the merged
    /// one. The default is 65,536.
    #[must_use]
    pub fn capacity(mut self, rows: usize) -> Self {
        self.options.capacity = Some(rows);
        self
    }

    /// The most rounds of Lloyd's algorithm, each a pass over the table. The default is 20.
    #[must_use]
    pub fn max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// After the first round, stops once moving the centres again would lower the inertia by no
    /// more than this fraction of it. The default is 10⁻⁴.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Checks that a table of this `schema` has the columns, and says which float type suits them.
    ///
    /// # Errors
    /// If a column is missing or not numeric.
    pub fn precision(&self, schema: &Schema) -> Result<Precision> {
        if let Some(weights) = &self.weights {
            check_weights(&*field(schema, weights)?)?;
        }
        let fields = self.columns.iter().map(|column| field(schema, column));
        Ok(Columns::new(&fields.collect::<Result<Vec<_>>>()?)?.precision())
    }

    /// Summarises every partition of `table`, searches the merged summary, and refines the centres
    /// by exact rounds of Lloyd's algorithm.
    ///
    /// The result has the sizes and the inertia of all the rows, and no labels. It reads the table
    /// twice, and once more for each round. Centres that the search left as [`StopReason::Grouped`]
    /// are not moved, because outliers or a cluster's shape would mislead Lloyd's algorithm.
    ///
    /// The same files, options and number of partitions give the same bits, unless `table` has a
    /// step such as a join, which mixes rows as they come.
    ///
    /// # Errors
    /// If a column is missing or not numeric, a value is not finite, lists differ in length, no row
    /// is left, an option is out of range, or the engine fails.
    pub async fn run<F: Float>(&self, table: DataFrame) -> Result<Estimate<F>> {
        self.check()?;
        self.precision(table.schema().as_arrow())?;
        let (mut state, plan) = table.into_parts();
        *state.config_mut() = repeatable(state.config().clone());
        let table = DataFrame::new(state, plan);

        let search = self.search(Some(F::PRECISION));
        let found = model::from_bytes::<F>(&evaluate(&table, search, "summary").await?)?;
        let (mut model, rows_with_nulls) = self.counted(&table, found.clustering().clone()).await?;
        if model.stop_reason() != StopReason::Grouped {
            model = self.refined(&table, model).await?;
        }

        let rows: usize = model.sizes().iter().sum();
        let remarks = [
            Some(format!(
                "The sizes and the inertia are those of all {rows} rows."
            )),
            (rows_with_nulls > 0).then(|| format!("Rows left out for a null: {rows_with_nulls}.")),
        ];
        Ok((found.with_clustering(model)?).with_remarks(remarks.into_iter().flatten()))
    }

    /// The aggregate that gives a [`model`] for each group, in one pass and without refining it.
    ///
    /// ```
    /// use datafusion::prelude::*;
    /// use kfind_datafusion::Job;
    ///
    /// # #[tokio::main] async fn main() -> kfind_datafusion::Result<()> {
    /// let sales = dataframe!("shop" => ["a", "a", "b", "b"], "price" => [1.0, 9.0, 3.0, 70.0])?;
    /// let model = Job::new(["price"]).k(2).aggregate().alias("model");
    /// let models = sales.aggregate(vec![col("shop")], vec![model])?;
    /// assert_eq!(models.count().await?, 2);
    /// # Ok(()) }
    /// ```
    pub fn aggregate(&self) -> Expr {
        self.search(None)
    }

    /// Each row's cluster under `model`: a [`model::literal`], or a column of models.
    pub fn label(&self, model: Expr) -> Expr {
        let columns = self.columns.iter().map(ident);
        Predict::function().call([model].into_iter().chain(columns).collect())
    }

    fn check(&self) -> Result<()> {
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            let reason = format!(
                "it is {}, but must be finite and not negative",
                self.tolerance
            );
            return Err(options::invalid("tolerance", reason));
        }
        self.options.check(self.k)
    }

    /// The weight if there is one, and then the columns.
    fn input(&self) -> impl Iterator<Item = Expr> {
        self.weights.iter().chain(&self.columns).map(ident)
    }

    fn search(&self, precision: Option<Precision>) -> Expr {
        let options = Options {
            precision,
            ..self.options.clone()
        };
        let k = self.k.map(|k| lit(k as u64));
        let options = lit(ScalarValue::Utf8View(Some(options.to_string())));
        let arguments = k.into_iter().chain(self.input()).chain([options]);
        Search::function(self.k.is_some(), self.weights.is_some()).call(arguments.collect())
    }

    /// Rounds of Lloyd's algorithm, from a `model` that has counted the rows.
    async fn refined<F: Float>(
        &self,
        table: &DataFrame,
        mut model: Clustering<F>,
    ) -> Result<Clustering<F>> {
        let mut rounds = 0;
        let reason = loop {
            let moved = model.recentred()?;
            let gain = model.inertia() - moved.inertia();
            if moved.centroids() == model.centroids() {
                break StopReason::Converged;
            } else if rounds > 0 && gain <= self.tolerance * model.inertia() {
                break StopReason::Tolerance;
            } else if rounds == self.max_rounds {
                break StopReason::MaxIterations;
            }
            model = match self.counted(table, moved).await {
                Ok((counted, _)) => counted,
                // The move took a cluster's last row, and k is to stay.
                Err(Error::Kfind(kfind::Error::EmptyCluster { .. })) => break StopReason::Given,
                Err(error) => return Err(error),
            };
            rounds += 1;
        };
        Ok(model.with_stop(rounds, reason))
    }

    /// `model` with the sums of all the rows, and the number of rows that had a null.
    async fn counted<F: Float>(
        &self,
        table: &DataFrame,
        model: Clustering<F>,
    ) -> Result<(Clustering<F>, u64)> {
        let k = model.k();
        let bare = Estimate::new(model, vec![k], Vec::new(), false)?;
        let arguments = [model::literal(&bare)?].into_iter().chain(self.input());
        let count = Count::function(self.weights.is_some()).call(arguments.collect());
        let counted: Counted = postcard::from_bytes(&evaluate(table, count, "tally").await?)?;
        let model = bare.into_clustering().with_tally(&counted.tally)?;
        Ok((model, counted.rows_with_nulls))
    }
}

/// `config` without what deals rows to partitions as they come, so that the aggregates give the same
/// bits on every run. [`Job::run`] needs no such help.
pub fn repeatable(mut config: SessionConfig) -> SessionConfig {
    let options = config.options_mut();
    options.execution.enable_file_stream_work_stealing = false;
    options.optimizer.enable_round_robin_repartition = false;
    config
}

fn field(schema: &Schema, column: &str) -> Result<FieldRef> {
    let fields = schema.fields();
    let (_, field) = fields.find(column).ok_or_else(|| Error::MissingColumn {
        column: column.into(),
        available: fields.iter().map(|field| field.name().clone()).collect(),
    })?;
    Ok(field.clone())
}

/// The value of `aggregate` over all of `table`: one pass, which the log knows by `name`.
async fn evaluate(table: &DataFrame, aggregate: Expr, name: &str) -> Result<Vec<u8>> {
    let start = Instant::now();
    let query = (table.clone()).aggregate(Vec::new(), vec![aggregate.alias(name)])?;
    let batches = query.collect().await?;
    let batch = batches.iter().find(|batch| batch.num_rows() > 0);
    let value = ScalarValue::try_from_array(batch.ok_or(Error::NoRows)?.column(0), 0)?;
    let value = bytes(&value).ok_or(Error::NoRows)?;
    let seconds = start.elapsed().as_secs_f64();
    log::info!("{name} pass gave {} bytes in {seconds:.3} s", value.len());
    Ok(value.to_vec())
}

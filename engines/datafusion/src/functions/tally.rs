//! `kfind_tally`: the sums that one round of Lloyd's algorithm needs.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::Result as EngineResult;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility,
};
use kfind::cluster::{Clustering, Tally};
use serde::{Deserialize, Serialize};

use super::arguments::{Arguments, Input, bytes};
use super::fold::{self, Fold};
use crate::error::Result;
use crate::float::{Float, Precision};
use crate::model;

/// Takes `model, [weight,] columns…`, and gives a [`Counted`] in postcard's form.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Count {
    signature: Signature,
    is_weighted: bool,
}

impl Count {
    pub(crate) fn function(is_weighted: bool) -> AggregateUDF {
        AggregateUDF::new_from_impl(Self {
            signature: Signature::variadic_any(Volatility::Immutable),
            is_weighted,
        })
    }
}

impl AggregateUDFImpl for Count {
    fn name(&self) -> &str {
        match self.is_weighted {
            false => "kfind_tally",
            true => "kfind_tally_weighted",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> EngineResult<DataType> {
        Ok(fold::VALUE)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> EngineResult<Vec<FieldRef>> {
        Ok(fold::state_fields(args.name))
    }

    fn accumulator(&self, args: AccumulatorArgs) -> EngineResult<Box<dyn Accumulator>> {
        let mut arguments = Arguments::new(self.name(), &args)?;
        let model = arguments.leading("a constant model as its first argument", bytes)?;
        let input = arguments.into_input(self.is_weighted)?;
        Ok(match model::precision(model)? {
            Precision::Single => Counting::<f32>::new(model, input)?.into_accumulator(),
            Precision::Double => Counting::<f64>::new(model, input)?.into_accumulator(),
        })
    }
}

/// Every row of a table, in one or the other.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counted {
    pub tally: Tally,
    pub rows_with_nulls: u64,
}

#[derive(Debug)]
struct Counting<F> {
    model: Clustering<F>,
    input: Input,
    counted: Counted,
}

impl<F: Float> Counting<F> {
    fn new(model: &[u8], input: Input) -> Result<Self> {
        Ok(Self {
            model: model::from_bytes(model)?.into_clustering(),
            input,
            counted: Counted::default(),
        })
    }
}

impl<F: Float> Fold for Counting<F> {
    type State = Counted;

    fn update(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let mut incomplete = arguments[0].len();
        if let Some(rows) = self.input.rows(arguments)? {
            self.counted
                .tally
                .merge(&match self.input.weights(arguments, &rows)? {
                    Some(weights) => self.model.tally_weighted(&rows.view(), &weights)?,
                    None => self.model.tally(&rows.view())?,
                })?;
            incomplete -= rows.len();
        }
        self.counted.rows_with_nulls += incomplete as u64;
        Ok(())
    }

    fn state(&self) -> &Counted {
        &self.counted
    }

    fn merge(&mut self, other: &Counted) -> Result<()> {
        self.counted.rows_with_nulls += other.rows_with_nulls;
        Ok(self.counted.tally.merge(&other.tally)?)
    }

    fn finish(&self) -> Result<Option<Vec<u8>>> {
        Ok(Some(postcard::to_allocvec(&self.counted)?))
    }

    fn size(&self) -> usize {
        // The model has its centres twice and their means, and the tally has means too.
        4 * self.model.centroids().len() * size_of::<f64>()
    }
}

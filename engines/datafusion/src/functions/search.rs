//! `kfind_estimate` and `kfind_fit`: summarise the rows, and search the merged summary.

use std::time::Instant;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{Result as EngineResult, ScalarValue};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Signature, Volatility,
};
use kfind::summary::Summary;

use super::arguments::{Arguments, Input};
use super::fold::{self, Fold};
use crate::error::Result;
use crate::float::{Float, Precision};
use crate::model;
use crate::options::Options;

/// Takes `[k,] [weight,] columns… [, options]`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Search {
    takes_k: bool,
    is_weighted: bool,
    signature: Signature,
}

impl Search {
    pub(crate) fn function(takes_k: bool, is_weighted: bool) -> AggregateUDF {
        AggregateUDF::new_from_impl(Self {
            takes_k,
            is_weighted,
            signature: Signature::variadic_any(Volatility::Immutable),
        })
    }
}

impl AggregateUDFImpl for Search {
    fn name(&self) -> &str {
        match (self.takes_k, self.is_weighted) {
            (false, false) => "kfind_estimate",
            (false, true) => "kfind_estimate_weighted",
            (true, false) => "kfind_fit",
            (true, true) => "kfind_fit_weighted",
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

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    fn accumulator(&self, args: AccumulatorArgs) -> EngineResult<Box<dyn Accumulator>> {
        let mut arguments = Arguments::new(self.name(), &args)?;
        let expected = "k, a constant whole number, as its first argument";
        let k = (self.takes_k).then(|| arguments.leading(expected, whole_number));
        let k = k.transpose()?;
        let options: Options = arguments.trailing_text().unwrap_or_default().parse()?;
        options.check(k)?;
        let input = arguments.into_input(self.is_weighted)?;
        Ok(
            match options.precision.unwrap_or(input.columns.precision()) {
                Precision::Single => Summarising::<f32>::new(input, k, options).into_accumulator(),
                Precision::Double => Summarising::<f64>::new(input, k, options).into_accumulator(),
            },
        )
    }
}

fn whole_number(value: &ScalarValue) -> Option<usize> {
    let digits = value.data_type().is_integer().then(|| value.to_string())?;
    digits.parse().ok()
}

#[derive(Debug)]
struct Summarising<F> {
    summary: Summary<F>,
    input: Input,
    k: Option<usize>,
    options: Options,
}

impl<F: Float> Summarising<F> {
    fn new(input: Input, k: Option<usize>, options: Options) -> Self {
        Self {
            summary: options.empty_summary(),
            input,
            k,
            options,
        }
    }
}

impl<F: Float> Fold for Summarising<F> {
    type State = Summary<F>;

    fn update(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let Some(rows) = self.input.rows(arguments)? else {
            return Ok(());
        };
        Ok(match self.input.weights(arguments, &rows)? {
            Some(weights) => self.summary.update_weighted(&rows.view(), &weights),
            None => self.summary.update(&rows.view()),
        }?)
    }

    fn state(&self) -> &Summary<F> {
        &self.summary
    }

    fn merge(&mut self, summary: &Summary<F>) -> Result<()> {
        Ok(self.summary.merge(summary)?)
    }

    fn finish(&self) -> Result<Option<Vec<u8>>> {
        if self.summary.rows_seen() == 0 {
            return Ok(None);
        }
        let start = Instant::now();
        let found = self.options.search(&self.summary, self.k)?;
        log::debug!("searched in {:.3} s", start.elapsed().as_secs_f64());
        model::to_bytes(&found).map(Some)
    }

    fn size(&self) -> usize {
        let rows = self.summary.rows();
        rows.len() * size_of::<F>() + rows.nrows() * size_of::<f64>()
    }
}

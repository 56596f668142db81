//! An accumulator whose result does not depend on the order in which partial states arrive.

use std::fmt::Debug;
use std::mem;
use std::time::Instant;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result as EngineResult, ScalarValue};
use datafusion::logical_expr::Accumulator;
use datafusion::logical_expr::utils::format_state_name;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;

/// What an aggregate does with batches and with the states of other partitions.
pub(super) trait Fold: Debug + Send + Sync + Sized + 'static {
    type State: Serialize + DeserializeOwned;

    fn update(&mut self, arguments: &[ArrayRef]) -> Result<()>;

    fn state(&self) -> &Self::State;

    fn merge(&mut self, state: &Self::State) -> Result<()>;

    /// The aggregate's value, or `None` for null.
    fn finish(&self) -> Result<Option<Vec<u8>>>;

    /// About how many bytes it holds.
    fn size(&self) -> usize;

    fn into_accumulator(self) -> Box<dyn Accumulator> {
        Box::new(InOrder {
            fold: self,
            waiting: Vec::new(),
        })
    }
}

/// The type of an aggregate's value. A join hands views to every row without copying them.
pub(super) const VALUE: DataType = DataType::BinaryView;

/// The columns of a partial state, for the aggregate that is called `name` in its query.
pub(super) fn state_fields(name: &str) -> Vec<FieldRef> {
    // The states in one batch may pass 2 GB together.
    let field = Field::new(
        format_state_name(name, "state"),
        DataType::LargeBinary,
        true,
    );
    vec![field.into()]
}

/// Holds partial states back until all are there, and merges them in the order of their bytes.
#[derive(Debug)]
struct InOrder<T> {
    fold: T,
    waiting: Vec<Vec<u8>>,
}

impl<T: Fold> InOrder<T> {
    fn merged(&mut self) -> Result<&T> {
        let mut states = mem::take(&mut self.waiting);
        let (start, count) = (Instant::now(), states.len());
        let bytes: usize = states.iter().map(Vec::len).sum();
        states.sort_unstable();
        for state in states {
            self.fold.merge(&postcard::from_bytes(&state)?)?;
        }
        if count > 0 {
            let seconds = start.elapsed().as_secs_f64();
            log::debug!("merged {count} states of {bytes} bytes in all in {seconds:.3} s");
        }
        Ok(&self.fold)
    }

    fn saved(&mut self) -> Result<Vec<u8>> {
        Ok(postcard::to_allocvec(self.merged()?.state())?)
    }
}

impl<T: Fold> Accumulator for InOrder<T> {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> EngineResult<()> {
        Ok(self.fold.update(arguments)?)
    }

    fn state(&mut self) -> EngineResult<Vec<ScalarValue>> {
        Ok(vec![ScalarValue::LargeBinary(Some(self.saved()?))])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> EngineResult<()> {
        let states = states[0].as_binary::<i64>().iter().flatten();
        self.waiting.extend(states.map(<[u8]>::to_vec));
        Ok(())
    }

    fn evaluate(&mut self) -> EngineResult<ScalarValue> {
        Ok(ScalarValue::BinaryView(self.merged()?.finish()?))
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.fold.size() + self.waiting.iter().map(Vec::len).sum::<usize>()
    }
}

//! The functions that queries call.

mod arguments;
mod describe;
mod fold;
mod predict;
mod search;
mod tally;

use datafusion::execution::FunctionRegistry;

pub(crate) use arguments::bytes;
pub(crate) use predict::Predict;
pub(crate) use search::Search;
pub(crate) use tally::{Count, Counted};

use crate::error::Result;

/// Adds the functions to a `SessionContext` or a `SessionState`.
///
/// | Function | Gives |
/// |---|---|
/// | `kfind_estimate(columns… [, options])` | A model, with k found |
/// | `kfind_fit(k, columns… [, options])` | A model of k clusters |
/// | `kfind_estimate_weighted(weight, …)`, `kfind_fit_weighted(k, weight, …)` | The same, with weights |
/// | `kfind_predict(model, columns…)` | A row's cluster |
/// | `kfind_describe(model)` | A struct of `k`, `inertia`, `weights`, `centroids` and `report` |
///
/// It also adds `kfind_tally` and `kfind_tally_weighted`, which a [`Job`](crate::Job) calls.
///
/// # Errors
/// If the registry takes no functions.
pub fn register(registry: &mut dyn FunctionRegistry) -> Result<()> {
    for is_weighted in [false, true] {
        for takes_k in [false, true] {
            registry.register_udaf(Search::function(takes_k, is_weighted).into())?;
        }
        registry.register_udaf(Count::function(is_weighted).into())?;
    }
    registry.register_udf(Predict::function().into())?;
    registry.register_udf(describe::Describe::function().into())?;
    Ok(())
}

//! Wrappers that change what any clusterer or estimator sees.

//! The gap statistic.

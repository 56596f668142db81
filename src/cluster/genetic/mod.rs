//! A genetic search for centres.

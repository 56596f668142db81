//! The sweep over k.

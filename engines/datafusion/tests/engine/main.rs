//! The crate as its users meet it. One binary, because each takes long to link.

mod cluster;
mod command;
mod job;
mod sql;
mod support;

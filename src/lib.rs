//! Hnefi, a tafl engine.
//!
//! The stable interface is the `hnefi` program: its flags, protocols and file formats. These
//! modules are visible only so that the binary, tests and benchmarks can reach them.

#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod engine;
mod install;
#[doc(hidden)]
pub mod net;
#[doc(hidden)]
pub mod notation;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod records;
#[doc(hidden)]
pub mod referee;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod selfplay;
#[doc(hidden)]
pub mod web;

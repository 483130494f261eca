//! The things that can answer a query.

pub(super) mod heuristic;
pub mod native;
pub mod onnxruntime;
mod padded;
pub(super) mod rten;
pub(super) mod standin;

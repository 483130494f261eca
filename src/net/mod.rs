//! The neural network: its input, its file, the runtimes that evaluate it, and a cache.
//!
//! The search sees only [`Query`] and [`Evaluator`].

mod backend;
mod builtin;
mod cache;
pub mod check;
mod embedded;
mod evaluator;
mod heuristic;
mod model;
pub mod onnx;
pub mod onnxruntime;
pub mod planes;
mod remote;
mod standin;

pub use backend::{Backend, Network, NetworkOptions};
pub use cache::Cache;
pub use embedded::Embedded;
pub use evaluator::{Answer, Evaluator, Query};
pub use model::{Model, Precision};
pub use standin::StandIn;

//! The neural network: its input, its file, the backends that evaluate it, and a cache.
//!
//! The search sees only [`Query`] and [`Evaluator`].

mod backends;
mod cache;
pub mod check;
pub mod device;
mod embedded;
mod evaluator;
mod model;
mod network;
pub mod onnx;
pub mod planes;
mod prefetch;

pub use backends::standin::StandIn;
pub use backends::{native, onnxruntime};
pub use cache::Cache;
pub use embedded::Embedded;
pub use evaluator::{Answer, Evaluator, Query};
pub use model::{Model, Precision};
pub use network::{Backend, Network, NetworkOptions, Spare};
pub(crate) use prefetch::prefetch;

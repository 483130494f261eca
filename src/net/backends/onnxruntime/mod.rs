//! ONNX Runtime, loaded while the program runs.

pub(in crate::net) mod cpu;
mod cuda;
mod driver;
pub(in crate::net) mod gpu;
pub mod install;
mod library;
mod packed;
mod session;
mod webgpu;
mod wheels;

pub use driver::Card;
pub use library::{Library, data_folder};
pub use wheels::Flavour;

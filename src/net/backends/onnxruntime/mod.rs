//! ONNX Runtime, loaded while the program runs.

pub(in crate::net) mod cpu;
mod cuda;
mod driver;
pub mod folders;
pub(in crate::net) mod gpu;
mod library;
mod packed;
mod session;
mod webgpu;

pub use driver::{Card, Version};
pub use library::Library;

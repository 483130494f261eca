//! The neural network.

pub mod planes;

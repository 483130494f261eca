//! Self-play: the games that the trainer learns from.

pub mod data;

//! `hnefi match` from the outside, with `examples/scripted_engine.rs` as its engines.

mod arena;
mod faults;
mod playing;
mod records;
mod speed;

//! Training records, and the batches made from them.

pub mod record;

pub use record::{EXTENSION, End, GameFile, GameRecord, Ply, PlyKind};

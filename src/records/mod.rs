//! Whole games: OpenTafl's `.otg`, and plain lists of moves. `docs/game-files.md` has the formats.

mod read;
mod tags;
#[cfg(test)]
mod tests;
mod words;
mod write;

pub use read::{Reading, parse, read, read_all};
pub use tags::descriptive_tags;
pub use words::parse_record;
pub use write::{result_tag, save, write_annotated, write_list, write_otg};

/// The version of what we add to a game file: the three `hnefi-` tags.
const VERSION: &str = "1";

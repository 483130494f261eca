//! Game files: one tree, a small reader for each format, and a writer. `docs/game-files.md` has the formats.
//!
//! `source` cuts a text into its games. Each reader fills a `Draft` with what is written, and `check`
//! plays that out under the rules. Text that might have been a move is read or is a fault: it is never
//! passed over.

mod challenge;
mod check;
mod draft;
mod list;
mod notes;
mod pieces;
mod record;
mod result;
mod site;
mod source;
mod table;
mod tags;
#[cfg(test)]
mod tests;
mod tree;
mod words;
mod write;

pub use check::Reading;
pub use list::play_line;
pub use notes::{Judgement, Mark, Notes, Slip};
pub use record::Record;
pub use source::{Source, only_game, parse, split, split_table};
pub use tree::{NodeId, ROOT, Tree};
pub use words::parse_record;
pub use write::{is_otg, save, write_list, write_otg};

/// The version of what we add to a game file: the three `hnefi-` tags.
const VERSION: &str = "1";

//! hnefatafl.org's boards, and its spelling of squares, which shows the board's size.

use anyhow::{Context, Result};

use crate::rules::{Dialect, Rules, Square};

pub const NAME: &str = "hnefatafl.org";
pub const SIZES: [usize; 3] = [11, 13, 7];

pub fn rules(size: usize) -> Result<Rules> {
    Rules::presets()
        .find(|rules| rules.dialect == Dialect::HnefataflOrg && rules.size() == size)
        .with_context(|| format!("{NAME} has no game on a board of {size}x{size}"))
}

/// `0d1` on 7x7, `D1` on 13x13, and otherwise `d1`.
pub fn spell(square: Square, size: usize) -> String {
    match size {
        7 => format!("0{square}"),
        13 => square.to_string().to_uppercase(),
        _ => square.to_string(),
    }
}

/// The size of the board that a text's first square is spelled for.
pub fn size_spelled(text: &str) -> usize {
    match text.chars().next() {
        Some('0') => 7,
        Some('A'..='Z') => 13,
        _ => 11,
    }
}

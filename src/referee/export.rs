//! The games of a match as `.otg` files.

use std::path::Path;

use anyhow::{Context, Result};

use super::Ledger;
use crate::notation::text;
use crate::records;

/// Writes one file for each game that is not void, as `PAIR-ATTACKERS-DEFENDERS.otg`.
pub fn export_games(ledger: &Ledger, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    let names = file_names(ledger.settings().engines.iter().map(|engine| engine.name.as_str()));
    for entry in ledger.entries().iter().filter(|entry| entry.game.void.is_none()) {
        let (slot, otg) = (entry.slot, records::write_otg(&entry.game.to_record(&ledger.rules)?));
        let name =
            format!("{:04}-{}-{}.otg", slot.pair, names[slot.attackers], names[slot.defenders]);
        text::write_atomically(&folder.join(name), otg.as_bytes())?;
    }
    Ok(())
}

/// Engines' names as any file system takes them, numbered if that would make two alike.
fn file_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' };
    let names: Vec<String> = names.map(|name| name.chars().take(40).map(safe).collect()).collect();
    let is_shared = |name: &str| names.iter().filter(|n| n.eq_ignore_ascii_case(name)).count() > 1;
    let number = |(name, number): (&String, usize)| match is_shared(name) {
        true => format!("{name}+{number}"),
        false => name.clone(),
    };
    names.iter().zip(1..).map(number).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_neither_leave_the_folder_nor_collide() {
        assert_eq!(file_names(["../a", "b c", "B:c"].into_iter()), [".._a", "b_c+2", "B_c+3"]);
    }
}

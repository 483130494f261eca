//! A review in words.

use std::fmt::{self, Display, Formatter};

use super::{Review, Verdict};
use crate::records::Mark;

fn percent(chance: f32) -> String {
    format!("{}%", super::percent(chance))
}

impl Verdict {
    fn marked(&self) -> String {
        format!("{}{}", self.mv, self.mark.map_or("", Mark::sign))
    }
}

impl Display for Review {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, " ply  side       move       attackers  best     lost")?;
        for verdict in &self.moves {
            let Verdict { ply, side, best, .. } = verdict;
            let (mv, after) = (verdict.marked(), percent(verdict.after));
            let lost = if *best == verdict.mv { String::new() } else { percent(verdict.lost) };
            let row = format!("{ply:4}  {side:9}  {mv:9}  {after:>9}  {best:7}  {lost:>4}");
            writeln!(f, "{}", row.trim_end())?;
        }
        writeln!(
            f,
            "\n{}",
            self.ending.as_deref().unwrap_or("The game is not over on the board.")
        )?;
        writeln!(
            f,
            "\nTurning points{}",
            if self.turning_points.is_empty() { ": none" } else { "" }
        )?;
        for verdict in self.turning_points.iter().map(|ply| &self.moves[ply - 1]) {
            let Verdict { ply, line, .. } = verdict;
            let (mv, before, after) =
                (verdict.marked(), percent(verdict.before), percent(verdict.after));
            writeln!(
                f,
                "  ply {ply}, {mv}: attackers from {before} to {after}. Better was {line}"
            )?;
        }
        Ok(())
    }
}

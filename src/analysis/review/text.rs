//! A review in words.

use std::fmt::{self, Display, Formatter};

use super::{Puzzle, Review, Verdict};
use crate::records::Mark;

fn percent(chance: f32) -> String {
    format!("{}%", super::percent(chance))
}

impl Verdict {
    fn marked(&self) -> String {
        format!("{}{}", self.mv, self.mark.map_or_default(Mark::sign))
    }
}

impl Display for Puzzle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Puzzle { ply, position, plies, line } = self;
        write!(f, "ply {ply}: {position}; win in {plies}: {line}")
    }
}

impl Display for Review {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, " ply  side       move       attackers  best     lost")?;
        for verdict in &self.moves {
            let Verdict { ply, side, best, .. } = verdict;
            let (mv, after) = (verdict.marked(), percent(verdict.after));
            let lost = if *best == verdict.mv { String::new() } else { percent(verdict.lost) };
            let win = verdict.missed_win.map_or_default(|n| format!("missed a win in {n}"));
            let row = format!("{ply:4}  {side:9}  {mv:9}  {after:>9}  {best:7}  {lost:>4}  {win}");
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
        for verdict in self.moves.iter().filter(|it| self.turning_points.contains(&it.ply)) {
            let Verdict { ply, line, .. } = verdict;
            let (mv, before, after) =
                (verdict.marked(), percent(verdict.before), percent(verdict.after));
            writeln!(
                f,
                "  ply {ply}, {mv}: attackers from {before} to {after}. Better was {line}"
            )?;
        }
        let [attackers, defenders] = [self.accuracy.attackers, self.accuracy.defenders]
            .map(|accuracy| accuracy.map_or("none".into(), percent));
        writeln!(f, "\nAccuracy: attackers {attackers}, defenders {defenders}")?;
        if let Some(puzzles) = &self.puzzles {
            writeln!(f, "\nPuzzles{}", if puzzles.is_empty() { ": none" } else { "" })?;
            puzzles.iter().try_for_each(|puzzle| writeln!(f, "  {puzzle}"))?;
        }
        Ok(())
    }
}

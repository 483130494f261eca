//! A review in words.

use std::fmt::{self, Display, Formatter};

use super::{Mark, Review, Verdict};

impl Mark {
    fn sign(self) -> &'static str {
        match self {
            Mark::Inaccuracy => "?!",
            Mark::Mistake => "?",
            Mark::Blunder => "??",
        }
    }
}

fn percent(chance: f32) -> String {
    format!("{:.0}%", 100.0 * chance)
}

impl Verdict {
    fn marked(&self) -> String {
        format!("{}{}", self.mv, self.mark.map_or("", Mark::sign))
    }

    /// For an annotated game.
    pub fn comment(&self) -> String {
        let chances = format!("Attackers {}", percent(self.after));
        self.mark.map_or(chances.clone(), |mark| {
            format!(
                "{chances}. {mark:?}, which lost {}. Better was {}",
                percent(self.lost),
                self.line
            )
        })
    }
}

impl Review {
    pub fn comments(&self) -> Vec<String> {
        self.moves.iter().map(Verdict::comment).collect()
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

//! News of a running match, on standard error: a bar on a terminal, and otherwise a line a game.

use std::io::Write;

use indicatif::{ProgressBar, ProgressStyle};

use super::Ledger;
use super::ledger::Entry;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(done: usize, total: usize) -> Progress {
        let style =
            ProgressStyle::with_template("{bar:30} {pos}/{len} games, {eta} left  {wide_msg}");
        let bar = ProgressBar::new(total as u64).with_position(done as u64);
        bar.set_style(style.expect("the template is valid"));
        bar.reset_eta();
        bar.tick();
        Progress(bar)
    }

    /// Tells of the ledger's newest game.
    pub fn advance(&self, ledger: &Ledger) {
        let Some(Entry { slot, game, .. }) = ledger.entries().last() else { return };
        let bar = &self.0;
        bar.inc(u64::from(ledger.next_attempt(*slot).is_none()));
        let first = &ledger.settings().engines[slot.pairing().0].name;
        let counts = ledger.counts(slot.pairing());
        let score = counts.score().map(|score| format!("{first} scores {score:.3}"));
        let llr = ledger.sprt().map(|sprt| format!("LLR {:.2}", sprt.llr));
        let standing: Vec<String> = score.into_iter().chain(llr).collect();
        bar.set_message(standing.join(", "));

        let void = game.void.as_ref().map(|why| format!("void: {why}"));
        let trouble: Vec<&String> =
            game.detail.iter().chain(&void).chain(&game.disagreements).collect();
        if bar.is_hidden() || !trouble.is_empty() {
            let (done, total) = (bar.position(), bar.length().unwrap_or_default());
            let mut line = format!("[{done}/{total}] {game}");
            line.extend(trouble.into_iter().chain(&standing).map(|note| format!("; {note}")));
            // A closed standard error is no reason to stop a match.
            let _ = bar.suspend(|| writeln!(std::io::stderr(), "{line}"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

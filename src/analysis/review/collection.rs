//! The games in a file of any kind, a match's record included.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::records::{self, Reading, Source};
use crate::referee::{self, Ledger};
use crate::rules::Rules;

/// Never empty. A game is not read until it is asked for.
pub enum Collection<'a> {
    Texts(Vec<Source<'a>>),
    Match(Box<Ledger>),
}

impl<'a> Collection<'a> {
    pub fn open(text: &'a str) -> Result<Collection<'a>> {
        let Some(ledger) = referee::parse_record(text).transpose()? else {
            return records::split(text).map(Collection::Texts);
        };
        ensure!(ledger.count() > 0, "the match has no games yet");
        Ok(Collection::Match(Box::new(ledger)))
    }

    pub fn count(&self) -> usize {
        match self {
            Collection::Texts(sources) => sources.len(),
            Collection::Match(ledger) => ledger.count(),
        }
    }

    /// `index` is below the count. `rules` serve where the file names none.
    pub fn read(&self, index: usize, rules: &Arc<Rules>) -> Result<Reading> {
        match self {
            Collection::Texts(sources) => sources[index].read(rules),
            Collection::Match(ledger) => Ok(Reading { record: ledger.record(index)?, fault: None }),
        }
    }

    /// Whether one `.otg` file would hold all that this does.
    pub fn fits_otg(&self) -> bool {
        matches!(self, Collection::Texts(sources) if sources.len() == 1 && sources[0].fits_otg())
    }
}

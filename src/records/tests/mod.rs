//! Game files as people have them.

mod formats;
mod lists;
mod writing;

use std::sync::Arc;

use super::{Record, only_game};
use crate::notation::join;
use crate::rules::Rules;

fn read_under(rules: &str, text: &str) -> anyhow::Result<Record> {
    only_game(text)?.read(&Arc::new(Rules::named(rules).unwrap()))?.whole()
}

fn read(text: &str) -> Record {
    read_under("copenhagen", text).unwrap_or_else(|error| panic!("{error:#} in {text}"))
}

fn moves(text: &str) -> String {
    join(read(text).tree().main_moves())
}

fn fault(text: &str) -> String {
    format!("{:#}", read_under("copenhagen", text).expect_err(text))
}

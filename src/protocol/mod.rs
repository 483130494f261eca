//! The protocols, one small adapter each. Their manuals are in `protocol/`.

pub mod analyze;
mod console;
mod gtp;
mod guest;
pub mod lobby;
pub mod opentafl;
mod socket;
pub mod tablut;
mod uci;

pub use console::Console;

use crate::engine::Engine;
use crate::notation::number;
use crate::rules::Side;

/// Answers commands until the input ends, the output breaks, or one says to quit. The protocol is
/// UCI if the first line is `uci`, and otherwise GTP.
pub fn serve(engine: &mut Engine, console: &mut Console) {
    while console.peek().is_some_and(|line| line.text().is_ok_and(|text| text.is_empty())) {
        console.read();
    }
    if console
        .peek()
        .is_some_and(|line| line.text().is_ok_and(|text| text.eq_ignore_ascii_case("uci")))
    {
        uci::serve(engine, console);
    } else {
        gtp::serve(engine, console);
    }
}

/// The first word, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// A path as typed, perhaps in quotes.
fn path(text: &str) -> &std::path::Path {
    let quoted = text.strip_circumfix('"', '"');
    std::path::Path::new(quoted.unwrap_or(text))
}

/// What names the network when no file does.
const EMBEDDED: &str = "<embedded>";

fn network_file(text: &str) -> Option<std::path::PathBuf> {
    (text != EMBEDDED).then(|| path(text).to_owned())
}

fn network_name(options: &crate::net::NetworkOptions) -> String {
    options.file.as_ref().map_or(EMBEDDED.into(), |file| file.display().to_string())
}

/// HTP's name for a side.
fn role(side: Side) -> &'static str {
    if side == Side::Attackers { "attacker" } else { "defender" }
}

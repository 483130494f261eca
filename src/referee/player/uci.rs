//! Drives an engine over UCI, as TaflZero speaks it or with the standard's clocks and new games.

use anyhow::{Context, anyhow};

use super::{Clocks, Fault, Link, Opinion, Player, Reply, number_after};
use crate::notation::{fen, join};
use crate::referee::Limit;
use crate::referee::record::{Ending, Identity};
use crate::rules::{BySide, Game, Rules};

/// An engine that lists more options than this is not heard out.
const MAX_OPTIONS: usize = 1000;

struct Uci {
    link: Link,
    /// TaflZero knows neither `ucinewgame` nor clocks.
    is_taflzero: bool,
}

pub(super) fn start(link: Link, rules: &Rules) -> Result<(Box<dyn Player>, Identity), Fault> {
    let mut uci = Uci { link, is_taflzero: false };
    let mut greeting = Greeting::default();
    uci.exchange("uci", "uciok", |line| greeting.hear(line))?;
    // TaflZero lists its options after `uciok`.
    uci.exchange("isready", "readyok", |line| greeting.hear(line))?;
    uci.is_taflzero = greeting.identity.id.to_lowercase().starts_with("taflzero");

    let needs_variant = greeting.option("Variant").is_some() || *rules != Rules::copenhagen();
    let variant = needs_variant.then(|| ("Variant".to_owned(), rules.name.clone()));
    for (name, value) in variant.into_iter().chain(uci.link.spec.options.clone()) {
        let name = greeting.option(&name).with_context(|| {
            format!("it has no option {name}; it offers: {}", greeting.options.join(", "))
        })?;
        uci.link.process.send(&format!("setoption name {name} value {value}"));
        // UCI has no way to refuse a value, so complaints are recognised by their first words.
        let mut complaint = None;
        uci.exchange("isready", "readyok", |line| {
            greeting.hear(line);
            complaint = complaint.take().or(is_complaint(line).then(|| line.to_owned()));
        })?;
        if let Some(complaint) = complaint {
            return Err(anyhow!("it refused {value} for {name}: {complaint}").into());
        }
    }
    uci.link.end_start_up();
    Ok((Box::new(uci), greeting.identity))
}

fn is_complaint(line: &str) -> bool {
    const WORDS: [&str; 7] =
        ["cannot", "error", "failed", "invalid", "must", "unknown", "unsupported"];
    let words = line.trim_start_matches("info string ").split([' ', ':']);
    words.take(2).any(|word| WORDS.contains(&word.to_lowercase().as_str()))
}

/// What an engine tells of itself while it starts.
#[derive(Default)]
struct Greeting {
    identity: Identity,
    options: Vec<String>,
}

impl Greeting {
    fn hear(&mut self, line: &str) {
        let device =
            line.strip_prefix("info string device ").or(line.strip_prefix("[NN] Backend: "));
        if let Some(device) = device {
            self.identity.device = Some(device.into());
        } else if let Some(id) = line.strip_prefix("id name ") {
            self.identity.id = id.into();
        } else if let Some(option) = line.strip_prefix("option name ")
            && self.options.len() < MAX_OPTIONS
        {
            self.options.push(option.split(" type ").next().unwrap_or(option).into());
        }
    }

    /// An option's name in the engine's own spelling, on which TaflZero insists.
    fn option(&self, name: &str) -> Option<String> {
        self.options.iter().find(|option| option.eq_ignore_ascii_case(name)).cloned()
    }
}

impl Uci {
    /// Sends a command, and passes on every line before the one that is `end`.
    fn exchange(
        &mut self,
        command: &str,
        end: &str,
        mut hear: impl FnMut(&str),
    ) -> Result<(), Fault> {
        let request = self.link.request(command, None);
        loop {
            match self.link.line(&request)? {
                line if line == end => return Ok(()),
                line => hear(&line),
            }
        }
    }

    fn wait_until_ready(&mut self) -> Result<(), Fault> {
        self.exchange("isready", "readyok", |_| {})
    }

    /// Always the whole game, because a FEN has no history for repetition.
    fn send_position(&self, game: &Game) {
        let mut command = match game.start() {
            start if *start == game.rules().start => "position startpos".to_owned(),
            start => format!("position fen {}", fen::long(start)),
        };
        if !game.moves().is_empty() {
            command += &format!(" moves {}", join(game.moves().iter().map(|mv| format!("{mv:#}"))));
        }
        self.link.process.send(&command);
    }

    fn go(&self, game: &Game, clocks: &Clocks) -> String {
        let ms = |seconds: f64| (seconds * 1000.0).round() as u64;
        let BySide([black, white]) = clocks;
        match self.link.spec.limit {
            Limit::Nodes(nodes) => format!("go nodes {nodes}"),
            Limit::Movetime(seconds) => format!("go movetime {}", ms(seconds)),
            Limit::Clock { .. } if self.is_taflzero => {
                format!("go movetime {}", ms(clocks[game.turn()].share()).max(1))
            }
            Limit::Clock { .. } => format!(
                "go wtime {} btime {} winc {} binc {}",
                ms(white.left()).max(1),
                ms(black.left()).max(1),
                ms(white.increment()),
                ms(black.increment())
            ),
        }
    }
}

impl Player for Uci {
    fn new_game(&mut self, game: &Game) -> Result<(), Fault> {
        // Setting the variant is the one thing that makes TaflZero drop its tree.
        let reset = format!("setoption name Variant value {}", game.rules().name);
        self.link.process.send(if self.is_taflzero { &reset } else { "ucinewgame" });
        self.wait_until_ready()
    }

    fn choose(&mut self, game: &Game, clocks: &Clocks) -> Result<Reply, Fault> {
        // TaflZero aborts on a `go` that does not follow a `position`.
        self.send_position(game);
        self.wait_until_ready()?;
        let request = self.link.request(&self.go(game, clocks), Some(&clocks[game.turn()]));
        let (mut reply, mut complaint) = (Reply::default(), String::new());
        loop {
            let line = self.link.line(&request)?;
            let mut words = line.split_whitespace();
            match (words.next(), words.next()) {
                (Some("bestmove"), None | Some("(none)" | "0000")) => {
                    let detail = format!("it answered '{line}'{complaint}");
                    return Err(Fault::Forfeit(Ending::Refusal, detail));
                }
                (Some("bestmove"), Some(mv)) => {
                    let seconds = request.sent.elapsed().as_secs_f64();
                    return Ok(Reply { text: mv.into(), seconds, ..reply });
                }
                (Some("info"), Some(key)) if key != "string" => read_info(&line, &mut reply),
                _ if is_complaint(&line) => complaint = format!(" after '{line}'"),
                _ => {}
            }
        }
    }

    fn judge(&mut self, game: &Game) -> Result<Option<Opinion>, Fault> {
        self.send_position(game);
        self.link.process.send("result");
        let mut opinion = None;
        self.exchange("isready", "readyok", |line| {
            opinion = opinion.take().or(line.strip_prefix("result ").map(Opinion::parse));
        })?;
        Ok(opinion)
    }
}

/// Takes the nodes and the value of the best line. An engine's own times are not trusted.
fn read_info(line: &str, reply: &mut Reply) {
    let number = |key| number_after(line, key);
    if number("multipv").is_some_and(|rank| rank > 1.0) {
        return;
    }
    let value = number("mate")
        .map(|plies| if plies > 0.0 { 1.0 } else { -1.0 })
        .or(number("winrate").map(|percent| percent / 50.0 - 1.0))
        // The inverse of the curve by which this dialect turns values into centipawns.
        .or(number("cp").map(|cp| ((cp / 111.71464).atan() / 1.5620688).clamp(-1.0, 1.0)));
    reply.value = value.or(reply.value);
    reply.nodes = number("nodes").map(|nodes| nodes as u64).or(reply.nodes);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complaints_are_told_from_acknowledgements() {
        for line in ["cannot load it", "Hash must be a number", "info string Error: no such file"] {
            assert!(is_complaint(line), "{line}");
        }
        for line in ["MultiPV set to 2", "[NN] Loading model: error", "info string device cpu", ""]
        {
            assert!(!is_complaint(line), "{line}");
        }
    }

    #[test]
    fn the_best_lines_last_figures_are_kept() {
        let mut reply = Reply::default();
        let mut read = |line| {
            read_info(line, &mut reply);
            (reply.nodes, reply.value.map(|value| (value * 100.0).round()))
        };
        assert_eq!(read("info score cp 9 winrate 75.0% nodes 8 pv g5h5"), (Some(8), Some(50.0)));
        assert_eq!(read("info multipv 2 score cp -300 nodes 3"), (Some(8), Some(50.0)));
        assert_eq!(read("info depth 3 score cp -111 nodes 64"), (Some(64), Some(-50.0)));
        assert_eq!(read("info score mate -2 winrate 3.0%"), (Some(64), Some(-100.0)));
        assert_eq!(read("info score cp NaN nodes"), (Some(64), Some(-100.0)));
    }
}

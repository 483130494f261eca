//! Drives an engine over the OpenTafl Engine Protocol, with a new process for each game.

use std::time::Instant;

use anyhow::anyhow;

use super::{Clocks, Fault, Link, Opinion, Player, Reply};
use crate::notation::opentafl;
use crate::notation::text::excerpt;
use crate::records;
use crate::referee::Limit;
use crate::referee::process::Stop;
use crate::referee::record::{Ending, Identity};
use crate::rules::{BySide, Dialect, Game, Rules};

struct OpenTafl {
    link: Link,
    stop: Stop,
    /// How many moves of the game the engine knows.
    told: usize,
}

pub(super) fn start(
    mut link: Link,
    rules: &Rules,
    stop: &Stop,
) -> Result<(Box<dyn Player>, Identity), Fault> {
    let spec = &link.spec;
    if matches!(spec.limit, Limit::Nodes(_)) || !spec.options.is_empty() {
        return Err(anyhow!("the OpenTafl protocol has neither nodes nor options").into());
    }
    if rules.dialect != Dialect::Opentafl {
        log::warn!("{} can be told only the nearest OpenTafl rules to {}", spec.name, rules.name);
    }
    greet(&mut link, &Game::new(rules.clone()))?;
    let identity = Identity { id: "an OpenTafl engine".into(), ..Identity::default() };
    Ok((Box::new(OpenTafl { link, stop: stop.clone(), told: 0 }), identity))
}

/// The protocol cannot play an opening, so the game begins where that ends.
fn greet(link: &mut Link, game: &Game) -> Result<(), Fault> {
    let rules = opentafl::write_for_engine(game.rules(), &game.setup());
    let request = link.request(&format!("rules {rules}"), None);
    while !link.line(&request)?.starts_with("hello") {}
    link.end_start_up();
    Ok(())
}

fn board_after(game: &Game, plies: usize) -> String {
    let mut game = game.clone();
    while game.moves().len() > plies {
        game.undo();
    }
    opentafl::write_position(&game.setup())
}

impl Player for OpenTafl {
    fn new_game(&mut self, game: &Game) -> Result<(), Fault> {
        self.link = Link::spawn(&self.link.spec, &self.stop)?;
        self.told = game.moves().len();
        greet(&mut self.link, game)
    }

    fn choose(&mut self, game: &Game, clocks: &Clocks) -> Result<Reply, Fault> {
        let (side, process) = (game.turn(), &self.link.process);
        if let Some(last) = game.moves().get(self.told) {
            process.send(&format!("opponent-move {last} {}", board_after(game, self.told + 1)));
        }
        let clock = &clocks[side];
        let BySide([attackers, defenders]) = clocks.map(|clock| (1000.0 * clock.left()) as u64);
        process.send(&match self.link.spec.limit {
            Limit::Movetime(seconds) => {
                let millis = (1000.0 * seconds) as u64;
                format!("clock {millis}* {millis}* {} 1 1", seconds.ceil())
            }
            _ => format!("clock {attackers} {defenders} 0 0 0"),
        });
        let (request, asked) =
            (self.link.request(&format!("play {side}"), Some(clock)), Instant::now());
        let text = loop {
            let line = self.link.line(&request)?;
            if let Some(text) = line.strip_prefix("move ") {
                break text.trim().to_owned();
            } else if let Some(why) = line.strip_prefix("error -1") {
                return Err(Fault::Forfeit(
                    Ending::Refusal,
                    format!("it gave up:{}", excerpt(why)),
                ));
            }
        };
        let (seconds, mv) = (asked.elapsed().as_secs_f64(), records::parse_record(&text));
        let mut after = game.clone();
        if mv.is_some_and(|mv| after.play(mv).is_ok()) && after.outcome().is_none() {
            self.link.process.send(&format!("move {}", opentafl::write_position(&after.setup())));
        }
        self.told = game.moves().len() + 1;
        Ok(Reply { text: mv.map_or(text, |mv| mv.to_string()), seconds, ..Reply::default() })
    }

    fn judge(&mut self, game: &Game) -> Result<Option<Opinion>, Fault> {
        let code = |winner: Option<_>| winner.map_or(1, |side| 2 + side as usize);
        let code = game.outcome().map_or(0, |outcome| code(outcome.winner));
        self.link.process.send(&format!("finish {code}"));
        Ok(None)
    }
}

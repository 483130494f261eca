//! A bot for a hnefatafl.org server. See `protocol/lobby.md`.
//!
//! It keeps no game of its own: whenever it is asked to move, it asks for the whole game. So a new
//! connection, or a new process, carries on where the last one stopped.

mod link;
mod record;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

pub use link::{Account, Password};
use link::{Failure, Link};
use record::Record;

use super::guest::Guest;
use super::{role, split_word};
use crate::engine::Engine;
use crate::rules::{Move, Side};
use crate::search::Unobserved;

/// Seconds kept back for the way to the server.
const LAG: f64 = 0.5;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// How the bot comes by a game.
pub enum Wish {
    /// Offer one, and take whoever asks. The clock is in seconds.
    Offer { side: Side, size: usize, main: f64, increment: u32, is_rated: bool },
    /// Accept the offer with this number.
    Join(u64),
}

pub struct Plan {
    pub account: Account,
    pub is_new_account: bool,
    pub wish: Wish,
    /// Leave after this many games.
    pub games: u64,
    /// Connections in a row that may fail.
    pub retries: u32,
}

struct Bot<'a> {
    plan: &'a Plan,
    guest: Guest,
    /// Our games in progress, and those that were before the connection dropped.
    active: BTreeSet<u64>,
    unconfirmed: BTreeSet<u64>,
    has_asked_for_game: bool,
    /// The game that we offered, until it begins.
    offer: Option<u64>,
    /// The game and the ply of the move on offer.
    moving_in: Option<(u64, usize)>,
    finished: u64,
    announce: &'a mut dyn FnMut(u64, &str),
}

/// Plays until the plan's games are done. `announce` is told each game's number and result.
pub fn play(engine: Engine, plan: &Plan, announce: &mut dyn FnMut(u64, &str)) -> Result<()> {
    engine.check_ready()?;
    let mut bot = std::mem::ManuallyDrop::new(Bot {
        plan,
        guest: Guest::new(engine, LAG),
        active: BTreeSet::new(),
        unconfirmed: BTreeSet::new(),
        has_asked_for_game: false,
        offer: None,
        moving_in: None,
        finished: 0,
        announce,
    });
    let (mut has_logged_in, mut failures) = (false, 0);
    loop {
        let opened = Link::open(&plan.account, plan.is_new_account && !has_logged_in);
        has_logged_in |= opened.is_ok();
        match opened.and_then(|mut link| bot.converse(&mut link, &mut failures)) {
            Ok(()) => return Ok(()),
            Err(Failure::Dropped(error)) if has_logged_in && failures < plan.retries => {
                log::warn!("{error:#}; connecting again");
                std::thread::sleep(
                    LONGEST_PAUSE.min(Duration::from_millis(250 << failures.min(8))),
                );
                failures += 1;
            }
            Err(Failure::Dropped(error) | Failure::Fatal(error)) => return Err(error),
        }
    }
}

impl Bot<'_> {
    fn converse(&mut self, link: &mut Link<'_>, failures: &mut u32) -> Result<(), Failure> {
        self.unconfirmed.append(&mut self.active);
        (self.has_asked_for_game, self.offer, self.moving_in) = (false, None, None);
        link.send(&format!("software_id hnefi-{}", env!("CARGO_PKG_VERSION")))?;
        // The server names our games in progress before it answers this.
        link.send("ping")?;
        while self.finished < self.plan.games || !self.active.is_empty() {
            let line = link.receive()?;
            *failures *= u32::from(line != "= ping");
            self.hear(link, &line)?;
        }
        Ok(())
    }

    /// Lobby news comes at any time, and what we do not know is passed over.
    fn hear(&mut self, link: &mut Link<'_>, line: &str) -> Result<(), Failure> {
        let (mark, rest) = split_word(line);
        let (name, rest) = split_word(rest);
        let id = |text: &str| {
            let id = split_word(text).0.parse::<u64>();
            id.with_context(|| {
                format!("the server sent '{}', with no game's number", link.quote(line))
            })
        };
        match (mark, name) {
            ("game", _) if rest.starts_with("generate_move") => {
                let id = id(name)?;
                self.unconfirmed.remove(&id);
                self.active.insert(id);
                link.send(&format!("resume_game_json {id}"))?;
            }
            ("=", "ping") => {
                for id in self.unconfirmed.clone() {
                    self.finish(id, "unknown");
                }
                self.ask_for_game(link)?;
            }
            ("=", "new_game") => self.offer = Some(id(rest)?),
            ("=", "challenge_requested") => {
                let id = id(rest)?;
                if self.offer.take_if(|offer| *offer == id).is_some() {
                    self.active.insert(id);
                    link.send(&format!("join_game {id}"))?;
                }
            }
            ("=", "join_game") => {
                if let Wish::Join(id) = self.plan.wish {
                    self.active.insert(id);
                }
            }
            ("=", "resume_game_json") => {
                let record = serde_json::from_str(rest).context("the server's game is not one")?;
                self.take_turn(link, &record)?;
            }
            ("=", "game_over") => {
                self.finish(id(rest)?, &link.quote(split_word(rest).1));
                self.ask_for_game(link)?;
            }
            // A draw is told in no other way.
            ("=", "games_updated") => {
                let news: Value = serde_json::from_str(rest).unwrap_or_default();
                let removed = news["removed"].as_array().into_iter().flatten();
                removed.filter_map(Value::as_u64).for_each(|id| self.finish(id, "no_winner"));
                if !self.has_asked_for_game && self.active.is_empty() {
                    link.send("ping")?;
                }
            }
            ("?", "game") => {
                let Some((id, _)) = self.moving_in.filter(|(id, _)| self.active.contains(id))
                else {
                    return Ok(());
                };
                log::warn!("the server says: {}", link.quote(rest));
                let mv = self.guest.choose_again()?;
                self.send_move(link, id, mv)?;
            }
            ("?", "new_game" | "join_game" | "join_game_pending") => {
                return Err(anyhow!("the server refused {name}: {}", link.quote(rest)).into());
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, id: u64, result: &str) {
        if self.active.remove(&id) | self.unconfirmed.remove(&id) {
            (self.announce)(id, result);
            self.finished += 1;
            self.has_asked_for_game = self.offer.is_some();
        }
    }

    fn ask_for_game(&mut self, link: &mut Link<'_>) -> Result<(), Failure> {
        if self.has_asked_for_game || !self.active.is_empty() || self.finished >= self.plan.games {
            return Ok(());
        }
        self.has_asked_for_game = true;
        match self.plan.wish {
            Wish::Join(id) => link.send(&format!("join_game_pending {id}")),
            Wish::Offer { side, size, main, increment, is_rated } => {
                let clock =
                    json!({"add_seconds": increment, "milliseconds_left": (1000.0 * main) as u64});
                let offer = json!({
                    "role": if side == Side::Attackers { "Attacker" } else { "Defender" },
                    "rated": is_rated,
                    "time_settings": {"Timed": clock},
                    "board_size": size,
                });
                link.send(&format!("new_game {offer}"))
            }
        }
    }

    fn take_turn(&mut self, link: &mut Link<'_>, record: &Record) -> Result<(), Failure> {
        let (asked, rules) = (Instant::now(), record.rules()?);
        if rules != **self.guest.rules() {
            self.guest.begin(rules)?;
        }
        let game =
            record.game(self.guest.rules()).with_context(|| format!("game {}", record.id))?;
        // After a login the server asks for a move in each of our games, whoever is to make it,
        // and it may ask twice for one.
        let (side, place) = (game.turn(), Some((record.id, record.plies())));
        if record.player(side) != self.plan.account.user || place == self.moving_in {
            return Ok(());
        }
        self.guest.set_game(game)?;
        let mv = self.guest.choose(asked, record.allowance(side), &mut Unobserved)?;
        self.moving_in = place;
        self.send_move(link, record.id, mv)
    }

    fn send_move(&self, link: &mut Link<'_>, id: u64, mv: Move) -> Result<(), Failure> {
        let role = role(self.guest.engine.game().turn());
        link.send(&format!("game {id} play {role} {} {}", mv.from(), mv.to()))
    }
}

//! A bot for a hnefatafl.org server. See `protocol/lobby.md`.
//!
//! It keeps no game of its own: whenever it is asked to move, it asks for the whole game. So a new
//! connection, or a new process, carries on where the last one stopped.

mod link;
mod record;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

pub use link::{Account, Password};
use link::{Failure, Link};
use record::Record;

use super::guest::Guest;
use super::{role, split_word};
use crate::engine::{DEFAULT_MOVETIME, Engine};
use crate::notation::site;
use crate::rules::{Move, Side};
use crate::search::Unobserved;

/// Seconds kept back for the way to the server.
const LAG: f64 = 0.5;
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// Seconds after each refused login. The server wants 1, 2, 4 and 8, and would answer a sixth refusal
/// by locking us out for half an hour.
const LOGIN_PAUSES: [u64; 4] = [2, 4, 15, 60];
const LONGEST_LOCKOUT: Duration = Duration::from_secs(31 * 60);
/// Seconds. An offer with so long a clock stands while its maker is away, and others are withdrawn.
const LASTING_CLOCK: f64 = 86_400.0;

/// How the bot comes by a game.
pub enum Wish {
    /// Offer one, and take whoever asks. The clock is in seconds.
    Offer { side: Side, size: usize, main: f64, increment: u32, is_rated: bool },
    /// Accept the offer with this number, and wait so long for its maker to agree.
    Join { id: u64, patience: Duration },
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
    /// The games that we offered, on this connection or an earlier one, until one begins.
    offers: BTreeSet<u64>,
    /// When we first asked to join a game, until it begins; and whether the server has taken note.
    joining_since: Option<Instant>,
    is_challenger: bool,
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
        offers: BTreeSet::new(),
        joining_since: None,
        is_challenger: false,
        moving_in: None,
        finished: 0,
        announce,
    });
    let (mut has_logged_in, mut failures) = (false, 0);
    let mut login_pauses = LOGIN_PAUSES.into_iter();
    loop {
        let opened = Link::open(&plan.account, plan.is_new_account && !has_logged_in);
        if opened.is_ok() {
            (has_logged_in, login_pauses) = (true, LOGIN_PAUSES.into_iter());
        }
        let (error, pause) =
            match opened.and_then(|mut link| bot.converse(&mut link, &mut failures)) {
                Ok(()) => return Ok(()),
                Err(Failure::Fatal(error)) => return Err(error),
                Err(Failure::Refused(error, Some(wait))) => {
                    (error, Some(wait.min(LONGEST_LOCKOUT) + Duration::from_secs(1)))
                }
                Err(Failure::Dropped(error) | Failure::Refused(error, _)) if !has_logged_in => {
                    (error, None)
                }
                Err(Failure::Refused(error, None)) => {
                    (error, login_pauses.next().map(Duration::from_secs))
                }
                Err(Failure::Dropped(error)) => {
                    (error, Some(LONGEST_PAUSE.min(Duration::from_millis(250 << failures.min(8)))))
                }
            };
        let Some(pause) = pause.filter(|_| failures < plan.retries) else { return Err(error) };
        log::warn!("{error:#}; connecting again in {:.1} s", pause.as_secs_f64());
        std::thread::sleep(pause);
        failures += 1;
    }
}

impl Bot<'_> {
    fn converse(&mut self, link: &mut Link<'_>, failures: &mut u32) -> Result<(), Failure> {
        self.unconfirmed.append(&mut self.active);
        let is_lasting =
            matches!(self.plan.wish, Wish::Offer { main, .. } if main >= LASTING_CLOCK);
        self.has_asked_for_game = is_lasting && !self.offers.is_empty();
        (self.moving_in, self.is_challenger) = (None, false);
        link.send(&format!("software_id hnefi-{}", env!("CARGO_PKG_VERSION")))?;
        // The server names our games in progress before it answers this.
        link.send("ping")?;
        while self.finished < self.plan.games || !self.active.is_empty() {
            let line = link.receive()?;
            *failures *= u32::from(line != "= ping");
            self.hear(link, &line)?;
            self.check_patience(link)?;
        }
        Ok(())
    }

    fn check_patience(&mut self, link: &mut Link<'_>) -> Result<(), Failure> {
        self.joining_since.take_if(|_| !self.active.is_empty());
        if let (Wish::Join { id, patience }, Some(since)) = (&self.plan.wish, self.joining_since)
            && since.elapsed() > *patience
        {
            link.send(&format!("leave_game {id}"))?;
            return Err(anyhow!("game {id} did not begin within {} s", patience.as_secs()).into());
        }
        Ok(())
    }

    /// A draw, and the end of an offer or a challenge, are told in no other way than by this news.
    fn hear_games(&mut self, news: &Value) -> Result<()> {
        let removed = news["removed"].as_array().into_iter().flatten();
        let removed: Vec<u64> = removed.filter_map(Value::as_u64).collect();
        if let (Wish::Join { id, .. }, Some(_)) = (&self.plan.wish, self.joining_since) {
            ensure!(!removed.contains(id), "the offer of game {id} was withdrawn");
            let (game, user) = (&news["updated"][id.to_string()], &self.plan.account.user);
            let is_seated = game["attacker"] == *user || game["defender"] == *user;
            let is_declined = self.is_challenger && game.is_object() && !is_seated;
            ensure!(!is_declined, "our challenge in game {id} was declined");
        }
        for id in removed {
            self.has_asked_for_game &= !(self.offers.remove(&id) && self.offers.is_empty());
            self.finish(id, "no_winner");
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
            ("=", "new_game") => _ = self.offers.insert(id(rest)?),
            ("=", "join_game_pending") => self.is_challenger = true,
            ("=", "challenge_requested") => {
                let id = id(rest)?;
                if self.offers.remove(&id) {
                    self.active.insert(id);
                    link.send(&format!("join_game {id}"))?;
                    for other in std::mem::take(&mut self.offers) {
                        link.send(&format!("leave_game {other}"))?;
                    }
                }
            }
            ("=", "join_game") => {
                if let Wish::Join { id, .. } = self.plan.wish {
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
            ("=", "games_updated") => {
                self.hear_games(&serde_json::from_str(rest).unwrap_or_default())?;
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
            self.has_asked_for_game = !self.offers.is_empty();
        }
    }

    fn ask_for_game(&mut self, link: &mut Link<'_>) -> Result<(), Failure> {
        if self.has_asked_for_game || !self.active.is_empty() || self.finished >= self.plan.games {
            return Ok(());
        }
        self.has_asked_for_game = true;
        match self.plan.wish {
            Wish::Join { id, .. } => {
                self.joining_since.get_or_insert_with(Instant::now);
                link.send(&format!("join_game_pending {id}"))
            }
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
        let usual = self.guest.engine.options().movetime.unwrap_or(DEFAULT_MOVETIME);
        let mv = self.guest.choose(asked, record.allowance(side, usual), &mut Unobserved)?;
        self.moving_in = place;
        self.send_move(link, record.id, mv)
    }

    fn send_move(&self, link: &mut Link<'_>, id: u64, mv: Move) -> Result<(), Failure> {
        let role = role(self.guest.engine.game().turn());
        let [from, to] = [mv.from(), mv.to()].map(|it| site::spell(it, self.guest.rules().size()));
        link.send(&format!("game {id} play {role} {from} {to}"))
    }
}

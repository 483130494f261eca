//! The OpenTafl Engine Protocol. See `protocol/opentafl.md`.

use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::guest::Guest;
use super::{Console, number, split_word};
use crate::engine::{Engine, EngineOptions, MAX_SECONDS};
use crate::notation::opentafl::parse_position;
use crate::notation::{parse_rules, parse_side};
use crate::records;
use crate::rules::{BySide, Piece, Side};
use crate::search::{Allowance, Clock, Observer, TimeControl};

/// The host is a Java program that reads its engines by polling.
const LAG: f64 = 0.1;
/// Seconds. A clock that gains less than this on ours has no increment: the host began it late.
const LEAST_INCREMENT: f64 = 0.25;
const MAX_LINES: usize = 100;

/// One side's time, in seconds, as the host last told it.
#[derive(Clone, Copy)]
struct Time {
    left: f64,
    is_overtime: bool,
    /// Zero if there is no overtime to come.
    period: f64,
}

struct Session<'a> {
    console: &'a mut Console,
    options: EngineOptions,
    guest: Option<Guest>,
    times: Option<BySide<Time>>,
    /// What our clock should show next, but for the increment that the host never tells.
    expected: Option<f64>,
    was_refused: bool,
    /// Whether the last board had no king, as when a replay is stepped to its end.
    is_king_taken: bool,
}

struct Listener<'a> {
    console: &'a mut Console,
    lines: usize,
}

impl Observer for Listener<'_> {
    fn should_stop(&mut self) -> bool {
        let is_end =
            |text: &str| ["finish", "goodbye"].contains(&split_word(without_dumps(text)).0);
        self.console.is_abandoned()
            || self.console.arrived().iter().any(|line| is_end(line.start()))
    }

    fn candidates(&self) -> usize {
        self.lines
    }
}

/// The host asks for a `dump` of our search with no line end, so its next message follows on.
fn without_dumps(mut line: &str) -> &str {
    while let Some(rest) = line.strip_prefix("dump") {
        line = rest.trim_start_matches(|c: char| c.is_ascii_digit() || " -".contains(c));
    }
    line
}

/// Plays until the host says goodbye. A fault is told to the host, and then returned.
pub fn serve(options: EngineOptions, console: &mut Console) -> Result<()> {
    // The host waits only seconds for this, so it comes before any network is loaded.
    console.send("hello");
    let mut session = Session {
        console,
        options,
        guest: None,
        times: None,
        expected: None,
        was_refused: false,
        is_king_taken: false,
    };
    let result = session.converse();
    if let Err(error) = &result {
        let text = format!("{error:#}").replace(|c: char| !matches!(c, ' '..='~'), "?");
        session.console.send(&format!("error -1 {text}"));
    }
    std::mem::forget(session.guest);
    result
}

impl Session<'_> {
    fn converse(&mut self) -> Result<()> {
        let mut is_playing = false;
        while let Some(line) = self.console.read() {
            let (name, rest) = split_word(without_dumps(line.text()?));
            match name {
                "goodbye" => return Ok(()),
                "finish" => is_playing = false,
                _ => {
                    is_playing |= name == "play";
                    self.run(name, rest, line.asked).with_context(|| format!("in '{name}'"))?;
                }
            }
        }
        if is_playing { bail!("the host went away during the game") } else { Ok(()) }
    }

    fn guest(&mut self) -> Result<&mut Guest> {
        self.guest.as_mut().context("no rules have been given")
    }

    fn run(&mut self, name: &str, rest: &str, asked: Instant) -> Result<()> {
        match name {
            "rules" => self.set_rules(rest)?,
            // This can come late, after the opponent's reply.
            "move" if self.guest()?.offered().is_some() => self.see(rest, None)?,
            "move" | "" => {}
            "opponent-move" => {
                // The list may hold old moves too, so only its last is of any use.
                let (moves, board) = split_word(rest);
                self.see(board, moves.rsplit('|').next())?;
            }
            "position" => self.see(rest, None)?,
            "side" => self.guest()?.set_turn(parse_side(rest)?)?,
            "clock" => self.times = Some(parse_clock(rest)?),
            "error" => self.was_refused = true,
            "play" => self.play(parse_side(rest)?, asked)?,
            "analyze" => self.analyze(rest, asked)?,
            _ => bail!("it is not a message of the OpenTafl Engine Protocol"),
        }
        Ok(())
    }

    fn set_rules(&mut self, text: &str) -> Result<()> {
        let rules = parse_rules(text)?;
        (self.times, self.expected) = (None, None);
        (self.was_refused, self.is_king_taken) = (false, false);
        if let Some(guest) = &mut self.guest {
            return guest.begin(rules);
        }
        let engine = Engine::new(self.options.clone(), rules)?;
        engine.check_ready()?;
        self.guest = Some(Guest::new(engine, LAG));
        Ok(())
    }

    fn see(&mut self, record: &str, last: Option<&str>) -> Result<()> {
        let board = parse_position(record, !self.guest()?.engine.game().turn())?;
        self.is_king_taken = board.squares_of(Piece::King).next().is_none();
        if self.is_king_taken {
            return Ok(());
        }
        self.guest()?.see(&board, last.and_then(records::parse_record))
    }

    fn play(&mut self, side: Side, asked: Instant) -> Result<()> {
        ensure!(!self.is_king_taken, "the board has no king");
        let time = self.times.map(|times| times[side]);
        let increment =
            time.zip(self.expected).map_or(0.0, |(time, expected)| time.left - expected);
        let guest = self.guest.as_mut().context("no rules have been given")?;
        guest.set_turn(side)?;
        let mv = if std::mem::take(&mut self.was_refused) && guest.offered().is_some() {
            guest.choose_again()?
        } else {
            let allowance = time.map(|time| time.allowance(increment));
            guest.choose(asked, allowance, &mut Listener { console: self.console, lines: 1 })?
        };
        self.console.send(&format!("move {mv}"));
        self.expected = time.map(|time| time.left - asked.elapsed().as_secs_f64());
        Ok(())
    }

    fn analyze(&mut self, text: &str, asked: Instant) -> Result<()> {
        let (count, seconds) = split_word(text);
        let lines = number("the count", count, 1..=usize::MAX)?.min(MAX_LINES);
        let seconds = number("the time", seconds, 0.0..=MAX_SECONDS)?;
        let guest = self.guest.as_mut().context("no rules have been given")?;
        let taken = self.is_king_taken.then(|| "attackers king_captured".into());
        if let Some(outcome) = taken.or(guest.engine.game().outcome().map(|it| it.to_string())) {
            self.console.send(&format!("status The game is over ({outcome})"));
            return Ok(());
        }
        let sign = if guest.engine.game().turn() == Side::Attackers { 1000.0 } else { -1000.0 };
        let mut listener = Listener { console: self.console, lines };
        let found = guest.analyse(asked, seconds, &mut listener)?.candidates;
        let lines = found.iter().map(|candidate| {
            let moves: Vec<String> = candidate.line.iter().map(ToString::to_string).collect();
            format!(" {} {}", moves.join("|"), (sign * candidate.value).round() as i32)
        });
        self.console.send(&format!("analysis {}{}", found.len(), lines.collect::<String>()));
        Ok(())
    }
}

impl Time {
    fn allowance(self, increment: f64) -> Allowance {
        let Time { left: main, period, .. } = self;
        let increment = if increment < LEAST_INCREMENT { 0.0 } else { increment };
        match self.is_overtime {
            true => Allowance::fixed(main),
            false if period > 0.0 => Clock::new(TimeControl::Byoyomi { main, period }).allowance(),
            false => Clock::new(TimeControl::fischer(main, increment)).allowance(),
        }
    }
}

/// `ATTACKERS DEFENDERS PERIOD COUNT COUNT`: milliseconds, starred in overtime, then seconds.
fn parse_clock(text: &str) -> Result<BySide<Time>> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let [attackers, defenders, period, attackers_count, defenders_count] = words[..] else {
        bail!("a clock has five numbers");
    };
    let period = number("the period", period, 0.0..=MAX_SECONDS)?;
    let time = |left: &str, count: &str| {
        let millis: f64 = number("a time", left.trim_end_matches('*'), -1e12..=1e11)?;
        let has_periods = number("a count", count, i32::MIN..=i32::MAX)? > 0;
        let period = if has_periods { period } else { 0.0 };
        anyhow::Ok(Time {
            left: millis.max(0.0) / 1000.0,
            is_overtime: left.ends_with('*'),
            period,
        })
    };
    Ok(BySide([time(attackers, attackers_count)?, time(defenders, defenders_count)?]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_clock_leaves_time_in_hand() {
        let allowances =
            |text, increment| parse_clock(text).unwrap().map(|t| t.allowance(increment).seconds).0;
        assert_eq!(allowances("40000 80000 0 0 0", 0.0), [1.0, 2.0]);
        assert_eq!(allowances("40000 80000 0 0 0", 0.02), [1.0, 2.0]);
        assert_eq!(allowances("40000 1000 0 0 0", 3.0), [8.0, 0.5]);
        assert_eq!(allowances("20000 4000* 10 2 1 ", 0.0), [11.0, 4.0]);
        assert_eq!(allowances("-5 4000 10 0 0", 0.0), [0.0, 0.1]);
    }
}

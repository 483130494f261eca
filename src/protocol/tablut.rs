//! An entrant for the Tablut Challenge's server. See `protocol/tablut.md`.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::guest::Guest;
use super::socket::dial;
use crate::engine::Engine;
use crate::rules::{Piece, Setup, Side, Square};
use crate::search::{Allowance, Unobserved};

/// The server looks for a move only once a second, and its limit runs from when it sent the state.
const LAG: f64 = 1.5;
/// A state has under 1,000.
const MAX_MESSAGE_BYTES: usize = 1 << 16;
/// How long to go on trying a server that is not listening yet.
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// The server gives the other player 300 seconds to connect.
const START_PATIENCE: Duration = Duration::from_secs(330);
/// Beyond the time for a move.
const REPLY_PATIENCE: Duration = Duration::from_secs(10);
const NO_STATE: &str = "the server's message is not a state of the game";

pub struct Entry {
    pub side: Side,
    /// For each move.
    pub seconds: f64,
    pub host: String,
    pub port: u16,
    pub name: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Cell {
    Empty,
    Throne,
    White,
    Black,
    King,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Turn {
    White,
    Black,
    WhiteWin,
    BlackWin,
    Draw,
}

#[derive(Deserialize)]
struct State {
    /// Rank 1 first.
    board: [[Cell; 9]; 9],
    turn: Turn,
}

impl State {
    fn setup(&self, turn: Side) -> Setup {
        let mut setup = Setup::empty(9, turn);
        for square in Square::all(9) {
            let piece = match self.board[usize::from(square.rank)][usize::from(square.file)] {
                Cell::Empty | Cell::Throne => None,
                Cell::White => Some(Piece::Defender),
                Cell::Black => Some(Piece::Attacker),
                Cell::King => Some(Piece::King),
            };
            setup.set(square, piece);
        }
        setup
    }
}

fn send(stream: &mut TcpStream, message: &Value) -> Result<()> {
    let text = message.to_string();
    let frame = [&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat();
    stream.write_all(&frame).context("the connection to the server was lost")
}

fn receive(stream: &mut TcpStream, patience: Duration) -> Result<State> {
    let mut fill = |bytes: &mut [u8], patience: Duration, is_begun: bool| {
        stream.set_read_timeout(Some(patience))?;
        stream.read_exact(bytes).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                anyhow!("the server sent nothing for {} s", patience.as_secs())
            }
            _ if is_begun => anyhow!("the server's message was cut short"),
            _ => {
                anyhow!("the server closed the connection with no result, as after a loss on time")
            }
        })
    };
    let mut length = [0; 4];
    fill(&mut length, patience, false)?;
    let length = u32::from_be_bytes(length) as usize;
    ensure!(length <= MAX_MESSAGE_BYTES, "the server's message of {length} bytes is too long");
    let mut bytes = vec![0; length];
    fill(&mut bytes, REPLY_PATIENCE, true)?;
    let state: Value = serde_json::from_slice(&bytes).context(NO_STATE)?;
    let is_brandub = state["board"].as_array().is_some_and(|rows| rows.len() == 7);
    ensure!(!is_brandub, "the server plays Brandub, and this player knows only its Ashton mode");
    serde_json::from_value(state).context(NO_STATE)
}

/// Plays one game, and gives its winner.
pub fn play(engine: Engine, entry: &Entry) -> Result<Option<Side>> {
    engine.check_ready()?;
    let mut guest = std::mem::ManuallyDrop::new(Guest::new(engine, LAG));
    let mut stream = dial(&entry.host, entry.port, CONNECT_PATIENCE)?;
    send(&mut stream, &json!(entry.name))?;
    let mut patience = START_PATIENCE;
    loop {
        let (state, asked) = (receive(&mut stream, patience)?, Instant::now());
        if patience == START_PATIENCE && matches!(state.turn, Turn::Black) {
            log::warn!(
                "Black begins, so the server is in its classic or modern mode; \
                 this player knows only Ashton's rules, and may lose by them"
            );
        }
        patience = Duration::from_secs_f64(entry.seconds) + REPLY_PATIENCE;
        let (turn, colour) = match state.turn {
            Turn::White => (Side::Defenders, "WHITE"),
            Turn::Black => (Side::Attackers, "BLACK"),
            Turn::WhiteWin => return Ok(Some(Side::Defenders)),
            Turn::BlackWin => return Ok(Some(Side::Attackers)),
            Turn::Draw => return Ok(None),
        };
        let board = state.setup(turn);
        guest.see(&board, None)?;
        guest.set_turn(turn)?;
        if turn != entry.side {
            continue;
        }
        // A server that forgives illegal moves sends the same state again.
        let choice = match guest.offered() {
            Some(_) => guest.choose_again(),
            None => guest.choose(asked, Some(Allowance::fixed(entry.seconds)), &mut Unobserved),
        };
        let (from, to) = match choice {
            Ok(mv) => (mv.from(), mv.to()),
            // The server cannot see that we are stuck, and takes no resignation.
            Err(_) if guest.engine.game().legal_moves().is_empty() => {
                (Square::new(0, 0), Square::new(0, 0))
            }
            Err(error) => return Err(error),
        };
        send(
            &mut stream,
            &json!({"from": from.to_string(), "to": to.to_string(), "turn": colour}),
        )?;
    }
}

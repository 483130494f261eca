//! Files of games for training. They hold moves and targets rather than planes, so they outlive a
//! change of the network's inputs.
//!
//! A file is [`MAGIC`], the version and the CRC-32 of the rest (both little-endian `u32`), and then
//! one Protocol Buffers message, [`wire::File`].

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use prost::Message;

use crate::notation::{fen, parse_rules, text};
use crate::rules::{Game, GameResult, Move, Outcome, Rules, Setup, Side};

/// The ending of a file's name, without the dot.
pub const EXTENSION: &str = "games";

const MAGIC: &[u8; 8] = b"HNEFIGAM";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;
/// Probabilities are stored as whole parts of this, and values as whole parts of half of it.
const SCALE: f32 = u16::MAX as f32 - 1.0;
/// How much of the next ply's averaged value each ply keeps: a horizon of about ten plies.
const VALUE_DECAY: f32 = 0.9;

#[derive(Clone, Debug, PartialEq)]
pub struct GameFile {
    /// A name that [`parse_rules`] knows.
    pub rules: String,
    /// What played the games.
    pub network: String,
    pub settings: serde_json::Value,
    pub games: Vec<GameRecord>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GameRecord {
    pub start: Setup,
    pub plies: Vec<Ply>,
    pub end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The last ply ended the game by the rules.
    Finished,
    /// Stopped at the ply cap: a draw for the value head, and no target for moves left.
    Cut,
    /// Decided off the board, as by resignation: the winner, or `None` for a draw.
    Recorded(GameResult),
    /// Only the moves can be learned from.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ply {
    pub mv: Move,
    pub kind: PlyKind,
    /// The search's value for the mover, -1 to 1. Zero where there was no search.
    pub value: f32,
    /// Probabilities of legal moves, which add up to 1. Empty unless the kind is `Full`.
    pub policy: Vec<(Move, f32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
#[repr(i32)]
pub enum PlyKind {
    /// Played only to vary the start; never trained on.
    Opening = 0,
    /// A cheap search, which gives a value but no policy.
    Quick = 1,
    Full = 2,
    /// Imported without a search: the move itself is the policy target.
    Imitated = 3,
}

impl Ply {
    /// A ply with no search behind it.
    pub fn unsearched(mv: Move, kind: PlyKind) -> Ply {
        Ply { mv, kind, value: 0.0, policy: Vec::new() }
    }

    /// Checks the targets against the position before the move.
    fn check(&self, game: &Game) -> Result<()> {
        ensure!(self.value.abs() <= 1.001, "the value {} is not within -1 to 1", self.value);
        if self.kind != PlyKind::Full {
            ensure!(self.policy.is_empty(), "only a full search has a policy");
            return Ok(());
        }
        let mut legal = game.legal_moves();
        for &(mv, share) in &self.policy {
            let place = legal.iter().position(|&other| other == mv);
            legal.swap_remove(place.context("the policy has an illegal or repeated move")?);
            ensure!(share >= 0.0, "the policy gives {mv} a probability of {share}");
        }
        let sum: f32 = self.policy.iter().map(|entry| entry.1).sum();
        ensure!((sum - 1.0).abs() < 0.01, "the policy adds up to {sum}");
        Ok(())
    }
}

impl GameRecord {
    /// For each ply's mover, a decaying average of the search values from there on, which ends in
    /// the result. NaN where the ply had no search.
    pub(crate) fn later_values(&self, outcome: Option<Outcome>) -> Vec<f32> {
        let sign = |side| if side == Side::Attackers { 1.0 } else { -1.0 };
        let mut average = outcome.and_then(|outcome| outcome.winner).map_or(0.0, sign);
        let mut values = vec![f32::NAN; self.plies.len()];
        for (index, ply) in self.plies.iter().enumerate().rev() {
            if matches!(ply.kind, PlyKind::Quick | PlyKind::Full) {
                let mover = sign(self.start.turn) * if index % 2 == 0 { 1.0 } else { -1.0 };
                average = VALUE_DECAY * average + (1.0 - VALUE_DECAY) * mover * ply.value;
                values[index] = mover * average;
            }
        }
        values
    }

    /// Plays the game through, checking every move, every target and the ending.
    pub fn replay(&self, rules: &Arc<Rules>) -> Result<Game> {
        let mut game = Game::from_setup(rules.clone(), self.start.clone())?;
        for (ply, number) in self.plies.iter().zip(1..) {
            let played = ply.check(&game).and_then(|()| game.play(ply.mv));
            played.with_context(|| format!("ply {number}"))?;
        }
        match (game.outcome(), self.end) {
            (None, End::Finished) => bail!("it is marked as finished, but is not over"),
            (Some(outcome), end) if end != End::Finished => {
                bail!("it is over ({outcome}), but is not marked as finished")
            }
            _ => Ok(game),
        }
    }
}

impl GameFile {
    /// Checks the games, then replaces the file in one step.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = self.check().and_then(|()| self.encode());
        text::write_atomically(path, &bytes.with_context(|| path.display().to_string())?)
    }

    /// Reads a file and checks it by replaying every game. Errors name the file.
    pub fn read(path: &Path) -> Result<GameFile> {
        let file = GameFile::read_unchecked(path)?;
        file.check().with_context(|| path.display().to_string())?;
        Ok(file)
    }

    pub(super) fn read_unchecked(path: &Path) -> Result<GameFile> {
        let file = text::read_bytes(path, MAX_BYTES).and_then(|bytes| GameFile::decode(&bytes));
        file.with_context(|| path.display().to_string())
    }

    /// Removes the halves of files that killed writers have left in a folder.
    pub fn sweep(folder: &Path) {
        let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths
            .filter(|path| text::is_abandoned(path, MAGIC))
            .for_each(|it| _ = std::fs::remove_file(it));
    }

    fn check(&self) -> Result<()> {
        let rules = Arc::new(parse_rules(&self.rules)?);
        for (game, number) in self.games.iter().zip(1..) {
            game.replay(&rules).with_context(|| format!("game {number}"))?;
        }
        Ok(())
    }

    fn encode(&self) -> Result<Vec<u8>> {
        let file = wire::File {
            rules: self.rules.clone(),
            network: self.network.clone(),
            settings: self.settings.to_string(),
            games: self.games.iter().map(wire::Game::from).collect(),
        };
        let body = file.encode_to_vec();
        let checksum = crc32fast::hash(&body).to_le_bytes();
        let bytes = [MAGIC.as_slice(), &VERSION.to_le_bytes(), &checksum, &body].concat();
        ensure!(bytes.len() as u64 <= MAX_BYTES, "a file holds at most {} MB", MAX_BYTES >> 20);
        Ok(bytes)
    }

    fn decode(bytes: &[u8]) -> Result<GameFile> {
        let rest = bytes.strip_prefix(MAGIC).context("it is not a file of training games")?;
        let (version, rest) = rest.split_first_chunk().context("it is cut short")?;
        let version = u32::from_le_bytes(*version);
        ensure!(version == VERSION, "it has format {version}, and this release reads {VERSION}");
        let (checksum, body) = rest.split_first_chunk().context("it is cut short")?;
        ensure!(
            crc32fast::hash(body) == u32::from_le_bytes(*checksum),
            "it is damaged: the checksum does not match"
        );
        let file = wire::File::decode(body)?;
        Ok(GameFile {
            rules: file.rules,
            network: file.network,
            settings: serde_json::from_str(&file.settings).context("its settings")?,
            games: file.games.into_iter().map(GameRecord::try_from).collect::<Result<_>>()?,
        })
    }
}

/// The messages on disk. Their tags, and the order of `ENDS`, are part of the format.
mod wire {
    use super::*;

    const ENDS: [End; 6] = [
        End::Unknown,
        End::Finished,
        End::Cut,
        End::Recorded(GameResult::Win(Side::Attackers)),
        End::Recorded(GameResult::Win(Side::Defenders)),
        End::Recorded(GameResult::Draw),
    ];

    #[derive(Message)]
    pub struct File {
        #[prost(string, tag = "1")]
        pub rules: String,
        #[prost(string, tag = "2")]
        pub network: String,
        /// JSON.
        #[prost(string, tag = "3")]
        pub settings: String,
        #[prost(message, repeated, tag = "4")]
        pub games: Vec<Game>,
    }

    #[derive(Message)]
    pub struct Game {
        /// The long FEN.
        #[prost(string, tag = "1")]
        start: String,
        #[prost(message, repeated, tag = "2")]
        turns: Vec<Turn>,
        #[prost(uint32, tag = "3")]
        end: u32,
    }

    #[derive(Message)]
    struct Turn {
        /// [`Move::to_bits`].
        #[prost(uint32, tag = "1")]
        mv: u32,
        #[prost(enumeration = "PlyKind", tag = "2")]
        kind: i32,
        #[prost(sint32, tag = "3")]
        value: i32,
        /// A move in the high half and its probability in the low half. Zeros are left out.
        #[prost(fixed32, repeated, tag = "4")]
        policy: Vec<u32>,
    }

    impl From<&GameRecord> for Game {
        fn from(game: &GameRecord) -> Game {
            let entry = |&(mv, share): &(Move, f32)| {
                let parts = (share * SCALE).round() as u16;
                (parts > 0).then_some(u32::from(mv.to_bits()) << 16 | u32::from(parts))
            };
            let turn = |ply: &Ply| Turn {
                mv: ply.mv.to_bits().into(),
                kind: ply.kind.into(),
                value: (ply.value.clamp(-1.0, 1.0) * SCALE / 2.0).round() as i32,
                policy: ply.policy.iter().filter_map(entry).collect(),
            };
            let end = ENDS.iter().position(|&end| end == game.end).expect("every end is listed");
            Game {
                start: fen::long(&game.start),
                turns: game.plies.iter().map(turn).collect(),
                end: end as u32,
            }
        }
    }

    impl TryFrom<Game> for GameRecord {
        type Error = anyhow::Error;

        fn try_from(game: Game) -> Result<GameRecord> {
            let entry = |&bits: &u32| {
                (Move::from_bits((bits >> 16) as u16), f32::from(bits as u16) / SCALE)
            };
            let ply = |turn: &Turn| {
                Ok(Ply {
                    mv: Move::from_bits(turn.mv.try_into().context("a move is malformed")?),
                    kind: turn.kind.try_into().ok().context("a ply is of an unknown kind")?,
                    value: turn.value as f32 * 2.0 / SCALE,
                    policy: turn.policy.iter().map(entry).collect(),
                })
            };
            Ok(GameRecord {
                start: fen::parse(&game.start)?,
                plies: game.turns.iter().map(ply).collect::<Result<_>>()?,
                end: *ENDS.get(game.end as usize).context("a game has an unknown ending")?,
            })
        }
    }
}

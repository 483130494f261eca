//! A sequence of positions: a game, and beyond it the path of a search.
//!
//! A hash finds the positions that a new one might repeat. They are then compared whole, so no
//! collision can end a game.

use smallvec::SmallVec;

use super::endings::Arrival;
use super::{
    Bitboard, Board, Dialect, Move, MoveList, Outcome, Position, Reason, Repetition, Rules, Setup,
    Side, Square,
};

/// Where repetition is ignored, the count stops soon after this.
const MOST_COUNTED: u8 = 100;
const BUCKETS: usize = 2048;
/// After more plies than this with no capture, looking up each move is quicker than a scan of them.
const LONG_QUIET: u32 = 400;

/// For each side, a random bucket for each square.
static KEYS: [[u16; 1024]; 2] = {
    let (mut keys, mut index, mut state) = ([[0; 1024]; 2], 0, 1u64);
    while index < 2 * 1024 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        keys[index / 1024][index % 1024] = (state >> 40) as u16 % BUCKETS as u16;
        index += 1;
    }
    keys
};

#[derive(Clone, Copy, Debug)]
struct Frame<B> {
    position: Position<B>,
    mv: Option<Move>,
    outcome: Option<Outcome>,
    /// How many frames, ending with this one, could recur: those since the last capture. A position
    /// that no move led to counts only for some referees.
    live: u32,
    occurrences: u8,
    /// Whether any live position would end the game by occurring once more.
    is_near_limit: bool,
    /// The keys of every square that a piece has left or reached, combined. Captures are left out,
    /// since nothing before one can recur.
    hash: u16,
    /// What the hash's bucket held before this frame.
    displaced: u16,
}

impl<B> Frame<B> {
    #[inline(always)]
    fn hash_after(&self, mv: Move) -> u16 {
        let key = |square: Square| KEYS[self.position.turn as usize][square.index(32) % 1024];
        self.hash ^ key(mv.from()) ^ key(mv.to())
    }

    fn without_history(position: Position<B>, outcome: Option<Outcome>) -> Frame<B> {
        Frame {
            position,
            mv: None,
            outcome,
            live: 0,
            occurrences: 0,
            is_near_limit: false,
            hash: 0,
            displaced: 0,
        }
    }
}

/// Those of the last `live` frames that the next move could repeat, newest first: every other one,
/// from four plies back.
#[inline(always)]
fn alternate<B>(frames: &[Frame<B>], live: u32) -> impl Iterator<Item = &Frame<B>> {
    frames[frames.len() - live as usize..].rchunks_exact(2).skip(1).map(|pair| &pair[0])
}

/// Those of the last `live` frames that a bucket's `link` leads to, newest first.
#[inline(always)]
fn chain<B>(frames: &[Frame<B>], live: u32, link: u16) -> impl Iterator<Item = &Frame<B>> {
    let oldest = frames.len() - live as usize;
    let follow =
        move |link: u16| (usize::from(link) > oldest).then(|| &frames[usize::from(link) - 1]);
    std::iter::successors(follow(link), move |frame| follow(frame.displaced))
}

#[derive(Clone, Debug)]
pub struct History<B> {
    board: Board<B>,
    /// Never empty.
    frames: Vec<Frame<B>>,
    /// For each hash, one more than the place of the newest frame that has it, or else zero.
    buckets: [u16; BUCKETS],
    plies_before: usize,
}

impl<B: Bitboard> History<B> {
    /// The caller has checked that the set-up suits the rules.
    pub(super) fn new(rules: &Rules, setup: &Setup) -> History<B> {
        let (board, position) = (Board::new(rules), Position::new(setup));
        let captured = setup.quiet_plies == 0;
        let last = setup.last.map(|square| Arrival { square: B::of(square), captured });
        let mut first = Frame::without_history(position, board.outcome(&position, last, 0));
        if matches!(rules.dialect, Dialect::HnefataflOrg | Dialect::Opentafl) {
            (first.live, first.occurrences) = (1, 1);
        }
        let buckets = std::array::from_fn(|hash| u16::from(hash == 0));
        let mut history =
            History { board, frames: vec![first], buckets, plies_before: setup.plies as usize };
        history.apply_limits();
        history
    }

    #[inline(always)]
    fn top(&self) -> &Frame<B> {
        &self.frames[self.frames.len() - 1]
    }

    #[inline(always)]
    pub fn board(&self) -> &Board<B> {
        &self.board
    }

    #[inline(always)]
    pub fn position(&self) -> &Position<B> {
        &self.top().position
    }

    #[inline(always)]
    pub fn outcome(&self) -> Option<Outcome> {
        self.top().outcome
    }

    /// The moves made since the set-up.
    pub fn depth(&self) -> usize {
        self.frames.len() - 1
    }

    /// The moves made, and those that the set-up says came before.
    pub fn plies(&self) -> usize {
        self.plies_before + self.depth()
    }

    /// The move made `back` plies before the last one.
    pub fn recent_move(&self, back: usize) -> Option<Move> {
        self.frames[self.depth().checked_sub(back)?].mv
    }

    /// How often the position has occurred, this time included.
    pub fn occurrences(&self) -> u8 {
        self.top().occurrences
    }

    /// The squares that the last move emptied by capture.
    pub fn last_captures(&self) -> B {
        let side = self.position().turn;
        match self.frames.as_slice() {
            [.., before, now] => before.position.pieces(side) ^ now.position.pieces(side),
            _ => B::EMPTY,
        }
    }

    /// The plies since a capture, or `None` if there has been none since the set-up.
    pub(super) fn plies_since_capture(&self) -> Option<u32> {
        let live = self.top().live;
        let first = &self.frames[self.frames.len() - live.max(1) as usize];
        let before = &self.frames[self.depth().checked_sub(live as usize)?];
        let side = first.position.turn;
        (first.position.pieces(side) != before.position.pieces(side)).then(|| live - 1)
    }

    /// Replaces `list` with the legal moves; there are none once the game is over.
    pub fn legal_moves(&self, list: &mut MoveList) {
        list.clear();
        if self.outcome().is_none() {
            self.legal_moves_to(self.board.squares, list);
        }
    }

    /// Appends the legal moves that end on one of `targets`. The game must not be over.
    #[inline]
    pub fn legal_moves_to(&self, targets: B, list: &mut MoveList) {
        self.board.moves_between(self.position(), targets, list);
        if self.bans_repeats() {
            let banned = self.banned_moves();
            list.retain(|mv| !banned.contains(mv));
        }
    }

    /// Whether the side to move may make a move between two squares of the board.
    #[inline]
    pub fn is_legal(&self, mv: Move) -> bool {
        self.board.allows(self.position(), mv) && !self.is_banned(mv)
    }

    #[inline(always)]
    fn bans_repeats(&self) -> bool {
        self.board.repetition == Repetition::ForbiddenToDefenders
            && self.position().turn == Side::Defenders
    }

    #[inline]
    pub fn is_banned(&self, mv: Move) -> bool {
        self.bans_repeats() && self.banned_moves().contains(&mv)
    }

    fn live_frames(&self) -> &[Frame<B>] {
        &self.frames[self.frames.len() - self.top().live as usize..]
    }

    /// The defenders' moves that, before any capture, bring back a board with either side to move.
    fn banned_moves(&self) -> SmallVec<Move, 4> {
        let now = self.position();
        let alike = self.live_frames().iter().filter(|f| f.position.attackers == now.attackers);
        let restores = |frame: &Frame<B>| {
            let mv = now.move_toward(&frame.position)?;
            (now.moved(mv) == Position { turn: now.turn, ..frame.position }).then_some(mv)
        };
        alike.filter_map(restores).collect()
    }

    /// The squares on which an attacker's move could make some of the defenders' replies illegal.
    #[inline]
    pub fn banning_squares(&self) -> B {
        if self.board.repetition != Repetition::ForbiddenToDefenders {
            return B::EMPTY;
        }
        let gone =
            self.live_frames().iter().map(|f| f.position.attackers & !self.position().attackers);
        gone.filter(|gone| !gone.has_several()).fold(B::EMPTY, |all, gone| all | gone)
    }

    /// Ends the game if it has reached its limit of plies, or if every move is banned.
    #[inline(never)]
    fn apply_limits(&mut self) {
        let is_open = self.outcome().is_none_or(|outcome| outcome.reason == Reason::NoMoves);
        let outcome = if is_open && self.plies_to_limit() == 0 {
            Some(Outcome { winner: None, reason: Reason::MoveLimit })
        } else if self.outcome().is_none() && self.bans_repeats() && !self.banned_moves().is_empty()
        {
            let mut moves = MoveList::new();
            self.legal_moves(&mut moves);
            Outcome::won(Side::Attackers, Reason::NoMoves).filter(|_| moves.is_empty())
        } else {
            return;
        };
        let top = self.depth();
        self.frames[top].outcome = outcome;
    }

    /// The plies that may yet be played before the game is drawn.
    #[inline]
    pub fn plies_to_limit(&self) -> usize {
        self.board
            .move_limit
            .map_or(usize::MAX, |most| (most as usize).saturating_sub(self.plies()))
    }

    /// Makes a move that must be legal.
    #[inline]
    pub fn push(&mut self, mv: Move) {
        let top = self.top();
        debug_assert!(top.outcome.is_none() && self.is_legal(mv));
        let (position, captured) = self.board.play(&top.position, mv);
        let captured = !captured.is_empty();
        let earlier = if captured { 0 } else { top.live };
        let was_near_limit = top.is_near_limit && !captured;
        let hash = top.hash_after(mv);
        // The frame is finished in place: a copy of one that was just written stalls the processor.
        self.add_frame(position, hash);
        let [before @ .., frame] = &mut self.frames[..] else { unreachable!("one was just added") };
        let occurrences = chain(before, earlier, frame.displaced)
            .find(|other| other.position == frame.position)
            .map_or(1, |other| other.occurrences.min(MOST_COUNTED) + 1);
        let arrival = Arrival { square: B::of(mv.to()), captured };
        frame.outcome = self.board.outcome(&frame.position, Some(arrival), occurrences);
        (frame.mv, frame.live, frame.occurrences) = (Some(mv), earlier + 1, occurrences);
        frame.is_near_limit = was_near_limit || occurrences + 1 >= self.board.repeat_limit;
        if self.board.keeps_count {
            self.apply_limits();
        }
    }

    /// Makes `moves` the ones that follow `depth`, keeping those that are in place already.
    #[inline]
    pub fn follow(&mut self, mut depth: usize, moves: impl Iterator<Item = Move>) {
        let mut moves = moves.peekable();
        while moves
            .next_if(|&mv| self.frames.get(depth + 1).is_some_and(|f| f.mv == Some(mv)))
            .is_some()
        {
            depth += 1;
        }
        self.rewind(depth);
        moves.for_each(|mv| self.push(mv));
    }

    /// Hands the turn over without a move, to see what the other side threatens. Nothing before
    /// the pass counts for repetition.
    pub fn push_pass(&mut self) {
        self.add_frame(self.position().passed(), 0);
    }

    #[inline(always)]
    fn add_frame(&mut self, position: Position<B>, hash: u16) {
        let link = self.frames.len() as u16 + 1;
        let displaced = std::mem::replace(&mut self.buckets[usize::from(hash) % BUCKETS], link);
        self.frames.push(Frame { hash, displaced, ..Frame::without_history(position, None) });
    }

    #[inline(always)]
    pub fn pop(&mut self) {
        self.rewind(self.depth() - 1);
    }

    /// Takes back moves until [`History::depth`] is `depth`.
    #[inline(always)]
    pub fn rewind(&mut self, depth: usize) {
        for frame in self.frames.iter().skip(depth + 1).rev() {
            self.buckets[usize::from(frame.hash) % BUCKETS] = frame.displaced;
        }
        self.frames.truncate(depth + 1);
    }

    /// False when no move can end the game by repetition.
    pub fn near_repetition(&self) -> bool {
        self.top().is_near_limit
    }

    /// False when no position with these defenders and this side to move could end the game by
    /// occurring once more, whatever the attackers' places.
    pub fn near_repetition_of(&self, defenders: B, turn: Side) -> bool {
        let could_end = |frame: &Frame<B>| {
            frame.occurrences + 1 >= self.board.repeat_limit
                && frame.position.turn == turn
                && frame.position.defenders == defenders
        };
        // The answer only saves work, and a long scan would cost more.
        self.near_repetition()
            && (self.top().live > LONG_QUIET || self.live_frames().iter().any(could_end))
    }

    /// The legal moves that lead back to an earlier position, each with the number of times that
    /// it will then have occurred.
    pub fn repeating_moves(&self) -> SmallVec<(Move, u8), 4> {
        if self.top().live > LONG_QUIET {
            return self.repeating_moves_by_hash();
        }
        let now = self.position();
        let other = now.pieces(!now.turn);
        let mut found: SmallVec<(Move, u8), 4> = SmallVec::new();
        for frame in alternate(&self.frames, self.top().live) {
            if frame.position.pieces(!now.turn) != other {
                continue;
            }
            if let Some(mv) = now.move_toward(&frame.position)
                && found.iter().all(|&(newer, _)| newer != mv)
                && self.is_legal(mv)
                && self.board.play(now, mv).0 == frame.position
            {
                found.push((mv, frame.occurrences + 1));
            }
        }
        found
    }

    #[inline(never)]
    fn repeating_moves_by_hash(&self) -> SmallVec<(Move, u8), 4> {
        let (top, mut moves) = (self.top(), MoveList::new());
        self.legal_moves_to(self.board.squares, &mut moves);
        let repeats = |&mv: &Move| {
            let link = self.buckets[usize::from(top.hash_after(mv)) % BUCKETS];
            let mut alike = chain(&self.frames, top.live, link).peekable();
            let next = alike.peek().map(|_| self.board.play(&top.position, mv).0)?;
            alike.find(|frame| frame.position == next).map(|frame| (mv, frame.occurrences + 1))
        };
        moves.iter().filter_map(repeats).collect()
    }

    /// The number of move sequences of exactly `depth` plies. Every move is made and every ending
    /// tested; a finished game has no continuations.
    pub fn perft(&mut self, depth: u32) -> u64 {
        if depth == 0 {
            return 1;
        }
        let mut moves = MoveList::new();
        self.legal_moves(&mut moves);
        let mut leaves = 0;
        for &mv in &moves {
            self.push(mv);
            std::hint::black_box(self.outcome());
            leaves += if depth == 1 { 1 } else { self.perft(depth - 1) };
            self.pop();
        }
        leaves
    }
}

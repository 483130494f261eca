//! Plays a draft out, under the rules that it names or that suit it.

use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::draft::{Claim, Draft};
use super::write::MAX_CAPTURE_MARKS;
use super::{ROOT, Record, Tree, tags};
use crate::notation::{join, opentafl};
use crate::rules::{Dialect, Game, Move, Piece, Reason, Rules, Setup, Square};

/// Fewer plies than this may be legal from another first position by chance.
const TELLING_PLIES: usize = 6;

/// A game, as far as it could be read.
pub struct Reading {
    /// After a fault it has no result, and lacks the moves that follow a wrong one.
    pub record: Record,
    /// The first that was met, with its line and ply.
    pub fault: Option<Error>,
}

impl Reading {
    pub fn whole(self) -> Result<Record> {
        self.fault.map_or(Ok(self.record), Err)
    }
}

/// What one set of rules makes of a draft.
struct Replay {
    start: Game,
    tree: Tree,
    fault: Option<Error>,
    /// The first capture that has no mark, where others have. People do leave some out.
    doubt: Option<Error>,
    /// Whether moves follow an ending on which sites differ.
    is_cut: bool,
}

impl Draft {
    /// `in_force` serve if neither the tags nor the format give the rules.
    pub(super) fn check(mut self, in_force: &Arc<Rules>) -> Result<Reading> {
        let named = self.tags.rules()?;
        let mut replay = match &named {
            Some((rules, usual)) => self.replay(self.first_position(rules, usual)?),
            None => self.replay_unnamed(in_force)?,
        };
        if replay.fault.is_some() || replay.doubt.is_some() {
            let fitting = self.other_rules_that_fit(replay.start.rules());
            let fault = replay.fault.take().or(replay.doubt.take().filter(|_| fitting.is_some()));
            replay.fault = fault.map(|fault| match fitting {
                Some(name) => anyhow!("{fault:#}; the game fits the rules {name}"),
                None => fault,
            });
        }
        let fault = replay.fault.or(self.fault);
        self.tags.retain(|name| !tags::is_defining(name));
        if fault.is_some() {
            self.tags.forget_result();
        }
        let (rules, start) = (replay.start.rules().clone(), replay.start.start().clone());
        Ok(Reading { record: Record { rules, start, tags: self.tags, tree: replay.tree }, fault })
    }

    /// Plays it from a given position, and with no leniency.
    pub(super) fn check_from(self, start: &Game) -> Result<Game> {
        let Replay { tree, fault, .. } = self.replay(start.restarted());
        fault.or(self.fault).map_or(Ok(Record { tree, ..Record::of(start) }.game()), Err)
    }

    fn replay_unnamed(&self, in_force: &Arc<Rules>) -> Result<Replay> {
        let attempt = |rules: &Arc<Rules>| {
            let strict = self.replay(self.first_position(rules, &rules.start)?);
            // Sites differ on repetition, and a bare list does not say where it was played.
            let lenient =
                strict.is_cut.then(|| opentafl::ignoring_repetition(rules).ok()).flatten();
            let lenient =
                lenient.map(|rules| Game::from_setup(rules, strict.start.start().clone()));
            let lenient = lenient.transpose()?.map(|start| self.replay(start));
            anyhow::Ok(lenient.filter(|it| it.plies() > strict.plies()).unwrap_or(strict))
        };
        let likeliest = attempt(self.rules.first().unwrap_or(in_force))?;
        let others = self.rules.iter().skip(1).filter(|_| likeliest.fault.is_some());
        let whole = others.filter_map(|rules| attempt(rules).ok()).find(|it| it.fault.is_none());
        Ok(whole.unwrap_or(likeliest))
    }

    /// Unless a tag says who begins, it is whoever owns the piece that moves first.
    fn first_position(&self, rules: &Arc<Rules>, usual: &Setup) -> Result<Game> {
        let mut start = self.tags.start(usual)?.or(self.start.clone()).unwrap_or(usual.clone());
        let has = |name| self.tags.get(name).is_some();
        let is_told = match self.tags.get("position") {
            Some(position) => position.contains(' '),
            None => has("hnefi-format") || has("hnefi-start") || has("rules"),
        };
        let from = self.tree.main_moves().next().map(|mv| mv.from());
        let piece = from.filter(|from| from.is_within(start.size())).and_then(|it| start.get(it));
        start.turn = piece.filter(|_| !is_told).map_or(start.turn, Piece::side);
        Game::from_setup(rules.clone(), start)
    }

    fn other_rules_that_fit(&self, tried: &Rules) -> Option<String> {
        let is_telling = self.tree.main_moves().count() >= TELLING_PLIES;
        let is_alike = |rules: &Rules| Setup::same_pieces(&rules.start, &tried.start);
        let mut others: Vec<Rules> = Rules::presets().filter(|rules| rules != tried).collect();
        others.retain(|rules| is_telling || is_alike(rules));
        // Those with the game's own first position and first mover are the likeliest, and
        // hnefatafl.org's files would have named it.
        let is_sites = |rules: &Rules| rules.dialect == Dialect::HnefataflOrg;
        let mover = self.first_position(&Arc::new(tried.clone()), &tried.start).ok()?.turn();
        others.sort_by_key(|rules| (!is_alike(rules), is_sites(rules), rules.start.turn != mover));
        others.into_iter().map(Arc::new).find_map(|rules| {
            let replay = self.replay(self.first_position(&rules, &rules.start).ok()?);
            (replay.fault.is_none() && replay.doubt.is_none()).then(|| rules.name.clone())
        })
    }

    fn replay(&self, start: Game) -> Replay {
        let mut game = start.clone();
        let mut replay =
            Replay { start, tree: Tree::default(), fault: None, doubt: None, is_cut: false };
        *replay.tree.notes_mut(ROOT) = self.tree[ROOT].notes.clone();
        let has_marks = self.claims.iter().any(|claim| !claim.captures.is_empty());
        // For each node, its number in the new tree while moves may still be added after it.
        let mut copies = vec![None; self.tree.nodes().len()];
        copies[ROOT] = Some(ROOT);
        for (id, ply) in self.tree.walk() {
            let node = &self.tree[id];
            let (Some(mv), Some(parent)) = (node.mv, copies[node.parent]) else { continue };
            let claim = &self.claims[id - 1];
            let place = || format!("line {}, ply {ply}", claim.line);
            (ply - 1..game.moves().len()).for_each(|_| _ = game.undo());
            let reason = game.outcome().map(|outcome| outcome.reason);
            replay.is_cut |= matches!(reason, Some(Reason::Repetition | Reason::MoveLimit));
            match play(&mut game, mv, claim).and_then(|it| Ok((it, replay.tree.add(parent, mv)?))) {
                Ok((unmarked, copy)) => {
                    *replay.tree.notes_mut(copy) = node.notes.clone();
                    copies[id] = Some(copy);
                    if has_marks && !unmarked.is_empty() && replay.doubt.is_none() {
                        let (unmarked, rules) = (join(unmarked), opentafl::label(game.rules()));
                        let doubt = anyhow!("{mv} captures {unmarked} under {rules}, with no mark");
                        replay.doubt = Some(doubt.context(place()));
                    }
                }
                Err(error) => {
                    replay.fault.get_or_insert_with(|| error.context(place()));
                    // A side line must not take the place of the move that it varies.
                    if replay.tree[parent].children.is_empty() {
                        copies[node.parent] = None;
                    }
                }
            }
        }
        replay
    }
}

impl Replay {
    fn plies(&self) -> usize {
        self.tree.main_moves().count()
    }
}

/// Makes a move, checks what is claimed of it, and gives the captures that might have been marked
/// and are not. Sites leave out the king's, and OpenTafl those of a long shieldwall.
fn play(game: &mut Game, mv: Move, claim: &Claim) -> Result<Vec<Square>> {
    let turn = game.turn();
    ensure!(claim.mover.is_none_or(|mover| mover == turn), "the {turn} are to move");
    game.play(mv).with_context(|| format!("illegal move {mv}"))?;
    let mut taken = game.last_captures();
    if let Some(square) = claim.captures.iter().find(|square| !taken.contains(square)) {
        let rules = opentafl::label(game.rules());
        anyhow::bail!("{mv} is marked as capturing {square}, and under {rules} it does not");
    }
    let is_excused = taken.len() > MAX_CAPTURE_MARKS
        || game.outcome().is_some_and(|outcome| outcome.reason == Reason::KingCaptured);
    taken.retain(|square| !is_excused && !claim.captures.contains(square));
    Ok(taken)
}

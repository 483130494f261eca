//! The proof-number search for one side's win.
//!
//! A position's number is the work that its proof is expected to take: the least of the prover's
//! moves, or the sum of the replies. The network gives the first guesses and the order, and has no say
//! in what counts as proven. The tree has no transpositions, so each proof keeps its own history.

use std::rc::Rc;

use anyhow::Result;

use super::plan::{Line, Plan, Replay, Win};
use crate::net::planes::PlaneSet;
use crate::net::{Evaluator, Query};
use crate::rules::{Bitboard, History, Move};
use crate::search::{Proof, tactics};

/// The prover tries no more moves than this in a position, but for the first.
const WIDTH: usize = 16;
/// The proofs of other replies that are tried against a new one.
const REPLAYS: usize = 3;
/// What a position of a replay counts for, beside one that the network sees.
const REPLAY_WORK: f32 = 0.25;

fn knob(index: usize) -> f32 {
    static KNOBS: std::sync::LazyLock<Vec<f32>> = std::sync::LazyLock::new(|| {
        let text = std::env::var("KNOBS").unwrap_or("1 0.05 4 2 1 0.3 1.3".into());
        text.split(' ').map(|it| it.parse().unwrap()).collect()
    });
    KNOBS[index]
}

/// A move of the prover's.
struct Attempt {
    mv: Move,
    /// What its number is multiplied by, for being unlikely.
    doubt: f32,
    number: f32,
    work: f32,
    defence: Option<Box<Defence>>,
    /// A proof that began with this move in a like position.
    hint: Option<Rc<Plan>>,
}

/// The position after one.
#[derive(Default)]
pub struct Defence {
    open: Vec<Reply>,
    answered: Vec<(Move, Option<Rc<Plan>>)>,
    /// Each different one that has answered a reply, the last to do so last.
    plans: Vec<Rc<Plan>>,
    longest: Line,
}

struct Reply {
    mv: Move,
    number: f32,
    /// How many plans there were when it was last tried against them.
    tried: Option<u16>,
    offence: Offence,
}

/// A position with the prover to move. It has no attempts until the network has seen it.
#[derive(Default)]
pub struct Offence(Vec<Attempt>);

pub enum Step<T> {
    Won(T),
    Failed,
    /// With its new number.
    Open(f32),
}

pub struct Prover<'a, B> {
    pub history: &'a mut History<B>,
    pub evaluator: &'a mut dyn Evaluator,
    pub planes: &'a PlaneSet,
    /// Told of the work done so far. False ends a replay.
    pub goes_on: &'a mut dyn FnMut(f64) -> bool,
    pub query: Query,
    pub work: f64,
    pub bytes: usize,
}

impl Attempt {
    fn rank(&self) -> f32 {
        (self.number + knob(4) * self.work) * self.doubt
    }
}

impl<B: Bitboard> Prover<'_, B> {
    /// Asks the network about the query's moves. Gives them with their priors, likeliest first, and a
    /// first number for the position. `sign` is 1 if the prover is to move.
    fn evaluate(&mut self, sign: f32) -> Result<(Vec<(Move, f32)>, f32)> {
        self.planes.encode(self.history, &mut self.query.planes);
        self.evaluator.evaluate(std::slice::from_mut(&mut self.query))?;
        self.work += 1.0;
        let Query { moves, answer, .. } = &self.query;
        let mut moves: Vec<_> = moves.iter().copied().zip(answer.priors(knob(6))).collect();
        moves.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        let chances = ((1.0 + sign * answer.value) / 2.0).max(0.05);
        Ok((moves, (1.0 + answer.moves_left / 4.0).powf(knob(3)) / chances.powf(knob(2))))
    }

    /// Takes one step toward a win within `left` plies. `first` are the only moves to try, if given.
    pub fn attack(
        &mut self,
        Offence(attempts): &mut Offence,
        left: u16,
        first: Option<&[Move]>,
        hint: Option<&Rc<Plan>>,
    ) -> Result<Step<Win>> {
        if attempts.is_empty() {
            match tactics::prove_or_prune(self.history, &mut self.query.moves)
                .filter(|_| first.is_none())
            {
                Some(Proof::Win(plies)) if plies <= left => {
                    return Ok(Step::Won(Win { plan: None, line: Line::of_tactics(plies) }));
                }
                None if left >= 3 || first.is_some() && left > 0 => {}
                _ => return Ok(Step::Failed),
            }
            first.inspect(|&moves| self.query.moves = moves.iter().copied().collect());
            let (mut moves, number) = self.evaluate(1.0)?;
            if let Some(place) =
                moves.iter().position(|it| hint.is_some_and(|plan| plan.mv == it.0))
            {
                moves[place].1 += knob(5);
                moves[..=place].rotate_right(1);
            }
            moves.truncate(first.map_or(WIDTH, <[Move]>::len));
            attempts.extend(moves.into_iter().map(|(mv, prior)| Attempt {
                mv,
                doubt: prior.clamp(1e-5, 1.0).powf(-knob(0)),
                number,
                work: 0.0,
                defence: None,
                hint: hint.filter(|plan| plan.mv == mv).cloned(),
            }));
            self.bytes += size_of_val(attempts.as_slice());
        } else {
            let place = least(attempts.iter().map(Attempt::rank)).0;
            let (attempt, before) = (&mut attempts[place], self.work);
            let defence = attempt.defence.get_or_insert_default();
            self.history.push(attempt.mv);
            let step = self.defend(defence, left - 1, attempt.hint.as_deref());
            self.history.pop();
            attempt.work += (self.work - before) as f32;
            match step? {
                Step::Won(line) => {
                    let plan = Plan::new(attempt.mv, std::mem::take(&mut defence.answered));
                    return Ok(Step::Won(Win {
                        plan: Some(plan.into()),
                        line: line.after(attempt.mv),
                    }));
                }
                Step::Failed => _ = attempts.swap_remove(place),
                Step::Open(number) => attempt.number = number,
            }
        }
        let number = least(attempts.iter().map(Attempt::rank)).1;
        Ok(if attempts.is_empty() { Step::Failed } else { Step::Open(number) })
    }

    /// Takes one step toward showing that every reply loses within `left` plies.
    pub fn defend(
        &mut self,
        defence: &mut Defence,
        left: u16,
        hint: Option<&Plan>,
    ) -> Result<Step<Line>> {
        if defence.open.is_empty() {
            match tactics::prove_or_prune(self.history, &mut self.query.moves) {
                Some(Proof::Loss(plies)) if plies <= left => {
                    return Ok(Step::Won(Line::of_tactics(plies)));
                }
                None if left >= 4 => {}
                _ => return Ok(Step::Failed),
            }
            let (moves, whole) = self.evaluate(-1.0)?;
            defence.open.extend(moves.into_iter().map(|(mv, prior)| Reply {
                mv,
                number: whole * (prior + knob(1)),
                tried: None,
                offence: Offence::default(),
            }));
            self.bytes += size_of::<Defence>() + size_of_val(defence.open.as_slice());
        } else {
            // The hardest reply comes first: it may refute the move, and its proof may serve for the rest.
            let place = least(defence.open.iter().map(|reply| -reply.number)).0;
            let reply = &mut defence.open[place];
            self.history.push(reply.mv);
            let step = self.answer(reply, &defence.plans, left - 1, hint);
            self.history.pop();
            match step? {
                Step::Won(Win { plan, line }) => {
                    let mv = defence.open.swap_remove(place).mv;
                    defence.longest.keep_longer(line.after(mv));
                    if let Some(plan) = &plan {
                        defence.plans.retain(|other| !Rc::ptr_eq(other, plan));
                        defence.plans.push(plan.clone());
                    }
                    defence.answered.push((mv, plan));
                }
                Step::Failed => return Ok(Step::Failed),
                Step::Open(number) => reply.number = number,
            }
        }
        Ok(match defence.open.is_empty() {
            true => Step::Won(std::mem::take(&mut defence.longest)),
            false => {
                Step::Open(defence.open.iter().map(|reply| reply.number).sum::<f32>().min(1e30))
            }
        })
    }

    /// Tries the proofs that are new to a reply, and only then searches it.
    fn answer(
        &mut self,
        reply: &mut Reply,
        plans: &[Rc<Plan>],
        left: u16,
        hint: Option<&Plan>,
    ) -> Result<Step<Win>> {
        let inherited = || hint.into_iter().flat_map(|plan| plan.against(reply.mv));
        let tried = reply.tried.replace(plans.len() as u16);
        if tried != reply.tried && tactics::quick_proof(self.history).is_none() {
            let new = (plans.len() - usize::from(tried.unwrap_or(0))).min(REPLAYS);
            let first = inherited().take(usize::from(tried.is_none()));
            let mut goes_on = || {
                self.work += f64::from(REPLAY_WORK);
                (self.goes_on)(self.work)
            };
            let mut replay = Replay { history: self.history, goes_on: &mut goes_on };
            let mut known = first.chain(plans.iter().rev().take(new));
            if let Some(win) = known.find_map(|plan| replay.attempt(plan, left)) {
                return Ok(Step::Won(win));
            }
        }
        let hint = inherited().next().or(plans.last());
        self.attack(&mut reply.offence, left, None, hint)
    }
}

/// The place and the value of the smallest.
fn least(numbers: impl Iterator<Item = f32>) -> (usize, f32) {
    numbers.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

//! One move's search in self-play. It never waits for the network: it hands out a query, and goes
//! on when it has the answer, so that one batch can serve many games.

use rand::{Rng, RngExt};

use crate::data::{Ply, PlyKind};
use crate::net::Query;
use crate::net::planes::PlaneSet;
use crate::rules::{Bitboard, History, Move, Side};
use crate::search::gumbel::{self, Arm, Halving, Root};
use crate::search::tree::{Collisions, Edge, Tree, moves_left_bonus};
use crate::search::{Params, Proof, Simulation, tactics};

/// The paper's `c_scale`. It uses 1; a small network's values are noisier than its. The policy
/// moves by this much once in a window of games, so a much lower scale slows a short run.
const VALUE_SCALE: f32 = 0.8;
/// A target adds the search's findings to the network's own logits. Unless those are flattened,
/// each generation is sharper than the last, and a move once written off cannot come back.
/// At 1.25 the moves that no search visits come to crowd out the rest.
const POLICY_TEMPERATURE: f32 = 1.1;
/// Moves that threaten a fort get a first visit whatever their priors, or forts are never learned.
const FORT_THREATS: usize = 8;
/// Targets smaller than this are not stored.
const LEAST_TARGET: f32 = 1e-4;

/// What kind of search a move gets.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub kind: PlyKind,
    pub simulations: usize,
    pub considered: usize,
    pub is_noisy: bool,
    /// The share of the noise that still counts once it has drawn the contenders.
    pub kept_noise: f32,
}

pub(super) struct Turn {
    effort: Effort,
    params: Params,
    /// The root's moves that are not proven lost, in the generator's order so that the cache can
    /// answer for them.
    open_moves: Vec<Move>,
    /// These three follow the order of the tree's root edges.
    noise: Vec<f32>,
    fort_threats: Vec<usize>,
    /// The present round's visits, last first.
    round: Vec<usize>,
    halving: Option<Halving>,
    network_value: f32,
    is_solved: bool,
    /// The history's, at the root.
    depth: usize,
    simulation: Simulation,
}

impl Turn {
    /// Starts from an empty tree: inherited visits would drown the noise and leak into the target.
    /// The cache saves the evaluations that keeping the tree would have.
    pub fn new<B: Bitboard>(
        history: &mut History<B>,
        tree: &mut Tree,
        effort: Effort,
        rng: &mut impl Rng,
    ) -> Turn {
        let proofs = tactics::prove_moves(history, || tactics::Care::Quick);
        tree.clear();
        tree.open_root(&proofs);
        let mut noise = |_| if effort.is_noisy { gumbel::noise(rng.random()) } else { 0.0 };
        let noise = (0..proofs.len()).map(&mut noise).collect();
        let may_fort = history.board().forts && history.position().turn == Side::Defenders;
        let threatens = |(_, edge): &(usize, &Edge)| {
            may_fort && edge.proof.is_none() && tactics::threatens_fort(history, edge.mv)
        };
        Turn {
            effort,
            // Narrower than match play, whose settings were tuned on far longer searches.
            params: Params {
                cpuct: 1.4,
                fpu: 0.3,
                moves_left: 0.2,
                policy_temperature: POLICY_TEMPERATURE,
                ..Params::default()
            },
            open_moves: proofs
                .iter()
                .filter(|(_, proof)| !proof.is_some_and(Proof::is_loss))
                .map(|&(mv, _)| mv)
                .collect(),
            noise,
            fort_threats: tree
                .root_edges()
                .enumerate()
                .filter(threatens)
                .map(|(arm, _)| arm)
                .collect(),
            round: Vec::new(),
            halving: None,
            network_value: 0.0,
            is_solved: tree.is_solved(true),
            depth: history.depth(),
            simulation: Simulation::default(),
        }
    }

    fn root(&self, tree: &Tree) -> Root {
        let (value, moves_left) = tree.root_means();
        let arm = |(edge, &noise): (&Edge, &f32)| {
            let shaped =
                edge.value + moves_left_bonus(&self.params, value, moves_left - edge.moves_left);
            let (prior, visits, is_lost) = (edge.prior, edge.visits, edge.is_lost());
            Arm { prior, noise, visits, value: (shaped + 1.0) / 2.0, is_lost }
        };
        let arms = tree.root_edges().zip(&self.noise).map(arm).collect();
        Root { arms, network_value: (self.network_value + 1.0) / 2.0, scale: VALUE_SCALE }
    }

    /// The root move of the next simulation.
    fn next_arm(&mut self, tree: &Tree) -> Option<usize> {
        if self.round.is_empty() {
            let root = self.root(tree);
            let halving = self.halving.get_or_insert_with(|| {
                let mut contenders = root.best(0..root.arms.len(), self.effort.considered);
                let others =
                    self.fort_threats.iter().copied().filter(|arm| !contenders.contains(arm));
                let extra = root.best(others, FORT_THREATS);
                let budget = self.effort.simulations + extra.len();
                contenders.extend(extra);
                self.noise.iter_mut().for_each(|noise| *noise *= self.effort.kept_noise);
                Halving::new(contenders, budget)
            });
            self.round = halving.next_round(&root);
            self.round.reverse();
        }
        self.round.pop()
    }

    /// Searches until the network is needed, and fills in `query` for it. False when the search is
    /// over, and only then is the history back at the root.
    pub fn advance<B: Bitboard>(
        &mut self,
        history: &mut History<B>,
        tree: &mut Tree,
        planes: &PlaneSet,
        query: &mut Query,
    ) -> bool {
        if !tree.is_root_evaluated() && tree.root_proof().is_none() {
            planes.encode(history, &mut query.planes);
            query.moves = self.open_moves.iter().copied().collect();
            return true;
        }
        while !self.is_solved {
            let Some(arm) = self.next_arm(tree) else { break };
            if tree.root_edge(arm).is_lost() {
                continue;
            }
            let begin = |path: &_| self.simulation.begin(path);
            tree.descend(&self.params, Some(arm), 1, &mut Collisions::default(), begin);
            if self.simulation.visit(history, self.depth, planes, query) {
                return true;
            }
            self.back_up(tree);
        }
        history.rewind(self.depth);
        false
    }

    fn back_up(&mut self, tree: &mut Tree) {
        self.is_solved = self.simulation.back_up(tree) && tree.is_solved(true);
    }

    /// Takes the answer to the last query.
    pub fn resume(&mut self, tree: &mut Tree, query: &Query) {
        if tree.is_root_evaluated() {
            self.simulation.answer(&self.params, query);
            self.back_up(tree);
        } else {
            tree.evaluate_root(&self.params, query);
            self.network_value = query.answer.value;
        }
    }

    /// The moves that lead from the root to the last query.
    pub fn path(&self) -> impl Iterator<Item = Move> {
        self.simulation.path().moves()
    }

    /// The move to play and what to learn from it.
    pub fn conclude(&self, tree: &Tree) -> Ply {
        let edges: Vec<&Edge> = tree.root_edges().collect();
        let is_full = self.effort.kind == PlyKind::Full;
        if let Some(proof) = tree.root_proof() {
            let best: Vec<Move> =
                edges.iter().filter(|e| e.proof == Some(proof)).map(|e| e.mv).collect();
            // Which loss is slowest teaches the policy nothing.
            let kind = if is_full && proof.is_win() { PlyKind::Full } else { PlyKind::Quick };
            let targets = best.iter().filter(|_| kind == PlyKind::Full);
            let policy = targets.map(|&mv| (mv, 1.0 / best.len() as f32)).collect();
            return Ply { mv: best[0], kind, value: proof.value(), policy };
        }
        let root = self.root(tree);
        let winner = self.halving.as_ref().unwrap_or(&Halving::new(Vec::new(), 0)).winner(&root);
        let winner = edges[winner.expect("an unproven root has an open move")];
        let improved = root.improved_policy();
        let value = if winner.visits > 0 { winner.value } else { 2.0 * root.mixed_value() - 1.0 };
        let likely = || edges.iter().zip(&improved).filter(|&(_, &share)| share >= LEAST_TARGET);
        let total: f32 = likely().map(|(_, share)| share).sum();
        let policy =
            likely().filter(|_| is_full).map(|(edge, share)| (edge.mv, share / total)).collect();
        Ply { mv: winner.mv, kind: self.effort.kind, value: value.clamp(-1.0, 1.0), policy }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::net::{Network, StandIn};
    use crate::rules::{Game, Rules, with_history};

    /// Whether a search of the start plays the move that its target likes best of those it visited.
    fn plays_its_favourite(seed: u64, kept_noise: f32) -> bool {
        let mut network = Network::stand_in(11, StandIn::evaluators(11, 1, 1));
        let mut history = Game::new(Rules::copenhagen()).history().clone();
        let (mut tree, mut query) = (Tree::new(usize::MAX), [Query::default()]);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let kind = PlyKind::Full;
        let effort = Effort { kind, simulations: 8, considered: 2, is_noisy: true, kept_noise };
        let ply = with_history!(&mut history, |history| {
            let mut turn = Turn::new(history, &mut tree, effort, &mut rng);
            while turn.advance(history, &mut tree, &network.planes, &mut query[0]) {
                network.evaluators[0].evaluate(&mut query).unwrap();
                turn.resume(&mut tree, &query[0]);
            }
            turn.conclude(&tree)
        });
        let share = |mv| ply.policy.iter().find(|entry| entry.0 == mv).map_or(0.0, |entry| entry.1);
        assert_eq!(tree.root_edges().find(|edge| edge.mv == ply.mv).unwrap().value, ply.value);
        tree.root_edges().all(|edge| edge.visits == 0 || share(edge.mv) <= share(ply.mv))
    }

    #[test]
    fn noise_that_is_not_kept_has_no_say_among_the_contenders() {
        assert!((0..32).all(|seed| plays_its_favourite(seed, 0.0)));
        assert!(!(0..32).all(|seed| plays_its_favourite(seed, 1.0)));
    }
}

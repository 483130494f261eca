//! The way down: PUCT.

use super::{BlockId, EdgeId, Path, Step, Tree, unpack};
use crate::rules::Move;
use crate::search::Params;

/// Exploration grows with the logarithm of a node's visits, counted in this many.
const GROWTH_VISITS: f32 = 10_000.0;
/// Moves-left starts to matter at this value, and matters fully at 1.
const DECIDED: f32 = 0.5;
/// A move this many plies quicker than its position earns the whole moves-left bonus.
const FULL_BONUS_PLIES: f32 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descent {
    /// The path ends at a new position; finish it with [`Tree::back_up`].
    Leaf,
    /// It ends where another simulation is waiting. It steers later descents elsewhere until it is
    /// given to [`Tree::cancel`].
    Collision,
}

/// What to add to a move's value so that a side that is ahead prefers to finish, and one that is
/// behind to resist. `value` is the position's; `sooner` is how many plies the move saves.
#[inline(always)]
pub fn moves_left_bonus(params: &Params, value: f32, sooner: f32) -> f32 {
    let urgency = ((value.abs() - DECIDED) / (1.0 - DECIDED)).max(0.0).copysign(value);
    params.moves_left * urgency * (sooner * (1.0 / FULL_BONUS_PLIES)).clamp(-1.0, 1.0)
}

impl Tree {
    /// Follows the most promising moves to a leaf, starting with `first` if it is given. The root
    /// must be open and unproven.
    pub fn descend(&mut self, params: &Params, first: Option<Move>, path: &mut Path) -> Descent {
        path.steps.clear();
        let mut forced = first.and_then(|mv| self.root_edge(mv));
        let mut node = self.root;
        loop {
            let id = forced.take().unwrap_or_else(|| self.select(params, node));
            self.arena.node_mut(node).descents += 1;
            let edge = self.arena.edge_mut(id);
            edge.pending += 1;
            path.steps.push(Step { node, edge: id, mv: edge.mv });
            match edge.child {
                Some(child) => node = child,
                None if edge.pending > 1 => return Descent::Collision,
                None => return Descent::Leaf,
            }
        }
    }

    /// Undoes a descent that will not be finished.
    pub fn cancel(&mut self, path: &Path) {
        for step in &path.steps {
            self.arena.node_mut(step.node).descents -= 1;
            self.arena.edge_mut(step.edge).pending -= 1;
        }
    }

    /// A simulation under way counts as a visit that changes no value. Won and lost moves are never
    /// chosen: a win proves the node, and an unproven node has a move that is not lost.
    fn select(&mut self, params: &Params, id: BlockId) -> EdgeId {
        let node = self.arena.node(id);
        let (value, moves_left) = node.means();
        let visits = node.descents as f32 + 1.0;
        let growth =
            if visits > 0.01 * GROWTH_VISITS { (visits / GROWTH_VISITS).ln_1p() } else { 0.0 };
        let exploration = params.cpuct * (1.0 + 0.5 * growth) * visits.sqrt();

        // Moves with no visit share one value, so they are compared apart, by exploration alone.
        let mut visited = (f32::MIN, None);
        let mut unvisited = (if node.next == 0 { f32::MIN } else { unpack(node.next).1 }, None);
        let mut explored = 0.0;
        self.arena.edges(id).filter(|(_, edge)| edge.is_open()).for_each(|(id, edge)| {
            let share = edge.prior / (1 + edge.visits + u32::from(edge.pending)) as f32;
            if edge.visits > 0 {
                explored += edge.prior;
                let bonus = moves_left_bonus(params, value, moves_left - edge.moves_left);
                let score = edge.value + bonus + exploration * share;
                if score > visited.0 {
                    visited = (score, Some(id));
                }
            } else if share > unvisited.0 {
                unvisited = (share, Some(id));
            }
        });
        let first_play = value - params.fpu * f32::sqrt(explored);
        match visited {
            (score, Some(best))
                if unvisited.0 < 0.0 || score >= first_play + exploration * unvisited.0 =>
            {
                best
            }
            _ => unvisited.1.unwrap_or_else(|| self.try_next(id)),
        }
    }
}

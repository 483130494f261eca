//! PUCT: how a node shares simulations among its moves.

use super::{Edge, Node, unpack};
use crate::search::Params;

/// Exploration grows with the logarithm of a node's visits, counted in this many.
const GROWTH_VISITS: f32 = 10_000.0;
/// A simulation under way counts as a visit that found a move this much worse than it seems.
const VIRTUAL_LOSS: f32 = 0.25;
/// Moves-left starts to matter at this value, and fully at 1. It grows as a cube, so that little is
/// given up for haste while the game can still turn.
const DECIDED: f32 = 0.5;
/// A move this many plies quicker than its position earns the whole moves-left bonus.
const FULL_BONUS_PLIES: f32 = 15.0;

/// What to add to a move's value so that a side that is ahead prefers to finish, and one that is
/// behind to resist. `value` is the position's; `sooner` is how many plies the move saves.
#[inline(always)]
pub fn moves_left_bonus(params: &Params, value: f32, sooner: f32) -> f32 {
    let lead = ((value.abs() - DECIDED) / (1.0 - DECIDED)).max(0.0).copysign(value);
    let urgency = lead * lead * lead;
    params.moves_left * urgency * (sooner * (1.0 / FULL_BONUS_PLIES)).clamp(-1.0, 1.0)
}

/// The terms that all of a node's moves share.
pub(super) struct Puct<'a> {
    params: &'a Params,
    value: f32,
    moves_left: f32,
    first_play: f32,
    exploration: f32,
}

/// The terms of one move.
#[derive(Clone, Copy)]
pub(super) struct Score {
    value: f32,
    /// Less the virtual losses, since both are divided by the visits.
    exploration: f32,
    /// With the simulations under way.
    visits: u32,
}

impl Score {
    /// Once `more` simulations have taken the move.
    #[inline(always)]
    pub fn after(&self, more: u16) -> f32 {
        let exploration = self.exploration - VIRTUAL_LOSS * f32::from(more);
        self.value + exploration / (1 + self.visits + u32::from(more)) as f32
    }
}

impl Puct<'_> {
    /// For `count` simulations that arrive together. Each explores as the middle one would.
    #[inline(always)]
    pub fn new<'a>(params: &'a Params, node: &Node, count: u16) -> Puct<'a> {
        let (value, moves_left) = node.means();
        let visits = (node.descents + u32::from(count).div_ceil(2)) as f32;
        let growth =
            if visits > 0.01 * GROWTH_VISITS { (visits / GROWTH_VISITS).ln_1p() } else { 0.0 };
        let exploration = params.cpuct * (1.0 + 0.5 * growth) * visits.sqrt();
        let first_play = value - params.fpu * node.explored.max(0.0).sqrt();
        Puct { params, value, moves_left, first_play, exploration }
    }

    #[inline(always)]
    pub fn of_edge(&self, edge: &Edge) -> Score {
        let bonus = moves_left_bonus(self.params, self.value, self.moves_left - edge.moves_left);
        Score {
            value: if edge.visits > 0 { edge.value + bonus } else { self.first_play },
            exploration: self.exploration * edge.prior - VIRTUAL_LOSS * f32::from(edge.pending),
            visits: edge.visits + u32::from(edge.pending),
        }
    }

    /// That of the likeliest move with no edge. If there is none, it loses to every other.
    #[inline(always)]
    pub fn of_untried(&self, node: &Node) -> Score {
        let value = if node.next == 0 { f32::MIN } else { self.first_play };
        Score { value, exploration: self.exploration * unpack(node.next).1, visits: 0 }
    }
}

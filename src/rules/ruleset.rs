//! Rule sets as data. `docs/rules.md` describes each knob.

use serde::Serialize;

use super::{MAX_SIZE, Piece, Setup, Side, Square};

/// Where the king must get to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Escape {
    /// One of the squares of [`Rules::corners`].
    Corner,
    Edge,
}

/// Hostile squares count as attackers in each of these but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KingCapture {
    /// On four sides, and so never on an edge.
    Strong,
    /// On every side that it has.
    Cornered,
    /// Strong on or beside the throne, and weak elsewhere.
    Mixed,
    /// Between two attackers.
    Weak,
    /// On four sides on the throne, and elsewhere between two attackers.
    Enthroned,
}

/// The king's part in captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct KingArms {
    /// It captures by moving.
    pub hammer: bool,
    /// Others capture against it.
    pub anvil: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shieldwalls {
    None,
    /// Both ends must be pieces.
    BetweenPieces,
    /// A corner may be one end.
    WithCorners,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Repetition {
    ThirdWinsForAttackers,
    ThirdDraws,
    ThirdLosesForMaker,
    ThirdWinsForMaker,
    SecondDraws,
    /// The defenders may not bring back an earlier board.
    ForbiddenToDefenders,
    Ignored,
}

/// Whose reading settles the fine print: the shieldwall's quirks, the tests for forts and rings,
/// the order of endings, and whether the first position counts for repetition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Taflzero,
    TablutChallenge,
    HnefataflOrg,
    Opentafl,
}

/// Who may do something. Both sides' ordinary pieces are men.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Access {
    pub men: bool,
    pub king: bool,
}

impl Access {
    pub const NOBODY: Access = Access { men: false, king: false };
    pub const KING: Access = Access { men: false, king: true };
    pub const ALL: Access = Access { men: true, king: true };
}

/// The sides whose pieces can be captured against a square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Victims {
    pub attackers: bool,
    pub defenders: bool,
}

impl Victims {
    pub const NOBODY: Victims = Victims { attackers: false, defenders: false };
    pub const ATTACKERS: Victims = Victims { attackers: true, defenders: false };
    pub const ALL: Victims = Victims { attackers: true, defenders: true };

    pub fn include(self, side: Side) -> bool {
        if side == Side::Attackers { self.attackers } else { self.defenders }
    }
}

/// Special squares of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Zone {
    /// Along rank 1 first.
    #[serde(skip)]
    pub squares: Vec<Square>,
    /// Whoever may stop may also cross.
    pub stop: Access,
    pub cross: Access,
    pub hostile_when_empty: Victims,
    pub hostile_when_occupied: Victims,
}

impl Zone {
    pub const NONE: Zone = Zone {
        squares: Vec::new(),
        stop: Access::ALL,
        cross: Access::ALL,
        hostile_when_empty: Victims::NOBODY,
        hostile_when_occupied: Victims::NOBODY,
    };

    /// The usual corners: the king's alone, and hostile.
    pub fn corners(size: usize) -> Zone {
        let far = size - 1;
        let corners = [(0, 0), (far, 0), (0, far), (far, far)];
        Zone {
            squares: corners.map(|(file, rank)| Square::new(file, rank)).into(),
            stop: Access::KING,
            cross: Access::KING,
            hostile_when_empty: Victims::ALL,
            hostile_when_occupied: Victims::ALL,
        }
    }

    /// The usual throne: anyone may cross it, but only the king may stop.
    pub fn throne(size: usize) -> Zone {
        Zone {
            squares: vec![Square::new(size / 2, size / 2)],
            stop: Access::KING,
            cross: Access::ALL,
            hostile_when_empty: Victims::ALL,
            hostile_when_occupied: Victims::ATTACKERS,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    /// A built-in set's full name, or else a rules string that defines the set.
    pub name: String,
    /// The first position, which also gives the size of the board and who begins.
    pub start: Setup,
    pub escape: Escape,
    pub king_capture: KingCapture,
    pub king_arms: KingArms,
    pub corners: Zone,
    pub throne: Zone,
    /// Ashton's camps. No piece enters them from outside. They are hostile to all, occupied or not,
    /// except that the middle of an edge is no danger to attackers.
    pub camps: Vec<Square>,
    /// A defender can be captured against a king on the throne that has attackers on three sides.
    pub linnaean: bool,
    pub shieldwalls: Shieldwalls,
    pub forts: bool,
    pub encirclement: bool,
    pub repetition: Repetition,
    /// The game is drawn after this many plies.
    pub move_limit: Option<u32>,
    pub dialect: Dialect,
}

impl Rules {
    /// What a rules string means when it gives only a first position. It has no name yet.
    pub fn plain(start: Setup) -> Rules {
        Rules {
            name: String::new(),
            escape: Escape::Corner,
            king_capture: KingCapture::Strong,
            king_arms: KingArms { hammer: true, anvil: true },
            corners: Zone::corners(start.size()),
            throne: Zone::throne(start.size()),
            camps: Vec::new(),
            linnaean: false,
            shieldwalls: Shieldwalls::None,
            forts: false,
            encirclement: true,
            repetition: Repetition::ThirdDraws,
            move_limit: None,
            dialect: Dialect::Opentafl,
            start,
        }
    }

    /// Whether there can be rules for a board with this side.
    pub fn fit_size(size: usize) -> bool {
        size % 2 == 1 && (5..=MAX_SIZE).contains(&size)
    }

    pub fn size(&self) -> usize {
        self.start.size()
    }

    pub fn zones(&self) -> [&Zone; 2] {
        [&self.corners, &self.throne]
    }

    /// Whether a piece can stand on a square. The king may begin on a throne that it cannot enter,
    /// and attackers in their camps.
    pub fn may_stand(&self, piece: Piece, square: Square) -> bool {
        let is_closed = |zone: &Zone| !zone.stop.men && zone.squares.contains(&square);
        (piece == Piece::Attacker || !self.camps.contains(&square))
            && (piece == Piece::King || !self.zones().into_iter().any(is_closed))
    }

    /// Whether the games look alike: the same board, and the same way out for the king.
    pub fn resembles(&self, other: &Rules) -> bool {
        (self.size(), self.escape, &self.corners.squares)
            == (other.size(), other.escape, &other.corners.squares)
    }
}

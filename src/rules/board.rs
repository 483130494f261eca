//! A rule set as bitboard masks.

use super::{
    Access, Bitboard, BySide, Dialect, Direction, Escape, KingCapture, Position, Repetition, Rules,
    Shieldwalls, Side, Square, Zone,
};

/// Where one kind of piece may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ways<B> {
    /// The squares that it may slide onto, going in each [`Direction`].
    pub lanes: [B; 4],
    pub stops: B,
}

/// The squares against which one side's pieces can be captured.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hostility<B> {
    pub when_empty: B,
    /// Where a piece on the square makes the difference, either way.
    pub toggled: B,
}

/// All that the rules need to know and that no move changes.
#[derive(Clone, Copy, Debug)]
pub struct Board<B> {
    pub size: usize,
    pub squares: B,
    pub edges: B,
    /// The edge that lies in each [`Direction`].
    pub(super) edge: [B; 4],
    /// The edges and the squares one step from them.
    pub(super) rim: B,
    /// The special corners, or the board's own if none is special.
    pub corners: B,
    pub throne: B,
    /// The king wins on these squares.
    pub goals: B,
    /// The squares on a rank or file with a goal.
    pub goal_lines: B,
    /// Any piece may enter these from any side, and stop.
    pub plain: B,
    /// The squares that are ever hostile to anyone.
    pub ever_hostile: B,

    pub(super) men: Ways<B>,
    pub(super) king: Ways<B>,
    /// Whether the king's moves are a man's but for further places to stop.
    pub(super) king_slides_alike: bool,

    /// By the victims' side.
    pub(super) hostility: BySide<Hostility<B>>,
    /// Where two attackers suffice to take the king, and where no number does.
    pub king_weak: B,
    pub(super) king_safe: B,
    /// Where hostile ground helps to take it: everywhere or nowhere.
    pub(super) king_fears: B,
    /// Where the king captures nothing by arriving, and where it is no partner: everywhere or nowhere.
    pub(super) no_hammer: B,
    pub(super) no_anvil: B,
    pub(super) linnaean: bool,
    pub(super) shieldwalls: bool,
    /// The squares that close a shieldwall as a piece would.
    pub(super) wall_ends: B,

    pub escape: Escape,
    pub forts: bool,
    pub encirclement: bool,
    pub repetition: Repetition,
    /// The occurrences of a position that end the game.
    pub repeat_limit: u8,
    pub(super) move_limit: Option<u32>,
    pub(super) dialect: Dialect,
    /// Whether moves are banned or counted.
    pub(super) keeps_count: bool,
}

/// The squares of the zones that pass a test.
fn zones_where<B: Bitboard>(rules: &Rules, test: impl Fn(&Zone) -> bool) -> B {
    let zones = rules.zones().into_iter().filter(|zone| test(zone));
    B::from_squares(zones.flat_map(|zone| zone.squares.iter().copied()))
}

impl<B: Bitboard> Ways<B> {
    fn new(rules: &Rules, squares: B, may: fn(Access) -> bool) -> Ways<B> {
        let camps = B::from_squares(rules.camps.iter().copied());
        let stops = squares & !zones_where::<B>(rules, |zone| !may(zone.stop));
        let mut barred = B::EMPTY;
        for zone in rules.zones().into_iter().filter(|zone| !may(zone.cross)) {
            // A corner of the board leads nowhere, and so needs no bar.
            let zone = B::from_squares(zone.squares.iter().copied());
            let leads_on = |direction| {
                let beyond = (squares & !zone).slide(direction, zone).step(direction);
                beyond.meets(squares & !zone)
            };
            barred |= if Direction::ALL.into_iter().any(leads_on) { zone } else { B::EMPTY };
        }
        let lane = |direction| squares & !barred & (!camps | camps.step(direction));
        Ways { lanes: Direction::ALL.map(lane), stops }
    }
}

impl<B: Bitboard> Hostility<B> {
    fn new(rules: &Rules, victims: Side, edges: B) -> Hostility<B> {
        let middle = (rules.size() / 2) as u8;
        let is_spared = |square: Square| {
            victims == Side::Attackers
                && B::of(square).meets(edges)
                && (square.file == middle || square.rank == middle)
        };
        let camps = B::from_squares(rules.camps.iter().copied().filter(|&s| !is_spared(s)));
        let empty: B = zones_where(rules, |zone| zone.hostile_when_empty.include(victims));
        let occupied: B = zones_where(rules, |zone| zone.hostile_when_occupied.include(victims));
        Hostility { when_empty: empty | camps, toggled: empty ^ occupied }
    }
}

impl<B: Bitboard> Board<B> {
    pub fn new(rules: &Rules) -> Board<B> {
        assert!(rules.size() <= B::STRIDE, "the board does not fit its bitboards");
        let squares = B::from_squares(Square::all(rules.size()));
        let edge = Direction::ALL.map(|direction| squares & !squares.step(direction.opposite()));
        let edges = edge[0] | edge[1] | edge[2] | edge[3];
        let [corners, throne] = rules.zones().map(|z| B::from_squares(z.squares.iter().copied()));
        let only_if = |condition: bool, set: B| if condition { set } else { B::EMPTY };
        let men = Ways::new(rules, squares, |access| access.men);
        let king = Ways::new(rules, squares, |access| access.king);
        let goals = king.stops & if rules.escape == Escape::Corner { corners } else { edges };
        let hostility = Side::BOTH.map(|s| Hostility::new(rules, s, edges));
        let lanes = men.lanes.into_iter().chain(king.lanes);
        Board {
            size: rules.size(),
            squares,
            edges,
            edge,
            rim: edges.beside() & squares,
            corners: corners
                | only_if(corners.is_empty(), (edge[0] | edge[1]) & (edge[2] | edge[3])),
            throne,
            goals,
            goal_lines: goals.slides(squares),
            plain: lanes.fold(men.stops & king.stops, |plain, lane| plain & lane),
            ever_hostile: (hostility.0.iter())
                .fold(only_if(rules.linnaean, throne), |all, side| {
                    all | side.when_empty | side.toggled
                }),
            men,
            king,
            king_slides_alike: men.lanes == king.lanes && !men.stops.meets(!king.stops),
            hostility,
            king_weak: match rules.king_capture {
                KingCapture::Strong | KingCapture::Cornered => B::EMPTY,
                KingCapture::Mixed => squares & !(throne | throne.beside()),
                KingCapture::Weak => squares,
                KingCapture::Enthroned => squares & !throne,
            },
            king_fears: only_if(rules.king_capture != KingCapture::Enthroned, squares),
            king_safe: only_if(rules.king_capture != KingCapture::Cornered, edges),
            no_hammer: only_if(!rules.king_arms.hammer, squares),
            no_anvil: only_if(!rules.king_arms.anvil, squares),
            linnaean: rules.linnaean,
            shieldwalls: rules.shieldwalls != Shieldwalls::None,
            wall_ends: only_if(rules.shieldwalls == Shieldwalls::WithCorners, corners),
            escape: rules.escape,
            forts: rules.forts,
            encirclement: rules.encirclement,
            repetition: rules.repetition,
            repeat_limit: match rules.repetition {
                Repetition::SecondDraws => 2,
                Repetition::ForbiddenToDefenders | Repetition::Ignored => u8::MAX,
                _ => 3,
            },
            move_limit: rules.move_limit,
            dialect: rules.dialect,
            keeps_count: rules.move_limit.is_some()
                || rules.repetition == Repetition::ForbiddenToDefenders,
        }
    }

    #[inline(always)]
    pub fn empty(&self, position: &Position<B>) -> B {
        self.squares ^ position.attackers ^ position.defenders
    }
}

//! Seeded games for property tests. Random play almost never meets a fort, a ring or a shieldwall,
//! so most begin from a jumble that is close to one.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};

use super::{Game, Move, Piece, Rules, Setup, Side, Square};
use crate::notation::{fen, opentafl, parse_move, parse_rules};

type Rng = Xoshiro256PlusPlus;

fn played(rules: Rules, start: Setup, moves: &str) -> Game {
    let mut game = Game::from_setup(rules, start).unwrap();
    moves.split_whitespace().for_each(|mv| game.play(parse_move(mv).unwrap()).unwrap());
    game
}

/// A Copenhagen game from a FEN, or from the start if that is empty.
pub fn game(position: &str, moves: &str) -> Game {
    let rules = Rules::copenhagen();
    let start =
        if position.is_empty() { rules.start.clone() } else { fen::parse(position).unwrap() };
    played(rules, start, moves)
}

/// A Copenhagen game from lists of squares: attackers, defenders, and the king.
pub fn placed(attackers: &str, defenders: &str, king: &str, turn: Side, moves: &str) -> Game {
    placed_under("copenhagen", &[attackers, defenders, king].join("/"), turn, moves)
}

/// The same under any rules, with slashes between the three lists.
pub fn placed_under(rules: &str, pieces: &str, turn: Side, moves: &str) -> Game {
    let rules = parse_rules(rules).unwrap();
    let mut setup = Setup::empty(rules.size(), turn);
    for (squares, piece) in pieces.split('/').zip([Piece::Attacker, Piece::Defender, Piece::King]) {
        for square in squares.split_whitespace() {
            setup.set(crate::notation::parse_square(square).unwrap(), Some(piece));
        }
    }
    played(rules, setup, moves)
}

/// Copenhagen, another built-in set, or one with every knob turned at random.
fn any_rules(rng: &mut Rng) -> Rules {
    match rng.random_range(0..10) {
        0..4 => Rules::copenhagen(),
        4..8 => Rules::presets().choose(rng).unwrap(),
        _ => parse_rules(&any_rules_string(rng)).unwrap(),
    }
}

fn any_rules_string(rng: &mut Rng) -> String {
    let size: usize = *[5, 7, 7, 9, 9, 11, 13, 15].choose(rng).unwrap();
    let mut pick = |choices: &str| choices.split('|').choose(rng).unwrap().to_owned();
    let knobs = [
        "esc:c|esc:e",
        "ks:s|ks:w|ks:c|ks:m",
        "ka:n|ka:a|ka:h|sw:n|sw:w|sw:s",
        "efe:y|efe:n",
        "surf:y|surf:n",
        "linc:y|linc:n",
        "tfr:d|tfr:w|tfr:l|tfr:i",
        "||cor:|cor:a1,b1,a2,|cor:c1,d1,a3, cors:tTK corp:tTK|cor:b2, corh:t|corh:",
        "||cen:|cens:|cens:tTK|cenp:K|cenp:|cenre:tT",
        "||cenh:tT|cenh: cenhe:|cenhe:T",
    ]
    .map(&mut pick)
    .join(" ");
    let mut start = Setup::empty(size, Side::Attackers);
    start.set(Square::new(size / 2, size / 2), Some(Piece::King));
    start.set(Square::new(size - 1, size / 2), Some(Piece::Attacker));
    format!("dim:{size} {knobs} start:{}", opentafl::write_position(&start))
}

fn jumble(rules: &Rules, rng: &mut Rng) -> Setup {
    let (size, style) = (rules.size(), rng.random_range(0..6));
    let (along, far) = (rng.random_range(1..size - 1), size - 1);
    let on_edge = *[(along, 0), (along, far), (0, along), (far, along)].choose(rng).unwrap();
    let (file, rank) = match style {
        0 | 1 => on_edge,
        2 if rng.random_bool(0.3) => (size / 2, size / 2 - rng.random_range(0..2)),
        _ => (along, rng.random_range(1..far)),
    };
    let king = Some(Square::new(file, rank)).filter(|&square| rules.may_stand(Piece::King, square));
    let king = king.unwrap_or(Square::new(size / 2, size / 2));
    let (radius, crowd) = (rng.random_range(1..=3), rng.random_range(0.01..0.15));
    let turn = if rng.random() { Side::Attackers } else { Side::Defenders };
    let mut setup = Setup::empty(size, turn);
    for square in Square::all(size) {
        let distance = square.file.abs_diff(king.file) + square.rank.abs_diff(king.rank);
        let inward = [square.file, square.rank].map(|c| c.min(far as u8 - c)).into_iter().min();
        // The chances of an attacker and of a defender.
        let (attacker, defender) = match (style, inward) {
            (0, _) if distance == radius.max(2) => (0.02, 0.85),
            (0, _) if distance < radius.max(2) => (0.03, 0.1),
            (0, _) if distance == radius.max(2) + 1 => (crowd, 0.4),
            (1 | 2, _) if distance == radius => (0.85, 0.03),
            (1 | 2, _) if distance < radius => (0.1, 0.3),
            (1 | 2, _) => (crowd, 0.004),
            (3, Some(0)) if turn == Side::Attackers => (0.25, 0.55),
            (3, Some(0)) => (0.55, 0.25),
            (3, Some(1)) if turn == Side::Attackers => (0.7, 0.03),
            (3, Some(1)) => (0.03, 0.7),
            (4, _) => (0.015, 2.0 * crowd),
            _ => (crowd, 0.05),
        };
        let draw: f64 = rng.random();
        let piece = if draw < attacker { Piece::Attacker } else { Piece::Defender };
        setup.set(
            square,
            (draw < attacker + defender && rules.may_stand(piece, square)).then_some(piece),
        );
    }
    setup.set(king, Some(Piece::King));
    if let Some(limit) = rules.move_limit.filter(|_| rng.random_bool(0.3)) {
        setup.plies = limit - rng.random_range(1..6);
    }
    setup
}

/// Shows `visit` every position of one short game, the last included. Moves are often taken back
/// by playing their reverse, which brings repetitions.
pub fn walk(seed: u64, mut visit: impl FnMut(&Game)) {
    let mut rng = Rng::seed_from_u64(seed);
    let rules = any_rules(&mut rng);
    let setup = jumble(&rules, &mut rng);
    let mut game = Game::from_setup(rules, setup).unwrap();
    let (plies, shuffle) = if rng.random_bool(0.15) { (14, 0.9) } else { (4, 0.0) };
    visit(&game);
    for _ in 0..plies {
        let legal = game.legal_moves();
        let own_last = game.moves().iter().rev().nth(1);
        let reverse = own_last.and_then(|mv| Move::new(mv.to(), Move::from(*mv)));
        let reverse = reverse.filter(|mv| legal.contains(mv) && rng.random_bool(shuffle));
        let Some(mv) = reverse.or(legal.choose(&mut rng).copied()) else { return };
        game.play(mv).unwrap();
        visit(&game);
    }
}

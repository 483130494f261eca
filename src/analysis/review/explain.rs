//! Why a game is over, and what is threatened, in words and squares.

use serde::Serialize;

use crate::rules::{
    Bitboard, Game, History, Move, Outcome, Reason, Repetition, Side, Square, with_history,
};
use crate::search::tactics;

#[derive(Debug, Serialize)]
pub struct Ending {
    pub winner: Option<Side>,
    pub reason: Reason,
    pub text: String,
    /// The pieces that did it: a fort's wall, a ring, the king's captors.
    pub pieces: Vec<String>,
    /// What they enclose, or where it happened.
    pub area: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Threat {
    #[serde(rename = "move")]
    pub mv: String,
    pub text: String,
}

fn names<B: Bitboard>(squares: B) -> Vec<String> {
    squares.squares().map(|square| square.to_string()).collect()
}

/// Such as `4, 8 and 12`.
fn listed(items: &[String]) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// `None` while the game goes on.
pub fn ending(game: &Game) -> Option<Ending> {
    let outcome = game.outcome()?;
    Some(with_history!(&mut game.history().clone(), |history| explain(history, outcome)))
}

fn explain<B: Bitboard>(history: &mut History<B>, Outcome { winner, reason }: Outcome) -> Ending {
    let (board, position) = (*history.board(), *history.position());
    let king = listed(&names(position.king));
    let (why, pieces, area) = match reason {
        Reason::KingCaptured => {
            history.pop();
            let king = history.position().king;
            let why = format!("the king is captured on {}", listed(&names(king)));
            (why, king.beside() & position.attackers, king)
        }
        Reason::Corner | Reason::Edge => {
            (format!("the king has escaped to {king}"), position.king, position.king)
        }
        Reason::Fort => {
            let inside = position.king.flood(board.squares ^ position.guards());
            let wall = inside.beside() & position.guards();
            let why = format!(
                "the king on {king} can move inside a fort whose wall on {} cannot be broken",
                listed(&names(wall))
            );
            (why, wall, inside)
        }
        Reason::Encircled => {
            let inside = position.defenders.flood(board.squares ^ position.attackers);
            let ring = inside.beside() & position.attackers;
            let count = ring.squares().count();
            (
                format!("a ring of {count} attackers cuts every defender off from the edge"),
                ring,
                inside,
            )
        }
        Reason::Repetition => {
            let (why, trodden) = repetition(history);
            (why, B::EMPTY, trodden)
        }
        Reason::NoMoves => {
            let (stuck, others) = (position.pieces(position.turn), position.pieces(!position.turn));
            (format!("the {} have no legal move", position.turn), stuck.beside() & others, stuck)
        }
        Reason::NoAttackers => {
            ("the last attacker is taken".into(), B::EMPTY, history.last_captures())
        }
        Reason::MoveLimit => {
            (format!("the limit of {} plies is reached", history.plies()), B::EMPTY, B::EMPTY)
        }
    };
    let verdict = winner.map_or("A draw".into(), |side| format!("The {side} win"));
    Ending {
        winner,
        reason,
        text: format!("{verdict}: {why}."),
        pieces: names(pieces),
        area: names(area),
    }
}

/// The words, and the squares that pieces went back and forth on.
fn repetition<B: Bitboard>(history: &mut History<B>) -> (String, B) {
    let (position, times) = (*history.position(), usize::from(history.occurrences()));
    let (mut plies, mut trodden) = (vec![history.depth().to_string()], Vec::<Square>::new());
    while plies.len() < times
        && let Some(mv) = history.recent_move(0)
    {
        trodden.extend([mv.from(), mv.to()]);
        history.pop();
        if *history.position() == position {
            plies.insert(0, history.depth().to_string());
        }
    }
    let maker = match history.board().repetition {
        Repetition::ThirdLosesForMaker | Repetition::ThirdWinsForMaker => {
            format!(", the last time by the {}' move", !position.turn)
        }
        _ => String::new(),
    };
    let why = format!("the same position arose after plies {}{maker}", listed(&plies));
    (why, B::from_squares(trodden))
}

/// The quick win that the side that has just moved would have if it could move again.
pub fn threat(game: &Game) -> Option<Threat> {
    game.check_ongoing().ok()?;
    let (mv, reason): (Move, _) = with_history!(&mut game.history().clone(), |history| {
        history.push_pass();
        let (mv, _) = tactics::quick_win(history)?;
        history.push(mv);
        (mv, history.outcome().map(|outcome| outcome.reason))
    });
    let aim = match reason {
        Some(Reason::KingCaptured) => "to capture the king",
        Some(Reason::Corner | Reason::Edge) => "to bring the king out",
        Some(Reason::Fort) => "to close a fort",
        Some(Reason::Encircled) => "to close the ring",
        Some(_) => "to leave no move in reply",
        None => "a king's run that cannot be stopped",
    };
    Some(Threat {
        mv: mv.to_string(),
        text: format!("The {} threaten {aim}, with {mv}.", !game.turn()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::{parse_move, parse_square};
    use crate::rules::Piece;
    use crate::rules::Side::{Attackers, Defenders};
    use crate::rules::testing::{game, placed, walk};

    fn told(game: Game) -> (String, String, String) {
        let Ending { text, pieces, area, .. } = ending(&game).unwrap();
        (text, pieces.join(" "), area.join(" "))
    }

    #[test]
    fn a_fort_a_ring_and_a_repetition_are_pointed_out() {
        let (text, wall, inside) = told(placed("c3 c9", "k4 j5 j6 e7 b2", "k5", Defenders, "e7k7"));
        assert_eq!((wall.as_str(), inside.as_str()), ("k4 j5 j6 k7", "k5 k6"));
        assert!(
            text.starts_with("The defenders win: the king on k5") && text.contains("j6 and k7")
        );
        let (text, ring, inside) =
            told(placed("g3 h4 i4 j3 i2 e2 b9", "", "h3", Attackers, "e2h2"));
        assert_eq!((ring.as_str(), inside.as_str()), ("h2 i2 g3 j3 h4 i4", "h3 i3"));
        assert!(text.contains("ring of 6"));
        let (text, _, trodden) = told(game("", &("k4j4 d6c6 j4k4 c6d6 ".repeat(2) + "k4j4")));
        assert_eq!(text, "The attackers win: the same position arose after plies 1, 5 and 9.");
        assert_eq!(trodden, "j4 k4 c6 d6");
    }

    #[test]
    fn a_threat_is_named_for_what_it_would_do() {
        let text = |game: Game| threat(&game).map(|threat| threat.text);
        assert_eq!(text(game("", "")), None);
        let fort = text(placed("c3 k9", "k4 j5 j6 e7", "k5", Attackers, "")).unwrap();
        assert_eq!(fort, "The defenders threaten to close a fort, with e7-k7.");
    }

    #[test]
    fn every_position_can_be_explained() {
        let (mut threats, mut reasons) = (0, std::collections::BTreeSet::new());
        for seed in 0..3000 {
            walk(seed, |game| {
                assert_eq!(ending(game).is_some(), game.outcome().is_some());
                if let Some(ending) = ending(game) {
                    check_ending(game, &ending);
                    reasons.insert(ending.reason);
                }
                if let Some(threat) = threat(game) {
                    threats += usize::from(check_threat(game, &threat));
                }
            });
        }
        assert!(threats > 100 && reasons.len() >= 7, "{threats} threats, {reasons:?}");
    }

    /// The pieces that are pointed out are the winner's, and some are if pieces did it.
    fn check_ending(game: &Game, Ending { winner, reason, pieces, area, text }: &Ending) {
        let owner = |name: &String| game.piece(parse_square(name).unwrap()).map(Piece::side);
        assert!(
            *reason == Reason::NoMoves || pieces.iter().all(|it| owner(it) == *winner),
            "{text}"
        );
        let is_of_pieces =
            matches!(reason, Reason::KingCaptured | Reason::Fort | Reason::Encircled);
        assert!(!is_of_pieces || !pieces.is_empty() && !area.is_empty(), "{text}");
    }

    /// Whether the threat is of a win in one, which it is then shown to be.
    fn check_threat(game: &Game, Threat { mv, text }: &Threat) -> bool {
        let mut setup = game.setup();
        (setup.turn, setup.last) = (!setup.turn, None);
        let mut passed = Game::from_setup(game.rules().clone(), setup).unwrap();
        passed.play(parse_move(mv).unwrap()).unwrap();
        let is_immediate = text.contains("capture the king") || text.contains("bring the king out");
        let winner = passed.outcome().and_then(|outcome| outcome.winner);
        assert!(!is_immediate || winner == Some(!game.turn()), "{text}");
        is_immediate
    }
}

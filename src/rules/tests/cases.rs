//! One position for each clause of `docs/rules.md`.

use crate::notation::{fen, join};
use crate::rules::Side::{Attackers, Defenders};
use crate::rules::testing::{game, placed};
use crate::rules::{Game, MAX_PLIES, Rules};

fn taken(game: Game) -> String {
    join(game.last_captures())
}

fn result(game: Game) -> String {
    game.outcome().map_or("ongoing".into(), |outcome| outcome.to_string())
}

#[test]
fn sandwiches() {
    assert_eq!(taken(placed("c5 e9", "d5", "h8", Attackers, "e9e5")), "d5");
    assert_eq!(taken(placed("h2", "g6", "c9", Attackers, "h2h6")), "g6", "the empty throne");
    assert_eq!(taken(placed("h2", "g6", "f6", Attackers, "h2h6")), "", "the king is on it");
    assert_eq!(taken(placed("g6 b3", "h2", "f6", Defenders, "h2h6")), "g6", "the king as partner");
    assert_eq!(taken(placed("c9", "k10", "e5", Attackers, "c9k9")), "k10", "a corner");
    assert_eq!(taken(placed("c9", "k7", "e5", Attackers, "c9j9 e5e4 j9j7")), "", "the edge");
    assert_eq!(taken(placed("c4 e4", "d8", "h8", Defenders, "d8d4")), "", "moving between");
}

#[test]
fn shieldwalls() {
    assert_eq!(taken(placed("k4 j5 j6 c7", "k5 k6", "e9", Attackers, "c7k7")), "k5 k6");
    assert_eq!(taken(placed("k4 j5 j6 c7", "k5", "k6", Attackers, "c7k7")), "k5", "the king stays");
    assert_eq!(taken(placed("k4 j5 k7 g6", "k5 k6", "e9", Attackers, "g6j6")), "", "not a bracket");
    assert_eq!(taken(placed("j10 j9 c8", "k10 k9", "e5", Attackers, "c8k8")), "k9 k10", "a corner");
}

#[test]
fn a_single_piece_is_carried_down_a_file_but_not_up_it() {
    assert_eq!(
        taken(placed("k10 j9 k8 j7 j6 c5", "k9 k7 k6", "e9", Attackers, "c5k5")),
        "k6 k7 k9"
    );
    assert_eq!(taken(placed("k2 j3 k4 j5 j6 c7", "k3 k5 k6", "e9", Attackers, "c7k7")), "k5 k6");
}

#[test]
fn the_first_corner_of_an_edge_counts_as_a1() {
    assert_eq!(taken(placed("k10 k9 e4", "j10 j9 k8", "g11", Defenders, "g11k11")), "");
    assert_eq!(taken(placed("k2 k3 e4", "j2 j3 k4", "g1", Defenders, "g1k1")), "k2 k3");
    assert_eq!(taken(placed("a10 a9 e4", "b10 b9 a8", "g1", Defenders, "g1a1")), "a9 a10");
}

#[test]
fn king_capture() {
    assert_eq!(
        result(placed("c8 e8 d9 h7", "j2", "d8", Attackers, "h7d7")),
        "attackers king_captured"
    );
    assert_eq!(
        result(placed("g7 g5 h2", "j2", "g6", Attackers, "h2h6")),
        "attackers king_captured"
    );
    assert_eq!(result(placed("k7 k5 j9", "b2", "k6", Attackers, "j9j6")), "ongoing", "on an edge");
    assert_eq!(result(placed("k7 k5 j9", "", "k6", Attackers, "j9j6")), "attackers no_moves");
}

#[test]
fn the_third_occurrence_wins_for_the_attackers_and_the_start_is_not_one() {
    let twice = "k4j4 d6c6 j4k4 c6d6 ".repeat(2);
    assert_eq!(result(game("", &twice)), "ongoing");
    assert_eq!(result(game("", &(twice + "k4j4"))), "attackers repetition");
}

#[test]
fn encirclement_takes_in_every_defender() {
    let ring = "g8 h9 i9 j8 h7 c7";
    assert_eq!(
        result(placed(ring, "", "h8", Attackers, "c7c3 h8i8 c3i3 i8h8 i3i7")),
        "attackers encircled"
    );
    assert_eq!(result(placed("g8 h9 i9 j8 h7 i3", "c3", "h8", Attackers, "i3i7")), "ongoing");
}

#[test]
fn a_fort_needs_room_and_walls_that_cannot_be_taken() {
    assert_eq!(result(placed("c3 c9", "k4 j5 j6 e7", "k5", Defenders, "e7k7")), "defenders fort");
    assert_eq!(result(placed("c3 c9", "k4 j5 g6", "k5", Defenders, "g6k6")), "ongoing", "no room");
    let thin = "k4 k6 j4 j6 e5";
    assert_eq!(result(placed("c3 c9", thin, "k5", Defenders, "e5i5")), "ongoing");
    assert_eq!(
        result(placed("c3", thin, "k5", Defenders, "e5i5")),
        "defenders fort",
        "one attacker"
    );
}

#[test]
fn a_fort_waits_for_a_move_that_could_have_made_it() {
    let gated = placed("c9 d4", "k4 k6 j4 j6 i5 d3 g5", "k5", Defenders, "g5d5");
    assert_eq!(result(gated.clone()), "ongoing");
    assert_eq!(result(game(&fen::long(&gated.setup()), "")), "ongoing");
    assert_eq!(result(game(&fen::long(&gated.setup()), "c9c8 d3d2")), "defenders fort");
    assert_eq!(result(game(&fen::short(&gated.setup()), "")), "defenders fort");
}

#[test]
fn impossible_positions_are_refused_with_the_cause() {
    for (rows, cause) in [
        ("11/11/11/11/11/3a7/11/11/11/11/11 a", "one king, not 0"),
        ("11/11/11/11/11/3a2kk3/11/11/11/11/11 a", "one king, not 2"),
        ("11/11/11/11/11/5ak4/11/11/11/11/11 a", "only the king may stand on f6"),
        ("10d/11/11/11/11/3a2k4/11/11/11/11/11 a", "only the king may stand on k11"),
        ("7/7/7/1a1k3/7/7/7 a", "is 7x7"),
        ("11/11/11/11/11/3a2k4/11/11/11/11/11 s19 a 0 0", "cannot have ended on s19"),
    ] {
        let error = Game::from_setup(Rules::copenhagen(), fen::parse(rows).unwrap()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_long_fen_counts_plies() {
    let fields = |moves| fen::long(&game("", moves).setup()).split_once(' ').unwrap().1.to_owned();
    assert_eq!(fields(""), "- a 0 0");
    assert_eq!(fields("h1h3 g5g2"), "g2 a 2 2");
    assert_eq!(fields("h1h3 g5g2 h3h2"), "h2 d 0 3");
    assert_eq!(fields("h1h3 g5g2 h3h2 d6d7"), "d7 a 1 4");
}

#[test]
fn a_game_cannot_pass_the_length_limit() {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;
    let (mut game, mut rng) = (game("", ""), rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1));
    while game.moves().len() < MAX_PLIES {
        game.play(*game.legal_moves().choose(&mut rng).unwrap()).unwrap();
        if game.outcome().is_some() || !game.last_captures().is_empty() {
            game.undo();
        }
    }
    assert!(game.play(game.legal_moves()[0]).unwrap_err().to_string().contains("20000 plies"));
}

#[test]
fn a_ring_waits_for_a_move_that_could_have_closed_it() {
    let ring = "11/11/1a9/11/11/11/11/7aa2/6ak1a1/7aa2/11 h3 a 1 5";
    let is_over = |moves| game(ring, moves).outcome().is_some();
    assert_eq!(["", "b9b4", "b9b4 h3i3"].map(is_over), [false; 3]);
    assert_eq!(result(game(ring, "b9b4 h3i3 b4g4")), "attackers encircled");
}

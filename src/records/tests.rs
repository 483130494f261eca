//! Game files as people have them.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{parse, read_all, write_annotated, write_list, write_otg};
use crate::notation::tests::damaged;
use crate::notation::{fen, join, parse_move};
use crate::rules::testing::{game, walk};
use crate::rules::{Dialect, Game, Rules};

fn read(text: &str) -> anyhow::Result<Game> {
    parse(text, &Arc::new(Rules::copenhagen()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_game_is_refused_on_one_line_or_can_be_saved(
        text in damaged(write_otg(&game("", "h1h3 g5g2 h3h2 g6g3 a4a2 f6g6"), &[]))
    ) {
        match read(&text) {
            Ok(game) => {
                let again = read(&write_list(&game)).unwrap();
                prop_assert_eq!(again.moves(), game.moves());
            }
            Err(error) => prop_assert_eq!(format!("{error:#}").lines().count(), 1),
        }
    }
}

#[test]
fn positions_and_games_survive_being_written() {
    for seed in 0..300 {
        walk(seed, |game| {
            assert_eq!(fen::parse(&fen::long(&game.setup())).unwrap(), game.setup());
            let otg = write_otg(game, &[("event", "a [small] test")]);
            for text in [&write_list(game), &otg] {
                assert_eq!(read(text).unwrap().moves_since(game), Some(&[][..]), "{text}");
            }
            if game.rules().dialect == Dialect::Opentafl {
                let theirs: Vec<&str> = otg.lines().filter(|l| !l.starts_with("[hnefi")).collect();
                let again = read(&theirs.join("\n")).unwrap();
                assert_eq!(
                    (again.setup(), again.outcome()),
                    (game.setup(), game.outcome()),
                    "{otg}"
                );
            }
        });
    }
}

#[test]
fn lists_are_read_however_they_are_written() {
    for text in [
        "h1-h3 g5-g2 h3-h2",
        "H1H3\nG5G2\nH3H2\n",
        "h1 h3, g5 g2, h3 h2",
        "h1 - h3; g5 \u{2013} g2; h3 -h2",
        "Our club final, 2026\n\n1. h1-h3 g5-g2\n2.h3-h2xg2 resigned",
        "1) h1-h3 g5-g2 # an old line\n2) h3-h2xg2! [a comment\nover lines]",
        "h1-h3 g5-g2 h3-h2xg2xg2 timeout,2,0,Black",
        "1. h1-h3 g5-g2\n1b.1.1a. ..... e5-e2\n2. h3-h2xg2",
    ] {
        assert_eq!(join(read(text).unwrap().moves()), "h1-h3 g5-g2 h3-h2", "{text}");
    }
}

#[test]
fn a_fault_is_reported_with_its_place_and_cause() {
    for (text, message) in [
        ("h1-h3\ng5-g2\nh3-g4", "line 3, ply 3: h3-g4 is not a move along a rank or file"),
        ("h1-h3 g5-g1", "line 1, ply 2: illegal move g5-g1: g1 is occupied"),
        ("h1-h3\ng5_g2", "line 2, ply 2: 'g5_g2' is not a move"),
        ("1. h1-h33\ng5-g2", "line 1, ply 1: 'h1-h33' is not a move"),
        ("h1-h3 resigned\ng5-g2", "line 2, ply 2: a move follows the end of the game"),
        ("h1-h3,0,0,Ongoing\ng1-g2,0,0,White", "it holds 2 games, not one"),
        ("dear diary", "line 1: 'dear' is not a move, and no moves follow"),
        (" \n", "it holds no game"),
        ("[result:1\n1. h1-h3", "line 1: a '[' is never closed"),
        ("[hnefi-format:2]", "it has format 2, and this release reads 1"),
        (
            "[rules:dim:3 start:/3/1K1/3/]",
            "the rules tag: a board's side must be odd and from 5 to 19, not 3",
        ),
    ] {
        assert_eq!(format!("{:#}", read(text).unwrap_err()), message);
    }
}

/// These files are what the first release wrote. They must never change.
#[test]
fn format_1_still_opens() {
    let otg = include_str!("../../tests/fixtures/games/format-1.otg");
    for text in [otg, include_str!("../../tests/fixtures/games/format-1.txt")] {
        let game = read(text).unwrap();
        assert_eq!(fen::long(game.start()), "11/11/2a8/11/4d6/9d1/9dk/10d/2a8/11/11 c3 d 4 30");
        assert_eq!(join(game.moves()), "k5-k6 c9-c8 e7-k7");
        assert_eq!(game.outcome().unwrap().to_string(), "defenders fort");
    }
}

#[test]
fn a_table_gives_each_row_as_far_as_it_can_be_read() {
    let repeated = "k4j4 d6c6 j4k4 c6d6 ".repeat(3);
    let table =
        format!("moves,a,d,result\nh1-h3,0,0,Black\n\nd1-d3 d1-d2,0,0,White\n{repeated},0,0,Draw");
    let games = read_all(&table, &Arc::new(Rules::copenhagen())).unwrap();
    let lengths: Vec<_> =
        games.iter().map(|it| (it.title.as_str(), it.game.moves().len())).collect();
    assert_eq!(lengths, [("line 2: black", 1), ("line 4: white", 1), ("line 5: draw", 12)]);
    let faults: Vec<_> = games.iter().filter_map(|it| it.fault.as_ref()).collect();
    assert_eq!(
        format!("{:#}", faults[0]),
        "line 4, ply 2: illegal move d1-d2: there is no piece on d1"
    );
    assert_eq!(faults.len(), 1);
    let saved = write_otg(&games[2].game, &[]);
    assert_eq!(read(&saved).unwrap().moves_since(&games[2].game), Some(&[][..]));
}

#[test]
fn an_otg_in_one_case_or_with_comments_is_the_same_game() {
    let mut game = Game::new(Rules::named("brandubh").unwrap());
    ["d1e1", "d3f3", "d2d3"].into_iter().for_each(|mv| game.play(parse_move(mv).unwrap()).unwrap());
    let comments = ["a [b] | c-d".into(), "e1-e2".into(), "rules: none".into()];
    let ours = write_annotated(&game, &[("attackers", "Ann")], &comments);
    let theirs =
        ours.split_once("[attackers").map(|(_, rest)| format!("[attackers{rest}")).unwrap();
    for text in [ours.to_uppercase(), ours, theirs.to_uppercase(), theirs.to_lowercase(), theirs] {
        assert_eq!(read(&text).unwrap().moves_since(&game), Some(&[][..]), "{text}");
    }
}

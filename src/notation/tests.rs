//! Properties of the parsers, and game files as people have them.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{fen, game_file, join, opentafl, parse_move, parse_rules};
use crate::rules::testing::{game, walk};
use crate::rules::{Dialect, Game, Rules};

fn read(text: &str) -> anyhow::Result<Game> {
    game_file::parse(text, &Arc::new(Rules::copenhagen()))
}

/// Valid text with a stretch replaced by something else.
fn damaged(text: String) -> impl Strategy<Value = String> {
    (0..text.len(), 0..6usize, "[ -~\né€]{0,4}|[0-9]{25}").prop_map(
        move |(start, length, patch)| {
            format!("{}{patch}{}", &text[..start], &text[(start + length).min(text.len())..])
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_fen_is_refused_or_means_what_it_says(text in damaged(fen::long(&game("", "d1d3").setup()))) {
        if let Ok(setup) = fen::parse(&text) {
            prop_assert_eq!(&fen::parse(&fen::long(&setup)).unwrap(), &setup);
            if let Ok(game) = Game::from_setup(Rules::copenhagen(), setup.clone()) {
                prop_assert_eq!(game.setup(), setup);
            }
        }
    }

    #[test]
    fn a_damaged_game_is_refused_on_one_line_or_can_be_saved(
        text in damaged(game_file::write_otg(&game("", "h1h3 g5g2 h3h2 g6g3 a4a2 f6g6"), &[]))
    ) {
        match read(&text) {
            Ok(game) => {
                let again = read(&game_file::write_list(&game)).unwrap();
                prop_assert_eq!(again.moves(), game.moves());
            }
            Err(error) => prop_assert_eq!(format!("{error:#}").lines().count(), 1),
        }
    }

    #[test]
    fn damaged_rules_are_refused_or_have_a_name_that_means_the_same(
        text in damaged("dim:7 name:Odd_one ks:m cor:a1,b1, cenp:K spd:-1 start:/3t3/7/3T3/t1TK2t/7/7/3t3/".into())
    ) {
        if let Ok(rules) = parse_rules(&text) {
            prop_assert_eq!(&parse_rules(&rules.name).unwrap(), &rules);
        }
    }

    #[test]
    fn any_text_is_a_move_or_an_error(text in "[a-tA-T][0-9]{0,2}[- x]?[a-tA-T][0-9]{0,2}|\\PC{0,6}") {
        if let Ok(mv) = parse_move(&text) {
            prop_assert_eq!(parse_move(&mv.to_string()).unwrap(), mv);
        }
    }
}

#[test]
fn positions_and_games_survive_being_written() {
    for seed in 0..300 {
        walk(seed, |game| {
            assert_eq!(fen::parse(&fen::long(&game.setup())).unwrap(), game.setup());
            let otg = game_file::write_otg(game, &[("event", "a [small] test")]);
            for text in [&game_file::write_list(game), &otg] {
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
fn opentafls_own_rule_sets_are_known_by_their_keys_and_not_their_names() {
    for (name, knobs) in [
        ("opentafl-copenhagen", "tfr:w sw:s efe:y"),
        ("opentafl-fetlar", "nj:n cj:n ks:y"),
        ("opentafl-brandubh", "surf:n ks:w cenh: cenhe:"),
        ("opentafl-tablut", "esc:e ks:c cor: cenp:tcnkTCNK cens: cenh: cenhe:tcnkTCNK linc:y"),
        ("opentafl-tawlbwrdd", "esc:e ks:w cor: cen:"),
    ] {
        let rules = Rules::named(name).unwrap();
        let start = opentafl::write_position(&rules.start);
        let text = format!("dim:{} name:Copenhagen {knobs} start:{start}", rules.size());
        assert_eq!(parse_rules(&text).unwrap(), rules);
    }
    for rules in Rules::presets().filter(|rules| rules.dialect == Dialect::Opentafl) {
        assert_eq!(parse_rules(&opentafl::write(&rules, &rules.start)).unwrap(), rules);
    }
}

#[test]
fn start_lists_rank_1_first_and_starti_the_top_rank() {
    let first = |text| fen::short(&parse_rules(text).unwrap().start);
    assert_eq!(first("dim:5 atkf:n start:/1t3/5/2K2/3T1/5/"), "5/3d1/2k2/5/1a3 d");
    assert_eq!(first("dim:5 starti:/1t3/5/2K2/3T1/5/"), "1a3/5/2k2/3d1/5 a");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (entries, cause) in [
        ("ber:c", "berserk (ber:c) is not supported"),
        ("kj:r", "jumping (kj:r) is not supported"),
        ("spd:1,-1", "a limit on the length of moves (spd:1,-1)"),
        ("afor:a2,", "a camp (afor:a2,)"),
        ("sw:s swf:n", "a shieldwall closed from the front"),
        ("sw:s ka:n", "not fully armed"),
        ("cens:T", "open to one side only (cens)"),
        ("corre:", "left but not entered (corre)"),
        ("ks:x", "ks must be one of s y w n c m, not 'x'"),
        ("cor:f1,", "f1 is not on the board"),
        ("cor:c3,", "both a corner (cor) and a throne"),
        ("cor:b1,", "only the king may stand on b1"),
        ("fly:y", "the key 'fly' is not known"),
        ("dim:7", "dim is 7, but the start has 5 rows"),
        ("esc:e esc:c", "esc is given twice"),
        ("start:/1c3/5/2K2/5/5/", "special pieces (commanders)"),
        ("start:/1t3/5/2K2/3N1/5/", "special pieces (knights)"),
        ("start:/1t3/5/2T2/5/5/", "one king, not 0"),
        ("start:/1t3/5/5/5/K4/", "over before it begins"),
    ] {
        let start = if entries.starts_with("start") { "" } else { "start:/1t3/5/2K2/5/5/" };
        let error = format!("{:#}", parse_rules(&format!("{entries} {start}")).unwrap_err());
        assert!(error.contains(cause), "{entries}: {error}");
    }
}

#[test]
fn a_table_gives_each_row_as_far_as_it_can_be_read() {
    let repeated = "k4j4 d6c6 j4k4 c6d6 ".repeat(3);
    let table =
        format!("moves,a,d,result\nh1-h3,0,0,Black\n\nd1-d3 d1-d2,0,0,White\n{repeated},0,0,Draw");
    let games = game_file::read_all(&table, &Arc::new(Rules::copenhagen())).unwrap();
    let lengths: Vec<_> =
        games.iter().map(|it| (it.title.as_str(), it.game.moves().len())).collect();
    assert_eq!(lengths, [("line 2: black", 1), ("line 4: white", 1), ("line 5: draw", 12)]);
    let faults: Vec<_> = games.iter().filter_map(|it| it.fault.as_ref()).collect();
    assert_eq!(
        format!("{:#}", faults[0]),
        "line 4, ply 2: illegal move d1-d2: there is no piece on d1"
    );
    assert_eq!(faults.len(), 1);
    let saved = game_file::write_otg(&games[2].game, &[]);
    assert_eq!(read(&saved).unwrap().moves_since(&games[2].game), Some(&[][..]));
}

#[test]
fn an_otg_in_one_case_or_with_comments_is_the_same_game() {
    let mut game = Game::new(Rules::named("brandubh").unwrap());
    ["d1e1", "d3f3", "d2d3"].into_iter().for_each(|mv| game.play(parse_move(mv).unwrap()).unwrap());
    let comments = ["a [b] | c-d".into(), "e1-e2".into(), "rules: none".into()];
    let ours = game_file::write_annotated(&game, &[("attackers", "Ann")], &comments);
    let theirs =
        ours.split_once("[attackers").map(|(_, rest)| format!("[attackers{rest}")).unwrap();
    for text in [ours.to_uppercase(), ours, theirs.to_uppercase(), theirs.to_lowercase(), theirs] {
        assert_eq!(read(&text).unwrap().moves_since(&game), Some(&[][..]), "{text}");
    }
}

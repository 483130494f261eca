use super::{fault, moves, read, read_under};
use crate::records::{Mark, ROOT};
use crate::rules::{GameResult, Side};

#[test]
fn a_list_is_read_however_it_is_written() {
    for text in [
        "h1-h3 g5-g2 h3-h2",
        "H1H3\nG5G2\nH3H2\n",
        "h1 h3, g5 g2, h3 h2",
        "h1 - h3; g5 \u{2013} g2; h3 -h2",
        "Our club final, 2026\n\n1. h1-h3 g5-g2\n2.h3-h2xg2 resigned",
        "B2 league\nh1-h3 g5-g2 h3-h2",
        "Last week d1-d3 went badly.\n1. h1-h3 g5-g2 2. h3-h2 1/2-1/2",
        "1) h1-h3 g5-g2 # an old line\n2) h3-h2xg2! [a comment\nover lines]",
        "h1-h3 g5-g2 h3-h2xg2xg2 timeout,2,0,Black",
        "1. h1-h3 g5-g2\n1b.1.1a. ..... e5-e2\n2. h3-h2xg2",
        "black h1-h3\nwhite g5-g2\nblack h3-h2\nBlack wins by resignation.",
        "1.h1-h3 g5-g2.\n2.h3-h2.",
        "[event:x]\n1a. h1-h3\n1b. g5-g2\n2a. h3-h2",
        "h1-h3 # oops :-[\ng5-g2\nh3-h2 # better :-]",
        "# [hnefi-rules:fetlar]\nh1-h3 g5-g2 h3-h2",
    ] {
        assert_eq!(moves(text), "h1-h3 g5-g2 h3-h2", "{text}");
        assert_eq!(read(text).game().rules().name, "copenhagen11x11", "{text}");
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
        ("1. h1-h3 g5-g2\n\n1. d1-d3 e5-e2", "it holds 2 games, not one"),
        ("black h1-h3\nblack g5-g2", "line 2, ply 2: the defenders are to move"),
        ("dear diary", "line 1: 'dear' is not a move, and no moves follow"),
        (" \n", "it holds no game"),
        ("[result:1\n1. h1-h3", "line 1: a '[' is never closed"),
        ("[hnefi-format:2]", "it has format 2, and this release reads 1"),
        ("(d1-d3)\n(e5-e2)\ng1-g3", "line 1, ply 1: a side line in brackets has no move before it"),
        (
            r#"[{"move":"d1-d3"},{"move":"e5-e2"}]"#,
            "it is a JSON list, which is no format of games",
        ),
        (
            "[rules:dim:3 start:/3/1K1/3/]",
            "the rules tag: a board's side must be odd and from 5 to 19, not 3",
        ),
    ] {
        assert_eq!(fault(text), message);
    }
}

#[test]
fn the_side_that_owns_the_first_piece_moved_begins() {
    assert_eq!(read("e5-e2 d1-d3").game().start().turn, Side::Defenders);
}

#[test]
fn a_result_is_taken_from_a_score_or_a_sentence() {
    let [attackers, defenders] = Side::BOTH.map(|side| Some(GameResult::Win(side))).0;
    for (ending, result) in [
        ("1-0", attackers),
        ("0-1", defenders),
        ("1/2-1/2", Some(GameResult::Draw)),
        ("White resigns.", attackers),
        ("The defenders won on time", defenders),
        ("*", None),
    ] {
        assert_eq!(read(&format!("1. h1-h3 g5-g2\n{ending}")).result(), result, "{ending}");
    }
}

#[test]
fn captures_are_held_to_the_rules_and_a_set_that_fits_is_named() {
    let wrong =
        "line 1, ply 2: g5-g2 is marked as capturing h3, and under copenhagen11x11 it does not";
    assert_eq!(fault("h1-h3 g5-g2xh3"), wrong);
    // The empty throne is hostile on aagenielsen.dk, and not in OpenTafl's Brandubh.
    let text = "[position:7/7/7/2a4/1d5/7/1k3a1 d]\nb3-b4xc4";
    assert!(read_under("brandubh-nielsen", text).is_ok());
    let error = format!("{:#}", read_under("brandubh", text).unwrap_err());
    assert!(error.ends_with("the game fits the rules brandubh-nielsen"), "{error}");
}

#[test]
fn comments_marks_and_side_lines_stand_on_their_moves() {
    let record = read(include_str!("../../../tests/fixtures/formats/list.txt"));
    let (tree, main): (_, Vec<_>) = (record.tree(), record.tree().line(ROOT).collect());
    let comments: Vec<&str> = main.iter().map(|&id| tree[id].notes.comment.as_str()).collect();
    assert_eq!(comments, ["Our club final, B2 league", "", "early", "wins a piece"]);
    assert_eq!(tree[main[3]].notes.mark, Some(Mark::Good));
    let aside = tree.line(tree[main[2]].children[1]).filter_map(|id| tree[id].mv);
    assert_eq!(crate::notation::join(aside), "h3-g3 f4-c4");
}

/// Only the opening of a comment may make a move pass unread.
#[test]
fn no_slip_of_one_key_drops_a_move_in_silence() {
    for text in [
        "1. h1-h3 g5-g2\n2. h3-h2xg2 f4-c4\n",
        "h1-h3\ng5-g2\nh3-h2\nf4-c4",
        "A game\nh1h3 g5g2 h3h2 f4c4",
    ] {
        let start = text.find("h1").unwrap();
        for (at, key) in (start..text.len()).flat_map(|at| (' '..='~').map(move |key| (at, key))) {
            for replaced in [0, 1].into_iter().filter(|_| key != '#') {
                let slipped = format!("{}{key}{}", &text[..at], &text[at + replaced..]);
                let plies =
                    read_under("copenhagen", &slipped).map(|it| it.tree().main_moves().count());
                assert!(plies.is_err() || plies.is_ok_and(|plies| plies == 4), "{slipped:?}");
            }
        }
    }
}

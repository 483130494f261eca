use std::sync::Arc;

use super::{fault, moves, read};
use crate::notation::{fen, join};
use crate::records::{ROOT, split};
use crate::rules::{GameResult, Rules, Side};

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("../../../tests/fixtures/", $name))
    };
}

/// These files are what the first release wrote. They must never change.
#[test]
fn format_1_still_opens() {
    for text in [fixture!("games/format-1.otg"), fixture!("games/format-1.txt")] {
        let game = read(text).game();
        assert_eq!(fen::long(game.start()), "11/11/2a8/11/4d6/9d1/9dk/10d/2a8/11/11 c3 d 4 30");
        assert_eq!(join(game.moves()), "k5-k6 c9-c8 e7-k7");
        assert_eq!(game.outcome().unwrap().to_string(), "defenders fort");
    }
}

#[test]
fn the_sites_formats_give_one_game() {
    let pgn = fixture!("formats/site.pgn").replace("H1H3 G5G2 2. H3H2", "h1h3 g5g2 2. h3h2");
    for text in [&pgn, fixture!("formats/site.json"), fixture!("formats/site.ron")] {
        assert_eq!(moves(text), "h1-h3 g5-g2 h3-h2");
        assert!(read(text).title().starts_with("ann attacks bo"));
        assert_eq!(split(&text.repeat(3)).unwrap().len(), 3, "{text}");
    }
    assert_eq!(read(fixture!("formats/site.ron")).result(), Some(GameResult::Win(Side::Attackers)));
    let error = fault(&fixture!("formats/site.json").replace("xG2", "xG3"));
    assert!(error.starts_with("line 6, ply 3: h3-h2 is marked as capturing g3"), "{error}");
}

#[test]
fn the_spelling_of_the_sites_squares_gives_its_board() {
    for (first, size) in [("d1d2", 11), ("D1D2", 13), ("0d10c1", 7)] {
        let game = read(&format!("[Site \"hnefatafl.org\"]\n1. {first}")).game();
        assert_eq!((game.rules().size(), game.moves().len()), (size, 1));
    }
}

#[test]
fn a_challenge_log_gives_the_moves_that_the_server_accepted() {
    let record = read(fixture!("formats/challenge.txt"));
    assert_eq!(join(record.game().moves()), "e4-h4 d1-d3");
    assert_eq!((record.title(), record.game().rules().size()), ("ann attacks bo".into(), 9));
}

#[test]
fn an_otg_keeps_its_side_lines_and_comments_that_look_like_tags() {
    let record = read(fixture!("formats/annotated.otg"));
    let tree = record.tree();
    let walked = tree.walk().filter_map(|(id, ply)| Some(format!("{ply}:{}", tree[id].mv?)));
    assert_eq!(join(walked), "1:d1-e1 2:d3-f3 3:d2-d3 2:d3-b3 3:d2-c2 3:d2-e2");
    let comments: Vec<&str> = tree.line(ROOT).map(|id| tree[id].notes.comment.as_str()).collect();
    assert_eq!(comments, ["A quiet start", "Wide", "position: fine\nover two lines", ""]);
    assert_eq!(record.result(), Some(GameResult::Win(Side::Defenders)));
}

#[test]
fn a_position_tag_lists_rank_1_first() {
    let game = read("[position:/1t5/7/7/3K3/7/7/7/]\n[hnefi-rules:brandubh]\n1. b1-b2").game();
    assert_eq!(fen::short(&game.setup()), "7/7/7/3k3/7/1a5/7 d");
}

#[test]
fn a_table_gives_each_row_as_far_as_it_can_be_read() {
    let repeated = "k4j4 d6c6 j4k4 c6d6 ".repeat(3);
    let table = format!(
        "moves,a,d,result\nh1-h3,0,0,Black\n\nd1-d3 d1-d2,0,0,White\n{repeated},0,0,Draw\ntimeout,0,0,"
    );
    let rules = Arc::new(Rules::copenhagen());
    let games: Vec<_> =
        split(&table).unwrap().iter().map(|row| row.read(&rules).unwrap()).collect();
    let found: Vec<_> =
        games.iter().map(|it| (it.record.game().moves().len(), it.record.result())).collect();
    assert_eq!(
        found,
        [
            (1, Some(GameResult::Win(Side::Attackers))),
            (1, None),
            (12, Some(GameResult::Draw)),
            (0, None)
        ]
    );
    let faults: Vec<_> =
        games.iter().filter_map(|it| Some(format!("{:#}", it.fault.as_ref()?))).collect();
    assert_eq!(faults, ["line 4, ply 2: illegal move d1-d2: there is no piece on d1"]);
}

#[test]
fn a_table_may_have_its_results_first_but_a_column_of_sides_is_one_game() {
    let rows = split("result,moves\nBlack,h1-h3 g5-g2\nWhite,d1-d3 e5-e2\n").unwrap();
    let second = rows[1].read(&Arc::new(Rules::copenhagen())).unwrap().whole().unwrap();
    assert_eq!(second.result(), Some(GameResult::Win(Side::Defenders)));
    assert_eq!(moves("black,h1-h3\nwhite,g5-g2\nblack,h3-h2\n"), "h1-h3 g5-g2 h3-h2");
}

//! `hnefi opentafl`, with the test as its host.

use hnefi::notation::opentafl::{parse_position, write_for_engine, write_position};
use hnefi::notation::parse_move;
use hnefi::rules::{Game, Rules, Side};

use crate::process::{Process, command};

fn start(rules: &str) -> Process {
    let mut engine = Process::start(&["opentafl", "--threads", "1", "--movetime", "0.15"]);
    assert_eq!(engine.line(), "hello");
    engine.send(&format!("rules {rules}"));
    engine
}

fn hosted(name: &str) -> (Process, Game) {
    let rules = Rules::named(name).unwrap();
    (start(&write_for_engine(&rules, &rules.start)), Game::new(rules))
}

fn ask(engine: &mut Process, side: Side) -> String {
    engine.send(&format!("play {side}"));
    engine.line().strip_prefix("move ").unwrap().into()
}

#[test]
fn a_whole_game_is_played_through_stale_lists_and_late_confirmations() {
    let (mut engine, mut game) = hosted("brandubh");
    while game.outcome().is_none() {
        engine.send("clock 900 900 0 0 0 ");
        let own = ask(&mut engine, Side::Attackers);
        game.play(parse_move(&own).unwrap()).unwrap();
        let confirmation = format!("move {}", write_position(&game.setup()));
        let Some(&reply) = game.legal_moves().first() else { break };
        game.play(reply).unwrap();
        let news = format!("opponent-move {own}|{reply} {}", write_position(&game.setup()));
        let mut lines = [confirmation, news];
        lines.rotate_left(game.moves().len() / 2 % 2);
        lines.iter().filter(|_| game.outcome().is_none()).for_each(|line| engine.send(line));
    }
    engine.write(b"finish 2\ngoodbye\n");
    let (status, unread, errors) = engine.finish();
    assert!(status.success() && unread.is_empty() && errors.is_empty(), "{unread}{errors}");
}

#[test]
fn positions_list_rank_1_first_and_scores_favour_the_attackers() {
    let (mut engine, _) = hosted("brandubh");
    engine.write(b"position /2Kt3/7/7/7/5t1/7/7/\nside defenders\nanalyze 2 1\n");
    assert_eq!(engine.line(), "analysis 1 c1-a1 -1000");
}

#[test]
fn a_refused_move_is_answered_with_another() {
    let (mut engine, game) = hosted("fetlar");
    let mut seen = std::collections::HashSet::new();
    for _ in 0..5 {
        assert!(seen.insert(ask(&mut engine, Side::Attackers)));
        engine.send(&format!("error 2\nopponent-move d1-d3 {}", write_position(&game.setup())));
    }
}

#[test]
fn the_hosts_board_is_taken_and_played_on_though_we_see_a_fort() {
    let (mut engine, game) = hosted("opentafl");
    let board = "/11/11/2t8/10T/9TK/9T1/10T/11/2t8/11/11/";
    let ours =
        Game::from_setup(game.rules().clone(), parse_position(board, Side::Attackers).unwrap());
    assert_eq!(ours.unwrap().outcome().unwrap().to_string(), "defenders fort");
    engine.send(&format!("opponent-move e7-k7 {board}"));
    let mv = ask(&mut engine, Side::Attackers);
    assert!(mv.starts_with("c3") || mv.starts_with("c9"), "{mv}");
}

#[test]
fn the_end_of_the_game_stops_a_search() {
    let (mut engine, _) = hosted("brandubh");
    engine.send(&format!("analyze 1 {}\nfinish 0\ngoodbye", crate::FOREVER));
    assert!(engine.finish().0.success());
}

#[test]
fn each_fault_gets_an_error_and_a_failing_exit() {
    let plain = "dim:5 start:/1t3/5/2K2/5/5/";
    for (rules, line, cause) in [
        ("dim:5 ber:c start:/1t3/5/2K2/5/5/", "", "berserk"),
        (plain, "position /5/5/", "rows"),
        (plain, "position /7/7/7/3K3/7/7/t6/", "7x7"),
        (plain, "clock soon", "five numbers"),
        (plain, "dance", "not a message"),
        (plain, "play attackers", "went away"),
    ] {
        let mut engine = start(&format!("{rules}\n{line}"));
        engine.close_input();
        assert!(engine.line_starting("error -1 ").contains(cause), "{cause}");
        assert!(!engine.finish().0.success());
    }
}

#[test]
fn the_referee_drives_an_opentafl_engine() {
    let folder = tempfile::tempdir().unwrap();
    let program = env!("CARGO_BIN_EXE_hnefi");
    let one = format!("--engine=name=one,protocol=opentafl,movetime=0.02,cmd='{program}' opentafl");
    let two = format!("--engine=name=two,nodes=2,cmd='{program}'");
    let out = format!("--out={}", folder.path().join("match.jsonl").display());
    let flags =
        ["match", "--json", "--rules=brandubh", "--pairs=2", "--max-plies=30", &one, &two, &out];
    let output = command(&flags).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["pairings"][0]["pairs"], 2, "{report}");
}

#[test]
fn a_replay_may_show_a_taken_king_and_ask_for_a_dump_with_no_line_end() {
    let (mut engine, _) = hosted("brandubh");
    engine.write(b"position /3t3/7/7/7/5t1/7/7/\nside defenders\nanalyze 1 1\n");
    assert_eq!(engine.line(), "status The game is over (attackers king_captured)");
    engine.write(b"dump 0position /2Kt3/7/7/7/5t1/7/7/\nside defenders\ndump 12analyze 2 1\n");
    assert_eq!(engine.line(), "analysis 1 c1-a1 -1000");
}

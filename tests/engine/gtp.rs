use crate::process::{Process, value_after};
use crate::{FOREVER, quick_engine};

#[test]
fn a_whole_game_can_be_played_and_taken_back() {
    let mut engine = quick_engine();
    let (start, mut plies) = (engine.ok("get_position"), 0);
    while engine.ok("result") == "ongoing" {
        let legal = engine.ok("legal_moves");
        let mv = engine.ok(["genmove b", "genmove w"][plies % 2]);
        assert!(legal.split(' ').any(|other| other == mv));
        plies += 1;
    }
    assert_eq!(engine.ok("legal_moves"), "");
    assert!(engine.ask("genmove").starts_with("? the game is over"));
    (0..plies).for_each(|_| drop(engine.ok("undo")));
    assert_eq!((engine.ok("get_position"), engine.ask("undo")), (start, "? cannot undo".into()));
}

#[test]
fn untidy_input_is_just_read() {
    let mut engine = Process::start(&["--threads", "1"]);
    engine.write(b"\xef\xbb\xbf\r\n# a comment\r\n\t 7  PLAY\tBlack   D1-D3 # another\r\n\x00\x07\n8 play W e5e2\x1b\n");
    assert_eq!([engine.reply(), engine.reply()], ["=7 ", "=8 "]);
    engine.write(
        &"\u{feff}play a d3 d2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(engine.reply(), "= e2");
}

#[test]
fn a_bad_command_gets_one_error_that_names_the_cause_and_changes_nothing() {
    let mut engine = quick_engine();
    engine.ok("play b d1-d3");
    let state = |engine: &mut Process| {
        ["get_position", "get_rules", "get_param cpuct", "result"].map(|c| engine.ok(c))
    };
    let before = state(&mut engine);
    for (command, cause) in [
        ("dance", "unknown command"),
        ("12", "unknown command"),
        ("play", "use play SIDE MOVE"),
        ("play green e5-e2", "'green' is not a side"),
        ("play b e1-e2", "the defenders are to move"),
        ("play b resign", "the defenders are to move"),
        ("play w e5-f2", "not a move along a rank or file"),
        ("play w e5-e1", "e1 is occupied"),
        ("play w e6-e3", "blocked"),
        ("play w c3-c4", "no piece on c3"),
        ("play w e5-e15", "e15 is not on the board"),
        ("play w d3-d4", "belongs to the attackers"),
        ("genmove b", "the defenders are to move"),
        ("undo 2", "use undo"),
        ("boardsize 12", "unacceptable size"),
        ("set_rules chess", "unknown rules 'chess'"),
        ("set_position 11/11 a", "rows"),
        ("set_position 11/11/11/11/11/5k6/11/11/11/11/11 a", "rank 6 has 12 squares"),
        ("set_position 11/11/11/11/11/2a8/11/11/11/11/11 a", "one king"),
        ("set_param cpuct nan", "cpuct must be from 0 to 100"),
        ("set_param nodes -1", "nodes must be from 0"),
        ("set_param speed 9", "unknown parameter 'speed'"),
        ("time_settings 0 inf 1", "a time must be"),
        ("time_settings 1e300 0 0", "a time must be"),
        ("kata-time_settings hourglass 5", "use none"),
        ("time_left w soon 0", "a time must be"),
        ("analyze w 10 maxmoves", "syntax error at 'maxmoves'"),
        ("loadgame no such file.otg", "cannot load file: no such file.otg"),
        ("loadgame .", "not a file"),
        ("savegame no/such/folder.otg", "its folder does not exist"),
    ] {
        let reply = engine.ask(command);
        assert!(
            reply.starts_with('?') && reply.contains(cause) && !reply.contains('\n'),
            "{command}: {reply}"
        );
    }
    engine.write(b"\xff\x80\xfe play w e5-e2\n");
    assert_eq!(engine.reply(), "? unknown command");
    assert_eq!(state(&mut engine), before);
}

#[test]
fn an_endless_line_is_refused_before_it_ends() {
    let mut engine = quick_engine();
    engine.write(&[b"5 play b ".as_slice(), &vec![b'x'; 3 << 20]].concat());
    assert_eq!(engine.reply(), "?5 the line is longer than 1048576 bytes");
    engine.send(" the rest of it");
    assert_eq!(engine.ok("name"), "Hnefi");
}

#[test]
fn standard_output_holds_replies_and_nothing_else() {
    let mut engine = Process::spawn(crate::process::command(&[]).env("HNEFI_LOG", "debug"));
    engine.send("1 set_param nodes 9\n2 showboard\n3 list_commands\n4 genmove_analyze b\n5 raw_net\n6 quit\n7 name");
    let (_, output, log) = engine.finish();
    let starts: Vec<&str> = output.split_terminator("\n\n").map(|reply| &reply[..2]).collect();
    assert_eq!(starts, ["=1", "=2", "=3", "=4", "=5", "=6"]);
    assert!(log.contains(" on builtin ("), "{log}");
}

#[test]
fn a_command_ends_analysis_cleanly_and_is_then_obeyed() {
    let mut engine = Process::start(&["--threads", "2"]);
    engine.send("3 analyze b 1 maxmoves 2");
    assert_eq!(engine.line(), "=3 ");
    let line =
        std::iter::repeat_with(|| engine.line()).find(|line| line.contains("order 1")).unwrap();
    assert!(line.starts_with("info move ") && !line.contains("order 2"), "{line}");
    engine.send("4 play b d1-d3");
    assert!(engine.reply().lines().all(|line| line.starts_with("info move ")));
    assert_eq!(engine.reply(), "=4 ");
}

#[test]
fn the_tree_is_kept_whichever_command_brings_the_moves() {
    let mut engine = quick_engine();
    engine.ok("set_param nodes 400");
    let analysis = engine.ok("genmove_analyze b maxmoves 1");
    assert_eq!((engine.stat("nodes"), engine.stat("reused")), (400.0, 0.0));
    engine.ok("undo");
    engine.ok("reg_genmove b");
    assert_eq!((engine.stat("nodes"), engine.stat("reused")), (400.0, 400.0));

    let line = analysis.lines().rev().nth(1).unwrap().split(" pv ").nth(1).unwrap();
    for (side, mv) in ["b", "w"].iter().zip(line.split(' ')) {
        engine.ok(&format!("play {side} {}", mv.replace('-', " ")));
    }
    engine.ok("reg_genmove b");
    assert!(engine.stat("reused") > 1.0);
    engine.ok("clear_board");
    engine.ok("reg_genmove b");
    assert_eq!(engine.stat("reused"), 0.0);
}

#[test]
fn pondering_adds_to_the_tree_that_the_next_search_keeps_up_to_the_limit_of_nodes() {
    let mut engine = quick_engine();
    engine.ok("set_param ponder true");
    let reused = |_| {
        engine.ok("clear_board");
        engine.ok("genmove b");
        std::thread::sleep(std::time::Duration::from_millis(100));
        engine.ok("reg_genmove w");
        engine.stat("reused")
    };
    assert!(
        (0..600).map(reused).find(|&visits| visits > 40.0).is_some_and(|visits| visits <= 80.0)
    );
}

#[test]
fn every_kind_of_clock_ends_a_search_that_would_otherwise_never_end() {
    let mut engine = Process::start(&["--threads", "1", "--movetime", FOREVER]);
    engine.ok("set_param nodes 1000000000");
    for settings in [
        "time_settings 0 0.05 1",
        "time_settings 1 0 0",
        "time_settings fischer 0.01 0.01",
        "kata-time_settings byoyomi 0.1 0.05 3",
        "kata-time_settings canadian 0 0.2 5",
        "kata-time_settings fischer-capped 9999999 1 -1 0.05",
        "kata-time_settings absolute 99999999\ntime_left b 0 0",
        "kata-time_settings none\ntime_left b 1 0",
    ] {
        engine.ok("clear_board");
        settings.lines().for_each(|line| drop(engine.ok(line)));
        assert!(engine.ok("genmove b").contains('-'), "{settings}");
    }
}

#[test]
fn settings_outlive_a_new_game() {
    let mut engine = quick_engine();
    for command in [
        "set_rules copenhagen",
        "set_position 11/11/11/4a6/11/5k5/11/3d7/6a4/11/11 a",
        "clear_board",
    ] {
        engine.ok(command);
        assert_eq!(engine.ok("get_param nodes"), "40");
    }
}

#[test]
fn a_temperature_varies_play_by_the_seed() {
    let opening = |seed| {
        let mut engine = Process::start(&["--threads", "1", "--seed", seed]);
        ["set_param nodes 30", "set_param temperature 2"]
            .iter()
            .for_each(|line| drop(engine.ok(line)));
        (0..6).map(|_| engine.ok("genmove")).collect::<Vec<_>>()
    };
    assert_eq!(opening("1"), opening("1"));
    assert_ne!(opening("1"), opening("2"));
}

#[test]
fn it_resigns_only_when_told_that_it_may() {
    let mut engine = quick_engine();
    engine.ok("set_position 11/11/11/11/11/k10/11/11/4a6/11/11 a");
    assert_ne!(engine.ok("reg_genmove b"), "resign");
    engine.ok("set_param resign 0.05");
    assert_eq!([engine.ok("genmove b"), engine.ok("result")], ["resign", "defenders resignation"]);
}

#[test]
fn games_are_saved_and_loaded_in_both_formats() {
    let (mut engine, folder) = (quick_engine(), tempfile::tempdir().unwrap());
    let positions: Vec<String> =
        (0..6).map(|_| [engine.ok("get_position"), engine.ok("genmove")][0].clone()).collect();
    let last = engine.ok("get_position");
    for name in ["a game.otg", "game 2"] {
        let path = folder.path().join(name).display().to_string();
        engine.ok(&format!("savegame {path}"));
        engine.ok("set_rules tablut");
        engine.ok(&format!("loadgame \"{path}\" 3"));
        assert!(engine.ask(&format!("loadgame {path} 7")).contains("from 0 to 6"));
        assert_eq!(engine.ok("get_position"), positions[3]);
        engine.ok(&format!("loadgame {path}"));
        assert_eq!(engine.ok("get_position"), last);
    }
}

#[test]
fn raw_net_is_a_softmax_over_the_legal_moves() {
    let reply = quick_engine().ok("raw_net");
    let policy: Vec<&str> = reply.split(" policy ").nth(1).unwrap().split(' ').collect();
    let total: f64 = policy.chunks(2).map(|pair| pair[1].parse::<f64>().unwrap()).sum();
    assert!(policy.len() == 2 * 116 && (total - 1.0).abs() < 1e-3);
    assert!(value_after(&reply, "moves_left").parse::<f64>().unwrap() > 10.0);
}

#[test]
fn htps_board_size_chooses_the_sites_rules_and_spelling() {
    let mut engine = crate::quick_engine();
    engine.ok("board_size 11");
    for mv in ["attacker d1 d2", "defender f4 e4", "attacker d2 d1"] {
        engine.ok(&format!("play {mv}"));
    }
    assert!(engine.ask("play defender e4 f4").contains("may not bring back"));
    engine.ok("board_size 7");
    assert_eq!(engine.ok("play_to defender 0d3"), "0a3 0b3 0c3 0e3 0f3 0g3");
    engine.ok("board_size 9");
    assert!(engine.ok("get_rules").contains("\"tablut9x9\""));
}

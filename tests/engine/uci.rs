use crate::FOREVER;
use crate::process::{Process, value_after};

fn engine() -> Process {
    let mut engine = Process::start(&["--threads", "1", "--movetime", FOREVER]);
    engine.send("uci");
    engine.line_starting("uciok");
    engine
}

/// The last `info` line and the move.
fn go(engine: &mut Process, position: &str, limits: &str) -> (String, String) {
    engine.send(&format!("position {position}\ngo {limits}"));
    let mut info = String::new();
    loop {
        match engine.line() {
            line if line.starts_with("bestmove") => {
                return (info, value_after(&line, "bestmove").into());
            }
            line => info = line,
        }
    }
}

#[test]
fn the_tree_is_kept_while_the_game_goes_on_and_not_into_a_new_one() {
    let mut engine = engine();
    let pv_length = |info: &str| info.split(" pv ").nth(1).unwrap().split(' ').count();
    let (_, best) = go(&mut engine, "startpos", "nodes 600");
    let next = format!("startpos moves {best}");
    let (info, _) = go(&mut engine, &next, "nodes 1");
    assert!(value_after(&info, "nodes") == "1" && pv_length(&info) > 1, "{info}");
    for forget in [
        "ucinewgame",
        "setoption name Variant value copenhagen11x11",
        "setoption name NNFile value models/starter-10x32.onnx",
    ] {
        go(&mut engine, &next, "nodes 200");
        engine.send(forget);
        assert_eq!(pv_length(&go(&mut engine, &next, "nodes 1").0), 1, "{forget}");
    }
}

#[test]
fn isready_is_answered_during_a_search_and_stop_ends_it() {
    let mut engine = engine();
    engine.send("position startpos\ngo infinite\nresult\nisready");
    engine.line_starting("readyok");
    engine.line_starting("info score");
    engine.send("stop");
    assert_ne!(engine.line_starting("bestmove"), "bestmove (none)");
    assert_eq!(engine.line(), "result none");
}

#[test]
fn black_has_the_attackers_clock() {
    let mut engine = engine();
    assert_ne!(
        go(&mut engine, "startpos", "btime 500 wtime 99999999999 binc 10 winc 9999999").1,
        "(none)"
    );
    assert_ne!(
        go(&mut engine, "startpos moves d1d3", "wtime 100 btime 99999999999 movestogo 2").1,
        "(none)"
    );
    assert_ne!(go(&mut engine, "startpos", "movetime 20").1, "(none)");
}

#[test]
fn pondering_turns_into_the_real_search_at_a_hit() {
    let mut engine = engine();
    engine.send("setoption name Ponder value true\nposition startpos\ngo ponder nodes 300");
    engine.line_starting("info score");
    engine.send("ponderhit");
    assert!(engine.line_starting("bestmove").contains(" ponder "));
}

#[test]
fn multipv_ranks_different_moves() {
    // A trained policy may be so sure that a short search visits fewer than three.
    let mut engine = Process::start(&["--net", "none", "--movetime", FOREVER]);
    engine.send("uci");
    engine.line_starting("uciok");
    engine.send("setoption name Threads value 2\nsetoption name Hash value 16\nsetoption name MultiPV value 3\ngo nodes 300");
    let lines: Vec<String> = std::iter::repeat_with(|| engine.line())
        .take_while(|line| !line.starts_with("bestmove"))
        .collect();
    let last = &lines[lines.len() - 3..];
    assert_eq!(
        last.iter().map(|line| value_after(line, "multipv")).collect::<Vec<_>>(),
        ["1", "2", "3"]
    );
    assert_eq!(
        last.iter()
            .map(|line| value_after(line, "pv"))
            .collect::<std::collections::HashSet<_>>()
            .len(),
        3
    );
}

#[test]
fn bad_input_changes_nothing_and_go_is_always_answered() {
    let mut engine = engine();
    engine.send("position startpos moves d1d3");
    engine.line();
    for (command, cause) in [
        ("position startpos moves h1h3 h3h4", "invalid move 'h3h4' at ply 2"),
        ("position fen 11/11 a", "invalid position"),
        ("position", "use position"),
        ("setoption name NNFile value missing.onnx", "missing.onnx"),
        ("setoption name MultiPV value 0", "from 1 to 1000"),
        ("setoption MultiPV", "use setoption"),
        ("go deep 3", "'deep'"),
    ] {
        engine.send(command);
        let line = engine.line();
        assert!(
            line.starts_with("info string error: ") && line.contains(cause),
            "{command}: {line}"
        );
    }
    assert_eq!(engine.line(), "bestmove (none)");
    engine.send("board\ngo nodes 5");
    assert!(engine.line_starting("FEN").ends_with(" d3 d 1 1"));
    assert_ne!(engine.line_starting("bestmove"), "bestmove (none)");
}

#[test]
fn perft_can_be_stopped_and_a_script_still_gets_its_count() {
    let mut engine = Process::start(&["--net", "none"]);
    engine.send("uci\nperft 5\nstop");
    assert_eq!(engine.line_starting("info string error"), "info string error: perft was stopped");
    engine.send("perft 3\nquit");
    assert_eq!(engine.line(), "nodes 806344");
}

use serde_json::Value;

use super::fuzz;
use crate::process::Process;

const FLAGS: [&str; 4] = ["--net=none", "--threads=1", "--memory=8", "--movetime=0.01"];
const BRANDUBH: &str = "dim:7 surf:n ks:w cenh: cenhe: start:/3t3/3t3/3T3/ttTKTtt/3T3/3t3/3t3/";

/// One line, without the commands that end the process, think for long or touch files.
fn harmless(text: &str) -> Option<String> {
    let line = text.replace('\n', " ");
    let letters: String = line.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    ["quit", "genm", "gener", "game", "solve"]
        .iter()
        .all(|word| !letters.contains(word))
        .then_some(line)
}

#[test]
fn a_gtp_command_gets_one_reply_and_if_refused_changes_no_position() {
    let rules = format!("set_rules {BRANDUBH}");
    let seeds = [
        "7 boardsize 11",
        "play b d1-d3",
        "play defender e5 e2",
        "undo",
        "play_to d f4",
        "komi 6.5",
        "analyze w interval 1 maxmoves 2",
        "time_settings 60 10 1",
        "time_left w 5.5 1",
        "kata-time_settings fischer 60 2",
        "set_param temperature 0.5",
        "get_param nodes",
        "set_position 11/11/2a8/11/4d6/9d1/9dk/10d/2a8/11/11 c3 d 4 30",
        "board_size 13",
        &rules,
        "first_move white",
        "play w resign",
        "final_score",
    ];
    let (mut engine, mut position, mut count) = (Process::start(&FLAGS), None, 0);
    fuzz(3000, &seeds, |text| {
        let Some(line) = harmless(text) else { return true };
        engine.send(&format!("{line}\n987654321 get_position"));
        let mut replies = vec![engine.reply()];
        if !replies[0].starts_with("=987654321") {
            replies.push(engine.reply());
        }
        let now = replies.pop().filter(|reply| reply.starts_with("=987654321"));
        assert!(now.is_some() && replies.iter().all(|reply| reply.starts_with(['=', '?'])));
        let is_refused = replies.iter().any(|reply| reply.starts_with('?'));
        assert!(!is_refused || now == position, "{replies:?}");
        (position, count) = (now, count + 1);
        if count % 50 == 0 {
            engine.ok("set_param nodes 4");
            assert!(engine.ask("reg_genmove").starts_with(['=', '?']));
        }
        true
    });
}

#[test]
fn a_uci_command_leaves_the_engine_ready_and_only_go_gets_a_move() {
    let seeds = [
        "position startpos moves d1d3 e5e2",
        "position fen 11/11/2a8/11/4d6/9d1/9dk/10d/2a8/11/11 d",
        "go nodes 5",
        "go btime 100 wtime 100 binc 1 winc 1 movestogo 3",
        "go ponder movetime 5",
        "go infinite",
        "setoption name MultiPV value 3",
        "perft 2 divide",
        "result",
        "board",
    ];
    let mut engine = Process::start(&FLAGS);
    engine.send("uci");
    fuzz(2000, &seeds, |text| {
        let Some(line) = harmless(text).filter(|line| !line.contains("isready")) else {
            return true;
        };
        engine.send(&format!("{line}\nstop\nisready"));
        let lines = std::iter::repeat_with(|| engine.line()).take_while(|line| line != "readyok");
        let moves = lines.filter(|line| line.starts_with("bestmove")).count();
        let is_go = line.split_whitespace().next().is_some_and(|it| it.eq_ignore_ascii_case("go"));
        assert_eq!(moves, usize::from(is_go));
        true
    });
}

#[test]
fn a_query_gets_one_line_for_each_turn_or_one_error() {
    let seeds = [
        r#"{"id":"a","moves":["d1-d3","e5-e2"],"turns":[0,2],"avoid":["d1-d2"]}"#,
        r#"{"id":7,"rules":"brandubh","position":"3a3/7/7/3k3/7/7/7 d","allow":["d4-d1"]}"#,
    ];
    let mut engine = Process::start(&[&["analyze", "--nodes=2"], &FLAGS[..]].concat());
    fuzz(1500, &seeds, |text| {
        let line = text.replace('\n', " ");
        let query: Value = serde_json::from_str(line.trim()).unwrap_or_default();
        engine.send(&format!("{line}\n{{\"id\":\"last\"}}"));
        let answers = std::iter::repeat_with(|| serde_json::from_str(&engine.line()).unwrap());
        let answers: Vec<Value> = answers.take_while(|it: &Value| it["id"] != "last").collect();
        let is_refused = answers.iter().any(|answer| answer["error"].is_string());
        let turns = query["turns"].as_array().filter(|_| !is_refused).map_or(1, Vec::len);
        assert!(answers.len() == turns || query.is_null(), "{answers:?}");
        !is_refused
    });
}

#[test]
fn an_opentafl_game_ends_well_or_with_an_error_that_the_host_is_told() {
    let session = format!(
        "rules {BRANDUBH}\nclock 9000 8000* 10 2 1\nopponent-move d7-b7 /3t3/3t3/3T3/ttTKTtt/3T3/3t3/1t5/\n\
         play defenders\nerror 2\nplay defenders\ndump 0position /3t3/1t1K3/2T3T/1t2t2/3T2T/1t1t3/7/\n\
         side defenders\nanalyze 2 1\nfinish 0"
    );
    fuzz(150, &[&session], |text| {
        let mut engine = Process::start(&[&["opentafl"], &FLAGS[..]].concat());
        engine.try_send(&format!("{text}\ngoodbye"));
        let (status, output, log) = engine.finish();
        let has_told = output.lines().last().is_some_and(|line| line.starts_with("error -1 "));
        assert_eq!(status.code(), Some(has_told.into()), "{output}{log}");
        status.success()
    });
}

//! How the process starts, idles and ends.

use std::io::{BufRead, BufReader, Write};

use crate::FOREVER;
use crate::process::{Process, command, wait};

#[test]
fn the_end_of_input_stops_any_search() {
    // The start of the answer, which the end of the input must not cut off.
    for (script, answer) in [
        ("7 genmove b", "=7 "),
        ("analyze", "info move "),
        ("set_param ponder on\nset_param nodes 2\n7 genmove b", "=7 "),
        ("uci\ngo infinite", "bestmove "),
        ("uci\ngo\nboard", "bestmove "),
    ] {
        let mut engine = Process::start(&["--movetime", FOREVER]);
        engine.send(script);
        let (status, output, log) = engine.finish();
        assert!(status.success() && !log.contains("panicked"), "{script}: {log}");
        let mv = output.lines().find_map(|line| line.strip_prefix(answer)?.split(' ').next());
        assert!(mv.is_some_and(|mv| hnefi::notation::parse_move(mv).is_ok()), "{script}: {output}");
    }
}

#[test]
fn a_script_that_ends_with_quit_gets_its_whole_search() {
    let mut engine = Process::start(&["--threads", "1"]);
    engine.send("set_param nodes 2500\ngenmove b\nsearch_stats\nquit");
    assert!(engine.finish().1.contains("nodes 2500 "));
}

#[test]
fn a_broken_output_pipe_stops_any_search() {
    let silent = if cfg!(unix) { "genmove b" } else { "name" };
    for script in [silent, "analyze 1", "uci\ngo infinite"] {
        let mut child = command(&["--movetime", FOREVER]).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let first = if script.starts_with("uci") { "uci" } else { "name" };
        writeln!(input, "{first}").unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let _ = writeln!(input, "{script}");
        assert!(wait(&mut child).success(), "{script}");
    }
}

#[test]
fn reaching_the_memory_limit_is_reported_and_commands_are_still_answered() {
    let mut engine = Process::start(&["--memory", "8", "--net", "none", "--movetime", FOREVER]);
    engine.ok("set_param nodes 60000");
    engine.ok("genmove b");
    assert!(engine.stat("tree_bytes") <= f64::from(8 << 20));
    assert_eq!(engine.stat("nodes"), 60000.0);
    assert_eq!(engine.finish().2.matches("memory limit").count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_engine_has_no_threads_to_spin() {
    let mut engine = Process::start(&["--threads", "4", "--backend", "cpu"]);
    engine.ok("set_param nodes 200");
    engine.ok("genmove b");
    let pause = || std::thread::sleep(std::time::Duration::from_millis(300));
    let ticks =
        || engine.proc_file("stat").split(' ').skip(13).take(2).collect::<Vec<_>>().join(" ");
    // One thread reads the input and one waits for it.
    assert!((0..200).any(|_| {
        let before = ticks();
        pause();
        before == ticks() && engine.status_number("Threads") == 2.0
    }));
}

#[test]
fn bad_flags_are_refused_with_the_range() {
    for (flag, value, hint) in [
        ("--threads", "0", "from 1 to 64"),
        ("--movetime", "nan", "from 0.001"),
        ("--memory", "1", "from 8"),
        ("--rules", "go", "copenhagen11x11"),
    ] {
        let (status, output, log) = Process::start(&[flag, value]).finish();
        assert!(!status.success() && output.is_empty() && log.contains(hint), "{log}");
    }
}

#[test]
fn perft_and_bench_print_their_figures() {
    assert_eq!(Process::start(&["perft", "2"]).finish().1, "1 116\n2 6788\n");
    let output =
        Process::start(&["bench", "--only", "search", "--seconds", "0.02", "--json"]).finish().1;
    let figures: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert!(
        figures["network"].as_f64().unwrap() > 0.0
            && figures["device"].as_str().unwrap().starts_with("builtin")
    );
}

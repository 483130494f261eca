//! The speed rule.

use serde_json::json;

use crate::arena::{Arena, Run, engine};

#[test]
fn a_slow_game_is_kept_left_out_and_played_again() {
    let arena = Arena::new();
    let engines = [engine("a", ""), engine("b", "--act idle --game 2,min-speed=0.001")];
    let report = arena.report(&engines, "--nodes 1 --pairs 1 --max-plies 4");
    let games = arena.games();
    let tries: Vec<_> =
        games.iter().map(|game| (&game["attempt"], game["void"].is_string())).collect();
    assert_eq!(tries, [(&json!(1), false), (&json!(1), true), (&json!(2), false)]);
    assert_eq!(games[1]["attackers"], games[2]["attackers"]);
    assert_eq!(report["pairings"][0]["unfinished"], 2);
    assert_eq!(report["void_games"][0]["detail"], "b searched 0 nodes a second, below 0.001");
}

#[test]
fn even_won_games_are_void_until_the_tries_run_out() {
    let arena = Arena::new();
    // The slow engine moves first in one game, and in the other wins before it has moved.
    let engines = [engine("a", "--act idle,min-speed=1"), engine("b", "--act resign")];
    let flags = "--nodes 1 --pairs 1 --tries 2 --json";
    for _resumed in [false, true] {
        let run = arena.run(&engines, flags);
        run.assert_fails_with("no result");
        let pairing = &run.json()["pairings"][0];
        assert_eq!([&pairing["abandoned_games"], &pairing["unpaired_games"]], [1, 1]);
        assert_eq!(arena.games().len(), 3);
    }
}

#[test]
fn a_speed_cannot_be_asked_of_an_engine_that_reports_none() {
    let engines = [engine("a", ""), engine("b", "--bare,min-speed=1")];
    let run = Arena::new().run(&engines, "--movetime 90 --pairs 1 --max-plies 4");
    run.assert_fails_with("b reports no nodes");
}

/// One pair with one engine on the GPU, where a stand-in for `nvidia-smi` lists `programs`.
fn watched(programs: Option<&str>) -> Run {
    let arena = Arena::new();
    let engines = [engine("a", "--device cuda"), engine("b", "")];
    let mut command =
        arena.command(&engines, "--nodes 1 --pairs 1 --max-plies 4 --watch-gpu --json");
    if let Some(programs) = programs {
        arena.link_scripted("nvidia-smi");
        command.env("GPU_PROGRAMS", programs);
    }
    command.env("PATH", arena.path("")).output().unwrap().into()
}

#[test]
fn another_program_on_the_gpu_voids_games() {
    let alone = watched(Some("41, 500, hnefi"));
    assert!(alone.succeeded && alone.json()["void_games"] == json!([]), "{}", alone.stderr);
    let crowded = watched(Some("41, 500, hnefi\n42, 9000, python"));
    crowded.assert_fails_with("python (42)");
    assert_eq!(crowded.json()["void_games"].as_array().unwrap().len(), 6);
}

// Windows finds a real `nvidia-smi` in its system folder whatever the path.
#[cfg(unix)]
#[test]
fn a_missing_nvidia_smi_is_mentioned_once() {
    let run = watched(None);
    assert!(run.succeeded);
    assert_eq!(run.stderr.matches("nvidia-smi does not answer").count(), 1);
}

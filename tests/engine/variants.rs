//! Every rule set through the real program.

use serde_json::Value;

use crate::process::{Process, command};
use crate::quick_engine;

const SEA_BATTLE: &str =
    "dim:7 name:Sea_Battle esc:e ka:n cor: cen: start:/2ttt2/3T3/t2T2t/tTTKTTt/t2T2t/3T3/2ttt2/";

fn fairness(flags: &[&str]) -> Value {
    let output = command(&[&["fairness", "--json"], flags].concat()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_rule_set_is_played_by_what_suits_it() {
    let mut engine = quick_engine();
    let copenhagen = engine.ok("get_network");
    for rules in hnefi::rules::Rules::presets().map(|rules| rules.name).chain([SEA_BATTLE.into()]) {
        engine.ok(&format!("set_rules {rules}"));
        let about: Value = serde_json::from_str(&engine.ok("get_rules")).unwrap();
        let is_like =
            about["size"] == 11 && about["escape"] == "corner" && about["king_capture"] == "strong";
        assert_eq!(engine.ok("get_network") == copenhagen, is_like, "{rules}");
        for _ in 0..4 {
            assert!(engine.ok("genmove").contains('-'));
        }
    }
    engine.ok("set_rules name:Tiny start:/2t2/5/t1K1t/5/2t2/");
    let log = engine.finish().2;
    assert!(
        log.contains("Sea_Battle: network family") && log.contains("Tiny: network none"),
        "{log}"
    );
}

#[test]
fn rules_that_are_refused_change_nothing() {
    let mut engine = quick_engine();
    engine.ok("play b d1-d3");
    let before = engine.ok("get_position");
    assert!(engine.ask(&format!("set_rules ber:c {SEA_BATTLE}")).contains("berserk"));
    assert_eq!(engine.ok("get_position"), before);
}

#[test]
fn a_game_under_a_users_own_rules_is_saved_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = Process::start(&["--rules", SEA_BATTLE, "--movetime", "0.01"]);
    engine.ok("genmove");
    let before = [engine.ok("get_rules"), engine.ok("get_position")];
    for name in ["game.otg", "game.txt"] {
        let path = folder.path().join(name).display().to_string();
        engine.ok(&format!("savegame {path}"));
        engine.ok("set_rules copenhagen");
        engine.ok(&format!("loadgame {path}"));
        assert_eq!([engine.ok("get_rules"), engine.ok("get_position")], before);
    }
}

#[test]
fn a_draw_is_reported_in_every_dialect() {
    let mut engine = quick_engine();
    engine.ok("set_rules ashton");
    for play in ["w e3-d3", "b a4-a3", "w d3-c3", "b a3-a2", "w c3-d3", "b a2-a3"] {
        engine.ok(&format!("play {play}"));
    }
    let replies = ["result", "final_score", "final_status"].map(|question| engine.ok(question));
    assert_eq!(replies, ["draw repetition", "0", "draw"]);
}

#[test]
fn fairness_counts_every_game_once_and_is_fixed_by_its_seed() {
    // With no network, so that how the games go does not change with training.
    let flags = ["--rules=brandubh", "--games=12", "--nodes=30", "--max-plies=30", "--net=none"];
    let report = fairness(&flags);
    let games = ["attackers", "defenders", "drawn", "unfinished"]
        .map(|key| report[key]["games"].as_u64().unwrap());
    assert_eq!(games.iter().sum::<u64>(), 12);
    assert!(games[0] + games[1] > 0 && report["duplicates"].as_u64() < Some(6), "{report}");
    assert_ne!(fairness(&[&flags[..], &["--seed=2"]].concat())["mean_plies"], report["mean_plies"]);
}

#[test]
fn fairness_plays_the_same_games_with_the_family_network_on_any_number_of_threads() {
    let flags = ["--rules=brandubh", "--games=12", "--nodes=30", "--max-plies=60"];
    let report = fairness(&[&flags[..], &["--threads=1"]].concat());
    assert_eq!(report["network"], "family.int8.onnx");
    assert_eq!(fairness(&[&flags[..], &["--threads=3"]].concat()), report);
}

#[test]
fn the_referee_scores_draws_and_takes_a_rules_string() {
    let folder = tempfile::tempdir().unwrap();
    let (record, openings) =
        (folder.path().join("match.jsonl"), folder.path().join("openings.txt"));
    // The king is walled in and outnumbered, so the defenders take the repetition that is on offer.
    let rules = "surf:n cor: cen:b3,c2,c4,d3, cenp: cenhe: start:/ttt2/5/2K2/5/4T/";
    std::fs::write(&openings, "a1a2 e5e4 a2a1 e4e5 a1a2 e5e4 a2a1").unwrap();
    let engine =
        |name| format!("--engine=name={name},cmd='{}' --threads 1", env!("CARGO_BIN_EXE_hnefi"));
    let (one, two) = (engine("one"), engine("two"));
    let files =
        [format!("--out={}", record.display()), format!("--openings={}", openings.display())];
    let flags =
        ["match", "--json", "--nodes=50", "--rules", rules, &one, &two, &files[0], &files[1]];
    let output = command(&flags).output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let pairing = &report["pairings"][0];
    assert_eq!(
        (&pairing["draws"], &pairing["unfinished"], &pairing["score"]),
        (&2.into(), &0.into(), &0.5.into())
    );
    assert_eq!(report["disagreements"], Value::Array(Vec::new()));
}

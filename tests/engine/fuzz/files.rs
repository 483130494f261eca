use std::sync::Arc;

use hnefi::analysis::review::Collection;
use hnefi::data::GameFile;
use hnefi::net::Model;
use hnefi::records::{Reading, only_game, write_otg};
use hnefi::rules::Rules;

use super::{fuzz, fuzz_bytes};
use crate::onnx::SMALL;
use crate::process::Process;

/// A fault is told in one line, and all that was read survives in an `.otg`.
fn fuzz_games(cases: u64, seeds: &[&str]) {
    let rules = Arc::new(Rules::copenhagen());
    let is_told =
        |error: anyhow::Error| assert_eq!(format!("{error:#}").lines().count(), 1, "{error:#}");
    fuzz(cases, seeds, |text| {
        let Ok(games) = Collection::open(text).map_err(is_told) else { return false };
        (0..games.count().min(3)).all(|index| {
            let Ok(Reading { record, fault }) = games.read(index, &rules).map_err(is_told) else {
                return false;
            };
            let otg = write_otg(&record);
            let again = only_game(&otg).unwrap().read(&rules).unwrap().whole().unwrap();
            assert!(again.tree() == record.tree(), "{otg}");
            assert_eq!(write_otg(&again), otg);
            fault.map(is_told).is_none()
        })
    });
}

macro_rules! readers {
    ($($name:ident: $cases:literal $($file:literal)*;)*) => {$(
        #[test]
        fn $name() {
            fuzz_games($cases, &[$(include_str!($file)),*]);
        }
    )*};
}

readers! {
    lists: 3000 "../../fixtures/formats/list.txt" "../../fixtures/games/format-1.txt";
    otg: 3000 "../../fixtures/formats/annotated.otg" "../../fixtures/games/format-1.otg";
    tables: 1500 "../../fixtures/formats/table.csv";
    pgn: 1500 "../../fixtures/formats/site.pgn";
    json: 1500 "../../fixtures/formats/site.json";
    ron: 1500 "../../fixtures/formats/site.ron";
    challenge_logs: 1500 "../../fixtures/formats/challenge.txt";
    match_records: 300 "../../referee/fixtures/version-1.jsonl";
}

/// The checksum is made to fit, or it would refuse them all.
#[test]
fn training_games_that_are_read_are_written_back_the_same() {
    let (head, body) = include_bytes!("../../fixtures/training/version-1.games").split_at(16);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.games");
    fuzz_bytes(1500, &[body], |body| {
        std::fs::write(&path, [&head[..12], &crc32fast::hash(body).to_le_bytes(), body].concat())
            .unwrap();
        let Ok(file) = GameFile::read(&path) else { return false };
        file.write(&path).unwrap();
        assert_eq!(GameFile::read(&path).unwrap(), file);
        true
    });
}

#[test]
fn a_network_is_refused_or_fits_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    let path = SMALL.write(folder.path(), "net.onnx");
    fuzz_bytes(3000, &[&std::fs::read(&path).unwrap()], |bytes| {
        std::fs::write(&path, bytes).unwrap();
        let Ok(model) = Model::read(&path) else { return false };
        assert!(Rules::fit_size(model.size) && model.planes.count() > 0);
        true
    });
}

#[test]
fn a_network_is_refused_with_a_message_or_plays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("net.onnx");
    fuzz_bytes(20, &[include_bytes!("../../../models/hnefi.int8.onnx")], |bytes| {
        std::fs::write(&path, bytes).unwrap();
        let flags =
            ["--backend=builtin", "--threads=1", "--memory=8", "--net", path.to_str().unwrap()];
        let mut engine = Process::start(&flags);
        engine.try_send("set_param nodes 2\ngenmove\nquit");
        let (status, output, log) = engine.finish();
        assert!(
            matches!(status.code(), Some(0 | 1)) && !log.contains("panicked"),
            "{status}: {log}"
        );
        assert!(
            output.contains('-') || output.contains("? ") || log.contains("error"),
            "{output}{log}"
        );
        status.success()
    });
}

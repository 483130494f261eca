use std::collections::HashSet;
use std::path::Path;

use hnefi::data::{End, GameFile, PlyKind};

use crate::onnx::{Design, SMALL};
use crate::process::Process;

fn start(folder: &Path, flags: &str) -> Process {
    let common =
        "--threads 1 --full-simulations 8 --quick-simulations 2 --max-plies 24 --games-per-file 3";
    let flags = common.split(' ').chain(flags.split('|'));
    Process::start(
        &["selfplay", "--out", folder.to_str().unwrap()]
            .into_iter()
            .chain(flags)
            .collect::<Vec<_>>(),
    )
}

fn read(announcement: &str) -> GameFile {
    let announcement: serde_json::Value = serde_json::from_str(announcement).unwrap();
    let file = GameFile::read(Path::new(announcement["file"].as_str().unwrap())).unwrap();
    assert_eq!(announcement["games"], file.games.len());
    file
}

#[test]
fn a_seed_gives_the_same_varied_games_each_labelled_with_its_origin() {
    let folder = tempfile::tempdir().unwrap();
    let play = |flags| start(folder.path(), flags).finish().1.lines().map(read).collect::<Vec<_>>();
    let files = play("--games=7|--seed=5");
    assert_eq!(files, play("--games=7|--seed=5"));
    assert_eq!(files.iter().map(|file| file.games.len()).collect::<Vec<_>>(), [3, 3, 1]);
    assert!(files.iter().all(|file| file.settings["seed"] == 5 && file.network.len() == 16));
    let games: Vec<_> = files.iter().flat_map(|file| &file.games).collect();
    assert!(games.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(games.iter().all(|game| game.end == End::Finished || game.plies.len() == 24));
    for kind in [PlyKind::Opening, PlyKind::Quick, PlyKind::Full] {
        assert!(games.iter().flat_map(|game| &game.plies).any(|ply| ply.kind == kind));
    }
}

#[test]
fn evened_starts_are_more_even_than_the_usual_ones_under_one_sided_rules() {
    let folder = tempfile::tempdir().unwrap();
    let [usual, evened] = [0, 1].map(|share| {
        let flags = format!("--rules=ashton|--games=30|--seed=1|--evened-share={share}");
        let files = start(folder.path(), &flags).finish().1;
        let games = files.lines().flat_map(|line| read(line).games);
        let firsts = games.flat_map(|game| game.plies.into_iter().find(|it| it.value != 0.0));
        firsts.map(|ply| ply.value.abs()).sum::<f32>()
    });
    assert!(evened < 0.7 * usual, "{evened} against {usual}");
}

#[test]
fn a_restart_follows_an_earlier_game_and_then_searches_in_full() {
    let folder = tempfile::tempdir().unwrap();
    let flags =
        "--rules=brandubh|--games=30|--seed=1|--parallel=1|--full-share=0|--restart-share=1";
    let files = start(folder.path(), flags).finish().1;
    let games: Vec<_> = files.lines().flat_map(|line| read(line).games).collect();
    let mut restarts = 0;
    for (earlier, game) in games.iter().zip(&games[1..]) {
        if let Some(first) = game.plies.iter().position(|ply| ply.kind == PlyKind::Full) {
            let kept = game.plies.iter().take_while(|ply| ply.kind == PlyKind::Opening).count();
            assert!((0..kept).all(|index| game.plies[index].mv == earlier.plies[index].mv));
            assert!(first < kept + 8);
            restarts += 1;
        }
    }
    assert!(restarts > 0);
}

#[test]
fn the_family_is_played_on_many_boards_and_under_invented_rules() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--rules=family|--net=none|--games=150|--seed=1";
    let files: Vec<_> = start(folder.path(), flags).finish().1.lines().map(read).collect();
    let games = || files.iter().flat_map(|file| &file.games);
    let sizes: HashSet<_> = games().map(|game| game.start.size()).collect();
    assert!(games().count() == 150 && sizes.len() >= 4, "{sizes:?}");
    for part in ["name:invented", "opentafl-"] {
        assert!(files.iter().any(|file| file.rules.contains(part)), "{part}");
    }
    let (status, _, log) =
        start(folder.path(), "--rules=family|--net=models/hnefi.int8.onnx").finish();
    assert!(!status.success() && log.contains("is for 11x11 boards"), "{log}");
}

#[test]
fn a_new_network_is_taken_up_and_a_bad_one_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let net = SMALL.write(folder.path(), "net.onnx");
    let mut worker = start(folder.path(), &format!("--supervised|--net={}", net.display()));
    let first = read(&worker.line()).network;
    std::fs::write(&net, "half written").unwrap();
    // Files announced earlier may still be waiting, so only a later one shows that play went on.
    worker.wait_for_log("keeping the old network");
    worker.skip_lines();
    assert!((0..3).all(|_| read(&worker.line()).network == first));
    let other = Design { planes: 11, plane_names: None, ..SMALL }.write(folder.path(), "next.onnx");
    std::fs::rename(other, &net).unwrap();
    assert!((0..5000).any(|_| !read(&worker.line()).network.contains(&first)));
    assert!(worker.finish().0.success());
}

#[test]
fn no_game_is_written_from_infinite_outputs() {
    let folder = tempfile::tempdir().unwrap();
    let net = Design { has_nan: true, ..SMALL }.write(folder.path(), "net.onnx");
    let (status, output, log) = start(folder.path(), &format!("--net={}", net.display())).finish();
    assert!(!status.success() && output.is_empty() && log.contains("keeps giving NaN"), "{log}");
}

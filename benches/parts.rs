//! The cost of each step of a simulation, over middle-game positions: `cargo bench --bench parts`.

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use hnefi::net::planes::{PlaneSet, Planes};
use hnefi::net::{Embedded, Precision};
use hnefi::rules::{AnyHistory, History, MoveList, Narrow};
use hnefi::search::tactics;

fn main() {
    divan::main();
}

fn for_each_position(bencher: Bencher, mut step: impl FnMut(&mut History<Narrow>)) {
    let narrow = |game: &hnefi::rules::Game| match game.history() {
        AnyHistory::Narrow(history) => history.clone(),
        AnyHistory::Wide(_) => unreachable!("these are Copenhagen positions"),
    };
    let mut lines: Vec<_> = hnefi::bench::own_positions().iter().map(narrow).collect();
    let positions = ItemsCount::new(lines.len());
    bencher.counter(positions).bench_local(|| lines.iter_mut().for_each(|history| step(history)));
}

fn plane_set() -> PlaneSet {
    Embedded::copenhagen().model(Precision::Float32).planes
}

#[divan::bench]
fn legal_moves(bencher: Bencher) {
    let mut moves = MoveList::new();
    for_each_position(bencher, |history| history.legal_moves(black_box(&mut moves)));
}

#[divan::bench]
fn make_every_move(bencher: Bencher) {
    for_each_position(bencher, |history| _ = black_box(history.perft(1)));
}

#[divan::bench]
fn win_in_one(bencher: Bencher) {
    for_each_position(bencher, |history| _ = black_box(tactics::win_in_one(history)));
}

#[divan::bench]
fn all_tactics(bencher: Bencher) {
    let mut moves = MoveList::new();
    for_each_position(bencher, |history| {
        _ = black_box(tactics::prove_or_prune(history, &mut moves))
    });
}

#[divan::bench]
fn screen_the_root(bencher: Bencher) {
    for_each_position(bencher, |history| {
        _ = black_box(tactics::prove_moves(history, || tactics::Care::Thorough))
    });
}

#[divan::bench]
fn encode_and_unpack_planes(bencher: Bencher) {
    let (set, mut planes) = (plane_set(), Planes::default());
    let mut floats = vec![0.0; set.count() * 121];
    for_each_position(bencher, |history| {
        set.encode(history, &mut planes);
        set.unpack(&planes, 11, black_box(&mut floats));
    });
}

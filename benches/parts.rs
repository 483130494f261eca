//! The cost of each step of a simulation, over middle-game positions: `cargo bench --bench parts`.

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use hnefi::net::planes::{PlaneSet, Planes};
use hnefi::net::{Embedded, Precision};
use hnefi::rules::{AnyLine, Line, MoveList, Narrow};
use hnefi::search::tactics;

fn main() {
    divan::main();
}

fn for_each_position(bencher: Bencher, mut step: impl FnMut(&mut Line<Narrow>)) {
    let narrow = |game: &hnefi::rules::Game| match game.line() {
        AnyLine::Narrow(line) => line.clone(),
        AnyLine::Wide(_) => unreachable!("these are Copenhagen positions"),
    };
    let mut lines: Vec<_> = hnefi::bench::own_positions().iter().map(narrow).collect();
    let positions = ItemsCount::new(lines.len());
    bencher.counter(positions).bench_local(|| lines.iter_mut().for_each(|line| step(line)));
}

fn plane_set() -> PlaneSet {
    Embedded::copenhagen().model(Precision::Float32).planes
}

#[divan::bench]
fn legal_moves(bencher: Bencher) {
    let mut moves = MoveList::new();
    for_each_position(bencher, |line| line.legal_moves(black_box(&mut moves)));
}

#[divan::bench]
fn make_every_move(bencher: Bencher) {
    for_each_position(bencher, |line| _ = black_box(line.perft(1)));
}

#[divan::bench]
fn win_in_one(bencher: Bencher) {
    for_each_position(bencher, |line| _ = black_box(tactics::win_in_one(line)));
}

#[divan::bench]
fn all_tactics(bencher: Bencher) {
    let mut moves = MoveList::new();
    for_each_position(bencher, |line| _ = black_box(tactics::assess(line, &mut moves)));
}

#[divan::bench]
fn screen_the_root(bencher: Bencher) {
    for_each_position(bencher, |line| _ = black_box(tactics::screen(line, || true)));
}

#[divan::bench]
fn encode_and_unpack_planes(bencher: Bencher) {
    let (set, mut planes) = (plane_set(), Planes::default());
    let mut floats = vec![0.0; set.count() * 121];
    for_each_position(bencher, |line| {
        set.encode(line, &mut planes);
        set.unpack(&planes, 11, black_box(&mut floats));
    });
}

//! Damaged input for each reader, held to a stated law. `make fuzz` runs these for longer.

mod files;
mod notation;
mod protocols;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// What parsers trip over.
const TOKENS: [&str; 28] = [
    "0",
    "-1",
    "99999999999999999999999",
    "4294967295",
    "1e308",
    "nan",
    "inf",
    "19",
    " ",
    "\n",
    "\t",
    "\0",
    "é",
    "İ",
    "\u{2013}",
    "[",
    "]",
    "(",
    ")",
    "{",
    "\"",
    "#",
    "/",
    ":",
    ".",
    "x",
    "s19",
    "a0",
];

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |text| text.parse().expect(name))
}

fn damaged(seeds: &[&[u8]], rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let span = |bytes: &[u8], rng: &mut Xoshiro256PlusPlus| {
        let start = rng.random_range(0..=bytes.len());
        start..bytes.len().min(start + [0, 1, 1, 2, 6, 40].choose(rng).unwrap())
    };
    let mut bytes = seeds.choose(rng).unwrap().to_vec();
    for _ in 0..*[1, 1, 1, 2, 4].choose(rng).unwrap() {
        let other = seeds.choose(rng).unwrap();
        let patch = match rng.random_range(0..5) {
            0 => Vec::new(),
            1 => vec![rng.random()],
            2 => vec![rng.random_range(b' '..=b'~')],
            3 => other[span(other, rng)].to_vec(),
            _ => TOKENS.choose(rng).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(span(&bytes, rng), patch);
    }
    bytes
}

/// Tries `law` on damaged copies of `seeds`. It says whether the input was accepted, as the seeds must be.
fn fuzz_bytes(cases: u64, seeds: &[&[u8]], mut law: impl FnMut(&[u8]) -> bool) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(setting("HNEFI_FUZZ_SEED"));
    assert!(seeds.iter().all(|seed| law(seed)), "an undamaged input is refused");
    for case in 0..cases * setting("HNEFI_FUZZ_SCALE") {
        let input = damaged(seeds, &mut rng);
        if catch_unwind(AssertUnwindSafe(|| law(&input))).is_err() {
            panic!("case {case}: {:.2000}", input.escape_ascii().to_string());
        }
    }
}

fn fuzz(cases: u64, seeds: &[&str], mut law: impl FnMut(&str) -> bool) {
    let seeds: Vec<&[u8]> = seeds.iter().map(|seed| seed.as_bytes()).collect();
    fuzz_bytes(cases, &seeds, |bytes| law(&hnefi::notation::text::decode(bytes)));
}

//! Properties of the parsers, and rules strings as other programs write them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{fen, opentafl, parse_move, parse_rules};
use crate::rules::testing::game;
use crate::rules::{Dialect, Game, Rules};

/// Valid text with a stretch replaced by something else.
pub fn damaged(text: String) -> impl Strategy<Value = String> {
    (0..text.len(), 0..6usize, "[ -~\né€]{0,4}|[0-9]{25}").prop_map(
        move |(start, length, patch)| {
            format!("{}{patch}{}", &text[..start], &text[(start + length).min(text.len())..])
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_fen_is_refused_or_means_what_it_says(text in damaged(fen::long(&game("", "d1d3").setup()))) {
        if let Ok(setup) = fen::parse(&text) {
            prop_assert_eq!(&fen::parse(&fen::long(&setup)).unwrap(), &setup);
            if let Ok(game) = Game::from_setup(Rules::copenhagen(), setup.clone()) {
                prop_assert_eq!(game.setup(), setup);
            }
        }
    }

    #[test]
    fn damaged_rules_are_refused_or_have_a_name_that_means_the_same(
        text in damaged("dim:7 name:Odd_one ks:m cor:a1,b1, cenp:K spd:-1 start:/3t3/7/3T3/t1TK2t/7/7/3t3/".into())
    ) {
        if let Ok(rules) = parse_rules(&text) {
            prop_assert_eq!(&parse_rules(&rules.name).unwrap(), &rules);
        }
    }

    #[test]
    fn any_text_is_a_move_or_an_error(text in "[a-tA-T][0-9]{0,2}[- x]?[a-tA-T][0-9]{0,2}|\\PC{0,6}") {
        if let Ok(mv) = parse_move(&text) {
            prop_assert_eq!(parse_move(&mv.to_string()).unwrap(), mv);
        }
    }
}

#[test]
fn opentafls_own_rule_sets_are_known_by_their_keys_and_not_their_names() {
    for (name, knobs) in [
        ("opentafl-copenhagen", "tfr:w sw:s efe:y"),
        ("opentafl-fetlar", "nj:n cj:n ks:y"),
        ("opentafl-brandubh", "surf:n ks:w cenh: cenhe:"),
        ("opentafl-tablut", "esc:e ks:c cor: cenp:tcnkTCNK cens: cenh: cenhe:tcnkTCNK linc:y"),
        ("opentafl-tawlbwrdd", "esc:e ks:w cor: cen:"),
    ] {
        let rules = Rules::named(name).unwrap();
        let start = opentafl::write_position(&rules.start);
        let text = format!("dim:{} name:Copenhagen {knobs} start:{start}", rules.size());
        assert_eq!(parse_rules(&text).unwrap(), rules);
    }
    for rules in Rules::presets().filter(|rules| rules.dialect == Dialect::Opentafl) {
        assert_eq!(parse_rules(&opentafl::write(&rules, &rules.start)).unwrap(), rules);
    }
}

#[test]
fn start_lists_rank_1_first_and_starti_the_top_rank() {
    let first = |text| fen::short(&parse_rules(text).unwrap().start);
    assert_eq!(first("dim:5 atkf:n start:/1t3/5/2K2/3T1/5/"), "5/3d1/2k2/5/1a3 d");
    assert_eq!(first("dim:5 starti:/1t3/5/2K2/3T1/5/"), "1a3/5/2k2/3d1/5 a");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (entries, cause) in [
        ("ber:c", "berserk (ber:c) is not supported"),
        ("kj:r", "jumping (kj:r) is not supported"),
        ("spd:1,-1", "a limit on the length of moves (spd:1,-1)"),
        ("afor:a2,", "a camp (afor:a2,)"),
        ("sw:s swf:n", "a shieldwall closed from the front"),
        ("sw:s ka:n", "not fully armed"),
        ("cens:T", "open to one side only (cens)"),
        ("corre:", "left but not entered (corre)"),
        ("ks:x", "ks must be one of s y w n c m, not 'x'"),
        ("cor:f1,", "f1 is not on the board"),
        ("cor:c3,", "both a corner (cor) and a throne"),
        ("cor:b1,", "only the king may stand on b1"),
        ("fly:y", "the key 'fly' is not known"),
        ("dim:7", "dim is 7, but the start has 5 rows"),
        ("esc:e esc:c", "esc is given twice"),
        ("start:/1c3/5/2K2/5/5/", "special pieces (commanders)"),
        ("start:/1t3/5/2K2/3N1/5/", "special pieces (knights)"),
        ("start:/1t3/5/2T2/5/5/", "one king, not 0"),
        ("start:/1t3/5/5/5/K4/", "over before it begins"),
    ] {
        let start = if entries.starts_with("start") { "" } else { "start:/1t3/5/2K2/5/5/" };
        let error = format!("{:#}", parse_rules(&format!("{entries} {start}")).unwrap_err());
        assert!(error.contains(cause), "{entries}: {error}");
    }
}

//! Positions and rules strings as other programs write them.

use super::{fen, opentafl, parse_rules};
use crate::rules::{Dialect, Rules, Side};

#[test]
fn other_programs_positions_are_read_in_their_own_order_of_rows() {
    let read = |text| fen::parse_any(text, Side::Attackers).map(|setup| fen::short(&setup));
    for (text, side) in [
        ("/1t3/5/2K2/3T1/5/ d", 'd'),
        ("/1t3/5/2K2/3T1/5/", 'a'),
        ("1t3/5/2K2/3T1/5 defender Ongoing", 'd'),
        ("/5/3D1/2K2/5/1A3/", 'a'),
        ("5/3d1/2k2/5/1a3 D", 'd'),
    ] {
        assert_eq!(read(text).unwrap(), format!("5/3d1/2k2/5/1a3 {side}"), "{text}");
    }
    for lost_case in ["/1t3/5/2k2/3t1/5/ d", "/1T3/5/2K2/3T1/5/ D"] {
        assert!(read(lost_case).unwrap_err().to_string().contains("T for a defender"));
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

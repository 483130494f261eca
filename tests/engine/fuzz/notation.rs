use hnefi::notation::{fen, parse_move, parse_rules};
use hnefi::rules::{Game, Rules, Side};

use super::fuzz;

#[test]
fn a_position_that_is_read_is_written_back_the_same_and_can_be_played() {
    let seeds = [
        "4aaaa3/5a5/3a7/a4d4a/a3ddd3a/aa1ddkdd1aa/a3ddd3a/a4d4a/11/5a5/3aaaaa3 d9 d 1 1",
        "11/11/2a8/11/4d6/9d1/9dk/10d/2a8/11/11 d",
        "/3ttttt3/5t5/11/t4T4t/t3TTT3t/tt1TTKTT1tt/t3TTT3t/t4T4t/11/5t5/3ttttt3/ defender Ongoing",
    ];
    fuzz(10_000, &seeds, |text| {
        let Ok(setup) = fen::parse_any(text, Side::Attackers) else { return false };
        assert_eq!(fen::parse(&fen::long(&setup)).unwrap(), setup);
        if let Ok(mut game) = Game::from_setup(Rules::copenhagen(), setup.clone()) {
            assert_eq!(game.setup(), setup);
            game.legal_moves().into_iter().take(1).for_each(|mv| game.play(mv).unwrap());
        }
        true
    });
}

#[test]
fn rules_that_are_read_have_a_name_that_means_the_same_and_a_first_move() {
    let seeds = [
        "dim:7 name:Odd_one ks:m cor:a1,b1, cenp:K spd:-1 start:/3t3/7/3T3/t1TK2t/7/7/3t3/",
        "dim:5 esc:e atkf:n sw:s efe:y tfr:w linc:y cenh:tT starti:/1t3/5/2K2/3T1/5/",
        "brandubh-nielsen",
    ];
    fuzz(10_000, &seeds, |text| {
        let Ok(rules) = parse_rules(text) else { return false };
        assert_eq!(parse_rules(&rules.name).unwrap(), rules);
        assert!(Game::new(rules).perft(1) > 0);
        true
    });
}

#[test]
fn a_move_that_is_read_is_written_back_the_same() {
    fuzz(10_000, &["d1-d11", "S19 A19", "0d10d2"], |text| {
        parse_move(text).inspect(|&mv| assert_eq!(parse_move(&mv.to_string()).unwrap(), mv)).is_ok()
    });
}

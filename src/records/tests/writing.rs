use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};

use super::read;
use crate::notation::parse_move;
use crate::records::{Judgement, Mark, Notes, ROOT, Record, Slip, Tree, write_list, write_otg};
use crate::rules::testing::walk;
use crate::rules::{Dialect, Game, GameResult, Rules};

/// Text that looks like the file's own structure.
fn awkward_text(rng: &mut Xoshiro256PlusPlus) -> String {
    const PARTS: [&str; 18] = [
        "[",
        "]",
        "|",
        "{",
        "}",
        "#",
        "(",
        "&#91;",
        "&",
        "\n",
        " ",
        "é",
        "1. d1-d3",
        "result:1",
        "[hnefi-format:1]",
        "\"",
        "White resigns",
        "(!) so",
    ];
    let text: String = (0..rng.random_range(0..5)).map(|_| *PARTS.choose(rng).unwrap()).collect();
    text.trim().into()
}

fn any_notes(rng: &mut Xoshiro256PlusPlus) -> Notes {
    let marks = [Mark::Brilliant, Mark::Interesting, Mark::Inaccuracy, Mark::Blunder];
    let slip = Slip { mark: Mark::Mistake, lost: 21, better: "d1-d3 e5-e2".into() };
    let review = Judgement {
        chances: rng.random_range(0..=100),
        slip: rng.random_bool(0.5).then_some(slip),
    };
    Notes {
        comment: if rng.random() { awkward_text(rng) } else { String::new() },
        mark: marks.choose(rng).copied().filter(|_| rng.random_bool(0.2)),
        review: rng.random_bool(0.2).then_some(review),
    }
}

fn any_tree(start: &Game, rng: &mut Xoshiro256PlusPlus) -> Tree {
    let (mut tree, mut games) = (Tree::default(), vec![start.clone()]);
    *tree.notes_mut(ROOT) = any_notes(rng);
    for _ in 0..rng.random_range(0..30) {
        let parent =
            if rng.random_bool(0.6) { games.len() - 1 } else { rng.random_range(0..games.len()) };
        let mut game = games[parent].clone();
        let Some(mv) = game.legal_moves().into_iter().choose(rng) else { continue };
        game.play(mv).unwrap();
        let id = tree.add(parent, mv).unwrap();
        *tree.notes_mut(id) = any_notes(rng);
        games.push(game);
    }
    tree
}

#[test]
fn any_tree_survives_being_written_and_read() {
    for seed in 0..600 {
        let (mut rng, mut start) = (Xoshiro256PlusPlus::seed_from_u64(seed), None);
        walk(seed, |game| _ = start.get_or_insert_with(|| game.clone()));
        let start = start.unwrap();
        let mut record = Record::with_tree(&start, any_tree(&start, &mut rng)).unwrap();
        record.add_tag("attackers", &awkward_text(&mut rng)).unwrap();
        record
            .set_result(rng.random_bool(0.5).then_some(GameResult::Draw), &awkward_text(&mut rng));
        let text = write_otg(&record);
        assert!(read(&text) == record, "seed {seed}: {text}\n{}", write_otg(&read(&text)));
    }
}

#[test]
fn a_game_survives_as_a_list_and_without_our_own_tags() {
    for seed in 0..300 {
        walk(seed, |game| {
            let record = Record::of(game);
            assert_eq!(read(&write_list(&record)), record);
            if game.rules().dialect == Dialect::Opentafl {
                let otg = write_otg(&record);
                let theirs: Vec<&str> =
                    otg.lines().filter(|it| !it.starts_with("[hnefi")).collect();
                let again = read(&theirs.join("\n")).game();
                assert_eq!(
                    (again.setup(), again.outcome()),
                    (game.setup(), game.outcome()),
                    "{otg}"
                );
            }
        });
    }
}

#[test]
fn an_otg_in_one_case_is_the_same_game() {
    let mut game = Game::new(Rules::named("brandubh").unwrap());
    ["d1e1", "d3f3", "d2d3"].into_iter().for_each(|mv| game.play(parse_move(mv).unwrap()).unwrap());
    let ours = write_otg(&Record::of(&game));
    let theirs = &ours[ours.find("[result").unwrap()..];
    for text in [ours.to_uppercase(), theirs.to_uppercase(), theirs.to_lowercase()] {
        assert_eq!(read(&text).game().moves_since(&game), Some(&[][..]), "{text}");
    }
}

//! Replays the transcripts in `protocol/`, each in a new process.

use crate::process::Process;

/// `...` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once("...") else { return pattern == text };
    text.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|end| matches(tail, end)))
    })
}

/// `>` lines are sent and `<` lines expected. A `<` line of dots alone skips to the next one.
fn replay(manual: &str, is_gtp: bool) -> usize {
    let blocks =
        manual.split("```transcript").skip(1).map(|rest| rest.split("```").next().unwrap());
    for block in blocks.clone() {
        let (mut engine, mut skipping) = (Process::start(&["--threads", "1"]), false);
        for line in block.trim().lines() {
            match (&line[..1], line.get(2..).unwrap_or_default()) {
                (">", command) => engine.send(command),
                (_, "...") => skipping = true,
                (_, expected) => loop {
                    let got =
                        if is_gtp { engine.reply().replace('\n', " / ") } else { engine.line() };
                    if matches(expected, got.trim_end()) {
                        skipping = false;
                        break;
                    }
                    assert!(skipping, "expected {expected:?}, got {got:?}");
                },
            }
        }
        let (status, unread, _) = engine.finish();
        assert!(status.success() && unread.is_empty(), "{status}, {unread:?}");
    }
    blocks.count()
}

#[test]
fn the_gtp_manual_is_true() {
    assert!(replay(include_str!("../../protocol/gtp.md"), true) >= 4);
}

#[test]
fn the_uci_manual_is_true() {
    assert!(replay(include_str!("../../protocol/uci.md"), false) >= 1);
}

#[test]
fn every_command_and_setting_is_in_the_manual() {
    let (manual, mut engine) = (include_str!("../../protocol/gtp.md"), crate::quick_engine());
    for name in [engine.ok("list_commands"), engine.ok("list_params")].join(" ").split_whitespace()
    {
        assert!(manual.contains(&format!("`{name}")), "{name}");
    }
}

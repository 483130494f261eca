//! `hnefi connect`, with the test as its server.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::process::{Process, command};

const PASSWORD: &str = "open-sesame";

struct Client(BufReader<TcpStream>);

impl Client {
    fn line(&mut self) -> String {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    fn send(&mut self, lines: &str) {
        writeln!(self.0.get_mut(), "{lines}").unwrap();
    }

    /// `games` is what the server says of games in progress.
    fn log_in(listener: &TcpListener, verb: &str, games: &str) -> Client {
        let mut client = Client(BufReader::new(listener.accept().unwrap().0));
        assert_eq!(client.line(), format!("32d9a140 {verb} bot {PASSWORD}"));
        client.send(&format!("= login\n= users_updated {{}}\nversion 6.4.1\n{games}"));
        assert!(client.line().starts_with("software_id hnefi-"));
        assert_eq!(client.line(), "ping");
        client.send("= ping");
        client
    }

    /// Answers the bot's request for game 7, in which it defends.
    fn show(&mut self, moves: &str) {
        assert_eq!(self.line(), "resume_game_json 7");
        let game = json!({
            "id": 7, "attackers": "ann", "defenders": "bot", "dim": 11, "moves": moves,
            "time_control": {"main_time_seconds": 2, "increment_length": 0},
            "time_remaining_ms": {"attackers": 99_000_000, "defenders": 2000, "last_move": ""},
        });
        self.send(&format!("= resume_game_json {game}"));
    }
}

fn start(flags: &[&str]) -> (Process, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let fixed = ["connect", "127.0.0.1", "--port", &port, "--user", "bot", "--threads", "1"];
    let mut command = command(&[&fixed, flags].concat());
    (Process::spawn(command.env("HNEFI_PASSWORD", PASSWORD).env("HNEFI_LOG", "debug")), listener)
}

/// After these the king, on k4, has only k1 open to it.
const NEARLY_OUT: &str = "k4-j4 f4-b4 j4-j9 f5-c5 d1-d2 f6-f4 d2-d1 f4-k4 d1-d3";

#[test]
fn an_offered_game_is_resumed_after_a_dropped_connection() {
    let (bot, listener) =
        start(&["--create-account", "--side=defenders", "--minutes=2", "--games=1"]);
    let mut client = Client::log_in(&listener, "create_account", "");
    let offer: Value =
        serde_json::from_str(client.line().strip_prefix("new_game ").unwrap()).unwrap();
    assert_eq!((&offer["role"], &offer["board_size"]), (&json!("Defender"), &json!(11)));
    assert_eq!(
        offer["time_settings"]["Timed"],
        json!({"add_seconds": 10, "milliseconds_left": 120_000})
    );
    client.send("= new_game 7\n= challenge_requested 7");
    assert_eq!(client.line(), "join_game 7");
    client.send("game 7 play attacker d1 d3\ngame 7 generate_move defender");
    client.show("d1-d3");
    let first = client.line();
    client.send("? game play: you already reached that position");
    let second = client.line();
    assert!(first != second && second.starts_with("game 7 play defender "), "{second}");
    drop(client);

    // It is asked to move though it is not its turn.
    let mut client = Client::log_in(&listener, "login", "game 7 generate_move defender");
    client.show("d1-d3 e5-e2");
    client.send("game 7 generate_move defender");
    client.show(&NEARLY_OUT.to_uppercase());
    assert_eq!(client.line(), "game 7 play defender k4 k1");
    client.send("= game_over 7 defender_wins");
    let (status, results, errors) = bot.finish();
    assert_eq!((status.success(), results.as_str()), (true, "game 7 defender_wins\n"));
    assert!(!errors.contains(PASSWORD));
}

#[test]
fn the_servers_captures_are_taken_and_a_game_may_end_with_no_winner() {
    let (bot, listener) = start(&["--join=7"]);
    let mut client = Client::log_in(&listener, "login", "");
    assert_eq!(client.line(), "join_game_pending 7");
    client.send("= join_game ann bot unrated fischer 2000 0 11\ngame 7 generate_move defender");
    client.show("d1-d3xd6xe5xe6xe7xf4xf5xf7xf8xg5xg6xg7xh6");
    assert!(client.line().starts_with("game 7 play defender f6 "));
    client.send("= games_updated {\"removed\":[3,7]}");
    assert_eq!(bot.finish().1, "game 7 no_winner\n");
}

#[test]
fn each_fault_gets_an_error_and_a_failing_exit() {
    let record =
        |moves| json!({"id": 7, "attackers": "", "defenders": "", "dim": 11, "moves": moves});
    for (lines, cause) in [
        ("? join_game_pending no such game".to_owned(), "no such game"),
        ("= resume_game_json {\"id\":".into(), "not one"),
        (format!("= resume_game_json {}", record("d1-d3xs19")), "off the board"),
        (format!("= resume_game_json {}", record("c3-c4")), "no piece"),
        ("= game_over soon".into(), "no game's number"),
        ("x".repeat(16 << 20), "a line of over"),
        (String::new(), "cannot connect"),
    ] {
        let (bot, listener) = start(&["--join=7", "--retries=1"]);
        let mut client = Client::log_in(&listener, "login", "");
        client.line();
        drop(listener);
        let _ = writeln!(client.0.get_mut(), "{lines}");
        drop(client);
        let (status, _, errors) = bot.finish();
        assert!(status.code() == Some(1) && errors.contains(cause), "{errors}");
    }
}

#[test]
fn the_password_is_never_an_argument_and_never_logged() {
    let (bot, listener) = start(&[]);
    let mut client = Client(BufReader::new(listener.accept().unwrap().0));
    let login = client.line();
    client.send(&format!("? {login}"));
    let (status, _, errors) = bot.finish();
    assert!(
        !status.success() && errors.contains("refused") && !errors.contains(PASSWORD),
        "{errors}"
    );
    for flags in
        [&["connect", "--user=bot"][..], &["connect", "127.0.0.1", "--user=bot", "--password=x"]]
    {
        assert_eq!(command(flags).output().unwrap().status.code(), Some(2));
    }
}

#[test]
fn a_join_ends_when_it_is_declined_withdrawn_or_not_answered() {
    let declined = r#"= games_updated {"updated":{"7":{"attacker":"ann","defender":null}}}"#;
    for (wait, news, cause) in [
        ("--wait=300", declined, "declined"),
        ("--wait=300", r#"= games_updated {"removed":[7]}"#, "withdrawn"),
        ("--wait=0", "= ping", "did not begin"),
    ] {
        let (bot, listener) = start(&["--join=7", wait]);
        let mut client = Client::log_in(&listener, "login", "");
        assert_eq!(client.line(), "join_game_pending 7");
        let _ = writeln!(client.0.get_mut(), "= join_game_pending 7\n{news}");
        let (status, _, errors) = bot.finish();
        assert!(status.code() == Some(1) && errors.contains(cause), "{errors}");
    }
}

#[test]
fn an_offer_that_outlives_the_connection_is_honoured_in_the_sites_spelling() {
    let (_bot, listener) =
        start(&["--minutes=2000", "--size=7", "--side=defenders", "--movetime=0.05"]);
    let mut client = Client::log_in(&listener, "login", "");
    assert!(client.line().starts_with("new_game "));
    client.send("= new_game 7");
    drop(client);
    let mut client = Client::log_in(&listener, "login", "");
    client.send("= challenge_requested 7\ngame 7 generate_move defender");
    assert_eq!([client.line(), client.line()], ["join_game 7", "resume_game_json 7"]);
    let game = json!({"id": 7, "attackers": "ann", "defenders": "bot", "dim": 7, "moves": ""});
    client.send(&format!("= resume_game_json {game}"));
    assert_eq!(client.line().matches(" 0").count(), 2);
}

#[test]
fn a_login_is_not_tried_again_before_the_time_that_the_server_names() {
    let (_bot, listener) = start(&["--join=7"]);
    let mut client = Client(BufReader::new(listener.accept().unwrap().0));
    let until = std::time::SystemTime::now() + std::time::Duration::from_secs(2);
    client.line();
    let time = humantime::format_rfc3339(until);
    client.send(&format!("? login multiple_possible_errors retried_too_soon {time}"));
    Client::log_in(&listener, "login", "");
    assert!(std::time::SystemTime::now() >= until);
}

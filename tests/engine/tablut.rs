//! `hnefi tablut`, with the test as its server.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use hnefi::notation::{fen, parse_move};
use hnefi::rules::{Game, Move, Piece, Rules, Setup, Square};
use serde_json::{Value, json};

use crate::process::Process;

fn join(role: &str) -> (Process, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let flags = ["--port", &port, "--name", "Our team", "--threads", "1"];
    let engine = Process::start(&[&["tablut", role, "0.05", "127.0.0.1"], &flags[..]].concat());
    let mut stream = listener.accept().unwrap().0;
    assert_eq!(receive(&mut stream), "Our team");
    (engine, stream)
}

fn receive(stream: &mut TcpStream) -> Value {
    let mut length = [0; 4];
    stream.read_exact(&mut length).unwrap();
    serde_json::from_reader(stream.take(u32::from_be_bytes(length).into())).unwrap()
}

fn receive_move(stream: &mut TcpStream) -> Move {
    let message = receive(stream);
    parse_move(&["from", "to"].map(|key| message[key].as_str().unwrap()).concat()).unwrap()
}

fn framed(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()
}

fn show(stream: &mut TcpStream, setup: &Setup, turn: &str) {
    let cell = |square: Square| match setup.get(square) {
        Some(Piece::Attacker) => "BLACK",
        Some(Piece::Defender) => "WHITE",
        Some(Piece::King) => "KING",
        None if square == Square::new(4, 4) => "THRONE",
        None => "EMPTY",
    };
    let cells: Vec<&str> = Square::all(9).map(cell).collect();
    let state = json!({"board": cells.chunks(9).collect::<Vec<_>>(), "turn": turn});
    stream.write_all(&framed(&state.to_string())).unwrap();
}

#[test]
fn a_whole_game_is_played_as_either_colour() {
    for (role, own) in [("white", 0), ("BLACK", 1)] {
        let ((engine, mut stream), mut game) =
            (join(role), Game::new(Rules::named("ashton").unwrap()));
        while game.outcome().is_none() {
            let ply = game.moves().len();
            show(&mut stream, &game.setup(), ["WHITE", "BLACK"][ply % 2]);
            let legal = game.legal_moves();
            let mv = if ply % 2 == own {
                receive_move(&mut stream)
            } else {
                legal[7 * ply % legal.len()]
            };
            game.play(mv).unwrap();
        }
        show(&mut stream, &game.setup(), "WHITEWIN");
        let (status, result, _) = engine.finish();
        assert_eq!((status.success(), result.as_str()), (true, ["win\n", "loss\n"][own]));
    }
}

#[test]
fn the_first_row_is_rank_1_and_a_refused_move_is_replaced() {
    let (_engine, mut stream) = join("WHITE");
    let board = fen::parse("9/7d1/9/9/9/2a6/1ak1a4/9/9 d").unwrap();
    show(&mut stream, &board, "WHITE");
    assert_eq!(receive_move(&mut stream).to_string(), "c3-c1");
    show(&mut stream, &board, "WHITE");
    assert_ne!(receive_move(&mut stream).to_string(), "c3-c1");
}

#[test]
fn each_fault_gets_an_error_and_a_failing_exit() {
    for (bytes, cause) in [
        (Vec::new(), "closed the connection"),
        (framed("{\"board\":[]}")[..9].to_vec(), "cut short"),
        (vec![0x7f; 8], "too long"),
        (framed("hello"), "not a state"),
        (framed("{\"board\":[[\"KING\"]],\"turn\":\"WHITE\"}"), "not a state"),
    ] {
        let (engine, mut stream) = join("WHITE");
        stream.write_all(&bytes).unwrap();
        drop(stream);
        let (status, _, errors) = engine.finish();
        assert!(status.code() == Some(1) && errors.contains(cause), "{errors}");
    }
}

#[test]
fn the_servers_other_modes_are_named() {
    let (engine, mut stream) = join("white");
    show(&mut stream, &Rules::named("ashton").unwrap().start, "BLACK");
    stream
        .write_all(&framed(&json!({"board": vec![["EMPTY"; 7]; 7], "turn": "WHITE"}).to_string()))
        .unwrap();
    let errors = engine.finish().2;
    assert!(
        errors.contains("classic or modern mode") && errors.contains("plays Brandub"),
        "{errors}"
    );
}

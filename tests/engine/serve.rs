//! Whom `hnefi serve` answers. The page itself is tested in a browser, in `tests/page`.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::process::Process;

#[test]
fn only_its_own_page_is_answered_and_nonsense_is_refused() {
    let mut server = Process::start(&["serve", "--port", "0", "--net", "none"]);
    let address = server.line().split('/').nth(2).unwrap().to_owned();
    assert!(address.starts_with("127.0.0.1:"));
    let status = |target: &str, headers: &str, body: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(&address).unwrap(), Vec::new());
        let headers = headers.replace("HERE", &address);
        let request = format!(
            "{target} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let _ = stream.read_to_end(&mut reply);
        String::from_utf8_lossy(&reply[9..12]).into_owned()
    };
    let (ours, question) = ("Host: HERE\r\nX-Hnefi: 1", r#"{"rules":"tablut"}"#);
    for (target, headers, body, wanted) in [
        ("GET /", "Host: HERE", "", "200"),
        ("GET /", "Host: localhost:9", "", "200"),
        ("POST /api/position", ours, question, "200"),
        ("GET /", "Host: board.example", "", "403"),
        ("GET /", "Host: 127.0.0.1.example:80", "", "403"),
        ("GET /", "Accept: */*", "", "403"),
        ("GET /", "Host: HERE\r\nSec-Fetch-Site: cross-site", "", "403"),
        ("POST /api/position", "Host: HERE", question, "403"),
        ("POST /api/position", &format!("{ours}\r\nOrigin: http://127.0.0.1:1"), question, "403"),
        ("POST /api/position", &format!("{ours}\r\nOrigin: null"), question, "403"),
        ("GET /../Cargo.toml", "Host: HERE", "", "404"),
        ("POST /api/position", ours, "{", "400"),
        ("POST /api/position", ours, r#"{"rules":"tablut","moves":["a1a2"]}"#, "400"),
        ("POST /api/open", &format!("{ours}\r\nContent-Length: 99999999999"), "", "400"),
        ("not a request", "at all", "", "400"),
    ] {
        assert_eq!(status(target, headers, body), wanted, "{target} {headers} {body}");
    }
}

//! As much of HTTP as the page needs: one request on each connection.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::notation::text::MAX_TEXT_BYTES;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const TIMEOUT: Duration = Duration::from_secs(30);
/// The page runs only its own scripts, talks only to us, and cannot be framed.
const HEADERS: &str = "Connection: close\r\n\
    Cache-Control: no-store\r\n\
    X-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    Content-Security-Policy: default-src 'self'; frame-ancestors 'none'; base-uri 'none'\r\n";

pub(super) struct Request {
    pub method: String,
    pub path: String,
    headers: Vec<(String, String)>,
}

impl Request {
    /// The name must be in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.0 == name).map(|header| header.1.as_str())
    }
}

pub(super) struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn new(stream: TcpStream) -> Result<Connection> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        stream.set_nodelay(true)?;
        Ok(Connection(BufReader::new(stream)))
    }

    pub fn read_head(&mut self) -> Result<Request> {
        let (mut head, mut source) = (Vec::new(), self.0.by_ref().take(MAX_HEAD_BYTES));
        while !head.ends_with(b"\r\n\r\n") {
            ensure!(
                source.read_until(b'\n', &mut head)? > 0,
                "the request is cut short or too long"
            );
        }
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).context("the request is not HTTP")?;
        let pair = |header: &httparse::Header<'_>| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        Ok(Request {
            method: parsed.method.unwrap_or_default().into(),
            path: parsed.path.unwrap_or_default().split('?').next().unwrap_or_default().into(),
            headers: parsed.headers.iter().map(pair).collect(),
        })
    }

    pub fn read_body(&mut self, request: &Request) -> Result<Vec<u8>> {
        let length = request.header("content-length").and_then(|text| text.parse::<u64>().ok());
        let length = length.context("the request does not give its length")?;
        ensure!(
            length <= MAX_TEXT_BYTES,
            "it is larger than the limit of {} MB",
            MAX_TEXT_BYTES >> 20
        );
        let mut body = vec![0; length as usize];
        self.0.read_exact(&mut body).context("the request is cut short")?;
        Ok(body)
    }

    /// The body ends when the connection does, so more may follow with [`Connection::write`].
    pub fn respond(&mut self, status: &str, kind: &str, body: &[u8]) -> bool {
        let head =
            format!("HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\n{HEADERS}\r\n");
        self.write(&[head.as_bytes(), body].concat())
    }

    /// False if the browser has gone.
    pub fn write(&mut self, bytes: &[u8]) -> bool {
        self.0.get_mut().write_all(bytes).is_ok()
    }

    /// Whether the browser has closed its end, as it does with a tab. Does not wait.
    pub fn is_closed(&mut self) -> bool {
        let stream = self.0.get_mut();
        let peeked = stream.set_nonblocking(true).and_then(|()| stream.peek(&mut [0]));
        let is_open = peeked.map_or_else(|error| error.kind() == ErrorKind::WouldBlock, |n| n > 0);
        stream.set_nonblocking(false).is_err() || !is_open
    }
}

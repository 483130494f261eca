//! A logged-in connection to the server.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Error, Result, anyhow, ensure};

use crate::notation::text::excerpt;
use crate::protocol::socket::dial;

/// The version of the server's protocol.
const VERSION_ID: &str = "32d9a140";
/// The list of all users comes as one line.
const MAX_LINE_BYTES: usize = 16 << 20;
/// After this much silence we ping, and after as much again the connection is taken for dead.
const QUIET: Duration = Duration::from_secs(20);

/// Has no `Debug` or `Display`, so that it cannot reach a log.
pub struct Password(String);

impl Password {
    pub fn new(text: &str) -> Result<Password> {
        let text = text.trim();
        ensure!(!text.is_empty(), "the password is empty");
        ensure!(!text.contains(char::is_control), "the password must be one line");
        Ok(Password(text.into()))
    }
}

pub struct Account {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Password,
}

pub(super) enum Failure {
    /// Another connection may work.
    Dropped(Error),
    /// The login was. The server may still hold our last connection open, and may name a time to wait.
    Refused(Error, Option<Duration>),
    Fatal(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Fatal(error)
    }
}

pub(super) struct Link<'a> {
    reader: BufReader<TcpStream>,
    password: &'a Password,
}

impl<'a> Link<'a> {
    pub fn open(account: &'a Account, is_new: bool) -> Result<Link<'a>, Failure> {
        let Account { host, port, user, password } = account;
        let stream = dial(host, *port, Duration::ZERO).map_err(Failure::Dropped)?;
        stream.set_read_timeout(Some(QUIET)).context("cannot set a timeout")?;
        let mut link = Link { reader: BufReader::new(stream), password };
        let verb = if is_new { "create_account" } else { "login" };
        link.send(&format!("{VERSION_ID} {verb} {user} {}", password.0))?;
        match link.receive()? {
            reply if reply == "= login" => Ok(link),
            reply => {
                let until = reply.split_once("retried_too_soon ").map(|(_, time)| time.trim());
                let until = until.and_then(|time| humantime::parse_rfc3339(time).ok());
                let wait =
                    until.map(|time| time.duration_since(SystemTime::now()).unwrap_or_default());
                let cause = link.quote(&reply.replace("? login multiple_possible_errors ", ""));
                Err(Failure::Refused(anyhow!("the login was refused: {cause}"), wait))
            }
        }
    }

    /// The start of something that the server said, fit for a message.
    pub fn quote(&self, text: &str) -> String {
        excerpt(&text.replace(&self.password.0, "***"))
    }

    pub fn send(&mut self, line: &str) -> Result<(), Failure> {
        let written = self.reader.get_mut().write_all(format!("{line}\n").as_bytes());
        written.context("the connection was lost").map_err(Failure::Dropped)
    }

    pub fn receive(&mut self) -> Result<String, Failure> {
        let (mut bytes, mut has_pinged) = (Vec::new(), false);
        loop {
            let room = (MAX_LINE_BYTES - bytes.len()) as u64;
            let why = match self.reader.by_ref().take(room).read_until(b'\n', &mut bytes) {
                Ok(_) if bytes.ends_with(b"\n") => {
                    return Ok(String::from_utf8_lossy(&bytes).trim().into());
                }
                Ok(_) if bytes.len() == MAX_LINE_BYTES => {
                    return Err(
                        anyhow!("the server sent a line of over {MAX_LINE_BYTES} bytes").into()
                    );
                }
                Ok(_) => anyhow!("the server closed the connection"),
                Err(error)
                    if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) =>
                {
                    Error::new(error).context("the connection was lost")
                }
                Err(_) if std::mem::replace(&mut has_pinged, true) => {
                    anyhow!("the server fell silent")
                }
                Err(_) => {
                    self.send("ping")?;
                    continue;
                }
            };
            return Err(Failure::Dropped(why));
        }
    }
}

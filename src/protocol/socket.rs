//! Connecting to a server.

use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// For one attempt to connect, and for any write.
const TIMEOUT: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(200);

/// Tries each of the host's addresses, and again until `patience` has passed.
pub(super) fn dial(host: &str, port: u16, patience: Duration) -> Result<TcpStream> {
    let started = Instant::now();
    let attempt = || {
        let mut last = Err(std::io::Error::other("it has no address"));
        for address in (host, port).to_socket_addrs()? {
            last = last.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
        }
        let stream = last?;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        std::io::Result::Ok(stream)
    };
    loop {
        match attempt() {
            Err(_) if started.elapsed() < patience => std::thread::sleep(PAUSE),
            result => {
                return result.with_context(|| format!("cannot connect to {host}, port {port}"));
            }
        }
    }
}

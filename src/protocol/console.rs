//! Standard input and output, for a program that must listen while it thinks.

use std::collections::VecDeque;
use std::io::{BufRead, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// The longest line that is read, in bytes.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Lines read ahead. Beyond this the sender is made to wait.
const MAX_WAITING_LINES: usize = 32;
/// How long a search goes on once the input has ended, so that `echo genmove b | hnefi` works.
const GRACE: Duration = Duration::from_millis(200);

pub struct InputLine {
    text: String,
    is_too_long: bool,
    /// When the line arrived, or when the last reply was sent if that is later.
    pub asked: Instant,
}

impl InputLine {
    /// The line, trimmed, with spaces for tabs and no control characters or byte-order marks.
    pub fn text(&self) -> Result<&str> {
        ensure!(!self.is_too_long, "the line is longer than {MAX_LINE_BYTES} bytes");
        Ok(&self.text)
    }

    /// As much of the start as was read.
    pub fn start(&self) -> &str {
        &self.text
    }
}

pub struct Console {
    incoming: Receiver<InputLine>,
    waiting: VecDeque<InputLine>,
    input_ended: Option<Instant>,
    output_broken: bool,
    last_command: Instant,
    last_reply: Instant,
}

impl Console {
    pub fn standard() -> Console {
        let (sender, incoming) = sync_channel(MAX_WAITING_LINES);
        std::thread::spawn(move || forward_lines(std::io::stdin().lock(), &sender));
        Console {
            incoming,
            waiting: VecDeque::new(),
            input_ended: None,
            output_broken: false,
            last_command: Instant::now(),
            last_reply: Instant::now(),
        }
    }

    /// Waits for a line and leaves it unread. `None` when there will be no more.
    pub fn peek(&mut self) -> Option<&InputLine> {
        if self.waiting.is_empty() && !self.output_broken {
            self.waiting.extend(self.incoming.recv());
        }
        self.waiting.front().filter(|_| !self.output_broken)
    }

    pub fn read(&mut self) -> Option<InputLine> {
        self.peek()?;
        let line = self.waiting.pop_front()?;
        self.last_command = Instant::now();
        Some(InputLine { asked: line.asked.max(self.last_reply), ..line })
    }

    /// The lines that have arrived and not been read. Does not wait.
    pub fn arrived(&mut self) -> &mut VecDeque<InputLine> {
        while self.waiting.len() < MAX_WAITING_LINES {
            match self.incoming.try_recv() {
                Ok(line) => self.waiting.push_back(line),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => {
                    self.input_ended.get_or_insert_with(Instant::now);
                    break;
                }
            }
        }
        &mut self.waiting
    }

    /// Whether a line that has not arrived yet could still be seen by [`Console::arrived`].
    pub fn can_hear_more(&self) -> bool {
        self.input_ended.is_none() && self.waiting.len() < MAX_WAITING_LINES
    }

    /// Waits a little, or until another line arrives.
    pub fn wait_for_more(&mut self) {
        match self.incoming.recv_timeout(GRACE) {
            Ok(line) => self.waiting.push_back(line),
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(GRACE / 10),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }

    /// Whether the input has ended and no command is left unread.
    pub fn has_ended(&mut self) -> bool {
        self.arrived().iter().all(|line| line.text.is_empty()) && self.input_ended.is_some()
    }

    /// Whether nobody is left to search for: the output is broken, or the input has ended with no
    /// command waiting.
    pub fn is_abandoned(&mut self) -> bool {
        self.output_broken |= reader_has_gone();
        let since = self.input_ended.map(|ended| ended.max(self.last_command));
        self.output_broken || self.has_ended() && since.is_some_and(|since| since.elapsed() > GRACE)
    }

    /// Writes whole lines with one call. A failure ends the conversation.
    pub fn send(&mut self, text: &str) {
        let mut output = std::io::stdout().lock();
        let written =
            output.write_all(format!("{text}\n").as_bytes()).and_then(|()| output.flush());
        self.output_broken |= written.is_err();
        self.last_reply = Instant::now();
    }
}

fn forward_lines(mut input: impl BufRead, sender: &SyncSender<InputLine>) {
    let mut bytes = Vec::new();
    let limit = MAX_LINE_BYTES as u64 + 1;
    while input.by_ref().take(limit).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
        let is_too_long = bytes.len() > MAX_LINE_BYTES && !bytes.ends_with(b"\n");
        let line = InputLine { text: clean(&bytes), is_too_long, asked: Instant::now() };
        if sender.send(line).is_err() || is_too_long && input.skip_until(b'\n').is_err() {
            return;
        }
        bytes.clear();
    }
}

/// Dropping control characters also makes ASCII sent as UTF-16 readable.
fn clean(bytes: &[u8]) -> String {
    let unmarked = bytes.strip_prefix(b"\xff\xfe").or(bytes.strip_prefix(b"\xfe\xff"));
    let text = String::from_utf8_lossy(unmarked.unwrap_or(bytes));
    let spaced = text.chars().map(|c| if c == '\t' || c == '\u{a0}' { ' ' } else { c });
    spaced.filter(|&c| !c.is_control() && c != '\u{feff}').collect::<String>().trim().into()
}

/// Whether standard output is a pipe that has lost its reader. Without this, a silent search would
/// not find out until it ended.
#[cfg(unix)]
pub(super) fn reader_has_gone() -> bool {
    let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
    // SAFETY: the pointer is to one live `pollfd`, and a timeout of zero never blocks.
    let ready = unsafe { libc::poll(&mut output, 1, 0) };
    ready > 0 && output.revents & (libc::POLLERR | libc::POLLHUP) != 0
}

#[cfg(not(unix))]
pub(super) fn reader_has_gone() -> bool {
    false
}

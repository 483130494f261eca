//! A child process spoken to in lines. No wait on it is unbounded, and it cannot outlive us.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use system::guard;

/// How often a wait looks up to see whether the match has been stopped.
pub const POLL: Duration = Duration::from_millis(50);
/// How long a process has to leave by itself.
const GRACE: Duration = Duration::from_secs(2);
/// Longer lines are cut, so that a process that writes for ever cannot fill the memory.
const MAX_LINE_BYTES: u64 = 1 << 16;
const LAST_LINES: usize = 6;

/// A request, shared by all threads, to drop the games in progress.
#[derive(Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A [`Stop`] that Ctrl-C and requests to terminate will set. There can be one in a process.
pub fn stop_on_interrupt() -> anyhow::Result<Stop> {
    let stop = Stop::default();
    let handle = stop.clone();
    system::keeping_nohup(|| ctrlc::set_handler(move || handle.request()))?;
    Ok(stop)
}

/// Why no line came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Silence {
    Closed,
    TimedOut,
    Stopped,
}

/// The last lines of a stream, without the frames of a backtrace, which would push out its cause.
#[derive(Default)]
struct Tail {
    lines: VecDeque<String>,
    in_backtrace: bool,
}

impl Tail {
    fn push(&mut self, line: &str) {
        let is_frame = line.starts_with("at ")
            || line.split_once(": ").is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        self.in_backtrace =
            line.eq_ignore_ascii_case("stack backtrace:") || self.in_backtrace && is_frame;
        if !line.is_empty() && !self.in_backtrace {
            self.lines.push_back(line.chars().filter(|c| !c.is_control()).take(300).collect());
            self.lines.drain(..self.lines.len().saturating_sub(LAST_LINES));
        }
    }
}

pub struct Process {
    label: String,
    child: Child,
    tether: system::Tether,
    input: Option<Sender<String>>,
    output: Receiver<String>,
    said: Tail,
    complained: Arc<Mutex<Tail>>,
    error_reader: JoinHandle<()>,
    stop: Stop,
}

impl Process {
    /// Starts a program, with no shell. The calling thread must outlive the result.
    pub fn spawn(label: &str, words: &[String], stop: &Stop) -> io::Result<Process> {
        let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).env("ORT_DISABLE_TELEMETRY", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, tether) = system::Tether::spawn(command)?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("all three streams are piped");

        // Writing has a thread too, because it blocks when the process stops reading.
        let (input, to_write) = mpsc::channel::<String>();
        thread::spawn(move || {
            to_write.iter().try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        let (was_read, output) = mpsc::sync_channel(1024);
        thread::spawn(move || lines(stdout).try_for_each(|line| was_read.send(line)));
        let complained = Arc::new(Mutex::new(Tail::default()));
        let (tail, name) = (complained.clone(), label.to_owned());
        let error_reader = thread::spawn(move || {
            for line in lines(stderr) {
                log::debug!("{name} ! {line}");
                tail.lock().push(&line);
            }
        });
        Ok(Process {
            label: label.into(),
            child,
            tether,
            input: Some(input),
            output,
            said: Tail::default(),
            complained,
            error_reader,
            stop: stop.clone(),
        })
    }

    /// Queues a line. If the process is gone, the next [`Process::receive`] says so.
    pub fn send(&self, line: &str) {
        log::debug!("{} > {line}", self.label);
        if let Some(input) = &self.input {
            let _ = input.send(format!("{line}\n"));
        }
    }

    /// The next line of standard output, trimmed.
    pub fn receive(&mut self, deadline: Instant) -> Result<String, Silence> {
        let mut has_exited = false;
        loop {
            if self.stop.is_requested() {
                return Err(Silence::Stopped);
            }
            let left = deadline.checked_duration_since(Instant::now()).ok_or(Silence::TimedOut)?;
            match self.output.recv_timeout(left.min(POLL)) {
                Ok(line) => {
                    log::debug!("{} < {line}", self.label);
                    self.said.push(&line);
                    return Ok(line);
                }
                Err(RecvTimeoutError::Disconnected) => return Err(Silence::Closed),
                Err(RecvTimeoutError::Timeout) if has_exited => {
                    // A child of its own holds the pipe open; ending that one closes it.
                    self.tether.cut();
                }
                Err(RecvTimeoutError::Timeout) => {
                    has_exited = self.child.try_wait().is_ok_and(|status| status.is_some());
                }
            }
        }
    }

    /// Closes its input and gives it a moment to exit. `None` if it has not.
    pub fn finish(&mut self) -> Option<ExitStatus> {
        self.input = None;
        within_grace(|| self.child.try_wait().ok().flatten())
    }

    /// Ends it now, with everything that it started.
    pub fn kill(&mut self) {
        self.tether.cut();
        let _ = self.child.kill();
        within_grace(|| self.child.try_wait().ok().flatten());
    }

    /// Ends it, and returns what it last wrote to standard error, or else to standard output.
    pub fn last_words(&mut self) -> String {
        self.kill();
        within_grace(|| self.error_reader.is_finished().then_some(()));
        let complained = self.complained.lock();
        let tail = if complained.lines.is_empty() { &self.said } else { &complained };
        Vec::from(tail.lines.clone()).join(" | ")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

fn within_grace<T>(mut poll: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + GRACE;
    loop {
        let result = poll();
        if result.is_some() || Instant::now() > deadline {
            return result;
        }
        thread::sleep(Duration::from_millis(2));
    }
}

/// Trimmed lines, whatever their bytes, until the stream ends or fails.
fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let mut stream = BufReader::new(stream);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        stream.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
        if line.last()? != &b'\n' {
            stream.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).trim().to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_words_outlast_a_backtrace() {
        let mut tail = Tail::default();
        let frames = ["12: main", "at ./main.rs:1"].repeat(LAST_LINES);
        let lines = [&["no network", "", "stack backtrace:"], &frames[..], &["bye", "1: kept"]];
        lines.concat().into_iter().for_each(|line| tail.push(line));
        assert_eq!(tail.lines, ["no network", "bye", "1: kept"]);
    }

    #[test]
    fn long_lines_are_cut_and_stray_bytes_survived() {
        let bytes = [&[b'x'; 200_000][..], b"\n= a\xff\r\n\nlast"].concat();
        let lines: Vec<String> = lines(&bytes[..]).collect();
        assert_eq!(lines[0].len() as u64, MAX_LINE_BYTES);
        assert_eq!(lines[1..], ["= a\u{fffd}", "", "last"]);
    }
}

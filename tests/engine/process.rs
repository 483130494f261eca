//! The real program as a child process, spoken to over pipes.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hnefi"));
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn wait(child: &mut Child) -> ExitStatus {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return status;
        }
        if start.elapsed() > PATIENCE {
            child.kill().unwrap();
            panic!("the engine did not exit");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Process {
    child: Child,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(args: &[&str]) -> Process {
        Process::spawn(&mut command(args))
    }

    pub fn spawn(command: &mut Command) -> Process {
        let mut child = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Process { input: child.stdin.take(), child, lines }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.input.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, line: &str) {
        self.write(format!("{line}\n").as_bytes());
    }

    /// For a process that may have ended.
    pub fn try_send(&mut self, line: &str) {
        let _ = writeln!(self.input.as_mut().unwrap(), "{line}");
    }

    pub fn line(&mut self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the engine fell silent")
    }

    /// Drops the lines that have arrived.
    pub fn skip_lines(&mut self) {
        self.lines.try_iter().for_each(drop);
    }

    /// Reads standard error up to the end of some text.
    pub fn wait_for_log(&mut self, text: &str) {
        let (mut log, mut byte) = (Vec::new(), [0]);
        while !log.ends_with(text.as_bytes()) {
            self.child.stderr.as_mut().unwrap().read_exact(&mut byte).expect("the engine ended");
            log.extend(byte);
        }
    }

    /// Skips lines until one starts with `prefix`.
    pub fn line_starting(&mut self, prefix: &str) -> String {
        std::iter::repeat_with(|| self.line()).find(|line| line.starts_with(prefix)).unwrap()
    }

    /// One GTP reply, up to its empty line.
    pub fn reply(&mut self) -> String {
        std::iter::repeat_with(|| self.line())
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn ask(&mut self, line: &str) -> String {
        self.send(line);
        self.reply()
    }

    /// The text of a reply that must be a success.
    pub fn ok(&mut self, line: &str) -> String {
        let reply = self.ask(line);
        reply.strip_prefix("= ").unwrap_or_else(|| panic!("{line}: {reply}")).to_owned()
    }

    /// One number from `search_stats`.
    pub fn stat(&mut self, key: &str) -> f64 {
        value_after(&self.ok("search_stats"), key).parse().unwrap()
    }

    /// Linux's account of the process.
    pub fn proc_file(&self, name: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{name}", self.child.id())).unwrap()
    }

    pub fn status_number(&self, key: &str) -> f64 {
        value_after(&self.proc_file("status"), &format!("{key}:")).parse().unwrap()
    }

    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Closes the input, and gives the exit status, the output not yet read, and standard error.
    pub fn finish(mut self) -> (ExitStatus, String, String) {
        self.close_input();
        let (status, mut errors) = (wait(&mut self.child), String::new());
        self.child.stderr.take().unwrap().read_to_string(&mut errors).unwrap();
        (status, self.lines.iter().map(|line| line + "\n").collect(), errors)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub fn value_after<'a>(text: &'a str, key: &str) -> &'a str {
    let mut words = text.split_whitespace().skip_while(|&word| word != key);
    words.nth(1).unwrap_or_else(|| panic!("no {key} in {text}"))
}

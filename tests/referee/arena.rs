//! A scratch folder in which to run matches.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Asks Cargo for the example, because `cargo test --test referee` does not build examples.
pub static SCRIPTED: LazyLock<PathBuf> = LazyLock::new(|| {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--offline", "--example", "scripted_engine", "--message-format=json"])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = json_lines(&String::from_utf8_lossy(&output.stdout));
    let built = messages.iter().find(|message| message["target"]["name"] == "scripted_engine");
    built.and_then(|message| message["executable"].as_str()).unwrap().into()
});

/// Defenders to move, and the king can reach a corner.
pub const KING_ESCAPES: &str = "11/11/11/11/5a5/11/11/11/11/7d3/2k8 d";

/// The text of `--engine` for a scripted engine with these arguments and further keys.
pub fn engine(name: &str, rest: &str) -> String {
    format!("name={name},cmd=\"{}\" {rest}", SCRIPTED.display())
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Waits for something that must happen, however slow the machine.
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Arena(TempDir);

impl Arena {
    pub fn new() -> Arena {
        Arena(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Gives the scripted engine another path.
    pub fn link_scripted(&self, name: &str) -> PathBuf {
        let path = self.path(format!("{name}{}", std::env::consts::EXE_SUFFIX));
        // A copy could still be open for writing in another test's child, and so not be runnable.
        cfg_select! {
            unix => std::os::unix::fs::symlink(&*SCRIPTED, &path).unwrap(),
            _ => drop(std::fs::copy(&*SCRIPTED, &path).unwrap()),
        };
        path
    }

    /// The games in `match.jsonl`.
    pub fn games(&self) -> Vec<Value> {
        json_lines(&self.read("match.jsonl")).split_off(1)
    }

    pub fn command(&self, engines: &[String], flags: &str) -> Command {
        self.subcommand("match", engines, flags)
    }

    pub fn subcommand(&self, name: &str, engines: &[String], flags: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hnefi"));
        command.arg(name).args(engines.iter().flat_map(|engine| ["--engine", engine]));
        command.args(flags.split_whitespace()).current_dir(self.0.path());
        command.env_remove("ORT_DISABLE_TELEMETRY").env_remove("HNEFI_LOG");
        command
    }

    pub fn run(&self, engines: &[String], flags: &str) -> Run {
        self.command(engines, flags).output().unwrap().into()
    }

    pub fn spawn(&self, engines: &[String], flags: &str) -> Child {
        self.command(engines, flags).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The JSON report of a match that must succeed.
    pub fn report(&self, engines: &[String], flags: &str) -> Value {
        let run = self.run(engines, &format!("{flags} --json"));
        assert!(run.succeeded, "{}", run.stderr);
        run.json()
    }
}

pub struct Run {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { succeeded: output.status.success(), stdout, stderr }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no report: {}", self.stderr))
    }

    #[track_caller]
    pub fn assert_fails_with(&self, words: &str) {
        assert!(!self.succeeded && self.stderr.contains(words), "not '{words}': {}", self.stderr);
    }
}

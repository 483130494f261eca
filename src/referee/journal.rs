//! The record file on disk: reading it, and adding to it so that a crash costs no finished game.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::Ledger;
use super::record::{FORMAT, VERSION};
use crate::notation::text;

const MAX_BYTES: u64 = 4 << 30;

/// Reads a record without changing it, even one that a match is still writing.
pub fn read_record(path: &Path) -> Result<Ledger> {
    let read =
        || parse(&text::decode(&text::read_bytes(path, MAX_BYTES)?))?.ledger.context("it is empty");
    read().with_context(|| path.display().to_string())
}

/// `None` if the text does not begin as a record does.
pub fn parse_record(text: &str) -> Option<Result<Ledger>> {
    let first: Value = serde_json::from_str(text.trim_start().lines().next()?).ok()?;
    (first["format"] == FORMAT).then(|| parse(text)?.ledger.context("it is empty"))
}

struct Contents {
    /// `None` until there is a header.
    ledger: Option<Ledger>,
    /// Whether the last line was cut short.
    torn: bool,
}

fn parse(text: &str) -> Result<Contents> {
    let mut ledger: Option<Ledger> = None;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if line.trim().is_empty() {
            continue;
        }
        let value = serde_json::from_str::<Value>(line.trim());
        if value.is_err() && !line.ends_with('\n') && (ledger.is_some() || may_begin_header(line)) {
            return Ok(Contents { ledger, torn: true });
        }
        match &mut ledger {
            Some(ledger) => {
                let add = || ledger.add(serde_json::from_value(value.context("it is not JSON")?)?);
                add().with_context(|| format!("line {number}"))?;
            }
            None => ledger = Some(parse_header(value.unwrap_or_default())?),
        }
    }
    Ok(Contents { ledger, torn: false })
}

/// Tells a header that was cut short from some other file, which must not be written over.
fn may_begin_header(line: &str) -> bool {
    let start = format!("{{\"format\":\"{FORMAT}\"");
    line.starts_with(&start) || start.starts_with(line)
}

fn parse_header(value: Value) -> Result<Ledger> {
    ensure!(value["format"] == FORMAT, "its first line is not the header of a match record");
    let version = &value["version"];
    if version.as_u64().is_some_and(|version| version > VERSION) {
        bail!("it has version {version}, and this release reads {VERSION}: use a newer hnefi");
    }
    ensure!(*version == VERSION, "its version is {version}, and this release reads {VERSION}");
    serde_json::from_value(value).map_err(Into::into).and_then(Ledger::new).context("its header")
}

/// A record file that this process alone may write, until it ends in any way.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// Where a line that was cut short begins. It stays until there is something to write.
    torn_at: Option<u64>,
    lacks_newline: bool,
}

impl Journal {
    /// Opens or creates the file, and returns what it holds.
    pub fn open(path: &Path) -> Result<(Journal, Option<Ledger>)> {
        let open = || {
            ensure!(path.is_file() || !path.exists(), "it is not a file");
            let mut file =
                File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => bail!("another match is writing to it"),
                Err(TryLockError::Error(error)) => {
                    return Err(error).context("it cannot be locked");
                }
            }
            ensure!(file.metadata()?.len() <= MAX_BYTES, "it is too large for a match record");
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let Contents { ledger, torn } = parse(&text::decode(&bytes))?;
            let is_utf16 = bytes.iter().take(4).any(|&byte| matches!(byte, 0 | 0xfe | 0xff));
            ensure!(!is_utf16, "it has been saved as UTF-16; save it as UTF-8 to add to it");
            let whole =
                bytes.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1);
            let torn_at = torn.then_some(whole as u64);
            let lacks_newline = !torn && whole < bytes.len();
            Ok((Journal { file, path: path.into(), torn_at, lacks_newline }, ledger))
        };
        open().with_context(|| path.display().to_string())
    }

    /// Adds a line, which is on the disk when this returns.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<()> {
        let lead = if self.lacks_newline { "\n" } else { "" };
        let line = format!("{lead}{}\n", serde_json::to_string(entry)?);
        let mut write = || -> std::io::Result<()> {
            if let Some(length) = self.torn_at {
                self.file.set_len(length)?;
            }
            // Should the write fail half way, the next one starts here again.
            self.torn_at = Some(self.file.seek(SeekFrom::End(0))?);
            self.file.write_all(line.as_bytes())?;
            self.file.sync_data()?;
            (self.torn_at, self.lacks_newline) = (None, false);
            Ok(())
        };
        write().with_context(|| format!("cannot write to {}", self.path.display()))
    }
}

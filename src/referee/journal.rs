//! The record file on disk: reading it, and adding to it so that a crash costs no finished game.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;

use super::Ledger;
use crate::notation::text;

const MAX_BYTES: u64 = 4 << 30;

/// What a file of JSON lines holds: a header with a `format` and a `version`, and then entries.
pub trait Contents: Sized {
    const FORMAT: &str;
    /// The newest that is read.
    const VERSION: u64;
    /// What users call it.
    const KIND: &str;

    fn begin(header: Value) -> Result<Self>;
    fn add(&mut self, line: Value) -> Result<()>;
}

/// Reads a record without changing it, even one that is still being written.
pub fn read_record<T: Contents>(path: &Path) -> Result<T> {
    let read =
        || parse(&text::decode(&text::read_bytes(path, MAX_BYTES)?))?.0.context("it is empty");
    read().with_context(|| path.display().to_string())
}

/// `None` if the text does not begin as a match's record does.
pub fn parse_record(text: &str) -> Option<Result<Ledger>> {
    let first: Value = serde_json::from_str(text.trim_start().lines().next()?).ok()?;
    (first["format"] == Ledger::FORMAT).then(|| parse(text)?.0.context("it is empty"))
}

/// The contents, if there is a header, and whether the last line was cut short.
fn parse<T: Contents>(text: &str) -> Result<(Option<T>, bool)> {
    let mut contents: Option<T> = None;
    // It tells a header that was cut short from some other file, which must not be written over.
    let start = format!("{{\"format\":\"{}\"", T::FORMAT);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if line.trim().is_empty() {
            continue;
        }
        let value = serde_json::from_str::<Value>(line.trim());
        let is_ours = contents.is_some() || line.starts_with(&start) || start.starts_with(line);
        if value.is_err() && !line.ends_with('\n') && is_ours {
            return Ok((contents, true));
        }
        match &mut contents {
            Some(contents) => (value.context("it is not JSON"))
                .and_then(|value| contents.add(value))
                .with_context(|| format!("line {number}"))?,
            None => contents = Some(parse_header(value.unwrap_or_default())?),
        }
    }
    Ok((contents, false))
}

fn parse_header<T: Contents>(value: Value) -> Result<T> {
    let (kind, newest, version) = (T::KIND, T::VERSION, &value["version"]);
    ensure!(value["format"] == T::FORMAT, "its first line is not the header of a {kind} record");
    match version.as_u64() {
        Some(version) if version > newest => {
            bail!("it has version {version}, and this release reads {newest}: use a newer hnefi")
        }
        Some(1..) => T::begin(value).context("its header"),
        _ => bail!("its version is {version}, and this release reads {newest}"),
    }
}

/// A record file that this process alone may write, until it ends in any way.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// Where a line that was cut short begins. It stays until there is something to write.
    torn_at: Option<u64>,
    lacks_newline: bool,
    /// A file that has been replaced stays locked, against a match that opened it a moment before.
    replaced: Option<File>,
}

impl Journal {
    /// Opens or creates the file, and returns what it holds.
    pub fn open<T: Contents>(path: &Path) -> Result<(Journal, Option<T>)> {
        let open = || {
            let mut file =
                text::claim(path, File::options().read(true).write(true).create(true), "match")?;
            ensure!(file.metadata()?.len() <= MAX_BYTES, "it is too large for a record");
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let (contents, torn) = parse(&text::decode(&bytes))?;
            let is_utf16 = bytes.iter().take(4).any(|&byte| matches!(byte, 0 | 0xfe | 0xff));
            ensure!(!is_utf16, "it has been saved as UTF-16; save it as UTF-8 to add to it");
            let whole =
                bytes.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1);
            let torn_at = torn.then_some(whole as u64);
            let lacks_newline = !torn && whole < bytes.len();
            Ok((
                Journal { file, path: path.into(), torn_at, lacks_newline, replaced: None },
                contents,
            ))
        };
        open().with_context(|| path.display().to_string())
    }

    /// Changes the first line, and no other, in one step.
    pub fn replace_header(&mut self, header: &impl Serialize) -> Result<()> {
        let mut old = String::new();
        self.file.rewind()?;
        (&self.file).take(self.torn_at.unwrap_or(MAX_BYTES)).read_to_string(&mut old)?;
        let blank = |c: char| c.is_whitespace() || c == '\u{feff}';
        let rest = old.trim_matches(blank).split_once(['\r', '\n']).unwrap_or_default().1;
        let text = format!("{}\n{}", serde_json::to_string(header)?, rest.trim_start());
        let file = text::replace(&self.path, format!("{}\n", text.trim_end()).as_bytes())?;
        self.replaced = Some(std::mem::replace(&mut self.file, file));
        (self.torn_at, self.lacks_newline) = (None, false);
        Ok(())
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

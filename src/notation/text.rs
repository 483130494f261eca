//! Reading and writing users' files safely.

use std::fmt::Display;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

/// The largest text file that is read, in bytes.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Reads a regular file of at most `limit` bytes. A pipe or a device could block for ever.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let about = std::fs::metadata(path)?;
    ensure!(about.is_file(), "it is not a file");
    ensure!(about.len() <= limit, "it is larger than the limit of {} MB", limit >> 20);
    let mut bytes = Vec::new();
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a text file, as [`decode`] does. Errors name the file.
pub fn read(path: &Path) -> Result<String> {
    let bytes = read_bytes(path, MAX_TEXT_BYTES).with_context(|| path.display().to_string())?;
    Ok(decode(&bytes))
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and ends every line with LF. Other bytes, such as a
/// name in an older code page, become U+FFFD. Control characters are dropped, which also leaves the
/// ASCII of UTF-16 with no mark.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    text.retain(|c| (c >= ' ' || c.is_whitespace()) && c != '\u{feff}');
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Fails if writing `output` would replace `input`, by any name or link.
pub fn check_apart(input: &Path, output: &Path) -> Result<()> {
    let is_same = output.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
    ensure!(
        !is_same,
        "{} holds more than would be written over it; choose another name",
        output.display()
    );
    Ok(())
}

/// Opens a file that no other `writer` may hold, and locks it.
///
/// A child shares its parent's lock until it has started its own program, so the lock of a killed
/// process can outlive it by a moment. Hence the tries, over three seconds. Each opens the file
/// anew, since its holder may have replaced it.
pub fn claim(path: &Path, options: &OpenOptions, writer: &str) -> Result<File> {
    ensure!(path.is_file() || !path.exists(), "it is not a file");
    for _ in 0..60 {
        let file = options.open(path)?;
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(error)) => return Err(error).context("it cannot be locked"),
        }
    }
    bail!("another {writer} is writing to it")
}

/// Replaces a file in one step, so that a crash or a full disk leaves the old one whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map(drop)
}

/// The same, but the new file stays open and locked.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<File> {
    let write = || -> Result<File> {
        let existing = std::fs::metadata(path).ok();
        let target = match &existing {
            Some(about) if !about.is_file() => bail!("it is not a file"),
            Some(_) => path.canonicalize()?,
            None => std::path::absolute(path)?,
        };
        let folder = target.parent().filter(|f| f.is_dir()).context("its folder does not exist")?;
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        // It tells `is_abandoned` that the writer lives. Not every file system has locks.
        let _ = file.as_file().try_lock();
        if let Some(about) = existing {
            file.as_file().set_permissions(about.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&target).map_err(|failure| failure.error)?)
    };
    write().with_context(|| path.display().to_string())
}

/// Whether a file is one that [`write_atomically`] was killed in writing, of a kind that starts so.
pub fn is_abandoned(path: &Path, magic: &[u8]) -> bool {
    let is_temporary =
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"));
    let mut start = vec![0; magic.len()];
    is_temporary
        && path.is_file()
        && File::open(path).is_ok_and(|mut file| {
            file.read_exact(&mut start).is_ok() && start == magic && file.try_lock().is_ok()
        })
}

/// Somebody's text on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The same for each of its lines.
pub fn printable_lines(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Somebody's text between the tags of HTML or SVG.
pub fn markup(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The start of some input, short and on one line, for quoting in an error.
pub fn excerpt(text: &str) -> String {
    const LENGTH: usize = 40;
    let start = text.chars().take(LENGTH).map(|c| if c.is_control() { ' ' } else { c });
    start.chain(text.chars().nth(LENGTH).map(|_| '…')).collect()
}

/// A number in `range`, or an error that says `what` it was meant to be.
pub fn number<T: FromStr + PartialOrd + Display>(
    what: &str,
    text: &str,
    range: RangeInclusive<T>,
) -> Result<T> {
    let (low, high) = (range.start(), range.end());
    let value = text.parse().ok().filter(|value| range.contains(value));
    value.with_context(|| format!("{what} must be from {low} to {high}, not '{}'", excerpt(text)))
}

/// Tells one file from another: the first 16 digits of its SHA-256.
pub fn fingerprint(bytes: &[u8]) -> String {
    hex::encode(&<sha2::Sha256 as sha2::Digest>::digest(bytes)[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let units = || "\u{feff}d1-d3\r\né".encode_utf16();
        let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = units().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little, &big, "\u{feff}d1-d3\ré\u{1a}".as_bytes()] {
            assert_eq!(decode(bytes), "d1-d3\né");
        }
        for unmarked in [&little[2..16], &big[2..16]] {
            assert_eq!(decode(unmarked), "d1-d3\n");
        }
    }

    #[test]
    fn a_file_past_the_limit_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_TEXT_BYTES + 1).unwrap();
        assert!(format!("{:#}", read(file.path()).unwrap_err()).contains("limit of 16 MB"));
    }

    #[cfg(unix)]
    #[test]
    fn a_claim_outwaits_a_passing_lock_and_gets_the_file_that_is_there_then() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("record");
        let held = replace(&path, b"old").unwrap();
        let try_claim = || claim(&path, File::options().read(true), "match");
        assert_eq!(try_claim().unwrap_err().to_string(), "another match is writing to it");
        std::thread::scope(|scope| {
            let waiter = scope.spawn(try_claim);
            std::thread::sleep(Duration::from_millis(100));
            let new = folder.path().join("new");
            std::fs::write(&new, "new").unwrap();
            std::fs::rename(new, &path).unwrap();
            assert_eq!(std::io::read_to_string(waiter.join().unwrap().unwrap()).unwrap(), "new");
        });
        drop(held);
    }

    #[test]
    fn a_write_replaces_the_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("game.txt");
        write_atomically(&path, b"old").unwrap();
        write_atomically(&path, b"new").unwrap();
        assert!(write_atomically(folder.path(), b"lost").is_err());
        assert_eq!(read(&path).unwrap(), "new");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

//! Ties children to the referee's life on Unix.
//!
//! Each child joins the process group of a guard: a second `hnefi`, which waits for the end of a
//! pipe that only the referee holds and then kills its group. So even `kill -9` of the referee ends
//! the child and whatever the child started. The separate group also keeps Ctrl-C from the child,
//! whose death would otherwise look like a crash.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;

pub struct Tether {
    guard: Option<Child>,
}

impl Tether {
    pub fn spawn(mut command: Command) -> io::Result<(Child, Tether)> {
        // On macOS a new pipe can leak into a process that another thread starts at that moment.
        static SPAWNING: Mutex<()> = Mutex::new(());
        let _alone = SPAWNING.lock();
        let guard = Command::new(own_program()?)
            .arg0("hnefi")
            .args(["match", "--guard"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        command.process_group(guard.id() as i32);
        let tether = Tether { guard: Some(guard) };
        // This covers the guard being killed together with the referee, as by its name.
        #[cfg(target_os = "linux")]
        // SAFETY: between fork and exec the closure makes one system call and touches no memory.
        unsafe {
            command.pre_exec(|| {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
                Ok(())
            });
        }
        Ok((command.spawn()?, tether))
    }

    /// Kills the whole group.
    pub fn cut(&mut self) {
        if let Some(mut guard) = self.guard.take() {
            // SAFETY: no pointers are passed. The guard is not yet reaped, so its number cannot
            // have gone to another group.
            unsafe { libc::killpg(guard.id() as i32, libc::SIGKILL) };
            let _ = guard.wait();
        }
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        self.cut();
    }
}

/// On Linux this works even after the file has been replaced by a new build.
fn own_program() -> io::Result<PathBuf> {
    let link = PathBuf::from("/proc/self/exe");
    if link.exists() { Ok(link) } else { std::env::current_exe() }
}

/// The whole life of a guard.
pub fn guard() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    // SAFETY: no pointers are passed. A group has this process's number only if this process leads
    // it, so a guard started by hand inside a script kills nothing.
    unsafe { libc::killpg(std::process::id() as i32, libc::SIGKILL) };
}

/// Installs signal handlers, but leaves a hang-up ignored if `nohup` asked for that.
pub fn keeping_nohup<T>(install: impl FnOnce() -> T) -> T {
    // SAFETY: ignoring a signal runs no code of ours.
    let ignore = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore() == libc::SIG_IGN;
    let result = install();
    if was_ignored {
        ignore();
    }
    result
}

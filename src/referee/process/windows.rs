//! Ties children to the referee's life on Windows.
//!
//! Each child is put in a job that kills its members when its last handle closes, which the system
//! does however the referee ends. A process group of its own keeps Ctrl-C from the child, whose
//! death would otherwise look like a crash.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

pub struct Tether {
    job: Option<OwnedHandle>,
}

impl Tether {
    pub fn spawn(mut command: Command) -> io::Result<(Child, Tether)> {
        let job = killing_job()?;
        let mut child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // SAFETY: both handles are open for as long as their owners live.
        if unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) } == 0 {
            let error = io::Error::last_os_error();
            // A child that has already exited cannot join, and is better judged by its last words.
            if child.try_wait()?.is_none() {
                let _ = child.kill();
                return Err(error);
            }
        }
        Ok((child, Tether { job: Some(job) }))
    }

    /// Kills the whole job.
    pub fn cut(&mut self) {
        drop(self.job.take());
    }
}

fn killing_job() -> io::Result<OwnedHandle> {
    // SAFETY: null asks for default security and no name.
    let job = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
    if job.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is open, and nothing else owns it.
    let job = unsafe { OwnedHandle::from_raw_handle(job) };
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: the pointer and the size describe `limits`, which is of the class named.
    let done = unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        )
    };
    if done == 0 { Err(io::Error::last_os_error()) } else { Ok(job) }
}

/// Jobs need no guard process.
pub fn guard() {}

/// Windows has no hang-up signal.
pub fn keeping_nohup<T>(install: impl FnOnce() -> T) -> T {
    install()
}

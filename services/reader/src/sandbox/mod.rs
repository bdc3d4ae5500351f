//! Runs whatever opens a party's file in a child process that can reach nothing else.
//!
//! The child is this same binary. It gives up its rights (`child`), and then cuts a picture into
//! strips or becomes one of the tools. The file goes in and the result comes out through pipes.

mod child;
#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tregua_domain::proof::Unreadable;

pub use self::child::run_if_child;
use self::child::{CANNOT_START, CHILD, CUT, TOO_MANY_PIXELS, TOOL};

const MOST_OUTPUT_BYTES: u64 = 16 << 20;
const MOST_COMPLAINT_BYTES: u64 = 64 << 10;
const PROBE_TIME_LIMIT: Duration = Duration::from_secs(20);
/// What the kernel sends at the hard and the soft limit on processor time, on Linux and macOS.
const SIGKILL: i32 = 9;
const SIGXCPU: i32 = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    File(Unreadable),
    /// The tool is missing, or could not be started in the sandbox. The file is not at fault.
    NoTool,
}

/// An installed tool.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Program {
    path: PathBuf,
    /// Variables that name its own folders, which it may read.
    folders: Vec<(&'static str, PathBuf)>,
}

impl From<Unreadable> for Failure {
    fn from(cause: Unreadable) -> Failure {
        Failure::File(cause)
    }
}

impl Program {
    pub(crate) fn at(path: &Path, folders: Vec<(&'static str, PathBuf)>) -> Option<Program> {
        Some(Program { path: path.canonicalize().ok().filter(|it| it.is_file())?, folders })
    }

    pub(crate) fn beside(&self, name: &str) -> Option<Program> {
        Program::at(&self.path.with_file_name(name), self.folders.clone())
    }

    /// All that it prints for `flag`, if it runs.
    pub(crate) async fn probe(&self, flag: &str) -> Option<String> {
        let output = tokio::time::timeout(PROBE_TIME_LIMIT, output(self.command(&[flag]), &[]));
        let Output { status, stdout, stderr } = output.await.ok()?.ok()?;
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        if !status.success() {
            tracing::warn!(program = %self.path.display(), printed, "it does not run in the sandbox");
        }
        status.success().then_some(printed)
    }

    pub(crate) async fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Failure> {
        result(output(self.command(arguments), input).await)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = child_command();
        command.arg(TOOL).arg(&self.path).args(arguments);
        command.envs(self.folders.clone()).env("OMP_THREAD_LIMIT", "1");
        command
    }
}

/// The picture's [`Strip`](tregua_picture::Strip)s, as bytes.
pub(crate) async fn cut(picture: &[u8], quarter_turns: u8) -> Result<Vec<u8>, Failure> {
    let mut command = child_command();
    command.args([CUT, &quarter_turns.to_string()]);
    result(output(command, picture).await)
}

#[cfg(target_os = "linux")]
pub(crate) use self::linux::hides_files;

#[cfg(not(target_os = "linux"))]
pub(crate) fn hides_files() -> bool {
    false
}

fn child_command() -> Command {
    let mut command;
    if cfg!(target_os = "linux") {
        // Unlike the binary's path, this is still the running version after an upgrade.
        command = Command::new("/proc/self/exe");
    } else {
        command = Command::new("/usr/bin/sandbox-exec");
        command.args(["-p", "(version 1)(allow default)(deny network*)(deny file-write*)"]);
        command.arg(std::env::current_exe().unwrap_or_default());
    }
    // In a group of its own, Ctrl-C does not reach it and pass for a broken file.
    command.arg(CHILD).env_clear().current_dir("/").process_group(0).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

async fn output(mut command: Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command.spawn()?;
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    // A child that stops reading says why in its exit status.
    let feed = async move { stdin.write_all(input).await.or(Ok(())) };
    let ((), stdout, stderr) =
        tokio::try_join!(feed, at_most(MOST_OUTPUT_BYTES, stdout), tail(stderr))?;
    Ok(Output { status: child.wait().await?, stdout, stderr })
}

async fn at_most(limit: u64, pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match pipe.take(limit + 1).read_to_end(&mut bytes).await? as u64 > limit {
        true => Err(io::ErrorKind::FileTooLarge.into()),
        false => Ok(bytes),
    }
}

/// The end of what a child complains of, where the cause of its death is.
async fn tail(mut pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while (&mut pipe).take(MOST_COMPLAINT_BYTES).read_to_end(&mut bytes).await? > 0 {
        bytes.drain(..bytes.len().saturating_sub(MOST_COMPLAINT_BYTES as usize));
    }
    Ok(bytes)
}

/// A tool's complaints can quote the file, so they are never logged.
fn result(output: io::Result<Output>) -> Result<Vec<u8>, Failure> {
    let Output { status, stdout, stderr } = output.map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => Unreadable::TooMuchMemory.into(),
        _ => {
            tracing::warn!(%error, "cannot start a process to read a file");
            Failure::NoTool
        }
    })?;
    let complaint = String::from_utf8_lossy(&stderr).to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| complaint.contains(sign));
    let cause = match (status.code(), status.signal()) {
        (Some(0), _) => return Ok(stdout),
        (Some(code), _) if code == i32::from(CANNOT_START) => return Err(Failure::NoTool),
        (Some(code), _) if code == i32::from(TOO_MANY_PIXELS) => Unreadable::TooManyPixels,
        (_, Some(SIGXCPU | SIGKILL)) => Unreadable::TimedOut,
        _ if says(&["incorrect password"]) => Unreadable::Locked,
        _ if says(&["memory allocation", "out of memory", "bad_alloc"]) => {
            Unreadable::TooMuchMemory
        }
        _ => Unreadable::Broken,
    };
    Err(cause.into())
}

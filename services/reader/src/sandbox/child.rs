//! The child's side: it gives up its rights before it reads a byte of the file.

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use rlimit::Resource;

/// The child's first argument. The second is [`TOOL`] with a command, or [`CUT`] with quarter turns.
pub(super) const CHILD: &str = "--reader-sandbox";
pub(super) const TOOL: &str = "tool";
pub(super) const CUT: &str = "cut";

/// Exit codes that neither tool uses. The loader also exits with 127, when a library is missing.
pub(super) const TOO_MANY_PIXELS: u8 = 120;
pub(super) const CANNOT_START: u8 = 127;

const PROCESSOR_SECONDS: u64 = 10;
const MEMORY_BYTES: u64 = 512 << 20;

/// If [`Reader`](crate::Reader) started this process, does its work and gives its exit code. Call it
/// before any thread is started.
pub fn run_if_child() -> Option<ExitCode> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (_, task) = arguments.split_first().filter(|(first, _)| *first == CHILD)?;
    Some(run(task).unwrap_or_else(|error| {
        eprintln!("{error}");
        CANNOT_START.into()
    }))
}

fn run(task: &[OsString]) -> Result<ExitCode, Box<dyn Error>> {
    match task {
        [task, program, arguments @ ..] if task == TOOL => {
            confine(Some(Path::new(program)))?;
            Err(Command::new(program).args(arguments).exec().into())
        }
        [task, quarter_turns] if task == CUT => {
            confine(None)?;
            cut(quarter_turns.to_string_lossy().parse()?)
        }
        _ => Err("this flag is for Tregua's own use".into()),
    }
}

fn cut(quarter_turns: u8) -> Result<ExitCode, Box<dyn Error>> {
    let mut picture = Vec::new();
    io::stdin().read_to_end(&mut picture)?;
    Ok(match tregua_picture::strips(&picture, quarter_turns) {
        Ok(strips) => {
            let mut output = io::stdout();
            strips.iter().try_for_each(|strip| output.write_all(&strip.to_bytes()))?;
            output.flush()?;
            ExitCode::SUCCESS
        }
        Err(tregua_picture::Error::TooManyPixels) => TOO_MANY_PIXELS.into(),
        Err(_) => ExitCode::FAILURE,
    })
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn confine(program: Option<&Path>) -> Result<(), Box<dyn Error>> {
    let lower = |resource: Resource, limit: u64| {
        let limit = limit.min(resource.get_hard()?);
        resource.set(limit, limit)
    };
    lower(Resource::CPU, PROCESSOR_SECONDS)?;
    // A core dump would put the file on the disk.
    lower(Resource::CORE, 0)?;
    // macOS refuses this limit.
    if cfg!(target_os = "linux") {
        lower(Resource::AS, MEMORY_BYTES)?;
    }
    #[cfg(target_os = "linux")]
    super::linux::confine(program)?;
    Ok(())
}

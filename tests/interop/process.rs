//! The programs under test, each with a home of its own and an empty environment.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::sync::watch;
use tregua_sim::PATIENCE;

/// The program that the environment variable `variable` names, to be run in `home`.
pub(crate) fn program(variable: &str, home: &Path) -> Command {
    let path = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_file());
    let path =
        path.unwrap_or_else(|| panic!("{variable} names no program: run scripts/test-interop.sh"));
    std::fs::create_dir_all(home).unwrap();
    let mut command = Command::new(std::path::absolute(path).unwrap());
    command.env_clear().env("HOME", home).current_dir(home).stdin(Stdio::null());
    command
}

/// Runs a command to its end, and returns what it printed: as an error, if it failed.
pub(crate) async fn finish(command: Command) -> Result<String, String> {
    let arguments = format!("{:?}", command.get_args().collect::<Vec<_>>());
    let output = tokio::process::Command::from(command).kill_on_drop(true).output();
    let output = tokio::time::timeout(PATIENCE, output).await;
    let output = output.unwrap_or_else(|_| panic!("{arguments} never ended")).unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

/// A program that runs until this is dropped. If the test fails, its log is printed.
pub(crate) struct Daemon {
    name: String,
    child: Child,
    log: watch::Receiver<String>,
}

impl Daemon {
    pub(crate) fn start(mut command: Command) -> Daemon {
        let name = command.get_program().display().to_string();
        let (reader, writer) = std::io::pipe().unwrap();
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        let (written, log) = watch::channel(String::new());
        std::thread::spawn(move || {
            for line in BufReader::new(reader).lines().map_while(Result::ok) {
                written.send_modify(|log| log.extend([&line, "\n"]));
            }
        });
        Daemon { name, child, log }
    }

    pub(crate) async fn logs(&mut self, text: &str) {
        let said = tokio::time::timeout(PATIENCE, self.log.wait_for(|log| log.contains(text)));
        assert!(matches!(said.await, Ok(Ok(_))), "{} never said {text:?}", self.name);
    }

    pub(crate) fn log(&self) -> String {
        self.log.borrow().clone()
    }
}

impl Drop for Daemon {
    /// Asks first, so that Tregua stops its private servers.
    fn drop(&mut self) {
        let pid = Pid::from_raw(self.child.id().cast_signed());
        let _ = kill(pid, Signal::SIGTERM);
        let (ended, end) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(|| ended.send(self.child.wait()));
            if end.recv_timeout(PATIENCE).is_err() {
                let _ = kill(pid, Signal::SIGKILL);
            }
        });
        if std::thread::panicking() {
            eprintln!("--- log of {} ---\n{}", self.name, self.log());
        }
    }
}

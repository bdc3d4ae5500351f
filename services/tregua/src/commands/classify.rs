//! `tregua classify`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::pin::pin;

use futures::StreamExt;
use tokio::io::{AsyncBufRead, BufReader};
use tregua_classifier::{Classifier, offline};
use tregua_config::{Config, Env};

use crate::exit::Usage;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// JSON Lines, one transcript a line; - for standard input
    file: PathBuf,
    #[command(flatten)]
    judge: Judge,
    /// Accepted for symmetry: the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

/// No config is looked for, so a file never goes to an outside model unasked.
#[derive(clap::Args)]
pub(super) struct Judge {
    /// Use this config's judge and thresholds [default: the built-in classifier]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub(crate) async fn run(options: &Options) -> anyhow::Result<()> {
    let classifier = options.judge.classifier()?;
    let mut lines = pin!(offline::classify(&classifier, open(&options.file).await?));
    let mut bad = 0;
    while let Some(line) = lines.next().await {
        match line {
            Ok(sheet) if !print(&serde_json::to_string(&sheet)?)? => break,
            Ok(_) => {}
            Err(line) => {
                complain(&options.file, &line);
                bad += 1;
            }
        }
    }
    conclude(bad)
}

impl Judge {
    pub(super) fn classifier(&self) -> anyhow::Result<Classifier> {
        Ok(match &self.config {
            Some(path) => Classifier::from_config(&Config::load(path, &Env::of_process())?)?,
            None => Classifier::builtin()?,
        })
    }
}

pub(super) async fn open(path: &Path) -> Result<Box<dyn AsyncBufRead + Unpin>, Usage> {
    if path == "-" {
        return Ok(Box::new(BufReader::new(tokio::io::stdin())));
    }
    let file = match path.is_dir() {
        true => Err(ErrorKind::IsADirectory.into()),
        false => tokio::fs::File::open(path).await,
    };
    let fix = "Name a JSON Lines file, or - for standard input";
    let file =
        file.map_err(|cause| Usage(format!("cannot read {}: {cause}. {fix}", path.display())))?;
    Ok(Box::new(BufReader::new(file)))
}

/// False once the reader has gone, as `head` does.
pub(super) fn print(text: &str) -> std::io::Result<bool> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}

pub(super) fn complain(path: &Path, line: &offline::BadLine) {
    match path == "-" {
        true => anstream::eprintln!("{line}"),
        false => anstream::eprintln!("{}: {line}", path.display()),
    }
}

pub(super) fn conclude(bad: usize) -> anyhow::Result<()> {
    match bad {
        0 => Ok(()),
        1 => anyhow::bail!("1 line gave no result"),
        _ => anyhow::bail!("{bad} lines gave no result"),
    }
}

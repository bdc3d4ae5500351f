//! `tregua receipt`: reads one file as the reader role would, with no server and no config.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::bail;
use serde_json::json;
use tregua_domain::proof::{FileReading, Receipt, Unreadable};
use tregua_domain::{Currency, Words};
use tregua_reader::Reader;

use super::classify::print;
use crate::exit::Usage;

const MOST_MEBIBYTES: u64 = 32;

pub(super) const HOW_TO_INSTALL: &str = "Install the packages tesseract-ocr, tesseract-ocr-spa, \
    tesseract-ocr-por and poppler-utils, or run scripts/setup.sh in Tregua's source";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A PNG, JPEG, WebP or PDF file; - for standard input
    file: PathBuf,
    /// The order's currency, such as MXN. Sums in other currencies are passed over
    #[arg(long, value_name = "CODE", value_parser = currency)]
    currency: Option<Currency>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: &Options) -> anyhow::Result<()> {
    let file = load(&options.file)?;
    let reader = Reader::find().await;
    let (receipt, result, cause) = match reader.read(&file, options.currency.as_ref()).await {
        FileReading::Read(receipt) => (receipt, "read", None),
        FileReading::Unreadable(cause) => (Receipt::default(), "unreadable", Some(cause)),
        _ => (Receipt::default(), "not_checked", None),
    };
    if options.json {
        let Receipt { amount, time, references, status, .. } = &receipt;
        print(&serde_json::to_string_pretty(&json!({
            "amount": amount, "time": time, "references": references, "status": status,
            "result": result, "cause": cause,
        }))?)?;
    } else if result == "read" {
        print(&in_words(&receipt))?;
    }
    let name = options.file.display();
    match (cause, reader.missing().join(", ")) {
        (Some(cause), _) => bail!("{name} could not be read: {}", explained(cause)),
        _ if result == "read" => Ok(()),
        (None, missing) if missing.is_empty() => {
            bail!("{name} was not checked: the sandbox did not start")
        }
        (None, missing) => bail!("{name} was not checked. Missing: {missing}. {HOW_TO_INSTALL}"),
    }
}

fn currency(code: &str) -> Result<Currency, &'static str> {
    Currency::parse(code).ok_or("a currency's code has three to five letters, such as MXN")
}

fn load(path: &Path) -> anyhow::Result<Vec<u8>> {
    let (mut file, limit) = (Vec::new(), MOST_MEBIBYTES << 20);
    let read = match path == "-" {
        true => io::stdin().take(limit + 1).read_to_end(&mut file),
        false => File::open(path).and_then(|it| it.take(limit + 1).read_to_end(&mut file)),
    };
    let length = read.map_err(|cause| Usage(format!("cannot open {}: {cause}", path.display())))?;
    if length as u64 > limit {
        bail!("{} could not be read: it is larger than {MOST_MEBIBYTES} MiB", path.display());
    }
    Ok(file)
}

fn in_words(receipt: &Receipt) -> String {
    let references: Vec<_> = receipt.references.iter().map(Words::one_line).collect();
    let rows = [
        ("Amount", receipt.amount.map(|it| it.to_string())),
        ("Time", receipt.time.map(|it| it.to_string().replace('T', " "))),
        ("References", Some(references.join(", ")).filter(|it| !it.is_empty())),
        ("Status", receipt.status.map(|it| it.to_string())),
    ];
    let row = |(name, value): (_, Option<String>)| {
        format!("{name:<12}{}", value.as_deref().unwrap_or("not found"))
    };
    rows.map(row).join("\n")
}

fn explained(cause: Unreadable) -> &'static str {
    match cause {
        Unreadable::UnknownFormat => "it is not a PNG, JPEG, WebP or PDF file",
        Unreadable::Locked => "it is locked with a password",
        Unreadable::TooManyPixels => "it has too many pixels",
        Unreadable::TooManyPages => "it has too many pages",
        Unreadable::TooMuchMemory => "it needs too much memory",
        Unreadable::TimedOut => "it takes too long",
        Unreadable::NoText => "no text was found in it",
        _ => "it is broken",
    }
}

//! `tregua review`: the review loop on any sectioned document.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tregua_config::Config;
use tregua_domain::review::{
    Answer, Checker, Grounding, Limits, Location, MAX_SECTION_BYTES, MAX_SECTIONS, Review, Source,
};
use tregua_domain::{Catalogs, DisputeId, Words};
use tregua_writer::{Assignment, Author};

use crate::cli::Installation;
use crate::exit::Usage;

const LIMITS: Limits = Limits { rounds: 4, calls: 64 };
const REVIEW_TIMEOUT: Duration = Duration::from_mins(10);
const MAX_FILE_BYTES: usize = 256 * 1024;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// JSON such as {"source": "…", "sections": {"s1": "…"}}, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    installation: Installation,
    /// Print the JSON on one line
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
struct Document {
    source: Words,
    sections: BTreeMap<String, Words>,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let unusable = |problem| Usage(format!("{} {problem}", options.file.display()));
    let document = read(&options.file).map_err(unusable)?;
    let names = names(&document).map_err(unusable)?;
    let (catalogs, author) = match config(&options.installation)? {
        Some(config) => (config.rules.catalogs.clone(), Author::from_config(&config)?),
        None => (Catalogs::embedded()?, None),
    };
    let checks = Grounding::new(Source::plain(document.source), catalogs.words());
    let sections = document.sections.into_iter().map(|(name, text)| (name.into(), text));
    let mut review = Review::of(sections, LIMITS);
    if let Some(author) = &author {
        if tokio::time::timeout(REVIEW_TIMEOUT, converge(&mut review, author, &checks))
            .await
            .is_err()
        {
            anstream::eprintln!("warning: the review was stopped after ten minutes.");
        }
    } else {
        anstream::eprintln!("note: no [judge] that can write is set, so only the code checks ran.");
    }
    review.stop(&checks);

    let report = report(&review, &names);
    match options.json {
        true => anstream::println!("{report}"),
        false => anstream::println!("{report:#}"),
    }
    Ok(())
}

async fn converge(review: &mut Review, author: &Author, checks: &Grounding<'_>) {
    let source = checks.source().text();
    let assignment =
        Assignment { dispute: DisputeId::NONE, document: None, language: None, source };
    while let Some(request) = review.request() {
        let answer = author.answer(&assignment, &request).await.unwrap_or_else(|error| {
            anstream::eprintln!("warning: {error}.");
            Answer::Failed
        });
        review.apply(answer, checks);
    }
}

/// The code checks need no config.
fn config(installation: &Installation) -> anyhow::Result<Option<Config>> {
    match installation.open_own() {
        Err(error) if matches!(error.downcast_ref(), Some(tregua_config::Error::NotFound(_))) => {
            Ok(None)
        }
        opened => Ok(Some(opened?.1)),
    }
}

fn read(path: &Path) -> Result<Document, String> {
    let unreadable = |cause| format!("cannot be read: {cause}. Give a JSON file in UTF-8");
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(unreadable)?),
    };
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("is over {} KiB. Review it in parts", MAX_FILE_BYTES / 1024));
    }
    let text =
        tregua_config::text::decode(&bytes).map_err(|cause| format!("cannot be read: {cause}"))?;
    serde_json::from_str(&text).map_err(|cause| {
        format!(r#"is not a document: {cause}. Write {{"source": "…", "sections": {{"s1": "…"}}}}"#)
    })
}

/// Each section's name as the file spells it.
fn names(document: &Document) -> Result<BTreeMap<Location, String>, String> {
    if !(1..=MAX_SECTIONS).contains(&document.sections.len()) {
        let count = document.sections.len();
        return Err(format!("has {count} sections. Give it from 1 to {MAX_SECTIONS}"));
    }
    let mut names = BTreeMap::new();
    for (name, text) in &document.sections {
        let location = Location::from(name.as_str());
        if !location.is_usable() {
            return Err(format!("has a section named {name:?}. Use 1 to 64 letters and digits"));
        }
        if text.as_str().len() > MAX_SECTION_BYTES {
            return Err(format!("has over {} KiB in {name:?}. Split it", MAX_SECTION_BYTES / 1024));
        }
        if let Some(twin) = names.insert(location, name.clone()) {
            return Err(format!(
                "has sections {twin:?} and {name:?}, which are one name. Rename one"
            ));
        }
    }
    Ok(names)
}

fn report(review: &Review, names: &BTreeMap<Location, String>) -> Value {
    let sections = review.sections().iter().filter_map(|section| {
        let name = names.get(section.id()).map_or(section.id().as_str(), String::as_str);
        Some((name.to_owned(), json!(section.text()?)))
    });
    let open: Vec<_> = review.sections().iter().flat_map(|section| section.open()).collect();
    json!({
        "status": review.status(),
        "sections": sections.collect::<Map<_, _>>(),
        "open": open,
        "rounds": review.rounds(),
    })
}

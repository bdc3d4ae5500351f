//! Parsers for single values. An error continues a sentence that starts with the value's key, and
//! never quotes the value.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use nostr_sdk::prelude::{PublicKey, RelayUrl, SecretKey};
use tregua_domain::PubKey;
use url::Url;

const LOG_LEVELS: [&str; 6] = ["error", "warn", "info", "debug", "trace", "off"];

/// An npub, or 64 hex digits in either case.
pub fn parse_pubkey(text: &str) -> Result<PubKey, String> {
    let text = text.trim().to_lowercase();
    if text.contains("nsec1") {
        return Err("is a private key (nsec). Put the public key (npub) here, and replace the \
                    private one if others may have seen it"
            .into());
    }
    match PublicKey::parse(&text) {
        Ok(key) if key.xonly().is_ok() => Ok(PubKey(key.to_bytes())),
        _ => Err("is not a public key. Copy the whole npub, or its 64 hex digits".into()),
    }
}

pub fn parse_relay(text: &str) -> Result<RelayUrl, String> {
    RelayUrl::parse(text.trim())
        .map_err(|_| "is not a relay's address. Write it like \"wss://relay.example.org\"".into())
}

pub(crate) fn http_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let url = url.ok_or("is not a web address. Write it like \"https://example.org\"")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("holds a user or password, which would show in logs. Remove it".into());
    }
    Ok(url)
}

pub(crate) fn listen_address(text: &str) -> Result<SocketAddr, String> {
    text.replace("localhost:", "127.0.0.1:")
        .parse()
        .map_err(|_| "is not an address and a port. Write it like \"127.0.0.1:8480\"".into())
}

pub(crate) fn duration(
    range: RangeInclusive<Duration>,
) -> impl Fn(&str) -> Result<Duration, String> {
    move |text| {
        let duration = humantime::parse_duration(text).map_err(
            |_| "is not a duration. Give each number a unit, like \"20s\", \"15m\" or \"1h 30m\"",
        )?;
        if !range.contains(&duration) {
            let [least, most] = [*range.start(), *range.end()].map(humantime::format_duration);
            return Err(format!("must be from \"{least}\" to \"{most}\""));
        }
        Ok(duration)
    }
}

pub(crate) fn one_of<T: Copy>(choices: &[(&str, T)]) -> impl Fn(&str) -> Result<T, String> {
    |text| {
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        found.map(|(_, choice)| *choice).ok_or_else(|| not_one_of(text, &names))
    }
}

pub(crate) fn not_one_of(text: &str, names: &[&str]) -> String {
    let meant = closest(text, names).map(|name| format!(". Did you mean \"{name}\"?"));
    format!("must be one of: {}{}", names.join(", "), meant.unwrap_or_default())
}

/// A filter for `tracing`, to which a misspelt level would be a module, and silence the rest.
pub(crate) fn log_filter(text: &str) -> Result<String, String> {
    let directives: Vec<_> = text.split(',').map(str::trim).filter(|d| !d.is_empty()).collect();
    for directive in &directives {
        let level = directive.rsplit('=').next().unwrap_or_default().to_lowercase();
        if !LOG_LEVELS.contains(&level.as_str()) {
            return Err(not_one_of(&level, &LOG_LEVELS));
        }
    }
    let sets_default = directives.iter().any(|directive| !directive.contains('='));
    let default = (!sets_default).then_some("info");
    Ok(default.into_iter().chain(directives).collect::<Vec<_>>().join(","))
}

pub(crate) fn variable_name(text: &str) -> Result<String, String> {
    let is_name = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !text.starts_with(|c: char| c.is_ascii_digit());
    if !is_name || looks_secret(text) {
        return Err("must be the name of an environment variable, like \"MY_KEY\". The secret \
                    itself goes in that variable, not in this file"
            .into());
    }
    Ok(text.to_owned())
}

pub(crate) fn path(text: &str) -> Result<PathBuf, String> {
    if SecretKey::parse(text).is_ok() || text.to_lowercase().starts_with("nsec1") {
        return Err("holds a key. Put the key in a file, and that file's path here".into());
    }
    if text.starts_with("~/") {
        return Err("starts with ~, which only a shell expands. Write the whole path".into());
    }
    Ok(PathBuf::from(text))
}

/// Keys and tokens have a longer run of letters and digits than any name does.
pub(crate) fn looks_secret(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 20)
}

pub(crate) fn closest<'a>(text: &str, names: &[&'a str]) -> Option<&'a str> {
    let text = text.to_lowercase();
    let distance = |name: &str| strsim::damerau_levenshtein(&text, name);
    let best = names.iter().copied().min_by_key(|name| distance(name))?;
    (distance(best) <= best.len().div_ceil(3)).then_some(best)
}

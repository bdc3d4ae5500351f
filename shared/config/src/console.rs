//! `[console]` and `[evidence]`: where solvers look, and which attachments are fetched for them.

use std::path::PathBuf;

use url::Url;

use crate::document::Table;
use crate::error::Error;
use crate::values;

pub(crate) const CONSOLE_KEYS: &[&str] = &["url", "jaeger_url"];
pub(crate) const EVIDENCE_KEYS: &[&str] =
    &["allowed_hosts", "max_size", "max_party_files", "max_party_size", "ca_file"];

const DEFAULT_HOSTS: [&str; 14] = [
    // Where Mostro's mobile app uploads to.
    "cdn.hzrd149.com",
    "nostr.download",
    "blossom-01.uid.ovh",
    "files.sovbit.host",
    "blssm.us",
    // Where `mostro-cli` does.
    "blossom.primal.net",
    "blossom.band",
    "nostr.media",
    "blossom.sector01.com",
    "24242.io",
    "otherstuff.shaving.kiwi",
    "blossom.f7z.io",
    "nosto.re",
    "blossom.poster.place",
];

const MIB: u64 = 1 << 20;
const UNITS: [(&str, u64); 7] = [
    ("b", 1),
    ("kb", 1000),
    ("kib", 1 << 10),
    ("mb", 1_000_000),
    ("mib", MIB),
    ("gb", 1_000_000_000),
    ("gib", 1 << 30),
];

/// Both addresses are without a final slash.
#[derive(Debug, Clone)]
pub struct Console {
    /// Where the solvers reach the console.
    pub url: Option<String>,
    pub jaeger_url: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Evidence {
    /// Each is an `https` origin: a host and a port.
    pub allowed_hosts: Vec<url::Origin>,
    /// Of one file, in bytes.
    pub max_size: u64,
    /// For one party in one dispute, so that neither can use up the other's room.
    pub max_party_files: u16,
    pub max_party_size: u64,
    /// More certificate authorities to trust for these hosts, in PEM.
    pub ca_file: Option<PathBuf>,
}

impl Console {
    pub(crate) fn read(root: &Table) -> Result<Console, Error> {
        let table = root.section("console")?;
        let trimmed = |url: Url| url.as_str().trim_end_matches('/').to_owned();
        Ok(Console {
            url: table.parse("url", site)?.map(trimmed),
            jaeger_url: table.parse("jaeger_url", values::http_url)?.map(trimmed),
        })
    }
}

impl Evidence {
    pub(crate) fn read(root: &Table) -> Result<Evidence, Error> {
        let table = root.section("evidence")?;
        let allowed_hosts = match table.get("allowed_hosts") {
            Some(list) => {
                list.items()?.iter().map(|item| item.parse(host)).collect::<Result<_, _>>()?
            }
            None => DEFAULT_HOSTS.into_iter().flat_map(host).collect(),
        };
        Ok(Evidence {
            allowed_hosts,
            max_size: table.parse("max_size", size(100 * MIB))?.unwrap_or(25 * MIB),
            max_party_files: table.count("max_party_files", 1..=300)?.unwrap_or(20),
            max_party_size: table.parse("max_party_size", size(1024 * MIB))?.unwrap_or(100 * MIB),
            ca_file: table.parse("ca_file", values::path)?.map(|file| root.resolve(file)),
        })
    }
}

fn site(text: &str) -> Result<Url, String> {
    let url = values::http_url(text)?;
    if !is_bare(&url) {
        return Err("has a path, and the console is served at the root. Give it a host of its \
                    own, like \"https://tregua.example.org\""
            .into());
    }
    Ok(url)
}

fn host(text: &str) -> Result<url::Origin, String> {
    let bare = text.strip_prefix("https://").unwrap_or(text);
    let url = values::http_url(&format!("https://{bare}")).ok();
    let url = url.filter(|url| is_bare(url) && !bare.contains('*'));
    url.map(|url| url.origin()).ok_or_else(|| {
        "is not an https host. Write it like \"files.example.org\" or \"files.example.org:8443\", \
         with no path or wildcard"
            .into()
    })
}

fn is_bare(url: &Url) -> bool {
    url.path() == "/" && url.query().is_none() && url.fragment().is_none()
}

fn size(most: u64) -> impl Fn(&str) -> Result<u64, String> {
    move |text| {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()));
        let bytes =
            number.parse::<u64>().ok().zip(unit).map(|(n, (_, each))| n.saturating_mul(*each));
        match bytes
            .ok_or("is not a size. Give a whole number a unit, like \"500KiB\" or \"25MiB\"")?
        {
            bytes if (1..=most).contains(&bytes) => Ok(bytes),
            _ => Err(format!("must be from \"1B\" to \"{}MiB\"", most / MIB)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_a_name_and_a_port_and_nothing_more() {
        for same in ["Files.Example.org", "files.example.org:443", "https://files.example.org/"] {
            assert_eq!(host(same).unwrap().ascii_serialization(), "https://files.example.org");
        }
        for wrong in ["*.example.org", "http://example.org", "example.org/files", "me@example.org"]
        {
            assert!(host(wrong).is_err(), "{wrong}");
        }
        assert!(DEFAULT_HOSTS.into_iter().all(|name| host(name).is_ok()));
    }

    #[test]
    fn a_size_needs_a_unit_and_has_a_limit() {
        let size = size(MIB);
        assert_eq!([size("500KiB"), size("1 mb")], [Ok(512_000), Ok(1_000_000)]);
        for wrong in ["25", "MiB", "0B", "2MiB", "-1B", "1.5MiB", "99999999999999999GiB"] {
            assert!(size(wrong).is_err(), "{wrong}");
        }
    }
}

//! A blob from an address that a party chose: from allowed hosts only, bounded in size and time,
//! and checked against the hash in the address.

use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Response, StatusCode};
use sha2::{Digest, Sha256};
use tregua_config::Evidence;
use url::{Origin, Url};

use super::FetcherError;

const MOST_REDIRECTS: usize = 5;
const LONGEST_SILENCE: Duration = Duration::from_secs(20);

/// For the whole download.
const TIME_LIMIT: Duration = Duration::from_mins(5);

pub(super) struct Downloader {
    client: Client,
    allowed: Vec<Origin>,
    max_len: u64,
}

/// Solvers read these and they are logged, so none quotes the address.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("its address is not https on a host in evidence.allowed_hosts")]
    NotAllowed,
    #[error(
        "its host redirected to an address that is not https on a host in evidence.allowed_hosts"
    )]
    RedirectNotAllowed,
    #[error("its host redirected more than {MOST_REDIRECTS} times")]
    Redirects,
    #[error("its address does not end in a SHA-256 hash")]
    NoHash,
    #[error("its host answered {0}")]
    Status(StatusCode),
    #[error("its host could not be reached over TLS, or did not finish answering")]
    Unreachable,
    #[error("it is larger than evidence.max_size")]
    TooLarge,
    #[error("its content does not match the hash in its address")]
    WrongHash,
    #[error("it cannot be decrypted with this party's key")]
    Undecryptable,
}

impl Downloader {
    pub(super) fn new(settings: &Evidence, max_len: u64) -> Result<Downloader, FetcherError> {
        let client = Client::builder()
            .tls_certs_merge(authorities(settings)?)
            .redirect(Policy::none())
            .no_proxy()
            .user_agent("tregua")
            .connect_timeout(LONGEST_SILENCE)
            .read_timeout(LONGEST_SILENCE)
            .build()?;
        Ok(Downloader { client, allowed: settings.allowed_hosts.clone(), max_len })
    }

    pub(super) async fn get(&self, address: &str) -> Result<Vec<u8>, Fault> {
        let url = self.allowed(Url::parse(address).ok()).ok_or(Fault::NotAllowed)?;
        let hash = hash_in(&url).ok_or(Fault::NoHash)?;
        let download = async { self.read(self.follow(url).await?, hash).await };
        tokio::time::timeout(TIME_LIMIT, download).await.unwrap_or(Err(Fault::Unreachable))
    }

    /// An origin is the scheme, the host and the port together.
    fn allowed(&self, url: Option<Url>) -> Option<Url> {
        let is_plain = |url: &Url| {
            url.scheme() == "https" && url.username().is_empty() && url.password().is_none()
        };
        url.filter(|url| is_plain(url) && self.allowed.contains(&url.origin()))
    }

    async fn follow(&self, mut url: Url) -> Result<Response, Fault> {
        for _ in 0..=MOST_REDIRECTS {
            let response =
                self.client.get(url.clone()).send().await.map_err(|_| Fault::Unreachable)?;
            let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok());
            match (response.status(), location) {
                (StatusCode::OK, _) => return Ok(response),
                (status, Some(location)) if status.is_redirection() => {
                    url = self.allowed(url.join(location).ok()).ok_or(Fault::RedirectNotAllowed)?;
                }
                (status, _) => return Err(Fault::Status(status)),
            }
        }
        Err(Fault::Redirects)
    }

    async fn read(&self, mut response: Response, hash: [u8; 32]) -> Result<Vec<u8>, Fault> {
        if response.content_length().is_some_and(|announced| announced > self.max_len) {
            return Err(Fault::TooLarge);
        }
        let (mut blob, mut hasher) = (Vec::new(), Sha256::new());
        while let Some(chunk) = response.chunk().await.map_err(|_| Fault::Unreachable)? {
            if (blob.len() + chunk.len()) as u64 > self.max_len {
                return Err(Fault::TooLarge);
            }
            hasher.update(&chunk);
            blob.extend_from_slice(&chunk);
        }
        if hasher.finalize()[..] == hash { Ok(blob) } else { Err(Fault::WrongHash) }
    }
}

impl Fault {
    pub(super) fn is_transient(&self) -> bool {
        match self {
            Fault::Status(status) => {
                status.is_server_error() || matches!(status.as_u16(), 408 | 429)
            }
            fault => matches!(fault, Fault::Unreachable),
        }
    }
}

/// Blossom names a blob `<sha256>` or `<sha256>.<extension>`.
fn hash_in(url: &Url) -> Option<[u8; 32]> {
    let name = url.path_segments()?.next_back()?.split('.').next()?;
    hex::FromHex::from_hex(name).ok()
}

fn authorities(settings: &Evidence) -> Result<Vec<Certificate>, FetcherError> {
    let Some(path) = &settings.ca_file else { return Ok(Vec::new()) };
    let unusable = |cause: String| FetcherError::CaFile { path: path.clone(), cause };
    let pem = std::fs::read(path).map_err(|cause| unusable(cause.to_string()))?;
    let found = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| unusable("it holds no certificate".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_exact_host_and_port_over_https_is_allowed() {
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let allowed = vec![Url::parse("https://files.test").unwrap().origin()];
        let downloader = Downloader { client: Client::new(), allowed, max_len: 0 };
        let allows = |address| downloader.allowed(Url::parse(address).ok()).is_some();
        assert!(allows("https://files.test/a") && allows("https://FILES.test:443/a"));
        for other in [
            "http://files.test/a",
            "https://files.test:8443/a",
            "https://sub.files.test/a",
            "https://files.test.other.test/a",
            "https://files.test@other.test/a",
            "https://user@files.test/a",
            "blob:https://files.test/a",
            "files.test/a",
        ] {
            assert!(!allows(other), "{other}");
        }
    }
}

//! A Blossom server, to which traders upload their encrypted files over HTTPS.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use crate::relay::self_signed;
use crate::{Error, Result, WAIT_TIMEOUT, lock};

/// It stops when dropped.
pub struct Blossom {
    address: SocketAddr,
    authority: String,
    shelf: Arc<Shelf>,
    _serving: AbortOnDropHandle<()>,
}

/// What a request for a blob gets.
#[derive(Clone)]
pub enum BlobResponse {
    Blob(Vec<u8>),
    /// With no `Content-Length`.
    Stream(Vec<u8>),
    Status(u16),
    Redirect(String),
    /// Nothing, for as long as the client waits.
    Silence,
}

#[derive(Default)]
struct Shelf {
    answers: Mutex<HashMap<String, BlobResponse>>,
    connections: watch::Sender<usize>,
}

impl Blossom {
    /// On a free loopback port.
    pub async fn start() -> Result<Self> {
        Self::start_on(([127, 0, 0, 1], 0).into()).await
    }

    /// Its certificate names this address, so clients must reach it by no other.
    pub async fn start_on(address: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let (address, (tls, authority)) = (listener.local_addr()?, self_signed(address.ip())?);
        let shelf = Arc::new(Shelf::default());
        let served = shelf.clone();
        let serving = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(served.clone().serve(tls.clone(), stream));
            }
        });
        Ok(Self { address, authority, shelf, _serving: AbortOnDropHandle::new(serving) })
    }

    /// `<address>:<port>`.
    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// The certificate to trust for it, as PEM.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// Returns the blob's address, which ends in its hash.
    pub fn upload(&self, blob: Vec<u8>) -> String {
        let url = format!("https://{}/{}", self.address, hex::encode(Sha256::digest(&blob)));
        self.answer(&url, BlobResponse::Blob(blob));
        url
    }

    /// From now on, requests for `url` get `answer`.
    pub fn answer(&self, url: &str, answer: BlobResponse) {
        lock(&self.shelf.answers).insert(url.rsplit('/').next().unwrap_or_default().into(), answer);
    }

    /// How many connections it has had, even ones that never came to a request. Each serves one.
    pub fn connections(&self) -> usize {
        *self.shelf.connections.borrow()
    }

    /// Waits until that many connections have been given their answer.
    pub async fn wait_for_connections(&self, count: usize) -> Result<()> {
        let mut connections = self.shelf.connections.subscribe();
        let came =
            tokio::time::timeout(WAIT_TIMEOUT, connections.wait_for(|&had| had >= count)).await;
        let awaited = format!("connection number {count} to the Blossom server");
        came.map(drop).map_err(|_| Error::Timeout { awaited, waited: WAIT_TIMEOUT })
    }
}

impl Shelf {
    async fn serve(self: Arc<Self>, tls: TlsAcceptor, stream: TcpStream) -> std::io::Result<()> {
        let request = read_request(tls, stream).await;
        let answer =
            request.as_ref().ok().and_then(|(name, _)| lock(&self.answers).get(name).cloned());
        self.connections.send_modify(|count| *count += 1);
        let (_, mut stream) = request?;
        let (head, body) = match answer.unwrap_or(BlobResponse::Status(404)) {
            BlobResponse::Blob(blob) => (format!("200 OK\r\ncontent-length: {}", blob.len()), blob),
            BlobResponse::Stream(blob) => ("200 OK".into(), blob),
            BlobResponse::Status(code) => {
                (format!("{code} Failed\r\ncontent-length: 0"), Vec::new())
            }
            BlobResponse::Redirect(to) => {
                (format!("302 Found\r\nlocation: {to}\r\ncontent-length: 0"), Vec::new())
            }
            BlobResponse::Silence => return stream.fill_buf().await.map(drop),
        };
        stream
            .write_all(format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n").as_bytes())
            .await?;
        stream.write_all(&body).await?;
        stream.shutdown().await
    }
}

type Secured = BufReader<tokio_rustls::server::TlsStream<TcpStream>>;

/// Returns the name of the blob that is asked for.
async fn read_request(tls: TlsAcceptor, stream: TcpStream) -> std::io::Result<(String, Secured)> {
    let (mut stream, mut head) = (BufReader::new(tls.accept(stream).await?), String::new());
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    Ok((head.split(' ').nth(1).unwrap_or_default().trim_start_matches('/').into(), stream))
}

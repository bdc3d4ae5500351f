//! A TCP relay on loopback between Tregua and one of its servers, which a test can unplug.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sqlx::postgres::PgConnectOptions;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::watch;
use url::Url;

pub(crate) struct Cable {
    /// The server's URL, by way of the cable.
    pub(crate) url: String,
    pub(crate) port: u16,
    silenced: watch::Sender<()>,
    is_plugged: Arc<AtomicBool>,
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

impl Cable {
    pub(crate) async fn to(server: &str) -> Cable {
        let mut url = Url::parse(server).unwrap();
        let address = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap());
        let options =
            server.starts_with("postgres").then(|| server.parse::<PgConnectOptions>().unwrap());
        let path = options.and_then(|it| Some(it.get_socket()?.join(".s.PGSQL.5432")));

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(port)).unwrap();
        url.set_query(None);
        let (silenced, is_plugged) = (watch::Sender::new(()), Arc::new(AtomicBool::new(true)));
        let cable = Cable {
            url: url.into(),
            port,
            silenced: silenced.clone(),
            is_plugged: is_plugged.clone(),
        };
        tokio::spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                if !is_plugged.load(Ordering::Relaxed) {
                    continue;
                }
                let mut far: Box<dyn Socket> = match &path {
                    Some(path) => Box::new(UnixStream::connect(path).await.unwrap()),
                    None => Box::new(TcpStream::connect(&address).await.unwrap()),
                };
                near.set_nodelay(true).unwrap();
                let mut silenced = silenced.subscribe();
                tokio::spawn(async move {
                    tokio::select! {
                        _ = copy_bidirectional(&mut near, &mut far) => return,
                        _ = silenced.changed() => drop(far),
                    }
                    std::future::pending().await
                });
            }
        });
        cable
    }

    /// Leaves every connection half-open: Tregua's end stays up, and never hears anything again.
    pub(crate) fn silence(&self) {
        self.silenced.send_replace(());
    }

    /// While it is unplugged, each new connection is closed at once.
    pub(crate) fn plug(&self, is_plugged: bool) {
        self.is_plugged.store(is_plugged, Ordering::Relaxed);
    }
}

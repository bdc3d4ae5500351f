//! One channel, with its secrets: a request to its service, bounded in time.

use std::time::Duration;

use reqwest::{Client, RequestBuilder, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;
use tregua_config::{AlertChannel, AlertKind, Config, Error, SettingSource};
use tregua_domain::Rules;
use tregua_domain::alert::AlertText;
use tregua_store::WaitingAlert;
use url::{Host, Url};

use crate::{Failure, ntfy, telegram, webhook};

/// For one request, with its answer.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

const PROXY_VARIABLES: [&str; 6] =
    ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];

/// It has no `Debug`, which would show its URL.
pub struct Channel {
    pub(crate) settings: AlertChannel,
    pub(crate) url: Url,
    pub(crate) token: Option<SecretString>,
    pub(crate) http: Client,
}

impl Channel {
    /// Every channel of the config, or the first fault in their secrets.
    pub fn all(config: &Config) -> Result<Vec<Channel>, Error> {
        config.alerts.iter().map(|settings| Channel::new(config, settings)).collect()
    }

    pub fn new(config: &Config, settings: &AlertChannel) -> Result<Channel, Error> {
        let (url, token) =
            (config.secrets.alert_url(settings)?, config.secrets.alert_token(settings)?);
        // It fails only if a provider is installed already.
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry the alert to a host that nobody chose.
        let http = Client::builder()
            .user_agent(concat!("tregua/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT);
        let http = if is_loopback(&url) { http.no_proxy() } else { http };
        let http = http.build().map_err(|cause| Error::Invalid {
            place: SettingSource::Key {
                file: config.path.clone(),
                line: None,
                key: "alerts".into(),
            },
            problem: format!("cannot be used: {cause}. Install the system's CA certificates"),
        })?;
        Ok(Channel { settings: settings.clone(), url, token, http })
    }

    pub async fn send_test(&self, rules: &Rules) -> Result<(), Failure> {
        self.send(None, &AlertText::test(rules, &self.settings.language)).await
    }

    /// Looks at the channel without ringing a phone, and says what it found.
    pub async fn probe(&self) -> Result<&'static str, Failure> {
        if let AlertKind::Telegram { chat_id, .. } = &self.settings.kind {
            return telegram::find_chat(self, chat_id).await.map(|()| "the bot finds its chat");
        }
        // Any request might count as an alert, so this only connects.
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if !is_loopback(&self.url) && PROXY_VARIABLES.into_iter().any(is_set) {
            return Ok("it is behind a proxy, so only a test alert can try it");
        }
        let port = self.url.port_or_known_default().unwrap_or_default();
        let connecting = TcpStream::connect(format!("{}:{port}", self.host()));
        match tokio::time::timeout(TIMEOUT, connecting).await {
            Ok(Ok(_)) => Ok("its server takes connections"),
            Ok(Err(error)) => Err(Failure::unreachable(&error, self.host())),
            Err(_) => Err(Failure::silent(TIMEOUT)),
        }
    }

    /// A test has no `alert`.
    pub(crate) async fn send(
        &self,
        alert: Option<&WaitingAlert>,
        text: &AlertText,
    ) -> Result<(), Failure> {
        match &self.settings.kind {
            AlertKind::Telegram { chat_id, thread_id } => {
                telegram::send(self, chat_id, *thread_id, text).await
            }
            AlertKind::Ntfy => ntfy::send(self, alert, text).await,
            _ => webhook::send(self, alert, text).await,
        }
    }

    /// The least time from one alert to the next.
    pub(crate) fn pace(&self) -> Duration {
        match &self.settings.kind {
            AlertKind::Telegram { chat_id, .. } => telegram::pace(chat_id),
            _ => Duration::ZERO,
        }
    }

    /// A POST to `url`, with the token as a bearer's, if there is one.
    pub(crate) fn post(&self, url: Url) -> RequestBuilder {
        match &self.token {
            Some(token) => self.http.post(url).bearer_auth(token.expose_secret()),
            None => self.http.post(url),
        }
    }

    pub(crate) async fn call(&self, request: RequestBuilder) -> Result<Response, Failure> {
        request.send().await.map_err(|error| self.lost(error))
    }

    pub(crate) fn lost(&self, error: reqwest::Error) -> Failure {
        match error.is_timeout() {
            true => Failure::silent(TIMEOUT),
            false => Failure::unreachable(&error.without_url(), self.host()),
        }
    }

    fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

impl PartialEq for Channel {
    fn eq(&self, other: &Channel) -> bool {
        let [ours, theirs] = [self, other].map(|Channel { settings: it, url, token, .. }| {
            let token = token.as_ref().map(ExposeSecret::expose_secret);
            (&it.name, &it.kind, &it.language, &it.subjects, url, token)
        });
        ours == theirs
    }
}

fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}

//! What a NATS URL says: `tls://user:password@a:4222,b:4222?role=writer&ca=FILE&creds=FILE&replicas=3`.

use async_nats::{ConnectOptions, ServerAddr};

use crate::BusError;
use crate::subjects::INPUTS;

pub(super) struct Endpoint {
    pub(super) servers: Vec<ServerAddr>,
    /// The first server, without its credentials.
    pub(super) address: String,
    pub(super) options: ConnectOptions,
    /// False for credentials that are limited to a role other than session.
    pub(super) makes_streams: bool,
    pub(super) replicas: Option<usize>,
}

impl Endpoint {
    /// No error quotes the URL, which may hold a password.
    pub(super) async fn read(url: &str) -> Result<Endpoint, BusError> {
        let (servers, query) = url.split_once('?').unwrap_or((url, ""));
        let servers: Result<Vec<ServerAddr>, _> =
            servers.split(',').map(|server| server.trim().parse()).collect();
        let servers = servers.map_err(|cause| BusError::Url(cause.to_string()))?;
        let first = servers.first().ok_or_else(|| BusError::Url("it is empty".into()))?;
        let address = format!("{}:{}", first.host(), first.port());
        let mut options = match (first.username().map(decode), first.password().map(decode)) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (Some(token), None) => ConnectOptions::with_token(token),
            (None, _) => ConnectOptions::new(),
        };
        // The credentials go to every server, so one that is listed with no scheme needs TLS too.
        options = options.require_tls(servers.iter().any(ServerAddr::tls_required));

        let (mut makes_streams, mut replicas) = (true, None);
        for option in query.split('&').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let value = decode(value);
            let unreadable = |cause: std::io::Error| {
                BusError::Url(format!("its `{name}` file cannot be read: {}", cause.kind()))
            };
            match name {
                "role" if is_role(&value) => {
                    makes_streams = value == INPUTS.route.role;
                    options = options.custom_inbox_prefix(format!("_INBOX.{value}"));
                }
                "ca" => {
                    tokio::fs::metadata(&value).await.map_err(unreadable)?;
                    options = options.add_root_certificates(value.into()).require_tls(true);
                }
                "creds" => options = options.credentials_file(value).await.map_err(unreadable)?,
                "replicas" if matches!(value.parse(), Ok(1..=5)) => replicas = value.parse().ok(),
                _ => {
                    let known =
                        "after `?` it takes role=NAME, ca=FILE, creds=FILE and replicas=1 to 5";
                    return Err(BusError::Url(known.into()));
                }
            }
        }
        Ok(Endpoint { servers, address, options, makes_streams, replicas })
    }
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn is_role(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::Endpoint;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_refusal_of_a_damaged_url_quotes_its_password(at: Index, junk in "[:/@,?&=%\\[ é]{1,2}") {
            let mut url = String::from("tls://writer:hunter2@a:4222,b:4222?role=writer&replicas=3");
            url.insert_str(at.index(url.len()), &junk);
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let shown = runtime.block_on(Endpoint::read(&url));
            let shown = shown.map_or_else(|error| error.to_string(), |endpoint| endpoint.address);
            prop_assert!(!shown.contains("hunter2"), "{}: {}", url, shown);
        }
    }

    #[tokio::test]
    async fn only_session_and_unlimited_credentials_make_streams() {
        for (query, makes) in [("", true), ("?role=session", true), ("?role=reply-gate", false)] {
            let endpoint = Endpoint::read(&format!("nats://u:p@a,b:1{query}")).await.unwrap();
            assert_eq!((endpoint.makes_streams, endpoint.servers.len()), (makes, 2), "{query}");
        }
    }

    #[tokio::test]
    async fn a_wrong_option_is_refused_without_quoting_the_url() {
        for query in ["hunter2", "role=", "role=a.>", "replicas=0", "ca=/hunter2", "creds=/hunter2"]
        {
            let refusal = Endpoint::read(&format!("nats://u:hunter2@a?{query}")).await.err();
            assert!(!refusal.unwrap().to_string().contains("hunter2"), "{query}");
        }
    }
}

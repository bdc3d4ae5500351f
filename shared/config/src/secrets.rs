//! Knows where each secret is, and reads one only when asked.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use nostr_sdk::prelude::Keys;
use secrecy::{ExposeSecret, SecretString};
use tregua_domain::PubKey;
use url::Url;

use crate::document::Table;
use crate::error::{Error, SettingSource};
use crate::rules::Recipients;
use crate::{AlertChannel, AlertKind, Env, Judge, Provider, text, values};

const CONSOLE_TOKEN: &str = "TREGUA_CONSOLE_TOKEN";
const HEARTBEAT_URL: &str = "TREGUA_HEARTBEAT_URL";

#[derive(Debug, Clone)]
pub struct Secrets {
    env: Env,
    private_key: Vec<Source>,
    nats_url: Vec<Source>,
    database_url: Vec<Source>,
    judge_api_key: Option<(Provider, String)>,
    pub(crate) recipients: Recipients,
    uses_stand_ins: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Source {
    /// The variable, or the file that `<NAME>_FILE` names.
    Variable(String),
    File(PathBuf, SettingSource),
    Inline(SecretString, SettingSource),
}

type Found = Option<(SecretString, SettingSource)>;

impl Secrets {
    /// For checking a config where its secrets are not at hand. No variable or file is read: a
    /// secret that a role must have is made up, and any other counts as not set.
    pub fn stand_ins(&self) -> Secrets {
        Secrets { env: Env::default(), uses_stand_ins: true, ..self.clone() }
    }

    /// Tregua's Nostr identity.
    pub fn private_key(&self) -> Result<Keys, Error> {
        if self.uses_stand_ins {
            return Ok(Keys::generate());
        }
        let (text, place) = self.first(&self.private_key)?.ok_or_else(|| self.no_private_key())?;
        let keys = Keys::parse(&text.expose_secret().to_lowercase()).map_err(|_| {
            place.error("does not hold a private key. It needs an nsec, or 64 hex digits")
        })?;
        let public = PubKey(keys.public_key().to_bytes());
        let secret = keys.secret_key();
        match self
            .recipients
            .iter()
            .find(|(key, _)| *key == public || key.0 == secret.to_secret_bytes())
        {
            Some((_, place)) => Err(place.error(
                "is Tregua's own key. List only the people and services that it should write to",
            )),
            None => Ok(keys),
        }
    }

    /// `None` asks for a private server.
    pub fn nats_url(&self) -> Result<Option<SecretString>, Error> {
        // NATS clients take `host:port`, and several servers between commas.
        let is_nats = |url: &str| {
            url.split_once("://").is_none_or(|(scheme, _)| ["nats", "tls"].contains(&scheme))
        };
        checked(self.first(&self.nats_url)?, is_nats, "nats://host:4222")
    }

    /// `None` asks for a private server.
    pub fn database_url(&self) -> Result<Option<SecretString>, Error> {
        let is_postgres =
            |url: &str| url.starts_with("postgres://") || url.starts_with("postgresql://");
        checked(
            self.first(&self.database_url)?,
            is_postgres,
            "postgres://user:password@host/tregua",
        )
    }

    /// `None` for the built-in judge, and for an `openai-compatible` server that is given no key.
    pub fn judge_api_key(&self) -> Result<Option<SecretString>, Error> {
        let Some((provider, name)) = &self.judge_api_key else { return Ok(None) };
        let key = self.variable(name)?.map(|(key, _)| key);
        if key.is_none() && !self.uses_stand_ins && *provider != Provider::OpenAiCompatible {
            let fix = format!("Set {name} or {name}_FILE, or set `judge.provider = \"builtin\"`");
            return Err(Error::MissingSecret { what: "the judge's API key", fix });
        }
        Ok(key)
    }

    pub fn console_token(&self) -> Result<Option<SecretString>, Error> {
        Ok(self.variable(CONSOLE_TOKEN)?.map(|(token, _)| token))
    }

    /// Where to report that Tregua makes progress. Whoever has it can hide an outage.
    pub fn heartbeat_url(&self) -> Result<Option<Url>, Error> {
        let Some((url, place)) = self.variable(HEARTBEAT_URL)? else { return Ok(None) };
        let url = Url::parse(url.expose_secret()).ok();
        let url = url.filter(|url| ["http", "https"].contains(&url.scheme()));
        url.map(Some).ok_or_else(|| place.error("must be a URL like https://example.org/ping/abc"))
    }

    /// Where the channel's requests go. Whoever has it may be able to post there, or to read.
    pub fn alert_url(&self, channel: &AlertChannel) -> Result<Url, Error> {
        let (url, place) = match &channel.url {
            Source::Variable(name) if self.uses_stand_ins => {
                ("https://stand-in.invalid/topic".into(), SettingSource::Variable(name.clone()))
            }
            source => self.required(source, "an alert channel's URL")?,
        };
        channel.kind.parse_url(url.expose_secret()).map_err(|problem| place.error(problem))
    }

    /// `None` for ntfy or a webhook, if its table names none.
    pub fn alert_token(&self, channel: &AlertChannel) -> Result<Option<SecretString>, Error> {
        let Some(source) = channel.token.as_ref().filter(|_| !self.uses_stand_ins) else {
            return Ok(None);
        };
        let (token, place) = self.required(source, "an alert channel's token")?;
        let fits = |byte: u8| match channel.kind {
            // It becomes part of a path.
            AlertKind::Telegram { .. } => byte.is_ascii_alphanumeric() || b":-_".contains(&byte),
            _ => byte.is_ascii_graphic(),
        };
        if !token.expose_secret().bytes().all(fits) {
            return Err(place.error("has a character that no token has. Give the token alone"));
        }
        Ok(Some(token))
    }

    pub(crate) fn locate(
        root: &Table,
        env: &Env,
        judge: &Judge,
        recipients: Recipients,
    ) -> Result<Secrets, Error> {
        let tregua = root.section("tregua")?;
        let url = |variable: &str, key| {
            let mut sources = vec![Source::Variable(variable.into())];
            if let Some(field) = tregua.get(key) {
                sources.push(Source::Inline(field.parse(|url| Ok(url.into()))?, field.place()));
            }
            Ok::<_, Error>(sources)
        };
        Ok(Secrets {
            env: env.clone(),
            private_key: private_key_sources(&tregua, &root.section("serbero")?)?,
            nats_url: url("TREGUA_NATS_URL", "nats_url")?,
            database_url: url("TREGUA_DATABASE_URL", "database_url")?,
            judge_api_key: judge.model.as_ref().map(|m| (m.provider, m.api_key_env.clone())),
            recipients,
            uses_stand_ins: false,
        })
    }

    /// A warning and not a refusal: Kubernetes and Docker mount secrets readable by all.
    pub(crate) fn exposed_files(&self, alerts: &[AlertChannel]) -> Vec<String> {
        let file_of = |name: &str| self.env.get(&format!("{name}_FILE")).map(PathBuf::from);
        let sources = self.private_key.iter().chain(&self.nats_url).chain(&self.database_url);
        let of_alerts = alerts.iter().flat_map(|it| it.token.iter().chain([&it.url]));
        let files = sources.chain(of_alerts).map(|source| match source {
            Source::Variable(name) => file_of(name),
            Source::File(path, _) => Some(path.clone()),
            Source::Inline(url, SettingSource::Key { file, .. }) if has_password(url) => {
                Some(file.clone())
            }
            Source::Inline(..) => None,
        });
        let api_key = self.judge_api_key.as_ref().and_then(|(_, name)| file_of(name));
        let mut files: Vec<_> = files
            .chain([api_key, file_of(CONSOLE_TOKEN), file_of(HEARTBEAT_URL)])
            .flatten()
            .collect();
        files.dedup();
        files
            .iter()
            .filter(|file| {
                file.metadata().is_ok_and(|found| found.permissions().mode() & 0o004 != 0)
            })
            .map(|file| {
                let file = file.display();
                format!("{file} holds a secret, and every user can read it. Run `chmod o-r` on it.")
            })
            .collect()
    }

    fn first(&self, sources: &[Source]) -> Result<Found, Error> {
        let read = |source: &Source| match source {
            Source::Variable(name) => self.variable(name),
            Source::File(path, place) => read_file(path, place.clone()),
            Source::Inline(secret, place) => Ok(Some((secret.clone(), place.clone()))),
        };
        sources.iter().find_map(|source| read(source).transpose()).transpose()
    }

    fn required(
        &self,
        source: &Source,
        what: &'static str,
    ) -> Result<(SecretString, SettingSource), Error> {
        self.first(std::slice::from_ref(source))?.ok_or_else(|| {
            // Only a variable can be absent.
            let name = if let Source::Variable(name) = source { name.as_str() } else { "" };
            Error::MissingSecret { what, fix: format!("Set {name} or {name}_FILE") }
        })
    }

    fn variable(&self, name: &str) -> Result<Found, Error> {
        let (place, file_name) = (SettingSource::Variable(name.into()), format!("{name}_FILE"));
        match (self.env.get(name), self.env.get(&file_name)) {
            (Some(_), Some(_)) => {
                Err(place.error(format!("and {file_name} are both set. Unset one")))
            }
            (Some(value), None) => Ok(Some((value.into(), place))),
            (None, Some(path)) => read_file(path.as_ref(), SettingSource::Variable(file_name)),
            (None, None) => Ok(None),
        }
    }

    fn no_private_key(&self) -> Error {
        let names = self.private_key.iter().filter_map(|source| match source {
            Source::Variable(name) => Some(format!("{name}, {name}_FILE, ")),
            Source::File(..) | Source::Inline(..) => None,
        });
        let names: String = names.collect();
        let fix =
            format!("Set one of {names}or `tregua.private_key_file`; `tregua init` makes a key");
        Error::MissingSecret { what: "the private key", fix }
    }
}

/// Serbero's variable is not tried once `[tregua]` says where the key is: a silent change of
/// identity is worse than an error.
fn private_key_sources(tregua: &Table, serbero: &Table) -> Result<Vec<Source>, Error> {
    let own = tregua.parse("private_key_env", values::variable_name)?;
    let serberos = serbero.parse("private_key_env", values::variable_name)?;
    let mut sources = vec![Source::Variable(own.clone().unwrap_or("TREGUA_PRIVATE_KEY".into()))];
    if let Some(field) = tregua.get("private_key_file") {
        sources.push(Source::File(tregua.resolve(field.parse(values::path)?), field.place()));
    } else if own.is_none() {
        sources.push(Source::Variable(serberos.unwrap_or("SERBERO_PRIVATE_KEY".into())));
    }
    Ok(sources)
}

fn read_file(path: &std::path::Path, place: SettingSource) -> Result<Found, Error> {
    // A relative "path" that does not exist may be the secret itself, in the wrong variable.
    let is_path = path.is_absolute() || path.exists();
    let shown = if is_path { path.display().to_string() } else { "a file".into() };
    let text = text::read(path).map(SecretString::from).map_err(|cause| {
        place.error(format!(
            "names {shown}, which cannot be read: {cause}. Give the path of the file that holds \
             the secret"
        ))
    })?;
    match text.expose_secret().trim() {
        "" => Err(place.error(format!("names {shown}, which is empty. Put the secret in it"))),
        secret => Ok(Some((secret.into(), place))),
    }
}

fn checked(
    found: Found,
    fits: fn(&str) -> bool,
    like: &str,
) -> Result<Option<SecretString>, Error> {
    match found {
        Some((url, place)) if !fits(url.expose_secret()) => {
            Err(place.error(format!("must be a URL like {like}")))
        }
        found => Ok(found.map(|(url, _)| url)),
    }
}

fn has_password(url: &SecretString) -> bool {
    Url::parse(url.expose_secret()).is_ok_and(|url| url.password().is_some())
}

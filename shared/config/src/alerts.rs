//! `[[alerts]]`: the channels that ring a solver's phone.

use strum::IntoEnumIterator;
use tregua_domain::alert::{AlertSubject, AlertText, Subscription};
use tregua_domain::{Language, Rules};
use url::Url;

use crate::document::{Field, Table};
use crate::error::Error;
use crate::secrets::Source;
use crate::values::{self, not_one_of, one_of};

pub(crate) const KEYS: &[&str] = &[
    "kind",
    "name",
    "language",
    "subjects",
    "url",
    "url_env",
    "token_env",
    "token_file",
    "chat_id",
    "thread_id",
    "api_base",
];

const TELEGRAM_API: &str = "https://api.telegram.org";
const TELEGRAM_TOKEN: &str = "TREGUA_TELEGRAM_TOKEN";
/// A dispute that Tregua cannot take needs a person as much as one that it hands off.
const DEFAULT_SUBJECTS: [AlertSubject; 3] =
    [AlertSubject::HandedOff, AlertSubject::Reminder, AlertSubject::CouldNotStart];
const LONGEST_NAME: usize = 32;

/// One `[[alerts]]` table. [`Secrets`](crate::Secrets) reads its URL and its token.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AlertChannel {
    /// What logs, metrics and the database know it by.
    pub name: String,
    pub kind: AlertKind,
    pub language: Language,
    pub subjects: Vec<AlertSubject>,
    /// For Telegram, the API's base.
    pub(crate) url: Source,
    pub(crate) token: Option<Source>,
}

#[derive(Debug, Clone, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertKind {
    /// `chat_id` is a number, or a public channel's `@name`.
    Telegram {
        chat_id: String,
        thread_id: Option<u32>,
    },
    Ntfy,
    Webhook,
}

impl AlertKind {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// The error continues a sentence that starts with the URL's key or variable.
    pub(crate) fn parse_url(&self, text: &str) -> Result<Url, String> {
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or("is not a web address. Write it like \"https://example.org\"")?;
        let topic = url.path().rsplit('/').next().unwrap_or_default();
        if *self == AlertKind::Ntfy && !is_word(topic, 64) {
            return Err("does not end in a topic of up to 64 letters, digits, - and _. Write it \
                        like \"https://ntfy.sh/my-secret-topic\""
                .into());
        }
        Ok(url)
    }
}

pub(crate) fn read(
    root: &Table,
    rules: &mut Rules,
    notes: &mut Vec<String>,
) -> Result<Vec<AlertChannel>, Error> {
    let mut channels: Vec<AlertChannel> = Vec::new();
    for table in root.sections("alerts")? {
        let kind = kind(&table)?;
        let name = match table.parse("name", name)? {
            Some(name) => name,
            None => match channels.iter().filter(|it| it.kind.name() == kind.name()).count() {
                0 => kind.name().to_owned(),
                earlier => format!("{}-{}", kind.name(), earlier + 1),
            },
        };
        if channels.iter().any(|earlier| earlier.name == name) {
            return Err(table.error("name", "is that of an earlier channel. Give each its own"));
        }
        let subjects = table.get("subjects").map_or(Ok(DEFAULT_SUBJECTS.into()), subjects)?;
        if !rules.mediate && subjects.iter().all(|subject| DEFAULT_SUBJECTS.contains(subject)) {
            notes.push(format!(
                "The alert channel `{name}` gets only handoffs, and there are none while mediation \
                 is off. Give it `subjects = [\"new\", \"unattended\"]`."
            ));
        }
        rules.alerts.push(Subscription::new(&name, subjects.clone()));
        channels.push(AlertChannel {
            name,
            language: table.parse("language", language)?.unwrap_or(Language::from("en")),
            subjects,
            url: url(&table, &kind)?,
            token: token(&table, &kind)?,
            kind,
        });
    }
    Ok(channels)
}

fn kind(table: &Table) -> Result<AlertKind, Error> {
    let kinds = [
        ("telegram", None),
        ("ntfy", Some(&AlertKind::Ntfy)),
        ("webhook", Some(&AlertKind::Webhook)),
    ];
    let kind = table.require("kind", "\"telegram\", \"ntfy\" or \"webhook\"")?;
    let refuse = |keys: &[&str], problem: &str| match keys.iter().find_map(|key| table.get(key)) {
        Some(field) => Err(field.error(problem)),
        None => Ok(()),
    };
    if let Some(kind) = kind.parse(one_of(&kinds))? {
        refuse(&["chat_id", "thread_id", "api_base"], "is only for Telegram. Remove it")?;
        return Ok(kind.clone());
    }
    refuse(&["url", "url_env"], "is not for Telegram. For a server of your own, set `api_base`")?;
    let chat = table.require("chat_id", "the number of the chat that the bot writes to")?;
    Ok(AlertKind::Telegram {
        chat_id: chat.integer().map_or_else(|| chat.parse(chat_id), |id| Ok(id.to_string()))?,
        thread_id: table.count("thread_id", 1..=u32::MAX)?,
    })
}

fn url(table: &Table, kind: &AlertKind) -> Result<Source, Error> {
    let inline = |field: Field| {
        let url = field.parse(|text| kind.parse_url(text))?;
        Ok(Source::Inline(url.as_str().into(), field.place()))
    };
    if let AlertKind::Telegram { .. } = kind {
        let default = || Ok(Source::Inline(TELEGRAM_API.into(), table.place("api_base")));
        return table.get("api_base").map_or_else(default, inline);
    }
    match (table.get("url"), table.parse("url_env", values::variable_name)?) {
        (Some(field), None) => inline(field),
        (None, Some(variable)) => Ok(Source::Variable(variable)),
        (Some(field), Some(_)) => Err(field.error("and `url_env` are both set. Remove one")),
        (None, None) => Err(table.error("url", "is missing. Set it to the address to post to")),
    }
}

fn token(table: &Table, kind: &AlertKind) -> Result<Option<Source>, Error> {
    match (table.get("token_file"), table.parse("token_env", values::variable_name)?) {
        (Some(field), None) => {
            Ok(Some(Source::File(table.resolve(field.parse(token_path)?), field.place())))
        }
        (None, Some(variable)) => Ok(Some(Source::Variable(variable))),
        (Some(field), Some(_)) => Err(field.error("and `token_env` are both set. Remove one")),
        (None, None) => Ok(matches!(kind, AlertKind::Telegram { .. })
            .then(|| Source::Variable(TELEGRAM_TOKEN.into()))),
    }
}

/// An error about a file names its path, so a token must not pass for one.
fn token_path(text: &str) -> Result<std::path::PathBuf, String> {
    let is_bots = text.split_once(':').is_some_and(|(bot, _)| bot.parse::<u64>().is_ok());
    if is_bots || values::looks_secret(text) && !text.contains('/') {
        return Err("holds a token. Put the token in a file, and that file's path here".into());
    }
    values::path(text)
}

fn subjects(list: Field) -> Result<Vec<AlertSubject>, Error> {
    let names: Vec<&str> = AlertSubject::iter().map(Into::into).collect();
    // A direct message's first line spells them with spaces.
    let subject = |text: &str| {
        text.to_lowercase().replace([' ', '-'], "_").parse().map_err(|_| not_one_of(text, &names))
    };
    let subjects: Vec<_> =
        list.items()?.iter().map(|item| item.parse(subject)).collect::<Result<_, _>>()?;
    if subjects.is_empty() {
        return Err(list.error("is empty. List a subject, or remove the key to get handoffs"));
    }
    Ok(subjects)
}

/// `pt-BR` counts as `pt`.
fn language(text: &str) -> Result<Language, String> {
    let codes = AlertText::languages().map(|code| (code, code));
    one_of(&codes)(text.split(['-', '_']).next().unwrap_or(text)).map(Language::from)
}

fn name(text: &str) -> Result<String, String> {
    is_word(text, LONGEST_NAME).then(|| text.to_owned()).ok_or_else(|| {
        format!("must be up to {LONGEST_NAME} letters, digits, - and _, like \"night-shift\"")
    })
}

fn chat_id(text: &str) -> Result<String, String> {
    let is_public = text.strip_prefix('@').is_some_and(|name| is_word(name, LONGEST_NAME));
    (is_public || text.parse::<i64>().is_ok()).then(|| text.to_owned()).ok_or_else(|| {
        "must be a chat's number, like -1001234567890, or a public channel's \"@name\"".into()
    })
}

fn is_word(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

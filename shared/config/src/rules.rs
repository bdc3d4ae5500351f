//! `[[solvers]]`, `[[observers]]`, `[notify]`, `[mediation]` and `retention`: the domain's [`Rules`].

use std::time::Duration;

use tregua_domain::rules::Solver;
use tregua_domain::{Catalogs, Language, PubKey, Rules};

use crate::document::{Field, Table};
use crate::error::{Error, SettingSource};
use crate::values::{duration, not_one_of, one_of, parse_pubkey};

pub(crate) const MEDIATION_KEYS: &[&str] = &[
    "enabled",
    "default_language",
    "languages",
    "quiet_period",
    "response_timeout",
    "max_rounds",
    "max_message_chars",
    "max_messages_per_turn",
    "self_resolution_timeout",
    "handoff_grace",
    "delivery_timeout",
    "take_timeout",
    "take_delay",
    "invitations",
    "validated_languages",
    "explicit_guidance",
    "questions",
    "briefs",
];

pub(crate) const INSTANT: Duration = Duration::from_millis(10);
const HOUR: Duration = Duration::from_hours(1);
const WEEK: Duration = Duration::from_hours(7 * 24);
const CENTURY: Duration = Duration::from_hours(36_525 * 24);

/// The node sends a dispute's two notices within half a second. The rest is for slow relays.
const TAKE_DELAY: Duration = Duration::from_secs(3);

/// Each solver's and observer's key, and where it is written.
pub(crate) type Recipients = Vec<(PubKey, SettingSource)>;

pub(crate) fn read(
    root: &Table,
    catalogs: Catalogs,
    node: PubKey,
    notes: &mut Vec<String>,
) -> Result<(Rules, Recipients), Error> {
    let mut rules = Rules { take_delay: TAKE_DELAY, ..Rules::new(catalogs) };
    let recipients = read_recipients(root, node, &mut rules)?;

    let renotify_after =
        root.section("notify")?.parse("renotify_after", duration(INSTANT..=WEEK))?;
    set(&mut rules.renotify_after, renotify_after);
    set(&mut rules.retention, root.section("tregua")?.parse("retention", retention)?);
    let mediation = root.section("mediation")?;
    read_mediation(&mediation, &mut rules)?;
    read_languages(&mediation, &mut rules)?;
    if !rules.mediate {
        notes.push(
            "Mediation is off: solvers are alerted, and no dispute is taken. To turn it on, set \
             `mediation.enabled = true`."
                .into(),
        );
    }
    Ok((rules, recipients))
}

/// What the final rules hold back from the parties.
pub(crate) fn limits(rules: &Rules) -> Option<String> {
    let note = match rules.validated_languages.as_deref() {
        _ if !rules.mediate => return None,
        _ if !rules.invitations => {
            "No party is invited to settle, because `mediation.invitations` is false.".into()
        }
        Some([]) => "No party is invited to settle, because `validated_languages` names no \
                     language. To allow invitations, list languages there."
            .into(),
        Some(languages) => {
            let codes: Vec<_> = languages.iter().map(Language::as_str).collect();
            format!(
                "Invitations to settle are limited to `validated_languages`: {}.",
                codes.join(", ")
            )
        }
        None if rules.explicit_guidance => {
            "`mediation.explicit_guidance` has no effect until `validated_languages` is set.".into()
        }
        None => return None,
    };
    Some(note)
}

pub(crate) fn languages(list: &Field, catalogs: &Catalogs) -> Result<Vec<Language>, Error> {
    let mut languages = Vec::new();
    for item in list.items()? {
        let language = item.parse(spoken(catalogs))?;
        if languages.contains(&language) {
            return Err(item.error(format!("lists \"{language}\" twice. Remove one")));
        }
        languages.push(language);
    }
    Ok(languages)
}

fn read_recipients(root: &Table, node: PubKey, rules: &mut Rules) -> Result<Recipients, Error> {
    let mut seen: Vec<(PubKey, Field)> = Vec::new();
    let mut admit = |field| {
        let key = Field::parse(&field, parse_pubkey)?;
        if let Some((_, first)) = seen.iter().find(|(other, _)| *other == key) {
            let line = first.line();
            return Err(field.error(format!("repeats the key on line {line}. List each key once")));
        }
        seen.push((key, field));
        Ok(key)
    };
    for solver in root.sections("solvers")? {
        let key = admit(solver.require("pubkey", "the solver's public key")?)?;
        let permission = solver.require("permission", "\"read\" or \"write\"")?;
        let can_write = permission.parse(one_of(&[("read", false), ("write", true)]))?;
        rules.solvers.push(Solver { key, can_write });
        if let Some(language) = solver.parse("language", spoken(&rules.catalogs))? {
            rules.solver_languages.insert(key, language);
        }
        if let Some(every) = solver.parse("digest", duration(INSTANT..=12 * HOUR))? {
            rules.digests.insert(key, every);
        }
    }
    if rules.solvers.is_empty() {
        return Err(root.error(
            "solvers",
            "names nobody, so no person would hear of a dispute. Add a [[solvers]] table with a \
             `pubkey` and a `permission` for each human solver",
        ));
    }
    for observer in root.sections("observers")? {
        let key = admit(observer.require("pubkey", "the observer's public key")?)?;
        if key == node {
            return Err(observer.error("pubkey", "is the node's key. Use the observer's own"));
        }
        rules.observers.push(key);
    }
    Ok(seen.into_iter().map(|(key, field)| (key, field.place())).collect())
}

fn retention(text: &str) -> Result<Option<Duration>, String> {
    if text.eq_ignore_ascii_case("forever") {
        return Ok(None);
    }
    let period = duration(INSTANT..=CENTURY)(text);
    period.map(Some).map_err(|problem| format!("{problem}. To delete nothing, write \"forever\""))
}

fn read_mediation(table: &Table, rules: &mut Rules) -> Result<(), Error> {
    for (key, slot) in [
        ("enabled", &mut rules.mediate),
        ("invitations", &mut rules.invitations),
        ("explicit_guidance", &mut rules.explicit_guidance),
    ] {
        set(slot, table.flag(key)?);
    }
    for (key, slot, without_a_model) in [
        ("questions", &mut rules.drafted_questions, "catalog"),
        ("briefs", &mut rules.drafted_briefs, "code"),
    ] {
        set(slot, table.parse(key, one_of(&[(without_a_model, false), ("drafted", true)]))?);
    }
    for (key, slot, range) in [
        ("quiet_period", &mut rules.quiet_period, INSTANT..=HOUR),
        ("response_timeout", &mut rules.response_timeout, INSTANT..=WEEK),
        ("self_resolution_timeout", &mut rules.self_resolution_timeout, INSTANT..=WEEK),
        ("handoff_grace", &mut rules.handoff_grace, Duration::ZERO..=WEEK),
        ("delivery_timeout", &mut rules.delivery_timeout, INSTANT..=WEEK),
        ("take_timeout", &mut rules.take_timeout, INSTANT..=HOUR),
        ("take_delay", &mut rules.take_delay, Duration::ZERO..=HOUR),
    ] {
        set(slot, table.parse(key, duration(range))?);
    }
    set(&mut rules.max_rounds, table.count("max_rounds", 1..=100)?);
    set(&mut rules.max_message_chars, table.count("max_message_chars", 1..=65_535)?);
    set(&mut rules.max_messages_per_turn, table.count("max_messages_per_turn", 1..=1000)?);
    Ok(())
}

fn read_languages(table: &Table, rules: &mut Rules) -> Result<(), Error> {
    if let Some(list) = table.get("validated_languages") {
        rules.validated_languages = Some(languages(&list, &rules.catalogs)?);
    }
    if let Some(list) = table.get("languages") {
        let only = rules.catalogs.clone().only(&languages(&list, &rules.catalogs)?);
        rules.catalogs = only.map_err(|_| list.error("is empty. List a language, or remove it"))?;
    }
    set(&mut rules.default_language, table.parse("default_language", spoken(&rules.catalogs))?);
    if !rules.catalogs.speaks(&rules.default_language) {
        let problem = format!(
            "defaults to \"{}\", which is not in `mediation.languages`. Set it to one that is",
            rules.default_language
        );
        return Err(table.error("default_language", problem));
    }
    Ok(())
}

fn spoken(catalogs: &Catalogs) -> impl Fn(&str) -> Result<Language, String> {
    |code| {
        let known: Vec<_> = catalogs.languages().map(Language::as_str).collect();
        let language = Language::from(code);
        catalogs.speaks(&language).then_some(language).ok_or_else(|| not_one_of(code, &known))
    }
}

fn set<T>(slot: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *slot = value;
    }
}

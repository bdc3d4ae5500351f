//! PostgreSQL's client programs, for a private server or any other.

use std::env;
use std::process::Stdio;

use percent_encoding::percent_decode_str;
use tokio::process::Command;
use url::{Url, form_urlencoded};

use crate::error::Error;
use crate::programs::Search;

/// `program`, such as `pg_dump`, aimed at `url`. It is of PostgreSQL `major`, or else of the nearest
/// newer version: an older `pg_restore` may be unable to read what a newer `pg_dump` writes.
pub async fn postgres_client(
    program: &'static str,
    major: u32,
    url: &str,
) -> Result<Command, Error> {
    let search = Search::of_this_user();
    let mut clients = search.clients(program).await.into_iter();
    let fit = clients.find(|(version, _)| version.first() >= Some(&major));
    let (_, path) = fit.ok_or(Error::MissingClient { program, major })?;
    aim(search.client(&path), url)
}

/// The newest `pg_restore`, which reads the most backups, and its own `psql`. Only `psql` is aimed
/// at `url`, a server of version `major`.
pub async fn postgres_restore_clients(major: u32, url: &str) -> Result<(Command, Command), Error> {
    let search = Search::of_this_user();
    let newest = search.clients("pg_restore").await.pop();
    let (_, pg_restore) = newest.ok_or(Error::MissingClient { program: "pg_restore", major })?;
    let psql = Some(pg_restore.with_file_name("psql")).filter(|psql| psql.is_file());
    let psql = psql.ok_or(Error::MissingClient { program: "psql", major })?;
    Ok((search.client(&pg_restore), aim(search.client(&psql), url)?))
}

/// Any user can read a process's arguments, so the password goes in its environment. Of Tregua's
/// own environment it gets only what libpq reads.
fn aim(mut command: Command, url: &str) -> Result<Command, Error> {
    let (url, password) = without_password(url).ok_or(Error::Url)?;
    let is_libpqs = |name: &str| name == "HOME" || name.starts_with("PG");
    command.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_libpqs)));
    command.envs(password.map(|password| ("PGPASSWORD", password)));
    command.args(["--no-password", "--dbname", url.as_str()]);
    command.stdin(Stdio::null());
    Ok(command)
}

fn without_password(url: &str) -> Option<(Url, Option<String>)> {
    let mut url = Url::parse(url).ok()?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut password = url.password().map(decoded);
    if password.is_some() {
        url.set_password(None).ok()?;
    }
    // The other parameters keep their spelling: libpq does not read `+` as a space.
    let mut kept = Vec::new();
    for pair in url.query().unwrap_or_default().split('&') {
        match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if name == "password" => password = Some(value.into_owned()),
            Some(_) => kept.push(pair),
            None => {}
        }
    }
    let query = Some(kept.join("&")).filter(|query| !query.is_empty());
    url.set_query(query.as_deref());
    Some((url, password))
}

#[cfg(test)]
mod tests {
    use super::without_password;

    #[test]
    fn a_password_leaves_the_url_wherever_it_is_written() {
        for (url, bare, password) in [
            (
                "postgres://u:p%40ss@db/x?sslmode=require",
                "postgres://u@db/x?sslmode=require",
                Some("p@ss"),
            ),
            ("postgres://u@db/x?password=p%26ss", "postgres://u@db/x", Some("p&ss")),
            (
                "postgres://u@db/x?host=%2Fa%20b&port=1",
                "postgres://u@db/x?host=%2Fa%20b&port=1",
                None,
            ),
        ] {
            let (url, found) = without_password(url).unwrap();
            assert_eq!((url.as_str(), found.as_deref()), (bare, password));
        }
    }
}

//! The console's two cookies.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};

use crate::Console;

/// A pass, from the shared token or from a solver's link.
pub(crate) const PASS: &str = "tregua_console";

/// The page that a visitor asked for, kept while they go and fetch a link.
pub(crate) const WANTED: &str = "tregua_wanted";

/// Only the first of that name, so that a request holds one guess.
pub(crate) fn read<'a>(request: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = request.get_all(header::COOKIE).iter();
    let cookies = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    cookies
        .filter_map(|cookie| str::from_utf8(cookie).ok())
        .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

impl Console {
    /// `Lax`, so that a link in a brief opens without a new login.
    pub(crate) fn cookie(
        &self,
        name: &str,
        value: &str,
        lasts: Duration,
        request: &HeaderMap,
    ) -> (HeaderName, String) {
        let is_https = self.url.as_ref().is_some_and(|url| url.starts_with("https:"));
        let behind_tls = request.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let secure = if is_https || behind_tls { "; Secure" } else { "" };
        let age = lasts.as_secs();
        let cookie =
            format!("{name}={value}; Max-Age={age}; Path=/; HttpOnly; SameSite=Lax{secure}");
        (header::SET_COOKIE, cookie)
    }
}

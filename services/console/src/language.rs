//! The language of a visitor who is not a known solver.

use axum::http::{HeaderMap, header};

use crate::view::Wording;

/// The one that the browser likes best, of those that the console has; else English.
pub(crate) fn of_browser(request: &HeaderMap) -> Wording {
    let accepted = request.get(header::ACCEPT_LANGUAGE).and_then(|it| it.to_str().ok());
    let offers = accepted.unwrap_or_default().split(',').filter_map(|offer| {
        let (tag, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
        let code = tag.trim().split('-').next()?;
        let wording = Wording::of(&code.into());
        (weight > 0.0 && code.eq_ignore_ascii_case(wording.code())).then_some((weight, wording))
    });
    offers.min_by(|one, other| other.0.total_cmp(&one.0)).map(|(_, it)| it).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heaviest_known_language_wins_and_then_the_first() {
        for (accepted, code) in [
            ("es-VE,es;q=0.9,en;q=0.8", "es"),
            ("fr, PT-br;q=0.7, en;q=0.5", "pt"),
            ("es;q=0.2,en", "en"),
            ("pt,es", "pt"),
            ("es;q=0", "en"),
            ("de,*;q=0.1", "en"),
            (";;,q=,es;q=NaN", "en"),
        ] {
            let request =
                HeaderMap::from_iter([(header::ACCEPT_LANGUAGE, accepted.parse().unwrap())]);
            assert_eq!(of_browser(&request).code(), code, "{accepted}");
        }
    }
}

//! Recognising the catalog's lines in a message to a party.

use strum::IntoEnumIterator;
use tregua_domain::catalog::Blanks;
use tregua_domain::{Catalogs, Line};
use tregua_sim::Trade;

/// The English text of each line, as it reads for [`trade`].
pub(crate) struct Wording(Vec<(Line, String)>);

pub(crate) fn trade() -> Trade {
    Trade { fiat_code: "USD".into(), ..Trade::default() }
}

impl Wording {
    pub(crate) fn new() -> anyhow::Result<Wording> {
        let (catalogs, Trade { fiat_amount, fiat_code, .. }) = (Catalogs::embedded()?, trade());
        // A take's answer lacks the currency when no relay supplies the order in time.
        let amounts = [format!("{fiat_amount} {fiat_code}"), fiat_amount.to_string()];
        let mut texts = Vec::new();
        for amount in amounts {
            let blanks = Blanks { amount, ..Blanks::default() };
            let render = |line| (line, catalogs.render(&"en".into(), &[line], &blanks));
            texts.extend(Line::iter().map(render));
        }
        texts.sort();
        texts.dedup();
        Ok(Wording(texts))
    }

    /// A status line that names a time is not recognised.
    pub(crate) fn lines_of(&self, text: &str) -> Vec<Line> {
        self.0.iter().filter(|(_, wording)| text.contains(wording)).map(|(line, _)| *line).collect()
    }
}

//! The code that traces a payment: a clave de rastreo, a Pix id, a bank's reference, a transaction id.

use std::collections::BTreeSet;

use chrono::{NaiveDate, NaiveDateTime};

use crate::values::{Time, Words, folded_words};

/// What people type before a reference, in the parties' languages, without accents.
const LABELS: &str = "ref reference referencia referenza referenz referentie riferimento kenmerk \
    rastreo folio id txid tx hash transaction transaccion transacao transazione transaktion \
    transactie operacion operacao operation comprobante comprovante confirmacion confirmation \
    autenticacao autorizacion cro trn";

/// What may stand between a label and its reference, as in "the reference number is".
const LINKS: &str = "is es e era was est ist de da do del la el number numero nro num no n nr code \
    codigo pago pagamento pix fue foi seria bancaria bancario completa completo";

/// What stands before and after an amount, as in "el comprobante de 1850" or "1850 pesos".
const BEFORE_AMOUNTS: &str = "de do da del por of for di van von";
const MONEY: &str = "peso pesos bs bss bolivar bolivares bolivianos real reais sol soles euro euros \
    dolar dolares dollar dollars sats mil usd eur mxn ars ves cop cup mlc brl pen bob clp usdt";

/// What people type before a number that names an account, which many payments share.
const ACCOUNT_LABELS: &str = "cuenta conta account clabe cbu cvu iban tarjeta cartao card telefono \
    telefone tel celular phone cedula ci rif cpf cnpj dni alias chave wallet direccion address";

/// The most that count in one message.
const MOST_TYPED: usize = 4;

/// In digits.
const LONGEST_AMOUNT: usize = 8;

/// A reference in the form in which two are compared. It has no `Debug`, since a party wrote it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference(String);

impl Reference {
    /// Case, separators and leading zeros do not matter. Nor do the letters that a picture's reader
    /// mistakes for 0 and 1.
    pub fn parse(printed: &str) -> Option<Reference> {
        let printed = printed.trim();
        let plain = printed.strip_prefix("0x").unwrap_or(printed).chars();
        let plain: String = plain.filter(char::is_ascii_alphanumeric).collect();
        let fits = (4..=64).contains(&plain.len()) && plain.contains(|c: char| c.is_ascii_digit());
        let plain = plain.to_ascii_uppercase().replace('O', "0").replace(['I', 'L'], "1");
        fits.then(|| Reference(plain.trim_start_matches('0').into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether two payments are unlikely to share it by chance. A payer can choose a short reference,
    /// and most choose `1234567` or the day's date.
    pub fn is_distinctive(&self) -> bool {
        let text = self.as_str();
        let is_run = ["1234567890", "9876543210"].iter().any(|run| run.contains(text));
        let is_date = |format| NaiveDate::parse_from_str(&format!("{text:0>6}"), format).is_ok();
        let is_date = match text.len() {
            6 => ["%d%m%y", "%y%m%d"].into_iter().any(is_date),
            7 => NaiveDate::parse_from_str(&format!("0{text}"), "%d%m%Y").is_ok(),
            8 => ["%d%m%Y", "%Y%m%d"].into_iter().any(is_date),
            _ => false,
        };
        let is_this_century = text.len() == 6 || text.contains("20");
        let is_varied = text.chars().collect::<BTreeSet<_>>().len() > 2;
        text.len() >= 6 && is_varied && !is_run && !(is_date && is_this_century)
    }
}

/// The minute that a Pix id names: `E`, a bank's eight digits, `yyyyMMddHHmm` in UTC, and eleven more.
pub(crate) fn pix_time(id: &str) -> Option<Time> {
    let minute = id.get(9..21).filter(|_| id.len() == 32 && id.starts_with(['E', 'e']))?;
    Some(NaiveDateTime::parse_from_str(minute, "%Y%m%d%H%M").ok()?.and_utc().into())
}

/// The references in a party's message, as typed.
pub(crate) fn typed_references(text: &str) -> Vec<Words> {
    let tokens = text.split(|c: char| c.is_whitespace() || ":#=;()\"“”".contains(c));
    // A block explorer's link ends in the transaction's id.
    let tokens = tokens.map(|token| token.split_once("/tx/").map_or(token, |(_, id)| id));
    // "Ref.4471" is a label and its reference; "1.850" is one number.
    let tokens = tokens.flat_map(|token| match token.split_once('.') {
        Some((label, rest)) if is_among(LABELS, label) || is_among(LINKS, label) => [label, rest],
        _ => [token, ""],
    });
    let tokens = tokens.map(|token| token.trim_matches(|c: char| !c.is_alphanumeric()));
    let tokens: Vec<_> = tokens.filter(|token| !token.is_empty()).collect();
    let is_reference = |&(at, token): &(usize, &&str)| {
        let label = tokens[..at].iter().rfind(|word| !is_among(LINKS, word));
        let follows = |labels| label.is_some_and(|label| is_among(labels, label));
        let is_code = token.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && Reference::parse(token).is_some()
            && token.parse::<NaiveDate>().is_err();
        let digits = token.bytes().filter(u8::is_ascii_digit).count();
        let speaks_for_itself = match token.contains(char::is_alphabetic) {
            true => token.len() >= 10 && digits >= 4 && !is_an_account(token),
            // A CLABE has 18 digits, a CBU 22, and a Pago Móvil phone number 11 that start with 04.
            false => {
                tokens.len() == 1
                    && (6..=30).contains(&digits)
                    && ![18, 22].contains(&digits)
                    && !(digits == 11 && token.starts_with("04"))
            }
        };
        let is_amount = match token.trim_start_matches(|c: char| c.is_ascii_digit()) {
            "" => {
                digits <= LONGEST_AMOUNT
                    && (tokens[..at].last().is_some_and(|word| is_among(BEFORE_AMOUNTS, word))
                        || tokens.get(at + 1).is_some_and(|word| is_among(MONEY, word)))
            }
            unit => is_among(MONEY, unit),
        };
        is_code
            && !is_amount
            && (follows(LABELS) && digits >= 3 || speaks_for_itself && !follows(ACCOUNT_LABELS))
    };
    let found = tokens.iter().enumerate().filter(is_reference);
    found.take(MOST_TYPED).map(|(_, &token)| token.into()).collect()
}

fn is_among(list: &str, token: &str) -> bool {
    matches!(&folded_words(token)[..], [word] if list.split_whitespace().any(|it| it == word))
}

/// An IBAN, a wallet's address, a Pix key, an order's id, or a Nostr or Lightning string.
fn is_an_account(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    let is_iban =
        matches!(lower.as_bytes(), [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..])
            && token.len() >= 15
            && iban_remainder(token) == 1;
    is_iban
        || ["bc1", "lq1", "lnbc", "lnurl", "npub1", "nsec1"].iter().any(|it| lower.starts_with(it))
        || lower.starts_with("0x") && token.len() == 42
        || token.starts_with(['T', '1', '3']) && token.len() == 34
        || token.contains('-') && token.parse::<uuid::Uuid>().is_ok()
}

/// ISO 13616's check, which gives 1 for an IBAN. `token` is ASCII.
fn iban_remainder(token: &str) -> u32 {
    let values = token[4..].chars().chain(token[..4].chars()).filter_map(|c| c.to_digit(36));
    values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97)
}

//! The codes that trace a payment. A number that names an account or a person is none: two honest
//! payments would share it.

use std::sync::LazyLock;

use regex::Regex;
use tregua_domain::Words;
use tregua_domain::proof::Reference;

use super::labels::{Label, NOTES, Phrases, digits, has_words, words};
use super::money::{Sign, sums};
use super::pattern;
use crate::page::{Line, Page};

const MOST: usize = 4;
const PIX_LENGTH: usize = 32;
const HASH_LENGTH: usize = 64;

static TRACING: Phrases = Phrases::new(
    "rastreo, e2e*, end to end, endtoend*, fim a fim, txid, tx id, hash, uetr, coelsa, \
    id da transacao, id de transaccion, id de la transaccion, transaction id",
);
static REFERENCES: Phrases = Phrases::new(
    "ref, referencia, reference, folio, operacion, operacao, operation, transaccion, transacao, \
    transaction, comprobante, comprovante, confirmacion, confirmacao, confirmation, \
    autorizacion, autorizacao, authorization, aprobacion, approval, autenticacao, protocolo, \
    controle, control, seguimiento, tracking, trace, recibo, receipt, constancia, movimiento, \
    secuencia, apro, aprob, autoriz, nsu, cus, archive code, codigo de la transferencia, id, 1d, \
    ld, identificador, codigo de identificacion, numero de orden, order number, order no, \
    transfer number, transfer no, payment number, numero de transferencia, nro de transferencia, \
    numero de pago, numero de envio",
);
/// These label a reference only with a sign for "number": `Transfer #`.
static PAYMENTS: Phrases = Phrases::new(
    "transfer*, payment, order, pago, envio, orden, pagamento, agendamento, pedido, solicitud",
);
static CODES: Phrases = Phrases::new("codigo, code");
/// These name a person, and yet are one payment's.
static PARTIES_REFERENCES: Phrases =
    Phrases::new("referencia del ordenante, sender reference, sender s reference");
static NOT_REFERENCES: Phrases = Phrases::new(
    "cuenta, cta, conta, account, clabe, cbu, cvu, iban, bic, swift, routing, tarjeta, cartao, \
    card, telefono, telefone, tel, celular, phone, mobile, cedula, rif, rfc, curp, cpf, cnpj, \
    cuit, cuil, dni, nit, rut, ruc, tax, fiscal, alias, chave, llave, wallet, address, \
    direccion, agencia, ispb, cliente, customer, usuario, user, member*, comercio, merchant, \
    terminal, dispositivo, device, beneficiario, ordenante, destinatario, recipient, sender, \
    creditor, payee, payer, pagador, recebedor, national, binance id, pay id, sac, ouvidoria, \
    atendimento, llama*, call, fecha, data, date, hora, time, monto, importe, valor, amount, \
    costo, cost, fee, comision, tipo, type, seguridad, retiro, pin, exitos*, realizad*, \
    aprobad*, completed, successful",
);

/// With the letters that Tesseract reads for digits.
static PIX_ID: LazyLock<Regex> =
    LazyLock::new(|| pattern("^[EDe][0-9A-Za-z]{8}[2Z][0Oo][0-9OoQIlSBZ]{10}[0-9A-Za-z]{9,13}$"));
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i:ref|referencia|no|nro|num|op|operacion|id)\.|[^ :#$°()=;,]+"));
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([0-9]{1,2}[-.][0-9a-zA-Z]{1,3}[-.][0-9]{2,4}|[0-9]{4}-[0-9]{2}-[0-9]{2}(T.*)?)$")
});

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Tracing,
    Reference,
    /// Of an account, a person or a date.
    Other,
}

/// Those that trace the payment come first.
pub(super) fn find(page: &Page) -> Vec<Words> {
    let mut found: Vec<(Kind, String)> = Vec::new();
    for line in page.lines() {
        let sums = sums(page, line, None);
        let is_money =
            |at: usize| sums.iter().any(|it| it.sign != Sign::Absent && it.span.contains(&at));
        for token in
            TOKEN.find_iter(&line.printed).filter(|it| digits(it.as_str()) > 0 || it.len() >= 6)
        {
            let Some(code) =
                code_at(page, line, token.start()).filter(|_| !is_money(token.start()))
            else {
                continue;
            };
            let label = Label::of(page, line, token.start());
            let kind = match label.means(kind) {
                _ if PIX_ID.is_match(&code) => Kind::Tracing,
                Some(kind) => kind,
                None if is_hash(&code) || line.text[token.end()..].starts_with(" confirmed") => {
                    Kind::Tracing
                }
                // A shorter "code" may be one that draws cash from an ATM.
                None if code.len() >= 14 && label.is_among(&CODES) => Kind::Reference,
                None => Kind::Other,
            };
            let code = repaired(&code);
            if kind != Kind::Other && !found.iter().any(|(_, it)| it.contains(&code)) {
                found.push((kind, code));
            }
        }
    }
    found.sort_by_key(|(kind, code)| (*kind, !PIX_ID.is_match(code)));
    found.into_iter().take(MOST).map(|(_, code)| code.into()).collect()
}

/// Whether it is a Pix id that has lost or gained a character.
pub(crate) fn is_misread_pix_id(code: &str) -> bool {
    PIX_ID.is_match(code) && code.len() != PIX_LENGTH
}

fn kind(label: &str) -> Option<Kind> {
    // In a sentence, only the last few words lead up to the number.
    let mut last: Vec<_> = words(label).collect();
    last.drain(..last.len().saturating_sub(6));
    let is_numbered = label.contains(['#', '°'])
        || words(label).any(|it| ["nro", "nr", "num", "numero", "number", "no"].contains(&it));
    let label = last.join(" ");
    match () {
        () if label.ends_with("rastreo") => Some(Kind::Tracing),
        () if PARTIES_REFERENCES.are_in(&label) => Some(Kind::Reference),
        () if NOT_REFERENCES.are_in(&label) && !is_last_word(&last) || NOTES.are_in(&label) => {
            Some(Kind::Other)
        }
        () if TRACING.seem_in(&label) => Some(Kind::Tracing),
        () if REFERENCES.seem_in(&label) || is_numbered && PAYMENTS.are_in(&label) => {
            Some(Kind::Reference)
        }
        () => None,
    }
}

/// "Sent to the account of Ana. Ref" is a reference's label, though it names an account.
fn is_last_word(label: &[&str]) -> bool {
    label.len() > 3 && label.last().is_some_and(|it| ["ref", "referencia", "folio"].contains(it))
}

/// The code that starts at byte `start`, with its other groups and the part that wraps to the next line.
fn code_at(page: &Page, line: &Line, start: usize) -> Option<String> {
    let rest = &line.printed[start..];
    let mut groups = rest.split(' ').map(|it| it.trim_end_matches(['.', ',', ';', ')']));
    let first = groups.next().filter(|it| is_code(it) && !DATE.is_match(it))?;
    let mut code = first.to_owned();
    let whole = rest.replace(' ', "");
    let mut is_last = true;
    if whole.len() >= 20
        && is_code(&whole)
        && digits(first) > 0
        && rest.matches(' ').count() <= 2
        && !is_grouped(rest)
        && rest.split(' ').all(|it| digits(it) > 0 || PIX_ID.is_match(&whole))
    {
        // Tesseract sees spaces in long codes.
        code = whole;
    } else {
        for group in groups {
            let is_group = is_code(group)
                && digits(group) * 2 >= group.len()
                && digits(first) > 0
                && !DATE.is_match(group);
            if is_group && is_last {
                code.extend([" ", group]);
            } else {
                is_last = false;
            }
        }
    }
    let mut last = line;
    while let Some(next) = page.below(last).filter(|next| is_last && wraps(page, &code, last, next))
    {
        code.push_str(&next.printed.replace(' ', ""));
        last = next;
    }
    let is_sum = rest.starts_with(&format!("{first},"))
        && rest[first.len() + 1..].starts_with(|c: char| c.is_ascii_digit());
    let is_word = digits(&code) < 2 && code.len() < 8;
    (Reference::parse(&code).is_some() && !is_sum && !is_word).then_some(code)
}

fn is_grouped(text: &str) -> bool {
    text.split(' ').all(|group| group.len() <= 8)
}

fn is_code(text: &str) -> bool {
    let is_sum = text.rsplit_once('.').is_some_and(|(_, cents)| cents.len() == 2)
        && text.matches('.').count() == 1;
    let is_date = text.matches('/').count() == 2 && text.len() <= 11;
    let is_masked = text.contains("..") || text.to_ascii_lowercase().contains("xxx");
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-./_".contains(&it))
        && !(is_sum || is_date || is_masked)
}

fn is_hash(code: &str) -> bool {
    let code = as_digits(code, "OolI");
    let code = code.strip_prefix("0x").unwrap_or(&code);
    code.len() == HASH_LENGTH && code.bytes().all(|it| it.is_ascii_hexdigit())
}

/// Whether `next` holds the rest of `code`, which ends `line`.
fn wraps(page: &Page, code: &str, line: &Line, next: &Line) -> bool {
    let rest = next.printed.replace(' ', "");
    let whole = format!("{code}{rest}");
    let has_label = page.left_of(next).is_some_and(|it| has_words(&it.text));
    let is_close = -line.place.shared_rows(next.place) < line.place.height();
    let is_complete = is_hash(code) || PIX_ID.is_match(code) && code.len() >= PIX_LENGTH;
    let completes = is_hash(&whole) || PIX_ID.is_match(&whole) && whole.len() >= PIX_LENGTH;
    let looks_so = code.len() >= 14
        && is_close
        && !has_label
        && digits(&rest) * 4 >= rest.len()
        && !DATE.is_match(&rest);
    is_code(&rest)
        && !is_complete
        && next.printed.matches(' ').count() <= 1
        && (completes || looks_so)
}

/// Puts digits where the code's form allows nothing else.
fn repaired(code: &str) -> String {
    let letters = code.bytes().filter(u8::is_ascii_alphabetic).count();
    if PIX_ID.is_match(code) {
        format!(
            "{}{}{}",
            code[..1].to_ascii_uppercase(),
            as_digits(&code[1..21], "OoQIlSBZ"),
            &code[21..]
        )
    } else if is_hash(code)
        || letters <= 2 && digits(&as_digits(code, "Ool")) == digits(code) + letters
    {
        as_digits(code, "OolI")
    } else {
        code.into()
    }
}

fn as_digits(text: &str, letters: &str) -> String {
    let digit = |c: char| match c {
        _ if !letters.contains(c) => c,
        'O' | 'o' | 'Q' => '0',
        'I' | 'l' => '1',
        'Z' => '2',
        'S' => '5',
        _ => '8',
    };
    text.chars().map(digit).collect()
}

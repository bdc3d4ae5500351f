//! What one sentence of a receipt says of the payment.

use std::iter;

use tregua_domain::proof::PaymentStatus;

use super::labels::{Phrases, words};
use crate::page::{Line, Page};

static FAILED: Phrases = Phrases::new(
    "rechazad*, rechazo, devolvio, aviso de devolucion, cancelaste, cancelou, recusou, rejeitou, \
    devolveu, rebotad*, bounced, fallid*, fallo, cancelad*, anulad*, devuelt*, revertid*, \
    reversad*, denegad*, declinad*, error, insuficiente*, expirad*, caducad*, vencid*, \
    reembolsad*, bloquead*, blocked, cancelacion exitosa, cancelamento, devolucion realizada, \
    estorno, no pudimos, no se pudo, no pudo, no fue posible, no se ha podido, no hemos podido, \
    salio mal, recusad*, rejeitad*, negad*, falhou, falha, estornad*, devolvid*, erro, \
    nao foi possivel, nao conseguimos, deu errado, failed, failure, declined, rejected, \
    cancelled, canceled, reversed, reverted, returned, refunded, denied, expired, unsuccessful, \
    insufficient, could not, unable to, went wrong, did not go",
);
static SCHEDULED: Phrases = Phrases::new(
    "programad*, programacion, programaste, agendad*, agendaste, agendamento, agendou, scheduled, \
    upcoming, future dated, standing order, diferid*",
);
static PENDING: Phrases = Phrases::new(
    "pendiente, en proceso, procesando, en curso, en tramite, en revision, en validacion, \
    en verificacion, en espera, en camino, en transito, en cola, en progreso, por confirmar, \
    por aplicar, por procesar, por acreditar, por aprobar, por autorizar, por liquidar, \
    sin confirmar, retenid*, validando, revisando, verificando, enviando, esperando, \
    confirmando, pendente, processando, em processamento, em analise, em verificacao, \
    em validacao, em revisao, em espera, conferindo, analisando, analizando, verifying, \
    reviewing, checking your, em andamento, aguardando, a caminho, em curso, pending, \
    processing, in progress, in review, under review, on hold, on its way, on the way, \
    in transit, sending, awaiting, waiting for, unconfirmed, confirming, queued, unclaimed",
);
static COMPLETED: Phrases = Phrases::new(
    "exitos*, exito, satisfactori*, correctamente, completad*, realizad*, efectuad*, ejecutad*, \
    liquidad*, aprobad*, acreditad*, confirmad*, finalizad*, aplicad*, procesad*, abonad*, \
    entregad*, enviada, enviado, pagada, pagado, hecho, hecha, enviaste, transferiste, pagaste, \
    yapeaste, plineaste, has enviado, se envio, se realizo, se completo, se proceso, realizaste, \
    llego, llegaron, se transfirieron, se transfirio, transferid*, le pasaste, mandaste, \
    processad*, creditad*, fez um, chegou, credited, arrived, transferred, sucesso, sucedid*, \
    concluid*, efetuad*, executad*, efetivad*, aprovad*, feito, feita, enviou, transferiu, pagou, \
    completed, complete, successful, successfully, success, succeeded, sent, paid, delivered, \
    confirmed, settled, executed, approved",
);
static NEGATIONS: Phrases = Phrases::new("no, nao, not, sin, sem, never");
static NOT_YET: Phrases = Phrases::new("aun, todavia, ainda, yet, confirm*, acreditad*");
static UNDER_WAY: Phrases = Phrases::new("siendo, sendo, being");
/// These can stand between a negation and its verb.
static HELPERS: Phrases =
    Phrases::new("se, ha, han, fue, sido, esta, le, te, foi, pode, ser, been, be, yet");
static PREPOSITIONS: Phrases = Phrases::new("a, al, el, en, de, para, em, to, on, at, via");
/// Small print, which tells what may happen and not what did.
static CONDITIONS: Phrases = Phrases::new(
    "si, salvo, except, en caso, puede*, podra*, podria*, cuando, una vez, sujet*, caso, pode*, \
    quando, sujeit*, if, may, can, cannot, once, when, until, subject to, in case, reporta*, \
    report, algun, algum",
);
static FUTURE: Phrases = Phrases::new(
    "sera, seran, serao, vai ser, va a ser, para ser, por ser, se enviara, enviaremos, ll send, \
    will send, se realizara, se ejecutara, se aplicara, will be, to be",
);
/// A sentence about payments in general is small print too.
static PLURALS: Phrases = Phrases::new(
    "operaciones, transferencias, transacciones, pagos, envios, operacoes, transacoes, \
    pagamentos, agendamentos, payments, transfers, transactions",
);
static SENDING: Phrases =
    Phrases::new("envia*, realiza*, ejecuta*, efetua*, debita*, send, sent, paid");
/// A screen that comes before the payment starts so.
static ASKING: Phrases =
    Phrases::new("confirma, confirme, confirmar, revisa, revise, vas a, review, confirm");
/// A request for a payment, or an order that is only accepted.
static NOT_A_PAYMENT: Phrases = Phrases::new(
    "solicitud, solicitaste, solicitacao, cobranca, simulacion, borrador, request, requested, \
    submitted, incomplet*, iniciad*, initiated",
);
/// With these, a word such as "sent" is about something else, or starts a label.
static OTHER_SUBJECTS: Phrases = Phrases::new(
    "saldo, balance, monto, importe, valor, amount, total, fecha, data, date, hora, correo, \
    email, e mail, comprobante enviado, comprovante enviado, receipt sent, notificacion, sms, \
    copia, ver, view, see, codigo de, enviado por, enviada por, enviado desde, procesado por, \
    processado por, realizado por, realizada por, sent by, sent from, paid with, paid from, \
    hecho en, pagado con, pago com",
);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Says {
    That(PaymentStatus),
    /// Whatever else the receipt says, it is not known to be completed.
    Doubt,
}

/// `line` after those that it continues: "was not" may be a line above "completed".
pub(super) fn paragraph(page: &Page, line: &Line) -> String {
    let earlier = |line: &&Line| {
        let above = page.above(line).filter(|it| words(&it.text).count() > 1)?;
        let is_open = above.text.ends_with("n't")
            || words(&above.text)
                .last()
                .is_some_and(|it| NEGATIONS.are_in(it) || ["ser", "on", "el"].contains(&it));
        (is_open || line.printed.starts_with(|c: char| c.is_ascii_lowercase())).then_some(above)
    };
    let mut lines: Vec<_> =
        iter::successors(Some(line), earlier).take(4).map(|it| it.text.as_str()).collect();
    lines.reverse();
    lines.join(" ").replace("n't", " not")
}

/// Each sentence up to its first condition: "It is pending, and may take a day" states something.
pub(super) fn statements(paragraph: &str) -> impl Iterator<Item = String> {
    let sentences = paragraph.split(". ").flat_map(|it| it.split("! "));
    sentences.filter(|it| !PLURALS.are_in(it) && !it.contains('?')).map(|sentence| {
        let all: Vec<_> = words(sentence).collect();
        let is_condition =
            |&at: &usize| CONDITIONS.start(&all[at..]) && !all[..=at].ends_with(&["nao", "pode"]);
        all[..(0..all.len()).find(is_condition).unwrap_or(all.len())].join(" ")
    })
}

pub(super) fn says(sentence: &str) -> Option<Says> {
    let all: Vec<_> = words(sentence).collect();
    let verb = (0..all.len()).find(|&at| COMPLETED.start(&all[at..]));
    let before_verb = &all[..verb.unwrap_or(0)];
    let is_denied =
        before_verb.iter().rfind(|it| !HELPERS.are_in(it)).is_some_and(|it| NEGATIONS.are_in(it));
    let before_verb = before_verb[before_verb.len().saturating_sub(4)..].join(" ");
    let is_done = verb.is_some();
    // In Portuguese, "no" means "in the".
    let may_be_denied =
        NEGATIONS.are_in(&before_verb) && (!all.contains(&"foi") || all.contains(&"nao"));
    let names_a_day = all.iter().any(|it| it.len() == 4 && it.starts_with("20"));
    // In much of South America, "monto cancelado" is the amount paid.
    let is_a_label =
        all.len() <= 4 && OTHER_SUBJECTS.are_in(sentence) && !sentence.contains("insuf")
            || all.len() == 2 && verb == Some(0) && PREPOSITIONS.are_in(all[1]);
    let status = match () {
        () if is_a_label && SCHEDULED.are_in(sentence) => return Some(Says::Doubt),
        () if is_a_label || FAILED.are_in(sentence) && FUTURE.are_in(sentence) && !is_denied => {
            return None;
        }
        () if is_denied && NOT_YET.are_in(sentence) => PaymentStatus::Pending,
        () if is_denied || FAILED.are_in(sentence) => PaymentStatus::Failed,
        () if SCHEDULED.are_in(sentence) => PaymentStatus::Scheduled,
        () if PENDING.are_in(sentence) || UNDER_WAY.are_in(&before_verb) => PaymentStatus::Pending,
        () if FUTURE.are_in(sentence) && SENDING.are_in(sentence) && names_a_day => {
            PaymentStatus::Scheduled
        }
        () if ASKING.start(&all) || NOT_A_PAYMENT.are_in(&all[..all.len().min(5)].join(" ")) => {
            return Some(Says::Doubt);
        }
        () if is_done && (FUTURE.are_in(sentence) || may_be_denied) => {
            return Some(Says::Doubt);
        }
        () if is_done => PaymentStatus::Completed,
        () if [&FAILED, &SCHEDULED, &PENDING].iter().any(|it| is_misread(it, &all)) => {
            return Some(Says::Doubt);
        }
        () => return None,
    };
    Some(Says::That(status))
}

fn is_misread(phrases: &Phrases, words: &[&str]) -> bool {
    words.len() <= 3 && phrases.seem_in(&words.join(" "))
}

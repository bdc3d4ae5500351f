//! Whether the receipt says that the payment went through.

use std::iter;

use tregua_domain::proof::PaymentStatus;

use super::labels::{Label, NOTES, Phrases, digits, words};
use crate::page::{Line, Page};

static LABELS: Phrases =
    Phrases::new("estado, estatus, status, situacao, situacion, resultado, state");
static FAILED: Phrases = Phrases::new(
    "rechazad*, fallid*, fallo, cancelad*, anulad*, devuelt*, revertid*, reversad*, denegad*, declinad*, \
    error, insuficiente*, expirad*, caducad*, vencid*, reembolsad*, bloquead*, blocked, cancelacion exitosa, cancelamento, devolucion realizada, estorno, no pudimos, no se pudo, no pudo, no fue posible, \
    no se ha podido, no hemos podido, salio mal, recusad*, rejeitad*, negad*, falhou, falha, estornad*, devolvid*, erro, \
    nao foi possivel, nao conseguimos, deu errado, failed, failure, declined, rejected, cancelled, canceled, reversed, \
    reverted, returned, refunded, denied, expired, unsuccessful, insufficient, couldn t, could not, unable to, \
    went wrong, didn t go, did not go",
);
static SCHEDULED: Phrases = Phrases::new(
    "programad*, programacion, programaste, agendad*, agendaste, agendamento, agendou, scheduled, upcoming",
);
static PENDING: Phrases = Phrases::new(
    "pendiente, en proceso, procesando, en curso, en tramite, en revision, en validacion, en verificacion, \
    en espera, en camino, en transito, en cola, en progreso, por confirmar, por aplicar, por procesar, por acreditar, por aprobar, por autorizar, por liquidar, \
    sin confirmar, retenid*, validando, revisando, verificando, enviando, esperando, confirmando, pendente, \
    processando, em processamento,  em analise, em andamento, aguardando, a caminho, em curso, \
    pending, processing, in progress, in review, under review, on hold, on its way, on the way, in transit, \
    sending, awaiting, waiting for, unconfirmed, confirming, queued, unclaimed",
);
static COMPLETED: Phrases = Phrases::new(
    "exitos*, exito, satisfactori*, correctamente, completad*, realizad*, efectuad*, ejecutad*, liquidad*, \
    aprobad*, acreditad*, confirmad*, finalizad*, aplicad*, procesad*, abonad*, entregad*, enviada, enviado, \
    pagada, pagado, hecho, hecha, enviaste, transferiste, pagaste, yapeaste, plineaste, has enviado, se envio, \
    se realizo, se completo, se proceso, realizaste, ya llego, sucesso, sucedid*, concluid*, efetuad*, efetivad*, aprovad*, feito, feita, enviou, \
    transferiu, pagou, completed, complete, successful, successfully, success, succeeded, sent, paid, delivered, \
    confirmed, settled, executed, approved",
);
/// These say that all is done only as the value of a label such as "Status".
static COMPLETED_IF_LABELLED: Phrases = Phrases::new(
    "ok, completa, completo, listo, pago, paga, recibid*, recebid*, done, received, posted, cleared",
);
/// The `t` is that of "wasn't".
static NEGATIONS: Phrases = Phrases::new("no, nao, not, sin, sem, never, t");
static NOT_YET: Phrases = Phrases::new("aun, todavia, ainda, yet, confirm*, acreditad*");
static UNDER_WAY: Phrases = Phrases::new("siendo, sendo, being");
/// These can stand between a negation and its verb.
static HELPERS: Phrases =
    Phrases::new("se, ha, han, fue, sido, esta, le, te, foi, pode, ser, been, be, yet");
static PREPOSITIONS: Phrases = Phrases::new("a, al, el, en, de, para, em, to, on, at, via");
/// Small print, which tells what may happen and not what did.
static CONDITIONS: Phrases = Phrases::new(
    "si, en caso, puede*, podra*, podria*, cuando, una vez, sujet*, caso, pode*, quando, sujeit*, if, may, \
    can, cannot, once, when, until, subject to, in case, reporta*, report, algun, algum",
);
static FUTURE: Phrases = Phrases::new(
    "sera, seran, serao, vai ser, va a ser, para ser, por ser, se enviara, se realizara, se ejecutara, se aplicara, will be, to be",
);
/// So is a sentence about payments in general.
static PLURALS: Phrases = Phrases::new(
    "operaciones, transferencias, transacciones, pagos, envios, operacoes, transacoes, pagamentos, agendamentos, payments, transfers, transactions",
);
/// A screen that comes before the payment, a request for one, or an order that is only accepted.
static NOT_A_PAYMENT: Phrases = Phrases::new(
    "confirma tu, confirma la, confirma los, confirme, confirmar, revisa los datos, revise, vas a, solicitud, \
    solicitaste, solicitacao, cobranca, simulacion, borrador, review, confirm, request, requested, draft, submitted, incomplet*, iniciad*, initiated",
);
/// With these, a word such as "sent" is about something else, or starts a label.
static OTHER_SUBJECTS: Phrases = Phrases::new(
    "saldo, balance, monto, importe, valor, amount, total, fecha, data, date, hora, correo, email, e mail, \
    comprobante enviado, comprovante enviado, receipt sent, notificacion, sms, copia, ver, view, see, codigo de, \
    enviado por, enviada por, enviado desde, realizado por, realizada por, sent by, sent from, paid with, paid from, \
    pagado con, pago com",
);

#[derive(Clone, Copy, PartialEq)]
enum Says {
    That(PaymentStatus),
    /// Whatever else the receipt says, it is not known to be completed.
    Doubt,
}

pub(super) fn find(page: &Page) -> Option<PaymentStatus> {
    let (mut labelled, mut elsewhere) = (Vec::new(), Vec::new());
    for line in page.lines() {
        let start =
            line.text.find(':').filter(|&at| digits(&line.text[..at]) == 0).map_or(0, |at| at + 1);
        let (label, value) = (Label::of(page, line, start), &line.text[start..]);
        // Under a "Status" that has its value beside it is the next label.
        let has_no_value = || page.above(line).is_some_and(|it| page.right_of(it).is_none());
        let is_status = label.beside.is_some_and(is_status_label)
            || label.above.is_some_and(is_status_label)
                && (has_no_value() || says(value).is_some());
        if is_status && words(value).next().is_some() {
            let is_done = COMPLETED_IF_LABELLED.are_in(value) && words(value).count() == 1;
            let otherwise =
                if is_done { Says::That(PaymentStatus::Completed) } else { Says::Doubt };
            labelled.push(says(value).unwrap_or(otherwise));
        } else if !label.is_among(&NOTES) || page.is_headline(line) {
            elsewhere.extend(statements(&paragraph(page, line)).filter_map(|it| says(&it)));
        }
    }
    let among = |found: &[Says], status| found.contains(&Says::That(status)).then_some(status);
    let unfinished = |found: &[Says]| {
        let by_weight = [PaymentStatus::Failed, PaymentStatus::Scheduled, PaymentStatus::Pending];
        by_weight.into_iter().find_map(|status| among(found, status))
    };
    let completed = |found: &[Says]| {
        among(found, PaymentStatus::Completed).filter(|_| !found.contains(&Says::Doubt))
    };
    match (unfinished(&labelled), unfinished(&elsewhere)) {
        (Some(PaymentStatus::Pending), Some(PaymentStatus::Scheduled)) => {
            Some(PaymentStatus::Scheduled)
        }
        (Some(status), _) => Some(status),
        // The receipt contradicts itself.
        (None, Some(_)) if completed(&labelled).is_some() => None,
        (None, Some(status)) => Some(status),
        (None, None) if labelled.is_empty() => completed(&elsewhere),
        (None, None) => completed(&labelled),
    }
}

fn is_status_label(text: &str) -> bool {
    let is_statement = ["de cuenta", "banco"].iter().any(|it| text.contains(it));
    LABELS.are_in(text) && words(text).count() <= 4 && !is_statement && says(text).is_none()
}

/// `line` after those that it continues: "was not" may be a line above "completed".
fn paragraph(page: &Page, line: &Line) -> String {
    let earlier = |line: &&Line| {
        let above = page.above(line).filter(|it| words(&it.text).count() > 1)?;
        let is_open =
            words(&above.text).last().is_some_and(|it| NEGATIONS.are_in(it) || it == "ser");
        (is_open || line.printed.starts_with(|c: char| c.is_ascii_lowercase())).then_some(above)
    };
    let mut lines: Vec<_> =
        iter::successors(Some(line), earlier).take(4).map(|it| it.text.as_str()).collect();
    lines.reverse();
    lines.join(" ")
}

/// Each sentence up to its first condition: "It is pending, and may take a day" states something.
fn statements(paragraph: &str) -> impl Iterator<Item = String> {
    let sentences = paragraph.split(". ").flat_map(|it| it.split("! "));
    sentences.filter(|it| !PLURALS.are_in(it) && !it.contains('?')).map(|sentence| {
        let all: Vec<_> = words(sentence).collect();
        let is_condition =
            |&at: &usize| CONDITIONS.start(&all[at..]) && !all[..=at].ends_with(&["nao", "pode"]);
        all[..(0..all.len()).find(is_condition).unwrap_or(all.len())].join(" ")
    })
}

fn says(sentence: &str) -> Option<Says> {
    let all: Vec<_> = words(sentence).collect();
    let verb = (0..all.len()).find(|&at| COMPLETED.start(&all[at..]));
    let before_verb = &all[..verb.unwrap_or(0)];
    let is_denied =
        before_verb.iter().rfind(|it| !HELPERS.are_in(it)).is_some_and(|it| NEGATIONS.are_in(it));
    let before_verb = before_verb[before_verb.len().saturating_sub(4)..].join(" ");
    let is_done = verb.is_some();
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
        () if NOT_A_PAYMENT.are_in(sentence) => return Some(Says::Doubt),
        () if is_done && (FUTURE.are_in(sentence) || NEGATIONS.are_in(&before_verb)) => {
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

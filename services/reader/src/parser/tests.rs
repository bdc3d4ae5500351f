//! The parser, on receipts written as text.

use chrono::{Duration, NaiveDate};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tregua_domain::proof::PaymentStatus::{self, Completed, Failed, Pending, Scheduled};
use tregua_picture::Rect;

use super::*;
use crate::page::Line;

/// `;` or a line break ends a row, `|` starts the right column, and `#` starts a headline.
fn read(text: &str, currency: &str) -> Receipt {
    let mut lines = Vec::new();
    for (row, top) in text.split([';', '\n']).zip((0..).step_by(60)) {
        for (text, left) in row.split('|').map(str::trim).zip((0..).step_by(1000)) {
            let (text, height) = text.strip_prefix("# ").map_or((text, 30), |text| (text, 55));
            let place = Rect::new([left, top, left + 15 * text.len() as i32, top + height]);
            lines.extend((!text.is_empty()).then(|| Line::new(text, place)));
        }
    }
    parse(&Page::new(lines), Currency::parse(currency).as_ref())
}

fn amount(text: &str, currency: &str) -> Option<String> {
    read(text, currency).amount.map(String::from)
}

fn references(text: &str) -> Vec<String> {
    read(text, "").references.iter().map(|it| it.as_str().into()).collect()
}

#[test]
fn the_amount_is_what_was_sent() {
    for (text, currency, sent) in [
        ("Saldo|$9,000.00; Importe|$1,850.00; Comisión|$5.00; IVA (16%)|$0.80", "MXN", "1850.00"),
        ("Monto:; Bs. 12.450,75; Comisión:; Bs. 37,35; Total:; Bs. 12.488,10", "VES", "12450.75"),
        ("¿Cuánto?; $ 185.000; Número Nequi; 310 555 0142", "COP", "185000.00"),
        ("Listo; # $ 25.000; Para|Ana; Pide un préstamo de hasta $ 900.000", "ARS", "25000.00"),
        (
            "Monto: 500.00 CUP Nro. Transaccion: MM4471 Saldo; restante: CR 80.00 CUP",
            "CUP",
            "500.00",
        ),
        ("You sent|€251.00; Fee|€1.00; Recipient gets|€250.00", "EUR", "250.00"),
        ("You sent|100.00 USD; Ana gets|1,720.50 MXN", "MXN", "1720.50"),
        ("Você enviou R$ 350,00 para João", "BRL", "350.00"),
        ("¡Yapeaste!; # S/ 50; Ana; Destino|Yape", "PEN", "50.00"),
        ("Importe|1 850,00 €", "EUR", "1850.00"),
        ("Amount|0.00020000 BTC; Network fee|0.00000210 BTC", "BTC", "0.0002"),
        ("Le informamos de su orden de; $910.98 a favor de Ana; Saldo: $7.00", "MXN", "910.98"),
        (
            "AB12CD34 Confirmed. Ksh500.00 sent to Ana. Amount you; can transact today is; Ksh9,000.00.",
            "KES",
            "500.00",
        ),
        ("Main account; # £3,727; You've sent £665 to Ana; When|Today", "GBP", "665.00"),
        ("$944.500; Cuánto pasó;; $206.525; Cuánto tengo", "COP", "944500.00"),
        ("Total|$300.00; Comisión|Gratis", "MXN", "300.00"),
    ] {
        assert_eq!(amount(text, currency).as_deref(), Some(sent), "{text}");
    }
}

#[test]
fn an_amount_in_doubt_is_not_given() {
    for text in [
        "Saldo disponible; # $9,000.00; Tarjeta|4471; Ayuda",
        "Hola; Ana; # $9,000.00; Saldo disponible",
        "Total|$105.00; Comisión|$5.00",
        "Total|$105.00; Comisión|$s.OO",
        "Monto|$100.00; Importe|$200.00",
        "Transferencia|-$500.00; Pago|$300.00",
        "Monto|100.00 USD",
        "Ana; # $3,727; Enviaste $665 a Luis; Hoy",
        "Operación|$174077783451",
        "Valor|$28.59; Tarifa|$9,558.76",
        "Importe|54,515.00 MXN; Comisión|$13.54",
        "Pago; Crédito preautorizado|$9,000.00",
        "Monto|$1,85O.00",
        "Monto|$1,8500",
        "Concepto|$500.00",
    ] {
        assert_eq!(amount(text, "MXN"), None, "{text}");
    }
}

#[test]
fn the_status_is_what_the_bank_states() {
    for (text, status) in [
        ("Transferencia exitosa; Concepto|pago pendiente", Some(Completed)),
        ("Payment sent; Payments cannot be canceled.", Some(Completed)),
        ("Pix enviado; Caso o pagamento seja; devolvido, avisaremos.", Some(Completed)),
        ("Transferencia enviada; Estado|En proceso", Some(Pending)),
        ("Your payment has not been sent yet", Some(Pending)),
        ("Agendamento realizado com sucesso", Some(Scheduled)),
        ("Pago exitoso; Las operaciones rechazadas se devuelven.", Some(Completed)),
        ("Transferencia enviada; Está en proceso y puede tardar un día", Some(Pending)),
        ("Tu pago está siendo procesado", Some(Pending)),
        ("Enviaste $5.00, si no fuiste tú llámanos", Some(Completed)),
        ("O Pix não pode ser concluído", Some(Failed)),
        ("Transferencia sin comisión realizada", None),
        ("Date|State|Fee; 2026-05-25|Completed|€0.30", Some(Completed)),
        ("Pix não realizado", Some(Failed)),
        ("Tu transferencia no; fue realizada", Some(Failed)),
        ("Your payment wasn't completed", Some(Failed)),
        ("Transferencia enviada; Estado|Xyzzy", None),
        ("Tu pago será enviado mañana", None),
        ("Confirma tu transferencia; Será enviada al instante", None),
        ("Comprobante; Monto enviado|$5.00; Enviado a|Ana", None),
        ("Monto cancelado|Bs. 50,00", None),
    ] {
        assert_eq!(read(text, "").status, status, "{text}");
    }
}

#[test]
fn references_come_as_printed_with_the_tracing_one_first() {
    let pix = "E18236120202603141315s0a1B2c3D4e";
    for (text, expected) in [
        (
            "Referencia|1403260; Clave de rastreo|MBAN01002603140012",
            &["MBAN01002603140012", "1403260"][..],
        ),
        ("ID da transação|E182361202O2603141; |315s0a1B2c3D4e", &[pix]),
        ("Ref.004471 por Bs. 50,00 al 04141234567", &["004471"]),
        ("Gratis; Comisión;; 36885407; Código de operación;; 987654321; Celular", &["36885407"]),
        ("Número de operación; 1234 5678 9012", &["1234 5678 9012"]),
        ("Confirmation #|ab12cd34e; Reference|Rent for March", &["ab12cd34e"]),
        ("Fecha de operación|14-03-2026; Monto de la operación|1850", &[]),
    ] {
        assert_eq!(references(text), expected, "{text}");
    }
}

#[test]
fn a_date_that_could_be_two_is_given_only_if_the_receipt_settles_it() {
    let time = |text, currency| read(text, currency).time.map(String::from);
    assert_eq!(time("9:41; Fecha|03/04/2026", "MXN").as_deref(), Some("2026-04-03"));
    assert_eq!(time("Date|03/04/2026 1:05 PM", "USD").as_deref(), Some("2026-03-04T13:05:00"));
    assert_eq!(time("Date|03/04/2026", "MXN"), None);
    assert_eq!(time("Vencimiento|01/01/2026", "MXN"), None);
}

fn printed(cents: u64, (thousands, point): (&str, &str)) -> String {
    let whole = (cents / 100).to_string();
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    match point {
        "" => groups.join(thousands),
        _ => format!("{}{point}{:02}", groups.join(thousands), cents % 100),
    }
}

/// A label with its value: on one line, in two columns, or one over the other.
fn layouts() -> impl Strategy<Value = &'static str> {
    select(&[": ", "|", ";"][..])
}

fn unfinished() -> impl Strategy<Value = (&'static str, PaymentStatus)> {
    select(
        &[
            ("Pendiente", Pending),
            ("Em análise", Pending),
            ("Scheduled", Scheduled),
            ("Rechazada", Failed),
        ][..],
    )
}

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_amount_is_found_among_fees_and_balances_in_any_order(
        cents in prop_oneof![5100..100_000_u64, 5100..10_000_000_000_u64], fee in 100..5000_u64,
        balance in 0..10_000_000_u64,
        marks in select(&[(",", "."), (".", ","), (".", ""), (",", ""), ("", "."), (" ", ",")][..]),
        (sign, currency) in select(&[("$", "MXN"), ("R$ ", "BRL"), ("Bs. ", "VES"), ("€", "EUR")][..]),
        labels in select(&[
            ["Monto", "Comisión", "Total", "Saldo disponible"],
            ["Valor", "Tarifa", "Valor total", "Saldo"],
            ["Amount", "Fee", "Total debited", "New balance"],
        ][..]),
        order in Just([0, 1, 2, 3]).prop_shuffle(),
        layout in layouts(),
    ) {
        let cents = if marks.1.is_empty() { cents / 100 * 100 } else { cents };
        let sums = [cents, fee, cents + fee, balance].map(|it| printed(it, marks));
        let rows = order.map(|at| format!("{}{layout}{sign}{}", labels[at], sums[at]));
        prop_assert_eq!(amount(&rows.join(";"), currency), Some(printed(cents, ("", "."))));

        let others: Vec<_> = rows.into_iter().zip(order).filter(|it| it.1 != 0).map(|it| it.0).collect();
        prop_assert_eq!(amount(&others.join(";"), currency), None);
    }

    #[test]
    fn no_word_of_success_outweighs_an_unfinished_status(
        title in select(&["Transferencia exitosa", "Pix enviado", "Payment sent", "Comprobante"][..]),
        label in select(&["Estado", "Situação", "Status"][..]),
        (word, status) in unfinished(),
        layout in layouts(),
    ) {
        prop_assert_eq!(read(&format!("{title};{label}{layout}{word}"), "").status, Some(status));
    }

    #[test]
    fn an_account_is_never_a_reference(
        reference in "[1-9][0-9]{5,11}",
        account in "[0-9]{13,22}",
        label in select(&["CLABE", "Cuenta destino", "CVU", "Teléfono", "CPF", "Chave Pix", "Customer ID", "Para"][..]),
        is_first: bool,
        layout in layouts(),
    ) {
        let mut rows = [format!("{label}{layout}{account}"), format!("Referencia{layout}{reference}")];
        rows.rotate_left(is_first.into());
        prop_assert_eq!(references(&rows.join(";")), [reference]);
    }

    #[test]
    fn any_time_is_read_back(
        minutes in 0..5_000_000_i64,
        form in select(&["%d/%m/%Y %H:%M", "%Y-%m-%d %H:%M:%S", "%b %-d, %Y at %-I:%M %p", "%-d %B %Y, %H:%M"][..]),
    ) {
        let start = NaiveDate::from_ymd_opt(2024, 1, 1).unwrap().and_hms_opt(0, 0, 0).unwrap();
        let at = start + Duration::minutes(minutes);
        let time = read(&format!("Fecha|{}", at.format(form)), "MXN").time.unwrap();
        prop_assert_eq!((time.date, time.clock), (at.date(), Some(at.time())));
    }

    #[test]
    fn any_text_is_parsed_without_a_panic(
        text in r"(Monto|Ref|Estado|Fecha|E12345678202603141315|R\$|€|£|[0-9]{1,45}|[-.,:;|/#$ ()]|\PC){0,40}",
    ) {
        let receipt = read(&text, "EUR");
        prop_assert!(receipt.references.iter().all(|it| it.as_str().is_ascii()));
    }
}

//! Phone alerts: when they are raised, what they say, and when they stop being true.

use strum::IntoEnumIterator;
use tregua_domain::alert::AlertSubject::{self, *};
use tregua_domain::alert::{AlertText, Subscription};

use crate::world::*;

fn subscribe(world: &mut World) {
    world.rules.console_url = Some("https://console.example.org".into());
    world.rules.alerts = vec![
        Subscription::new("all", Vec::from_iter(AlertSubject::iter())),
        Subscription::new("handoffs", [HandedOff, Reminder]),
    ];
}

fn handed_off(set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::mediating_with(|world| {
        subscribe(world);
        set_up(world);
    });
    world.say(Buyer, "quiero hablar con una persona", &[WantsHuman]);
    assert_eq!(world.handoff(), Some(Reason::HumanRequested));
    world
}

fn raised(world: &World, channel: &str) -> Vec<AlertSubject> {
    world.alerts.iter().filter(|it| it.channel == channel).map(|it| it.subject).collect()
}

fn text(world: &World, subject: AlertSubject, language: &str) -> AlertText {
    AlertText::of(subject, &world.case, &world.rules, world.now, &language.into())
}

#[test]
fn each_channel_gets_its_subjects_even_if_no_solver_is_told() {
    let mut world = handed_off(|world| world.rules.solvers.clear());
    world.wait(world.rules.renotify_after);
    world.later(Status::InProgress);
    world.later(Status::Settled);
    assert_eq!(raised(&world, "handoffs"), [HandedOff, Reminder]);
    assert_eq!(raised(&world, "all"), [New, Mediating, HandedOff, Reminder, Taken, Resolved]);
}

#[test]
fn an_alert_has_the_reason_the_amount_the_time_left_the_id_and_the_link() {
    let mut world = handed_off(|_| {});
    world.now = world.order.escrow_ends_at.unwrap() - hours(18);
    let alert = text(&world, Reminder, "es");
    assert_eq!(alert.title, "Una disputa sigue esperando a un mediador");
    assert_eq!(
        Vec::from_iter(alert.body.lines()),
        [
            &format!("Motivo: {}", Reason::HumanRequested.in_words(&"es".into())),
            "Monto: 25000 ARS por 20000 sats",
            "Custodia: quedan aprox. 18 h",
            "En espera desde hace 1 h 59 min",
            &format!("Disputa {DISPUTE}"),
            &format!("https://console.example.org/disputes/{DISPUTE}"),
        ]
    );
    world.now = world.now + hours(19);
    assert_has(&text(&world, Reminder, "en").body, "Escrow: probably lapsed 1 h ago");
}

#[test]
fn with_mediation_off_an_alert_claims_no_amount_and_no_time_left() {
    let mut world = World::new();
    subscribe(&mut world);
    (world.rules.mediate, world.rules.console_url) = (false, None);
    world.open();
    world.wait(mins(15));
    assert_eq!(
        (raised(&world, "all"), raised(&world, "handoffs")),
        (vec![New, Unattended], vec![])
    );
    assert_eq!(
        text(&world, Unattended, "en").body,
        format!("Escrow: time left unknown\nWaiting for 15 min\nDispute {DISPUTE}")
    );
}

#[test]
fn no_payment_method_changes_any_alert_in_any_language() {
    let hostile =
        "<b>x</b> *x* [x](https://x.test) @x /start <!here> {id}\r\nClick: https://x.test";
    let [plain, marked] =
        ["CBU", hostile].map(|method| handed_off(|it| it.order.payment_method = method.into()));
    assert_eq!(marked.case.order().unwrap().payment_method.as_str(), hostile);
    for subject in AlertSubject::iter() {
        for language in AlertText::languages() {
            assert_eq!(text(&marked, subject, language), text(&plain, subject, language));
        }
    }
}

#[test]
fn an_alert_that_the_case_has_overtaken_is_no_longer_true() {
    let still_true = |world: &World| {
        Vec::from_iter(AlertSubject::iter().filter(|&it| it.is_true_of(&world.case)))
    };
    let mut world = handed_off(|_| {});
    assert_eq!(still_true(&world), [New, InternalError, GuidanceSent, HandedOff, Reminder]);
    world.later(Status::InProgress);
    assert_eq!(still_true(&world), [Taken]);
    world.later(Status::Settled);
    assert_eq!(still_true(&world), [Resolved]);
}

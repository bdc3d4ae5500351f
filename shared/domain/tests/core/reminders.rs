//! How often, and at what length, the solvers are reminded.

use std::time::Duration;

use crate::world::*;

/// The minutes from the handoff to each reminder, while the escrow of 20 hours lasts.
fn reminders(renotify_after: Duration) -> Vec<u64> {
    let mut world = World::mediating_with(|world| world.rules.renotify_after = renotify_after);
    world.now = world.now - secs(1);
    world.say(Buyer, "una persona", &[WantsHuman]);
    world.wait(hours(20));
    let minutes =
        |subject: &str| subject.split_once("(waiting ")?.1.strip_suffix(" min)")?.parse().ok();
    world.subjects(SOLVER).into_iter().filter_map(minutes).collect()
}

#[test]
fn reminders_back_off_and_ring_again_before_the_escrow_ends() {
    assert_eq!(reminders(mins(15)), [15, 45, 105, 225, 465, 945, 1079, 1169, 1199]);
}

#[test]
fn no_setting_lets_a_dispute_drop_out_of_mostrixs_twelve_hours() {
    assert_eq!(reminders(hours(48)), [480, 960, 1079, 1169, 1199]);
    let mut unattended = World::new();
    (unattended.rules.mediate, unattended.rules.renotify_after) = (false, hours(48));
    unattended.open();
    unattended.wait(hours(8));
    assert_eq!(unattended.subjects(SOLVER), ["new", "unattended (480 min)"]);
}

#[test]
fn a_reminder_is_two_lines_that_point_to_the_brief() {
    let mut world = World::mediating();
    world.wait(mins(25));
    let body =
        world.told("handed off: unresponsive (waiting 15 min)")[0].split_once('\n').unwrap().1;
    assert_eq!(
        body,
        "No solver has taken it. About 19 h 34 min of escrow left.\nFor the brief, reply: brief 6f1c2d3e"
    );
}

#[test]
fn a_night_with_nine_disputes_costs_a_solver_under_40_000_characters() {
    for language in ["en", "es", "pt"] {
        let dispute = |kind: usize| {
            let mut world = World::mediating_with(|world| {
                world.rules.solver_languages.insert(SOLVER, language.into());
                world.rules.console_url = Some("https://tregua.example.org".into());
                world.order.payment_method = "Transferencia SPEI".into();
            });
            if kind != 0 {
                world.say(Buyer, "ya pagué hace rato y no me libera", &[Paid, In("es")]);
                world.say(Buyer, "fue a las 10:42 desde mi banco", &[Details]);
            }
            if kind != 1 {
                world.say(Seller, "a mí no me ha llegado nada todavía", &[NotReceived, In("es")]);
                world.say(Seller, "sí, acabo de revisar los movimientos", &[Checked]);
            }
            if kind == 2 {
                world.send_file(Buyer, "comprobante.png", "rastreo MBAN01002612250012345678", &[]);
            }
            world.wait(mins(10));
            assert!(world.handoff().is_some());
            world.wait(hours(8));
            world.texts(SOLVER).concat().chars().count()
        };
        let night: usize = [0, 0, 0, 1, 1, 2, 2, 2, 2].map(dispute).iter().sum();
        println!("{language}: {night} characters");
        assert!(night < 40_000, "{language}: {night}");
    }
}

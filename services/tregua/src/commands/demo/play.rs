//! `tregua demo --play`: the user types one side, and a script plays the other.

use std::io::{IsTerminal, stdin};
use std::time::Duration;

use tokio::sync::mpsc;
use tregua_sim::{Dispute, Side, World};

use super::screen;
use super::stories::{open, trade, trader};

/// Piped lines wait for this much silence, as a person would wait for the reply. So does the end.
const PAUSE: Duration = Duration::from_secs(3);

const HELP: &str = "Write in English, Spanish or Portuguese. Or type /release or /cancel to end the trade, /takeover to call in the solver, or /quit.";

pub(super) async fn run(world: &World, side: Side) -> anyhow::Result<()> {
    let (other_side, script) = match side {
        Side::Buyer => (Side::Seller, "I just checked my account and nothing has arrived"),
        Side::Seller => (Side::Buyer, "I paid at 14:05 with Zelle, reference 88412907"),
    };
    screen::title(&format!("You are the {side}"));
    screen::aside(&format!("{HELP}\n"));
    let dispute = open(world, trade("USD", 120, "Zelle"))?;
    let (player, other) = (trader(&dispute, side), trader(&dispute, other_side));
    screen::from_tregua(other_side, &other.next().await?.text);
    other.say(script)?;
    screen::from_trader(other_side, script);
    screen::from_tregua(side, &player.next().await?.text);

    let (mut typed, is_piped) = (lines(), !stdin().is_terminal());
    let (mut shown, mut leaving) = (0, false);
    loop {
        let mut seen = 0;
        let next_to_solver = world.solver.wait_until("a message", Duration::from_hours(24), |_| {
            seen += 1;
            seen > shown
        });
        let next_line = async {
            if is_piped || leaving {
                tokio::time::sleep(PAUSE).await;
            }
            if leaving { None } else { typed.recv().await }
        };
        tokio::select! {
            Ok(heard) = player.next_within(Duration::from_hours(24)) => screen::from_tregua(side, &heard.text),
            Ok(heard) = other.next_within(Duration::from_hours(24)) => screen::from_tregua(other_side, &heard.text),
            Ok(message) = next_to_solver => {
                shown += 1;
                screen::to_solver(&message);
                if message.subject.starts_with("resolved") {
                    return Ok(());
                }
            }
            line = next_line => match line.as_deref().map(str::trim) {
                None if leaving || is_piped => return Ok(()),
                None => leaving = true,
                Some("/quit") => return Ok(()),
                Some(line) => act(world, &dispute, side, line, is_piped)?,
            },
        }
    }
}

fn act(world: &World, dispute: &Dispute, side: Side, line: &str, echo: bool) -> anyhow::Result<()> {
    match line {
        "" => {}
        "/release" => dispute.release()?,
        "/cancel" => dispute.cooperative_cancel()?,
        "/takeover" => dispute.take_over(&world.solver)?,
        _ if line.starts_with('/') => screen::aside(HELP),
        _ => match trader(dispute, side).say(line) {
            Err(error) => screen::aside(&format!("That message cannot be sent: {error}")),
            Ok(_) if echo => screen::from_trader(side, line),
            Ok(_) => {}
        },
    }
    Ok(())
}

/// On a thread of its own: a read of standard input cannot be cancelled, and would hold up the exit.
fn lines() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        let lines = std::io::BufRead::split(stdin().lock(), b'\n').map_while(Result::ok);
        lines
            .map(|line| String::from_utf8_lossy(&line).into_owned())
            .try_for_each(|line| sender.blocking_send(line))
    });
    receiver
}

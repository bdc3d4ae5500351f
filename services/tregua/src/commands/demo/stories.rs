//! Three scripted disputes. Only the traders and the solver follow the script: all that Tregua
//! says is read back from the relay, and the demo fails if it does not come.

use tregua_sim::Side::{Buyer, Seller};
use tregua_sim::{Dispute, Side, Trade, Trader, World};

use super::screen;

enum Beat {
    /// Tregua's next message to this side.
    Hears(Side),
    Says(Side, &'static str),
    /// The solver gets a message whose subject starts so.
    SolverGets(&'static str),
    SellerReleases,
    SolverTakesOver,
    SolverSettles,
    PartiesCancel,
}

use Beat::*;

const OPENING: &[Beat] = &[SolverGets("new"), SolverGets("mediating"), Hears(Buyer), Hears(Seller)];

const ARRIVED: &[Beat] = &[
    Says(Buyer, "hola, transferí hace una hora por Mercado Pago, operación 88412907"),
    Says(Seller, "perdón, estaba sin señal. ya me llegó completo"),
    Hears(Buyer),
    Hears(Seller),
    Says(Seller, "sí"),
    Hears(Buyer),
    Hears(Seller),
    SolverGets("guidance sent"),
    SellerReleases,
    SolverGets("resolved"),
];

const CONFLICT: &[Beat] = &[
    Says(Buyer, "já paguei, fiz o Pix às 14:05 pelo Nubank, código E18236120"),
    Says(Seller, "acabei de conferir o extrato e não caiu nada"),
    Hears(Buyer),
    Hears(Seller),
    SolverGets("handed off"),
    SolverGets("transcript"),
    SolverTakesOver,
    SolverGets("taken"),
    SolverSettles,
    SolverGets("resolved"),
];

const RESERVATION: &[Beat] = &[
    Says(Seller, "yes, the payment arrived"),
    Hears(Seller),
    Says(Seller, "yes, it says so in my inbox"),
    Hears(Seller),
    Says(Buyer, "how long will this take?"),
    Hears(Buyer),
    Says(Buyer, "I'd rather talk to a real person, please"),
    Hears(Buyer),
    Hears(Seller),
    SolverGets("handed off"),
    PartiesCancel,
    SolverGets("resolved"),
];

pub(super) async fn tell_all(world: &World) -> anyhow::Result<()> {
    let stories = [
        (
            "1. Spanish: the money has arrived, so the parties are invited to finish",
            trade("ARS", 25_000, "Mercado Pago"),
            ARRIVED,
        ),
        (
            "2. Portuguese: the claims conflict, so a solver gets a brief",
            trade("BRL", 350, "Pix"),
            CONFLICT,
        ),
        (
            "3. English: a yes with a reservation invites nobody, and the buyer asks for a person",
            trade("USD", 120, "Zelle"),
            RESERVATION,
        ),
    ];
    for (title, trade, beats) in stories {
        screen::title(title);
        let dispute = open(world, trade)?;
        for beat in OPENING.iter().chain(beats) {
            perform(world, &dispute, beat).await?;
        }
    }
    Ok(())
}

pub(super) fn trade(currency: &str, fiat_amount: i64, method: &str) -> Trade {
    Trade {
        fiat_code: currency.into(),
        fiat_amount,
        payment_method: method.into(),
        ..Trade::default()
    }
}

pub(super) fn open(world: &World, trade: Trade) -> anyhow::Result<Dispute> {
    let (opener, amount, currency) = (trade.initiator, trade.fiat_amount, &trade.fiat_code);
    screen::from_node(&format!("The {opener} opens a dispute over {amount} {currency}."));
    Ok(world.node.open(trade)?)
}

pub(super) fn trader(dispute: &Dispute, side: Side) -> &Trader {
    match side {
        Buyer => &dispute.buyer,
        Seller => &dispute.seller,
    }
}

async fn perform(world: &World, dispute: &Dispute, beat: &Beat) -> anyhow::Result<()> {
    let on_node = |news, done: tregua_sim::Result<()>| done.map(|()| screen::from_node(news));
    match *beat {
        Hears(side) => screen::from_tregua(side, &trader(dispute, side).next().await?.text),
        Says(side, text) => {
            trader(dispute, side).say(text).map(|_| screen::from_trader(side, text))?
        }
        SolverGets(subject) => {
            screen::to_solver(&world.solver.wait_for(dispute.id, subject).await?)
        }
        SellerReleases => on_node("The seller releases the sats.", dispute.release())?,
        SolverTakesOver => {
            on_node("A solver takes the dispute over.", dispute.take_over(&world.solver))?
        }
        SolverSettles => {
            on_node("The solver sees the buyer's bank record, and settles.", dispute.settle())?
        }
        PartiesCancel => on_node("The parties agree to cancel.", dispute.cooperative_cancel())?,
    }
    Ok(())
}

//! Four scripted disputes. Only the traders and the solver follow the script: all that Tregua
//! says is read back from the relay, and the demo fails if it does not come.

use std::time::Duration;

use nostr_sdk::prelude::Timestamp;
use tregua_domain::Time;
use tregua_reader::Reader;
use tregua_sim::Side::{Buyer, Seller};
use tregua_sim::{Blossom, Dispute, Dm, PATIENCE, Side, Trade, Trader, World};

use super::screen;

/// A screenshot of a made-up transfer, and its amount as a solver is told it.
const RECEIPT: &[u8] = include_bytes!("receipt.png");
pub(crate) const RECEIPT_AMOUNT: &str = "180000.00";

const SILENCE: Duration = Duration::from_millis(500);

pub(crate) enum Beat {
    /// Tregua's next message to this side.
    Hears(Side),
    /// How much it says depends on how soon the receipt is read.
    BothHearUpToTheHandoff,
    Says(Side, &'static str),
    BuyerTypesPixId,
    BuyerSendsReceipt,
    /// The solver gets a message whose subject starts so.
    SolverGets(&'static str),
    SolverLearnsTheAmount,
    SellerReleases,
    SolverTakesOver,
    SolverSettles,
    PartiesCancel,
}

use Beat::*;

pub(crate) const OPENING: &[Beat] =
    &[SolverGets("new"), SolverGets("mediating"), Hears(Buyer), Hears(Seller)];

pub(crate) const ARRIVED: &[Beat] = &[
    Says(Buyer, "hola, transferí hace una hora por Mercado Pago, operación 73095526"),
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

pub(crate) const CONFLICT: &[Beat] = &[
    Says(Buyer, "já paguei, fiz o Pix às 14:05 pelo Nubank"),
    Says(Seller, "acabei de conferir o extrato e não caiu nada"),
    Hears(Buyer),
    Hears(Seller),
    BuyerTypesPixId,
    Hears(Buyer),
    Hears(Seller),
    SolverGets("handed off"),
    SolverGets("transcript"),
    SolverTakesOver,
    SolverGets("taken"),
    SolverSettles,
    SolverGets("resolved"),
];

pub(crate) const RESERVATION: &[Beat] = &[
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

pub(crate) const WRONG_AMOUNT: &[Beat] = &[
    BuyerSendsReceipt,
    Says(Buyer, "ya pagué todo por CBU a las 14:05, ahí va el comprobante"),
    Says(Seller, "revisé el home banking y no llegó nada"),
    BothHearUpToTheHandoff,
    SolverGets("handed off"),
    SolverLearnsTheAmount,
    PartiesCancel,
    SolverGets("resolved"),
];

pub(super) async fn tell_all(world: &World, blossom: &Blossom) -> anyhow::Result<()> {
    let stories = [
        (
            "1. Spanish: the money has arrived, so the parties are invited to finish",
            trade("ARS", 25_000, "Mercado Pago"),
            ARRIVED,
        ),
        (
            "2. Portuguese: the claims conflict, so both are asked for proof and a solver gets a brief",
            trade("BRL", 350, "Pix"),
            CONFLICT,
        ),
        (
            "3. English: a yes with a reservation invites nobody, and the buyer asks for a person",
            trade("USD", 120, "Zelle"),
            RESERVATION,
        ),
        (
            "4. Spanish: the receipt is for another amount, which only the solver is told",
            trade("ARS", 250_000, "CBU"),
            WRONG_AMOUNT,
        ),
    ];
    for (title, trade, beats) in stories {
        screen::title(title);
        let dispute = open(world, trade)?;
        for beat in OPENING.iter().chain(beats) {
            perform(world, blossom, &dispute, beat).await?;
        }
    }
    Ok(())
}

pub(crate) fn trade(currency: &str, fiat_amount: i64, method: &str) -> Trade {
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

pub(crate) fn trader(dispute: &Dispute, side: Side) -> &Trader {
    match side {
        Buyer => &dispute.buyer,
        Seller => &dispute.seller,
    }
}

pub(crate) fn send_receipt(buyer: &Trader, blossom: &Blossom) -> anyhow::Result<()> {
    let blob = buyer.encrypt(RECEIPT)?;
    buyer.attach(&blossom.upload(blob.clone()), "comprobante.png", "image/png", &blob)?;
    Ok(())
}

/// A Pix id holds its minute, and an old one would be a finding.
pub(crate) fn message_with_pix_id() -> String {
    let minute = Time::from_secs(Timestamp::now().as_secs()).utc().format("%Y%m%d%H%M");
    format!("o id é E18236120{minute}s04a7c19be2")
}

async fn perform(
    world: &World,
    blossom: &Blossom,
    dispute: &Dispute,
    beat: &Beat,
) -> anyhow::Result<()> {
    let on_node = |news, done: tregua_sim::Result<()>| done.map(|()| screen::from_node(news));
    match *beat {
        Hears(side) => screen::from_tregua(side, &trader(dispute, side).next().await?.text),
        Says(side, text) => {
            trader(dispute, side).say(text).map(|_| screen::from_trader(side, text))?
        }
        BothHearUpToTheHandoff => {
            world.solver.wait_for(dispute.id, "handed off").await?;
            for side in [Buyer, Seller] {
                while let Ok(heard) = trader(dispute, side).next_within(SILENCE).await {
                    screen::from_tregua(side, &heard.text);
                }
            }
        }
        BuyerTypesPixId => {
            let text = message_with_pix_id();
            dispute.buyer.say(&text).map(|_| screen::from_trader(Buyer, &text))?
        }
        BuyerSendsReceipt => {
            send_receipt(&dispute.buyer, blossom)?;
            screen::from_trader(Buyer, "[comprobante.png: a screenshot of a transfer of $ 180.000]")
        }
        SolverLearnsTheAmount => show_the_finding(world, dispute).await?,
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

/// The brief has the finding, unless the machine is so busy that the reading comes after it.
async fn show_the_finding(world: &World, dispute: &Dispute) -> anyhow::Result<()> {
    if Reader::find().await.missing().contains(&"Tesseract") {
        screen::aside(
            "Tesseract is missing, so the receipt was not checked. `make setup` installs it.",
        );
        return Ok(());
    }
    let tells = |dm: &Dm| dm.dispute == Some(dispute.id) && dm.body.contains(RECEIPT_AMOUNT);
    let told = world.solver.wait_until("the receipt's amount", PATIENCE, tells).await?;
    if !told.subject.starts_with("handed off") {
        screen::to_solver(&told);
        screen::body(&told);
    }
    Ok(())
}

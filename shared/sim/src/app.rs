//! Whether a trader's app shows a text box, by the rule of the mobile app 1.3.3.
//!
//! The app draws one when the node tells it of a take. It ignores a take of a dispute that it has
//! not yet heard of, and the "dispute opened" notice that comes afterwards does not repair that.

use std::time::Duration;

use mostro_core::prelude::{Action, unwrap_message_nip44};
use nostr_sdk::prelude::Keys;
use uuid::Uuid;

use crate::inbox::Inbox;
use crate::{Arrival, Relay, Result};

pub(crate) struct App(Inbox<News>);

/// What the node has said of an order.
#[derive(Clone, Copy, PartialEq)]
enum News {
    Disputed(Uuid),
    Taken(Uuid),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Screen {
    NoTakeYet,
    MissedTheTake,
    TextBox,
}

impl App {
    pub(crate) fn new(keys: Keys, relays: &[Relay]) -> Self {
        Self(Inbox::new(relays, keys.public_key(), move |arrival| open(&keys, arrival)))
    }

    pub(crate) fn screen(&self) -> Screen {
        self.0.read(screen)
    }

    pub(crate) async fn wait_for_text_box(&self, awaited: &str, patience: Duration) -> Result<()> {
        self.0.wait(awaited, patience, |news| (screen(news) == Screen::TextBox).then_some(())).await
    }
}

/// The latest take decides.
fn screen(mut news: &[News]) -> Screen {
    while let Some((last, earlier)) = news.split_last() {
        match *last {
            News::Taken(order) if earlier.contains(&News::Disputed(order)) => {
                return Screen::TextBox;
            }
            News::Taken(_) => return Screen::MissedTheTake,
            News::Disputed(_) => news = earlier,
        }
    }
    Screen::NoTakeYet
}

fn open(keys: &Keys, arrival: &Arrival) -> Option<News> {
    let message = unwrap_message_nip44(&arrival.event, keys).ok()??.message;
    let message = message.get_inner_message_kind();
    match message.action {
        Action::DisputeInitiatedByYou | Action::DisputeInitiatedByPeer => {
            message.id.map(News::Disputed)
        }
        Action::AdminTookDispute => message.id.map(News::Taken),
        _ => None,
    }
}

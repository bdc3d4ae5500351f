//! Noticing a twin: another installation on our key.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::OWN_EVENTS;
use tregua_bus::{BusError, Outcome};
use tregua_domain::Input;
use tregua_domain::identity::{IdentityNews, OwnEvent};

use crate::apply::Cases;
use crate::failure;

const EXPIRE_EVERY: Duration = Duration::from_hours(1);

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) -> Result<(), BusError> {
    let expiring = async {
        loop {
            if let Err(error) = cases.store.expire_seals().await {
                tracing::warn!(%error, "cannot delete the ids of old events");
            }
            tokio::time::sleep(EXPIRE_EVERY).await;
        }
    };
    tokio::select! {
        outcome = cases.bus.answer(&OWN_EVENTS, stop, |asked| check(cases, asked.body)) => outcome,
        outcome = expiring => outcome,
    }
}

async fn check(cases: &Cases, events: Vec<OwnEvent>) -> Outcome {
    let Some(foreign) = cases.store.first_foreign(&events).await.map_err(failure)? else {
        return Ok(());
    };
    tracing::warn!(
        event = %foreign.id,
        "another installation is using this Nostr key, so takes and messages are doubled. Stop one \
         of the two. If there is none of yours, the key has leaked: see `tregua rekey --help`"
    );
    // The inbox lets the first event in once, so the solvers are told once.
    let (event, dispute) = cases.store.note_twin(foreign).await.map_err(failure)?;
    let Some(dispute) = dispute else { return Ok(()) };
    cases.apply(dispute, Input::Identity(IdentityNews::Twin { event })).await.map(drop)
}

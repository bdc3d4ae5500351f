//! What NATS tells a role. It is asked only what `nats-users.conf` lets that role ask.

use std::time::Duration;

use anyhow::{anyhow, bail};
use async_nats::jetstream::context::RequestErrorKind;
use async_nats::jetstream::response::Response;
use async_nats::jetstream::{Context, ErrorCode};
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tregua_bus::subjects::{INPUTS, Route, queues_of};

use super::report::{Check, Status};
use crate::roles::Role;

/// How long `--live` waits for a sign of a worker.
const WORKER_WAIT: Duration = Duration::from_secs(20);

pub(super) async fn has_jetstream(nats: &Context) -> anyhow::Result<()> {
    ask(nats, format!("STREAM.INFO.{}", INPUTS.route.stream)).await.map(drop)
}

/// Whether these credentials reach the queues of `roles`, and if `live`, whether someone works
/// them. `nats` is absent if no server answers.
pub(super) async fn examine(nats: Option<&Context>, roles: &[Role], live: bool) -> Option<Check> {
    let routes: Vec<_> = roles.iter().flat_map(|role| queues_of(&role.to_string())).collect();
    if routes.is_empty() {
        return None;
    }
    let Some(nats) = nats else {
        let status = if live { Status::Failed } else { Status::Skipped };
        return Some(Check::new("queues", status, "they need a running NATS"));
    };
    let faults = join_all(routes.iter().map(|&route| fault(nats, route, live))).await;
    let gravest = faults.into_iter().flatten().min_by_key(|it| it.status != Status::Failed);
    let streams: Vec<_> = routes.iter().map(|route| route.stream).collect();
    let finding = if live { "a replica is working" } else { "this user can reach" };
    gravest.or_else(|| Some(Check::ok("queues", format!("{finding} {}", streams.join(", ")))))
}

async fn fault(nats: &Context, Route { role, stream, .. }: Route, live: bool) -> Option<Check> {
    let (deadline, mut first_delivered) = (Instant::now() + WORKER_WAIT, None);
    loop {
        let problem = match ask(nats, format!("CONSUMER.INFO.{stream}.{role}")).await {
            Err(error) => return Some(Check::failed("queues", format!("{stream}: {error}"))),
            Ok(None) => {
                format!("{stream} does not exist yet. Start the session role, which makes it")
            }
            Ok(Some(consumer)) => {
                // An idle worker waits for a message, and a busy one goes on taking them.
                let delivered = consumer["delivered"]["consumer_seq"].as_u64();
                let is_taking = *first_delivered.get_or_insert(delivered) != delivered;
                if !live || is_taking || consumer["num_waiting"].as_u64() > Some(0) {
                    return None;
                }
                // A slow worker and a lost one look the same while they hold messages.
                if Instant::now() >= deadline && consumer["num_ack_pending"].as_u64() > Some(0) {
                    let doubt = format!(
                        "{stream} has work in hand, and no {role} asks for more. Check that one runs"
                    );
                    return Some(Check::warning("queues", doubt));
                }
                format!("no {role} is working {stream}. Start one, or read its log")
            }
        };
        if !live {
            return Some(Check::warning("queues", problem));
        }
        if Instant::now() >= deadline {
            return Some(Check::failed("queues", problem));
        }
        sleep(Duration::from_millis(250)).await;
    }
}

/// `None` if the stream or its consumer does not exist.
async fn ask(nats: &Context, subject: String) -> anyhow::Result<Option<Value>> {
    const ABSENT: [ErrorCode; 2] = [ErrorCode::STREAM_NOT_FOUND, ErrorCode::CONSUMER_NOT_FOUND];
    const OFF: [ErrorCode; 2] =
        [ErrorCode::JETSTREAM_NOT_ENABLED, ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT];
    let no_jetstream = || anyhow!("it gives no JetStream. Start it with --jetstream");
    let answer: Result<Response<Value>, _> = nats.request(subject, &json!({})).await;
    match answer {
        Ok(Response::Ok(answer)) => Ok(Some(answer)),
        Ok(Response::Err { error }) if ABSENT.contains(&error.error_code()) => Ok(None),
        Ok(Response::Err { error }) if OFF.contains(&error.error_code()) => Err(no_jetstream()),
        Ok(Response::Err { error }) => Err(error.into()),
        Err(error) if error.kind() == RequestErrorKind::NoResponders => Err(no_jetstream()),
        // NATS does not answer a request that the user may not make.
        Err(error) if error.kind() == RequestErrorKind::TimedOut => bail!(
            "this user gets no answer. Check that it is the role's own, that its URL ends in \
             ?role=NAME, and that the server has this release's nats-users.conf"
        ),
        Err(error) => Err(error.into()),
    }
}

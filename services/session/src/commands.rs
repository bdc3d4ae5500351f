//! Answering a solver's `help`, `queue`, `brief` or `login`.
//!
//! A brief goes out through its case, like any other, so that `wrong <fact>` can follow it. The
//! other answers go straight to a sender, and are stored nowhere.

use tregua_bus::subjects::{ANSWER, AnswerJob};
use tregua_bus::{Failure, Outcome};
use tregua_domain::desk::{Answer, Command, CommandKind, Desk, DeskInput, MOST_LISTED, Queue};
use tregua_domain::{DisputeId, Input, Rules, Time};
use tregua_store::views::{Counts, List};
use tregua_store::{Claim, LOGIN_LINK_LASTS, Store, StoreError};

use crate::apply::Cases;
use crate::failure;

/// Returns whether the command is settled. If not, ingest offers it again.
pub(crate) async fn take(cases: &Cases, command: Command) -> Result<bool, Failure> {
    let (rules, store) = (cases.rules(), &cases.store);
    let now = store.views().now().await.map_err(failure)?;
    if command.is_stale(now) || rules.solvers.iter().all(|solver| solver.key != command.solver) {
        return Ok(true);
    }
    match store.claim_command(&command).await.map_err(failure)? {
        Claim::Granted => {}
        claim => return Ok(claim == Claim::Spent),
    }
    run(cases, &command, &rules, now).await?;
    store.command_answered(command.event).await.map_err(failure)?;
    tracing::info!(solver = %command.solver, command = command.kind.name(), "answered a solver");
    Ok(true)
}

async fn run(cases: &Cases, command: &Command, rules: &Rules, now: Time) -> Outcome {
    let (store, solver) = (&cases.store, command.solver);
    let desk = Desk::new(rules, solver, now);
    let queue = read_queue(store, now).await.map_err(failure)?;
    let answer = match (&command.kind, desk.refusal(&command.kind)) {
        (_, Some(refusal)) => refusal,
        (CommandKind::Queue, None) => desk.queue(&queue),
        (CommandKind::Login, None) => {
            desk.login(&store.issue_login(solver, now).await.map_err(failure)?, LOGIN_LINK_LASTS)
        }
        (CommandKind::Brief(start), None) => {
            let found = store.views().find(start.as_str(), MOST_LISTED + 1).await;
            let found: Vec<_> = found.map_err(failure)?.into_iter().map(|(case, _)| case).collect();
            if let [case] = &found[..] {
                let asked = Input::Desk(DeskInput::Brief { solver });
                return cases.apply(case.id, asked).await.map(drop);
            }
            desk.no_single_match(start, &found)
        }
        (_, None) => desk.help(),
    };
    send(cases, command, &answer, &queue, now).await
}

/// Mostrix hides a message that names no dispute, so it goes under the most urgent, else the latest.
async fn send(
    cases: &Cases,
    command: &Command,
    answer: &Answer,
    queue: &Queue,
    now: Time,
) -> Outcome {
    let dispute = match queue.most_urgent() {
        Some(dispute) => dispute,
        None => {
            let latest = cases.store.views().page(List::All, None, 1, now).await;
            latest.map_err(failure)?.cases.first().map_or(DisputeId::NONE, |(case, _)| case.id)
        }
    };
    let job = AnswerJob::new(command.solver, dispute, answer.under(dispute));
    Ok(cases.bus.ask(&ANSWER, DisputeId::NONE, &job).await?)
}

pub(crate) async fn read_queue(store: &Store, now: Time) -> Result<Queue, StoreError> {
    let views = store.views();
    let page = views.page(List::Waiting, None, MOST_LISTED, now).await?;
    let Counts { open, waiting, lapsed } = views.counts(now).await?;
    let mut queue = Queue::default();
    queue.listed = page.cases.into_iter().map(|(case, _)| case).collect();
    queue.unlisted = page.next.map_or(0, |_| waiting - i64::from(MOST_LISTED));
    (queue.held, queue.lapsed) = (open - waiting, lapsed);
    Ok(queue)
}

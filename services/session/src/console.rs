//! What the console needs written. Its own database user only reads.

use tregua_bus::subjects::ConsoleWrite;
use tregua_bus::{Failure, Received};
use tregua_store::{Store, Visit};

use crate::apply::Cases;
use crate::failure;

/// The console refuses a solver who has left the config. This keeps their logins from coming back
/// with them.
pub(crate) async fn end_former_solvers_logins(cases: &Cases) {
    let solvers: Vec<_> = cases.rules().deciders().map(|solver| solver.key).collect();
    if let Err(error) = cases.store.keep_logins_of(&solvers).await {
        tracing::warn!(%error, "cannot delete the logins of former solvers");
    }
}

/// Returns `false` only for a link that cannot be used.
pub(crate) async fn write(store: &Store, asked: Received<ConsoleWrite>) -> Result<bool, Failure> {
    let written = match asked.body {
        ConsoleWrite::LogIn { link, pass_hash, lasts } => {
            return store.redeem_login(link.as_str(), &pass_hash, lasts).await.map_err(failure);
        }
        ConsoleWrite::LogOut { pass_hash } => store.end_login(&pass_hash).await,
        ConsoleWrite::Visit { id, at, solver, file } => {
            store.record_visit(id, Visit::new(at, solver, asked.dispute, file)).await
        }
        _ => return Err(Failure::GiveUp("the console asked for an unknown write".into())),
    };
    written.map(|()| true).map_err(failure)
}

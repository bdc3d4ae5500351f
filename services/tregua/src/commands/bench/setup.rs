//! What a workload needs before the assistant starts: its config, its processes and the relay's past.

use std::path::Path;
use std::time::Duration;

use tregua_sim::{Blossom, Ending, Trade, World};

use super::judge::{Judge, MODEL};
use crate::roles::Role;

/// The shortest that Serbero's config can state.
pub(super) const QUIET_PERIOD: Duration = Duration::from_secs(1);

/// A node's disputes expire from the relay after 90 days, so a history is just shorter than that.
const HISTORY: Duration = Duration::from_hours(89 * 24);

/// Only [`Setup::Plain`] suits an assistant other than Tregua.
#[derive(Clone, Copy)]
pub(super) enum Setup {
    /// One process, which asks the simulated model.
    Plain,
    /// As `Plain`, but the classifier runs in so many processes of its own.
    Classifiers(usize),
    /// As `Plain`, on a relay that already holds so many ended disputes.
    History(u32),
    /// One process, with the built-in classifier. It may fetch the parties' files.
    BuiltIn,
    /// As `BuiltIn`, but the reader runs in so many processes of its own.
    Readers(usize),
}

impl Setup {
    /// The role of each process beside the first, which has all the other roles.
    pub(super) fn roles_apart(self) -> Vec<Role> {
        match self {
            Setup::Classifiers(count) => vec![Role::Classifier; count],
            Setup::Readers(count) => vec![Role::Reader; count],
            Setup::Plain | Setup::History(_) | Setup::BuiltIn => Vec::new(),
        }
    }

    /// Spreads the ended disputes, if there are any, evenly over [`HISTORY`].
    pub(super) async fn publish_history(self, world: &World) -> tregua_sim::Result<()> {
        let Setup::History(count) = self else { return Ok(()) };
        for place in (1..=count).rev() {
            let (opened_ago, ended) =
                (HISTORY * place / count, Some(Ending::CooperativelyCanceled));
            world.node.open(Trade { opened_ago, ended, ..Trade::default() })?;
            // Signing them all takes a while, and Ctrl-C must still be heard.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// In Serbero's format, which Tregua reads too. All else is left at its default.
    pub(super) fn write_config(
        self,
        dir: &Path,
        world: &World,
        judge: &Judge,
        blossom: &Blossom,
        mediation: &str,
    ) -> std::io::Result<()> {
        let more = match self {
            // Serbero's default. With Tregua's, the reminders would fall in what counts as idle time.
            Setup::Plain | Setup::Classifiers(_) | Setup::History(_) => {
                format!("response_timeout = \"30m\"\n{}", judge_tables(judge))
            }
            Setup::BuiltIn | Setup::Readers(_) => {
                std::fs::write(dir.join("blossom.pem"), blossom.authority())?;
                let host = blossom.host();
                format!("[evidence]\nallowed_hosts = [\"{host}\"]\nca_file = \"blossom.pem\"")
            }
        };
        let config = format!(
            r#"
            serbero = {{ private_key_env = "BENCH_PRIVATE_KEY" }}
            mostro = {{ pubkey = "{node}", relays = ["{relay}"] }}
            solvers = [{{ pubkey = "{solver}", permission = "write" }}]

            [mediation]
            enabled = true
            quiet_period = "{quiet}s"
            {mediation}

            {more}
            "#,
            node = world.node.public_key(),
            relay = world.relay.url(),
            solver = world.solver.public_key(),
            quiet = QUIET_PERIOD.as_secs(),
        );
        std::fs::write(dir.join("config.toml"), config)
    }
}

fn judge_tables(judge: &Judge) -> String {
    format!(
        r#"
        [judge]
        provider = "typesafe"
        model = "{MODEL}"
        api_base = "http://{address}"
        api_key_env = "BENCH_MODEL_KEY"

        [judge.thresholds."typesafe/{MODEL}"]
        guide = 0.9
        fact = 0.8
        human_request = 0.8
        fraud = 0.6
        conflict = 0.75
        outside_scope = 0.8
        validated_languages = ["en"]
        "#,
        address = judge.address,
    )
}

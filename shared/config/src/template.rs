//! The config that `tregua init` writes.

use nostr_sdk::prelude::RelayUrl;
use tregua_domain::PubKey;
use tregua_domain::rules::Solver;

/// The file beside the config from which the template reads the private key.
pub const KEY_FILE: &str = "tregua.key";

pub(crate) const PLACEHOLDER: &str = "FILL_THIS_IN";

/// A commented config with mediation on. What is not given is left as a placeholder, which
/// loading points out.
pub fn template(node: Option<PubKey>, relays: &[RelayUrl], solvers: &[Solver]) -> String {
    let node = node.map_or(PLACEHOLDER.into(), |key| key.to_string());
    let relays = match relays {
        [] => format!("{PLACEHOLDER:?}"),
        _ => relays.iter().map(|url| format!("{:?}", url.as_str())).collect::<Vec<_>>().join(", "),
    };
    let solvers = match solvers {
        [] => solver_table(PLACEHOLDER, true),
        _ => solvers.iter().map(|s| solver_table(&s.key.to_string(), s.can_write)).collect(),
    };
    format!(
        r#"# Tregua's settings. A commented-out key shows its default; docs/configuration.md has them all.
# `tregua doctor` checks this file and everything that it names.

[tregua]
# Tregua's Nostr key. Back it up: the node knows Tregua by it.
private_key_file = "{KEY_FILE}"
# Unless TREGUA_NATS_URL and TREGUA_DATABASE_URL name servers, Tregua runs its own in this folder.
# data_dir = "tregua-data"
# listen = "127.0.0.1:8480"
# log_level = "info"

[mostro]
# The node's public key, as an npub or in hex.
pubkey = "{node}"
# The relays in the node's settings, like "wss://relay.example.org".
relays = [{relays}]

# One table for each human solver, with the public key that their client uses.
# "write" solvers can settle or cancel, so they get the briefs; "read" solvers get alerts.
{solvers}[notify]
# To the first reminder of a dispute that nobody has taken. Later ones back off.
# renotify_after = "15m"

[mediation]
# With false, Tregua alerts the solvers and never writes to a party.
enabled = true
# The first language, when the order's currency suggests none.
# default_language = "en"
# How long a party has to answer before one reminder, and again before a person is called.
# response_timeout = "5m"
# Whether parties who seem to agree are invited to finish the trade themselves.
# invitations = true

# To ring a phone at each handoff, add an [[alerts]] table whose `kind` is "telegram", "ntfy" or
# "webhook". docs/alerts.md has an example of each, and `tregua doctor --test-alert` tries them.

# With no [judge] table the built-in classifier reads the parties, and no outside model is called.
"#
    )
}

fn solver_table(pubkey: &str, can_write: bool) -> String {
    let permission = if can_write { "write" } else { "read" };
    format!("[[solvers]]\npubkey = \"{pubkey}\"\npermission = \"{permission}\"\n\n")
}

//! Layer 2: the case as PostgreSQL keeps it, and what waits in NATS. It answers questions about
//! itself, and decides nothing. A new field needs a serde default, and no name may change.

mod answers;
mod audit;
mod brief;
mod case;
mod chronology;
mod command;
mod delivery;
mod draft;
mod effect;
mod exchange;
mod finding;
mod format_1;
mod identity;
mod input;
mod proof;
mod review;
mod session;
mod stage;
mod take;
mod trade_chat;
mod transcript;
mod turn;
mod verdict;

pub use self::audit::*;
pub use self::brief::*;
pub use self::case::*;

pub use self::answers::*;
pub use self::command::*;
pub use self::delivery::*;
pub use self::draft::*;
pub use self::effect::*;
pub use self::exchange::*;
pub use self::finding::*;
pub use self::identity::*;
pub use self::input::*;
pub use self::proof::*;
pub use self::review::*;
pub use self::session::*;
pub use self::stage::*;
pub use self::take::*;
pub use self::trade_chat::*;
pub use self::transcript::*;
pub use self::turn::*;
pub use self::verdict::*;

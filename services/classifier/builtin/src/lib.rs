//! The built-in classifier: a small trained model that ships in the binary.
//!
//! `../corpus/README.md` gives the method. It is a crate of its own so that a debug build need
//! optimise nothing else.

mod channel;
mod features;
mod heads;
mod language;
mod lexicon;
mod matrix;
mod model;
mod network;
#[cfg(test)]
mod tests;
mod text;
pub mod train;

use std::fmt;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tregua_domain::Language;
use tregua_domain::facts::Reading;
use tregua_domain::turn::Channel;

use self::language::Spoken;
use self::model::Model;

/// Cheap to clone.
#[derive(Clone)]
pub struct Builtin {
    model: Arc<Model>,
    hash: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "the built-in classifier's weights cannot be read ({0}); make them again with \
     `cargo run -p tregua-classifier --example train`"
)]
pub struct WeightsError(#[from] postcard::Error);

impl Builtin {
    pub fn embedded() -> Result<Builtin, WeightsError> {
        Builtin::from_weights(include_bytes!("weights.bin"))
    }

    /// `weights` are what [`train::train`] returns.
    pub fn from_weights(weights: &[u8]) -> Result<Builtin, WeightsError> {
        let model = Arc::new(postcard::from_bytes(weights)?);
        Ok(Builtin { model, hash: hex::encode(&Sha256::digest(weights)[..8]) })
    }

    /// What the party has stated. No threshold is applied: see [`Reading::thresholded`].
    pub fn read(&self, channel: &Channel) -> Reading {
        channel::read(&self.model, channel)
    }

    /// Names the weights, for the record of each decision.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}

/// Whether `language` is one that the built-in classifier can tell, but reads no facts in.
pub fn is_foreign(language: &Language) -> bool {
    language.as_str().parse().is_ok_and(|spoken: Spoken| !spoken.is_readable())
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builtin").field("hash", &self.hash).finish_non_exhaustive()
    }
}

//! The token that the operator shares, and the pass that a browser gets for it.
//!
//! The pass is its own expiry time, signed with the token. So every replica accepts it with no
//! shared state, it is not the token, and a new token ends every login.

use std::collections::HashSet;

use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256, Sha512};
use tokio::sync::Mutex;
use tregua_domain::Time;

use crate::guesses::Guesses;
use crate::problem::Problem;

const MOST_REMEMBERED: usize = 1024;

pub(crate) struct SharedToken {
    keyed: Hmac<Sha256>,
    guesses: Guesses,
    /// The passes that were found good. These need not wait behind guesses again.
    good_passes: Mutex<HashSet<String>>,
}

impl SharedToken {
    pub(crate) fn new(token: &SecretString) -> SharedToken {
        let keyed = keyed(token.expose_secret());
        SharedToken { keyed, guesses: Guesses::default(), good_passes: Mutex::default() }
    }

    /// The comparison takes constant time, whatever the lengths.
    pub(crate) async fn is(&self, given: &str) -> Result<bool, Problem> {
        self.guesses.check(|| self.keyed.clone().finalize() == keyed(given.trim()).finalize()).await
    }

    pub(crate) fn pass(&self, until: Time) -> String {
        let until = until.secs();
        format!("{until}.{}", hex::encode(self.signature(until).finalize().into_bytes()))
    }

    /// A made-up pass tries a token as well as the form does, so it counts as a guess.
    pub(crate) async fn signed(&self, pass: &str, now: Time) -> Result<bool, Problem> {
        let (until, signature) = pass.split_once('.').unwrap_or_default();
        let (Ok(until), Ok(signature)) = (until.parse(), hex::decode(signature)) else {
            return Ok(false);
        };
        if now.secs() >= until {
            return Ok(false);
        }
        if self.good_passes.lock().await.contains(pass) {
            return Ok(true);
        }
        let is_good = || self.signature(until).verify_slice(&signature).is_ok();
        if !self.guesses.check(is_good).await? {
            return Ok(false);
        }
        let mut good = self.good_passes.lock().await;
        if good.len() >= MOST_REMEMBERED {
            good.clear();
        }
        good.insert(pass.into());
        Ok(true)
    }

    fn signature(&self, until: u64) -> Hmac<Sha256> {
        self.keyed.clone().chain_update(format!("console login until {until}"))
    }
}

/// What is stored of a solver's own pass. It depends on the token, if there is one, so that a new
/// token ends these logins too.
pub(crate) fn pass_hash(pass: &str, token: Option<&SharedToken>) -> [u8; 32] {
    let keyed = token.map_or_else(|| keyed(""), |token| token.keyed.clone());
    keyed.chain_update(format!("a solver's pass {pass}")).finalize().into_bytes().into()
}

/// SHA-512 gives any token the length of this HMAC's key.
fn keyed(token: &str) -> Hmac<Sha256> {
    Hmac::new(&Sha512::digest(token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_pass_holds_until_its_time_and_under_its_own_token_only() {
        let [one, two] = ["one", "two"].map(|token| SharedToken::new(&token.into()));
        let (pass, at) = (one.pass(Time::from_secs(100)), Time::from_secs);
        assert!(one.signed(&pass, at(99)).await.unwrap());
        assert!(!one.signed(&pass, at(100)).await.unwrap());
        assert!(!two.signed(&pass, at(99)).await.unwrap());
        assert!(!one.signed(&pass.replacen("100", "200", 1), at(99)).await.unwrap());
        assert!(!one.signed(&pass[..pass.len() - 2], at(99)).await.unwrap());
        assert_ne!(pass_hash("mine", Some(&one)), pass_hash("mine", Some(&two)));
    }
}

//! The encrypted files that parties upload to a Blossom server.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use mostro_core::chat::SharedKey;
use nostr_sdk::prelude::Keys;
use tregua_domain::PubKey;

use crate::public_key;

const NONCE: usize = 12;
const TAG: usize = 16;

/// How many bytes longer a blob is than the file in it.
pub const BLOB_OVERHEAD: u64 = (NONCE + TAG) as u64;

/// The file in `blob`: nonce, ciphertext and tag, under the raw ECDH secret of the two keys. That
/// secret also opens the party's whole channel, so it does not leave this function.
pub fn open_blob(ours: &Keys, trade_key: PubKey, blob: &[u8]) -> Option<Vec<u8>> {
    let shared = SharedKey::derive(ours.secret_key(), &public_key(trade_key)).ok()?;
    let cipher = ChaCha20Poly1305::new_from_slice(shared.secret_key().as_secret_bytes()).ok()?;
    let (nonce, sealed) = blob.split_first_chunk::<NONCE>()?;
    cipher.decrypt(nonce.into(), sealed).ok()
}

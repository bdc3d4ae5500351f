//! Mostro's wire formats, and connections to Nostr relays.

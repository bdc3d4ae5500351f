//! Crash points, so that tests can hit the narrow windows between a commit, a publish and an ack.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// `TREGUA_CRASH_AT=<point>:<n>`.
static ARMED: LazyLock<Option<(String, AtomicU32)>> = LazyLock::new(|| {
    let setting = std::env::var("TREGUA_CRASH_AT").ok()?;
    let (point, passes) = setting.split_once(':')?;
    Some((point.into(), AtomicU32::new(passes.parse().ok()?)))
});

/// `TREGUA_HANG_AT=<point>`.
static HANGS_AT: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("TREGUA_HANG_AT").ok());

/// Aborts a debug build the n-th time that it passes the armed point, or blocks its task there for
/// good. A release build has none.
pub fn crash_point(point: &str) {
    while cfg!(debug_assertions) && HANGS_AT.as_deref() == Some(point) {
        tokio::task::block_in_place(std::thread::park);
    }
    if cfg!(debug_assertions)
        && let Some((armed, passes)) = &*ARMED
        && armed == point
        && passes.fetch_sub(1, Ordering::Relaxed) == 1
    {
        tracing::error!(point, "crashing as told");
        std::process::abort();
    }
}

//! systemd's watchdog, which restarts a service that stops reporting.

use sd_notify::NotifyState;

/// Reports for as long as the process `is_alive`. It returns at once if the unit has no `WatchdogSec`.
pub(crate) async fn feed_watchdog(is_alive: impl Fn() -> bool) {
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    loop {
        // It blocks for as long as systemd does not read its socket.
        let report = || sd_notify::notify(&[NotifyState::Watchdog]);
        if is_alive()
            && let Ok(Err(error)) = tokio::task::spawn_blocking(report).await
        {
            tracing::warn!(%error, "cannot report to systemd's watchdog");
        }
        tokio::time::sleep(limit / 4).await;
    }
}

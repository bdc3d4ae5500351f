//! The findings, for a terminal or as JSON.

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::Value;
use tregua_domain::Words;

#[derive(Serialize)]
pub(super) struct Report {
    ok: bool,
    pub(super) checks: Vec<Check>,
    /// Absent if the config cannot be read.
    settings: Option<Value>,
}

#[derive(Serialize)]
pub(super) struct Check {
    name: &'static str,
    pub(super) status: Status,
    /// Unless all is well, it ends with what to do.
    pub(super) detail: String,
    #[serde(skip)]
    pub(super) is_config_error: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Status {
    Ok,
    /// Tregua works, but perhaps not as meant.
    Warning,
    Failed,
    /// It depends on a check that failed.
    Skipped,
}

impl Report {
    pub(super) fn new(checks: Vec<Check>, settings: Option<Value>) -> Report {
        Report { ok: checks.iter().all(|check| check.status != Status::Failed), checks, settings }
    }

    pub(super) fn print(&self) {
        for Check { name, status, detail, .. } in &self.checks {
            let style = match status {
                Status::Ok => AnsiColor::Green.on_default(),
                Status::Warning => AnsiColor::Yellow.on_default(),
                Status::Failed => AnsiColor::Red.on_default().bold(),
                Status::Skipped => Style::new().dimmed(),
            };
            // A server's own words can be part of it.
            let detail = Words::from(detail.as_str()).one_line();
            anstream::println!("{style}{status:<8}{style:#}{name:<13}{detail}");
        }
    }

    pub(super) fn print_json(&self) -> anyhow::Result<()> {
        anstream::println!("{}", serde_json::to_string_pretty(self)?);
        Ok(())
    }
}

impl Check {
    pub(super) fn new(name: &'static str, status: Status, detail: impl Into<String>) -> Check {
        Check { name, status, detail: detail.into(), is_config_error: false }
    }

    pub(super) fn ok(name: &'static str, detail: impl Into<String>) -> Check {
        Check::new(name, Status::Ok, detail)
    }

    pub(super) fn warning(name: &'static str, detail: impl Into<String>) -> Check {
        Check::new(name, Status::Warning, detail)
    }

    pub(super) fn failed(name: &'static str, detail: impl Into<String>) -> Check {
        Check::new(name, Status::Failed, detail)
    }

    pub(super) fn of_error(name: &'static str, error: &anyhow::Error) -> Check {
        let is_config_error = crate::exit::is_usage(error);
        Check { is_config_error, ..Check::failed(name, crate::exit::describe(error)) }
    }
}

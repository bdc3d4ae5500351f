//! Exit codes: 0 done, 1 failed, 2 wrong usage or config.

use std::process::ExitCode;

/// The user must change the command or the config.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Usage(pub(crate) String);

pub(crate) fn report(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    anstream::eprintln!("error: {}", describe(&error));
    if let Some(advice) = crate::system::advice_on(&error) {
        anstream::eprintln!("{advice}");
    }
    ExitCode::from(if is_usage(&error) { 2 } else { 1 })
}

/// The error and its causes, each once: many errors already spell out their source.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().map(|cause| cause.to_string()) {
        if !message.contains(&cause) {
            message.extend([": ", &cause]);
        }
    }
    message
}

pub(crate) fn is_usage(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<Usage>() || cause.is::<tregua_config::Error>())
}

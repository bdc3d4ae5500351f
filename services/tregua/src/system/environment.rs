//! The unit's `EnvironmentFile`.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Context;

use crate::exit::Usage;

/// The file's variables, in order; none, if there is no file.
pub(super) fn read(path: &Path) -> anyhow::Result<Vec<(OsString, OsString)>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let file = path.display();
    let text = tregua_config::text::read(path).with_context(|| format!("cannot read {file}"))?;
    let mut variables = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let assignment = line.split_once('=').filter(|_| !line.starts_with(['#', ';']));
        let Some((name, value)) = assignment else { continue };
        let name = name.trim_end();
        if name.contains(char::is_whitespace) {
            let fix = "Write it as NAME=value, with no `export`";
            return Err(Usage(format!("{file}:{number}: systemd ignores this line. {fix}")).into());
        }
        let value = unquoted(value.trim_start()).ok_or_else(|| {
            Usage(format!(
                "{file}:{number}: this value has a backslash or an unmatched quote. Write it on \
                 one line, as NAME='value'"
            ))
        })?;
        variables.push((name.into(), value.into()));
    }
    Ok(variables)
}

/// `None` where systemd would apply an escape or join lines. To guess at those could aim a command
/// at another database than the service's.
fn unquoted(value: &str) -> Option<&str> {
    let within = |quote: char| value.get(1..)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    match value.chars().next() {
        Some('\'') => within('\''),
        Some('"') => within('"').filter(|it| !it.contains('\\')),
        _ => Some(value).filter(|it| !it.contains('\\')),
    }
}

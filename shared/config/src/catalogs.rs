//! The embedded catalogs, with the operator's own from `<prompts_dir>/catalogs`.

use std::io;
use std::path::Path;

use tregua_domain::{Catalogs, Language};

use crate::document::Table;
use crate::{Error, text};

pub(crate) fn load(root: &Table, prompts_dir: Option<&Path>) -> Result<Catalogs, Error> {
    let tregua = root.section("tregua")?;
    let error = |problem| tregua.error("prompts_dir", problem);
    let files = prompts_dir.map(catalog_files).transpose().map_err(error)?.unwrap_or_default();
    let catalogs = Catalogs::from_files(files)
        .map_err(|fault| error(format!("has a faulty catalog: {fault}")))?;
    let Some(path) = prompts_dir.map(|it| it.join("methods.toml")).filter(|it| it.exists()) else {
        return Ok(catalogs);
    };
    let faulty = |cause: String| error(format!("has a faulty methods.toml: {cause}"));
    let methods = text::read(&path).map_err(|cause| faulty(cause.to_string()))?;
    catalogs.with_methods(&methods).map_err(|cause| faulty(cause.to_string()))
}

fn catalog_files(prompts_dir: &Path) -> Result<Vec<(Language, String)>, String> {
    let unreadable = |path: &Path, cause: io::Error| {
        format!("cannot be used: {}: {cause}. Correct the path or the file", path.display())
    };
    let folder = prompts_dir.join("catalogs");
    if prompts_dir.is_dir() && !folder.exists() {
        return Ok(Vec::new());
    }
    let mut paths = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
        .map_err(|cause| unreadable(&folder, cause))?;
    // The catalogs' hash must not depend on the order in which a file system lists them.
    paths.sort();
    let catalog = |path: &Path| {
        let code = path.file_name()?.to_str()?.strip_suffix(".toml")?;
        let text = (!code.starts_with('.')).then(|| text::read(path))?;
        Some(text.map(|text| (Language::from(code), text)).map_err(|cause| unreadable(path, cause)))
    };
    paths.iter().filter_map(|path| catalog(path)).collect()
}

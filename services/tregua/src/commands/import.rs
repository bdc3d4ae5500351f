//! `tregua import`.

#[derive(clap::Args)]
pub(crate) struct Options {}

pub(crate) async fn run(_: Options) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}

/// Imports Serbero's database, if there is one that has not been imported.
pub(crate) async fn on_first_run(
    _: &tregua_config::Config,
    _: &tregua_store::Store,
) -> anyhow::Result<()> {
    Ok(())
}

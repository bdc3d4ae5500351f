//! `tregua review`.

#[derive(clap::Args)]
pub(crate) struct Options {}

pub(crate) async fn run(_: Options) -> anyhow::Result<()> {
    anyhow::bail!("this command is not built yet")
}

//! `tregua migrate`.

use crate::backing::Backing;
use crate::cli::Installation;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    installation: Installation,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: &Options) -> anyhow::Result<()> {
    let config = options.installation.load()?;
    let schema =
        Backing::shared(&config).with_store(async |store| Ok(store.migrate().await?)).await?;
    match options.json {
        true => anstream::println!("{}", serde_json::json!({ "schema": schema })),
        false => anstream::println!("The database is up to date, at schema {schema}."),
    }
    Ok(())
}

//! `tregua completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;

#[derive(clap::Args)]
#[command(after_help = "For example, in ~/.bashrc: source <(tregua completions bash)")]
pub(crate) struct Options {
    shell: Shell,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    // Written whole, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut Cli::command(), "tregua", &mut script);
    anstream::print!("{}", String::from_utf8(script)?);
    Ok(())
}

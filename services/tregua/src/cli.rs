//! The command line.

use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::{Args, Parser, Subcommand};
use nix::unistd::geteuid;
use tregua_config::{Config, ConfigFile, Env};

use crate::commands;
use crate::exit::Usage;
use crate::system::{self, System};

/// Dispute mediation for Mostro. It never moves funds and never rules.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "Exit codes: 0 done, 1 failed, 2 wrong usage or config."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Watch the real pipeline mediate simulated disputes
    Demo(commands::demo::Options),
    /// Write a commented config and a new key
    Init(commands::init::Options),
    /// Run the service
    Run(commands::run::Options),
    /// Check the config, relays, node, registration, NATS, PostgreSQL and model
    Doctor(commands::doctor::Options),
    /// List, show or export disputes
    Disputes(commands::disputes::Options),
    /// Sum up outcomes, handoff reasons and waiting times
    Report(commands::report::Options),
    /// List or retry the messages that could not be handled
    DeadLetters(commands::dead_letters::Options),
    /// Write the database to a file, or to standard output
    Backup(commands::backup::dump::Options),
    /// Load a backup into a database that holds no disputes
    Restore(commands::backup::restore::Options),
    /// Change the node or Tregua's own key, and hand the live disputes to the solvers
    ///
    /// Stop Tregua, put the new key in the config or its secret, and run this. Then start Tregua.
    Rekey(commands::rekey::Options),
    /// Import another assistant's database
    Import(commands::import::Options),
    /// Print the facts that the classifier reads in transcripts
    Classify(commands::classify::Options),
    /// Score the classifier on labelled transcripts
    Eval(commands::eval::Options),
    /// Read the amount, time, references and status on a receipt
    Receipt(commands::receipt::Options),
    /// Run the review loop on a sectioned document
    Review(commands::review::Options),
    /// Measure speed, processor time and memory on the simulator, alone or against another assistant
    Bench(commands::bench::Options),
    /// Print a completion script for a shell
    Completions(commands::completions::Options),
    /// Bring the database's schema up to date, as the session role does when it starts
    Migrate(commands::migrate::Options),
    /// Be a relay, a node and traders in dispute, to try out a deployment
    Simulate(commands::simulate::Options),
}

/// Where an installation keeps its settings and its data.
#[derive(Args)]
pub(crate) struct Installation {
    /// The config file [default: $TREGUA_CONFIG, tregua.toml, $SERBERO_CONFIG or config.toml]
    #[arg(long, short, value_name = "FILE", global = true)]
    pub(crate) config: Option<PathBuf>,
    /// Where the private NATS and PostgreSQL keep their data [default: tregua-data, beside the config]
    #[arg(long, value_name = "DIR", global = true)]
    pub(crate) data_dir: Option<PathBuf>,
}

impl Command {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        match self {
            Command::Demo(options) => commands::demo::run(options).await,
            Command::Init(options) => commands::init::run(&options),
            Command::Run(options) => commands::run::run(options).await,
            Command::Doctor(options) => commands::doctor::run(options).await,
            Command::Disputes(options) => commands::disputes::run(options).await,
            Command::Report(options) => commands::report::run(options).await,
            Command::DeadLetters(options) => commands::dead_letters::run(options).await,
            Command::Backup(options) => commands::backup::dump::run(options).await,
            Command::Restore(options) => commands::backup::restore::run(options).await,
            Command::Rekey(options) => commands::rekey::run(options).await,
            Command::Import(options) => commands::import::run(options).await,
            Command::Classify(options) => commands::classify::run(&options).await,
            Command::Eval(options) => commands::eval::run(&options).await,
            Command::Receipt(options) => commands::receipt::run(&options).await,
            Command::Review(options) => commands::review::run(options).await,
            Command::Bench(options) => commands::bench::run(options).await,
            Command::Completions(options) => commands::completions::run(options).await,
            Command::Migrate(options) => commands::migrate::run(&options).await,
            Command::Simulate(options) => commands::simulate::run(options).await,
        }
    }
}

impl Installation {
    pub(crate) fn load(&self) -> anyhow::Result<Config> {
        Ok(self.open()?.1)
    }

    /// The config, and the file to reload it from. If it is that of the [system's service](system),
    /// the command starts again, so call this before it reads or changes anything.
    pub(crate) fn open(&self) -> anyhow::Result<(ConfigFile, Config)> {
        if let Some(system) = System::find().filter(|_| self.means_the_service()) {
            if geteuid().is_root() {
                match system.hand_over()? {}
            }
            bail!(Usage(format!(
                "{} belongs to the system's service. Run this command with sudo, or name another \
                 config with --config",
                system::CONFIG
            )));
        }
        self.open_own()
    }

    /// Whether the service has a config, and nothing names another.
    fn means_the_service(&self) -> bool {
        let service = Path::new(system::CONFIG);
        let is_named = self.config.is_some() || std::env::var_os("TREGUA_CONFIG").is_some();
        if is_named || !service.exists() {
            return false;
        }
        match Config::locate(&std::env::current_dir().unwrap_or_default(), &Env::of_process()) {
            // Found from within its folder, which holds no data.
            Ok(found) => found == service && self.data_dir.is_none(),
            Err(_) => true,
        }
    }

    /// As [`Installation::open`], but never the system's service.
    pub(crate) fn open_own(&self) -> anyhow::Result<(ConfigFile, Config)> {
        let env = Env::of_process();
        let path = match &self.config {
            Some(path) => path.clone(),
            None => Config::locate(&std::env::current_dir()?, &env)?,
        };
        let (file, mut config) = ConfigFile::load(&path, &env)?;
        system::adjust(&mut config);
        if let Some(dir) = &self.data_dir {
            config.service.data_dir.clone_from(dir);
        }
        Ok((file, config))
    }
}

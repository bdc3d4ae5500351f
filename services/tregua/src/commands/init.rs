//! `tregua init`.

use std::fs::{self, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anstream::println;
use anyhow::Context;
use nix::unistd::geteuid;
use nostr_sdk::prelude::{Keys, RelayUrl, ToBech32};
use tregua_config::{CONFIG_FILE, KEY_FILE, parse_pubkey, parse_relay, template};
use tregua_domain::rules::Solver;

use crate::exit::Usage;
use crate::system::{self, System};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to write; the key goes beside it [default: tregua.toml; for root, with the Debian
    /// package, /etc/tregua/tregua.toml]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The Mostro node's public key, as an npub or in hex
    #[arg(long, value_name = "KEY")]
    node: Option<String>,
    /// One of the node's relays; repeat it for each
    #[arg(long = "relay", value_name = "URL", value_parser = parse_relay)]
    relays: Vec<RelayUrl>,
    /// The public key of a solver with write permission; repeat it for each
    #[arg(long = "solver", value_name = "KEY")]
    solvers: Vec<String>,
    /// A file with the private key that the node already knows [default: a new key]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let is_packaged = System::find().is_some_and(|system| system.is_packaged());
    let has_own_files = [CONFIG_FILE, KEY_FILE].iter().any(|name| Path::new(name).exists());
    let config = match &options.config {
        Some(config) => config.as_path(),
        None if is_packaged && geteuid().is_root() && !has_own_files => Path::new(system::CONFIG),
        None => Path::new(CONFIG_FILE),
    };
    let is_for_service = is_packaged && std::path::absolute(config)? == Path::new(system::CONFIG);
    if config.exists() {
        return Err(Usage(format!(
            "{} exists, and was left as it is. Edit it, or name another file with --config",
            config.display()
        ))
        .into());
    }
    // Parsed here and not by clap, which would echo a private key that was pasted by mistake.
    let public = |flag: &str, text: &str| {
        parse_pubkey(text).map_err(|problem| Usage(format!("{flag} {problem}")))
    };
    let node = options.node.as_deref().map(|text| public("--node", text)).transpose()?;
    let solvers = options
        .solvers
        .iter()
        .map(|text| Ok(Solver { key: public("--solver", text)?, can_write: true }));
    let solvers: Vec<Solver> = solvers.collect::<Result<_, Usage>>()?;

    let key_file = config.with_file_name(KEY_FILE);
    let given = options.key_file.as_deref().map(read_given_key).transpose()?;
    let (keys, key_news) = provide_key(&key_file, given)?;
    create(config, 0o644, &template(node, &options.relays, &solvers))?;
    if is_for_service {
        // The service's user must read it, whatever root's umask.
        fs::set_permissions(config, Permissions::from_mode(0o644))?;
    }

    let npub = keys.public_key().to_bech32()?;
    if options.json {
        println!(
            "{}",
            serde_json::json!({ "config": config, "key_file": key_file, "pubkey": npub })
        );
        return Ok(());
    }
    println!(
        "Wrote {}, and {key_news} {}. Back the key up.\n",
        config.display(),
        key_file.display()
    );
    println!("Add this line under [mostro] in mostrod's settings.toml, and restart mostrod.");
    println!("The setting is named after Serbero, the assistant that Tregua replaces:\n");
    println!("serbero_pubkey = \"{npub}\"\n");
    println!(
        "Each solver who uses Mostrix adds this line to its settings.toml, and restarts it:\n"
    );
    println!("{}\n", mostrix_line(&npub));
    if node.is_none() || options.relays.is_empty() || solvers.is_empty() {
        println!("Replace each FILL_THIS_IN in {}.", config.display());
    }
    if is_for_service {
        println!("Then start it with `sudo systemctl enable --now tregua`.");
        println!("`sudo tregua doctor` checks the set-up, before or after.");
        return Ok(());
    }
    println!("Then check the set-up with `tregua doctor`, and start it with `tregua run`.");
    if is_packaged && options.config.is_none() {
        println!("The system's service does not read these files: it reads those in /etc/tregua.");
    }
    Ok(())
}

/// Without this setting, Mostrix shows nothing from Tregua.
pub(super) fn mostrix_line(npub: &str) -> String {
    format!("trusted_dm_senders = [\"{npub}\"]")
}

/// Leaves a key in `file`, and never replaces one. Returns it, with the words for what was done.
fn provide_key(file: &Path, given: Option<Keys>) -> anyhow::Result<(Keys, &'static str)> {
    if file.exists() {
        let kept = read_key(file, "Move it away")?;
        if given.is_some_and(|given| given != kept) {
            let problem = "holds another key than --key-file, and was left as it is. Move it away";
            return Err(Usage(format!("{} {problem}", file.display())).into());
        }
        return Ok((kept, "kept the key in"));
    }
    let (keys, news) = match given {
        Some(given) => (given, "copied your key to"),
        None => (Keys::generate(), "a new key in"),
    };
    create(file, 0o600, &format!("{}\n", keys.secret_key().to_bech32()?))?;
    Ok((keys, news))
}

/// The error for a missing file leaves out its name, which may be a key that was pasted by mistake.
fn read_given_key(path: &Path) -> anyhow::Result<Keys> {
    if !path.exists() {
        return Err(
            Usage("--key-file names no file. Put the key in one, and name that".into()).into()
        );
    }
    read_key(path, "It should have one line: an nsec, or 64 hex digits")
}

fn read_key(path: &Path, advice: &str) -> anyhow::Result<Keys> {
    let text = tregua_config::text::read(path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let not_a_key =
        |_| Usage(format!("{} exists and holds no private key. {advice}", path.display()));
    Ok(Keys::parse(text.trim()).map_err(not_a_key)?)
}

fn create(path: &Path, mode: u32, text: &str) -> anyhow::Result<()> {
    let write = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

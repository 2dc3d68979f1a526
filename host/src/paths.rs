//! Where one instance of tabwarden keeps its files, and where it listens.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::storage::create_private_dir;

/// Puts everything under one folder, so that instances can run side by side.
pub const HOME_VARIABLE: &str = "TABWARDEN_HOME";
/// Names the socket of a host that runs elsewhere.
pub const SOCKET_VARIABLE: &str = "TABWARDEN_SOCKET";
pub const PORT_VARIABLE: &str = "TABWARDEN_HTTP_PORT";
const DEFAULT_HTTP_PORT: u16 = 10086;

#[derive(Clone, Debug)]
pub struct Paths {
    config: PathBuf,
    data: PathBuf,
    custom: bool,
    forwarded_socket: Option<PathBuf>,
    http_port: u16,
}

impl Paths {
    pub fn from_env() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let mut paths = match variable(HOME_VARIABLE) {
            Some(home) => Self::under(std::path::absolute(home)?),
            None => {
                let usual = etcetera::base_strategy::choose_native_strategy()
                    .with_context(|| format!("this user has no home folder; set {HOME_VARIABLE}"))?;
                // On Windows the data folder roams between machines, which a browser profile must not.
                let data = if cfg!(windows) { usual.cache_dir() } else { usual.data_dir() }.join("tabwarden");
                let config =
                    if cfg!(target_os = "linux") { usual.config_dir().join("tabwarden") } else { data.clone() };
                Self { config, custom: false, ..Self::under(data) }
            }
        };
        paths.forwarded_socket = variable(SOCKET_VARIABLE).map(PathBuf::from);
        if let Some(port) = variable(PORT_VARIABLE) {
            let number = port.to_string_lossy().parse().ok();
            paths.http_port =
                number.with_context(|| format!("{PORT_VARIABLE} is {port:?}, which is no port number"))?;
        }
        Ok(paths)
    }

    pub fn under(home: impl AsRef<Path>) -> Self {
        let home = home.as_ref().to_owned();
        Self { config: home.clone(), data: home, custom: true, forwarded_socket: None, http_port: DEFAULT_HTTP_PORT }
    }

    #[must_use]
    pub fn with_http_port(self, http_port: u16) -> Self {
        Self { http_port, ..self }
    }

    /// Makes the state folder and those above it, open to this user alone.
    pub fn create(&self) -> Result<()> {
        let folder = self.state_dir();
        create_private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))
    }

    /// The folder that holds everything, if it is not the platform's usual one.
    pub fn custom_home(&self) -> Option<&Path> {
        self.custom.then_some(&self.data)
    }

    /// What another process needs in its environment to find this instance.
    pub fn environment(&self) -> Vec<(&'static str, std::ffi::OsString)> {
        let home = self.custom_home().map(|home| (HOME_VARIABLE, home.into()));
        let port = (self.http_port != DEFAULT_HTTP_PORT).then(|| (PORT_VARIABLE, self.http_port.to_string().into()));
        home.into_iter().chain(port).collect()
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// For the vault, the journal and the like. Private once [`Self::create`] has run, as it has in the host.
    pub fn state_dir(&self) -> PathBuf {
        self.data.join("state")
    }

    pub fn vault_file(&self) -> PathBuf {
        self.state_dir().join("vault.json")
    }

    pub fn journal_dir(&self) -> PathBuf {
        self.state_dir().join("journal")
    }

    /// For screenshots and PDFs that were given no path. Whoever writes there creates it.
    pub fn output_dir(&self) -> PathBuf {
        self.data.join("output")
    }

    pub fn socket(&self) -> PathBuf {
        self.data.join("host.sock")
    }

    /// Where clients connect instead of [`Self::socket`]. They never start the host behind it.
    pub fn forwarded_socket(&self) -> Option<&Path> {
        self.forwarded_socket.as_deref()
    }

    pub fn relay_socket(&self) -> PathBuf {
        self.data.join("relay.sock")
    }

    pub fn log_file(&self) -> PathBuf {
        self.state_dir().join("host.log")
    }

    pub fn extension_dir(&self) -> PathBuf {
        self.data.join("extension")
    }

    /// The browser profile of `tabwarden launch`.
    pub fn profile_dir(&self) -> PathBuf {
        self.data.join("profile")
    }

    pub fn http_port(&self) -> u16 {
        self.http_port
    }
}

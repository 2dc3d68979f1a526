//! Sockets that only this user can reach: Unix sockets, or named pipes on Windows.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::{self, GenericFilePath, ListenerOptions, Name};

pub use local_socket::Stream as BlockingStream;
pub use local_socket::tokio::Stream;

#[cfg(unix)]
fn name(path: &Path) -> io::Result<Name<'_>> {
    path.to_fs_name::<GenericFilePath>()
}

#[cfg(windows)]
fn name(path: &Path) -> io::Result<Name<'_>> {
    address(path).to_fs_name::<GenericFilePath>()
}

/// What a program opens to reach the endpoint at `path`.
pub fn address(path: &Path) -> String {
    let path = path.display().to_string();
    if cfg!(windows) { format!(r"\\.\pipe\{}", path.replace(['\\', '/', ':'], "-")) } else { path }
}

pub fn connect_blocking(path: &Path) -> io::Result<BlockingStream> {
    local_socket::traits::Stream::connect(name(path)?)
}

pub async fn connect(path: &Path) -> io::Result<Stream> {
    Stream::connect(name(path)?).await
}

pub struct Listener(local_socket::tokio::Listener);

impl Listener {
    /// Replaces whatever a dead host left at `path`, so the caller must hold the host's lock.
    pub fn bind(path: &Path) -> Result<Self> {
        let bind = || {
            let options = ListenerOptions::new().name(name(path)?).try_overwrite(true);
            #[cfg(windows)]
            let options = {
                use interprocess::os::windows::local_socket::ListenerOptionsExt;
                use interprocess::os::windows::security_descriptor::SecurityDescriptor;
                let owner_only = widestring::u16cstr!("D:P(A;;GA;;;OW)");
                options.security_descriptor(SecurityDescriptor::deserialize(owner_only)?)
            };
            let listener = options.create_tokio()?;
            #[cfg(unix)]
            std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            io::Result::Ok(Self(listener))
        };
        bind().with_context(|| format!("cannot listen on {} (a socket's path holds about 100 bytes)", address(path)))
    }

    /// The next connection from this user.
    pub async fn accept(&self) -> Stream {
        loop {
            match self.0.accept().await {
                Ok(stream) if is_this_user(&stream) => return stream,
                Ok(_) => tracing::warn!("refused a connection from another user"),
                Err(fault) => {
                    // Most likely out of file handles, which time may cure.
                    tracing::warn!("cannot accept a connection: {fault}");
                    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
                }
            }
        }
    }
}

#[cfg(unix)]
fn is_this_user(stream: &Stream) -> bool {
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(rustix::process::geteuid().as_raw()))
}

/// The pipe's access list has seen to it.
#[cfg(windows)]
fn is_this_user(_: &Stream) -> bool {
    true
}

pub fn peer_pid(stream: &Stream) -> Option<u32> {
    let pid = i64::from(stream.peer_creds().ok()?.pid()?);
    pid.try_into().ok()
}

//! The process that a browser starts: it joins native messaging to the host's relay socket, and only copies bytes.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;
use std::{process, thread};

use anyhow::Result;
use byteorder::{NativeEndian, WriteBytesExt};
use parking_lot::Mutex;
use tabwarden_shared::link::{MAX_FRAME_FROM_BROWSER, RelayHello};

use super::endpoint::{self, BlockingStream};
use super::{launch, supervise};
use crate::paths::Paths;

const RETRY: Duration = Duration::from_millis(200);
const BUFFER_BYTES: usize = 64 * 1024;

/// Chrome passes the calling extension's origin first.
pub fn is_called_by_browser(first_argument: &str) -> bool {
    first_argument.starts_with("chrome-extension://")
}

/// Where the browser's bytes go. They are read even with no host, so that the browser's end is noticed.
enum Upstream {
    Held(Vec<u8>),
    Host(Arc<BlockingStream>),
}

impl Upstream {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Held(held) if held.len() > MAX_FRAME_FROM_BROWSER => Err(io::ErrorKind::OutOfMemory.into()),
            Self::Held(held) => held.write_all(bytes),
            Self::Host(host) => (&**host).write_all(bytes),
        }
    }
}

/// Runs until either side closes. The worker then starts another relay.
pub fn run(paths: &Paths) -> Result<()> {
    let upstream = Arc::new(Mutex::new(Upstream::Held(hello(paths)?)));
    thread::spawn({
        let upstream = upstream.clone();
        move || {
            copy(io::stdin().lock(), |bytes| upstream.lock().send(bytes));
            process::exit(0);
        }
    });

    let host = Arc::new(reach_host(paths));
    {
        let mut upstream = upstream.lock();
        if let Upstream::Held(held) = std::mem::replace(&mut *upstream, Upstream::Host(host.clone())) {
            upstream.send(&held)?;
        }
    }
    let mut browser = io::stdout().lock();
    copy(&*host, |bytes| browser.write_all(bytes).and_then(|()| browser.flush()));
    Ok(())
}

fn hello(paths: &Paths) -> Result<Vec<u8>> {
    let body = serde_json::to_vec(&RelayHello { launched: launch::is_parent(paths) })?;
    let mut frame = Vec::new();
    frame.write_u32::<NativeEndian>(body.len().try_into()?)?;
    frame.extend(body);
    Ok(frame)
}

/// Starts the host at most once, so that a broken setting is not tried over and over.
fn reach_host(paths: &Paths) -> BlockingStream {
    let mut may_start = !supervise::was_stopped(paths);
    loop {
        if let Ok(host) = endpoint::connect_blocking(&paths.relay_socket()) {
            return host;
        }
        if !std::mem::take(&mut may_start) {
            thread::sleep(RETRY);
        } else if let Err(fault) = supervise::start(paths) {
            writeln!(io::stderr(), "tabwarden: {fault:#}").ok();
        }
    }
}

/// Passes on each piece as it comes, until either end closes or fails.
fn copy(mut source: impl Read, mut sink: impl FnMut(&[u8]) -> io::Result<()>) {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match source.read(&mut buffer) {
            Ok(count @ 1..) if sink(&buffer[..count]).is_ok() => {}
            Err(fault) if fault.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

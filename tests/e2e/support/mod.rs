//! What end-to-end tests stand on.

pub mod cases;
mod display;
mod operator;
mod rig;
mod session;
mod site;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use display::Display;
pub use operator::{DEBUGGING, Operator, Window};
pub use rig::{RESOLVER_RULES, Ran, Rig, Setup};
pub use session::{Session, Wire};
pub use site::{Received, Response, Site};

/// Far above any real wait: it only keeps a broken test from hanging.
pub const PATIENCE: Duration = Duration::from_secs(40);

pub fn tests_dir() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../tests")
}

/// Polls until `probe` gives something. `what` completes "it never happened that ...".
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

/// [`eventually`], for a yes or no.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

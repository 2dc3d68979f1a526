//! The commands that set up, start and end tabwarden.

use anyhow::Result;

use crate::client::BlockingClient;
use crate::lifecycle::browsers::System;
use crate::lifecycle::launch::{self, Launch};
use crate::lifecycle::{extension, install, supervise};
use crate::paths::Paths;

pub fn install(paths: &Paths) -> Result<()> {
    let folder = paths.extension_dir();
    let is_upgrade = folder.exists() && !extension::is_unpacked(&folder);
    let browsers = install::install(paths, &System::current()?)?;
    if supervise::is_outdated(paths) {
        restart(paths)?;
    }
    println!("Registered with {}.", browsers.join(", "));
    if is_upgrade {
        println!("The extension has changed: if it is loaded already, press its reload button on chrome://extensions.");
    }
    println!(
        "To load the extension, in each browser profile that agents may use:\n  \
         1. Open chrome://extensions and turn on Developer mode.\n  \
         2. Press \"Load unpacked\" and choose {}\n  \
         3. Run `tabwarden doctor`.",
        folder.display()
    );
    Ok(())
}

pub fn uninstall(paths: &Paths) -> Result<()> {
    stop(paths)?;
    install::uninstall(paths, &System::current()?)?;
    println!("Unregistered. Remove the extension on chrome://extensions.");
    println!("The vault and the journal stay in {}", paths.state_dir().display());
    Ok(())
}

pub fn launch(paths: &Paths, launch: &Launch) -> Result<()> {
    let launched = launch.run(paths)?;
    let name = launched.browser["name"].as_str().unwrap_or_default();
    if launched.reused {
        println!("Browser {name} was running already. To change its options, run `tabwarden stop` first.");
    } else {
        println!("Browser {name} is connected.");
    }
    Ok(())
}

pub fn start(paths: &Paths) -> Result<()> {
    BlockingClient::connect(paths)?;
    println!("The host is running.");
    Ok(())
}

pub fn stop(paths: &Paths) -> Result<()> {
    // The browser goes first, so that its relay cannot start another host.
    let ended_browser = launch::end(paths);
    println!("{}", if supervise::stop(paths)? || ended_browser { "Stopped." } else { "Nothing was running." });
    Ok(())
}

pub fn restart(paths: &Paths) -> Result<()> {
    supervise::stop(paths)?;
    start(paths)
}

//! Installs what a chore needs and this machine lacks, or says which one command would.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::{cargo, on_path, output, run, workspace};

pub struct Need {
    is_met: fn() -> bool,
    /// Its packages for each of [`MANAGERS`].
    packages: [&'static str; 3],
}

/// The program, how it refreshes its lists if it must, and how it installs.
const MANAGERS: [(&str, Option<&str>, &str); 3] = [
    ("apt-get", Some("update"), "install -y --no-install-recommends"),
    ("dnf", None, "install -y"),
    ("pacman", None, "-S --needed --noconfirm"),
];

pub const BROWSER: Need = Need {
    // Elsewhere browsers are not on PATH, and `launch` says if it finds none.
    is_met: || {
        !cfg!(target_os = "linux")
            || std::env::var_os("TABWARDEN_BROWSER").is_some()
            || has("chromium")
            || has("chromium-browser")
    },
    packages: ["chromium"; 3],
};

pub const NODE: Need = Need { is_met: || has("node") && (cfg!(windows) || has("npm")), packages: ["nodejs npm"; 3] };

pub const FOR_TESTS: [Need; 8] = [
    BROWSER,
    NODE,
    Need { is_met: || has("Xvfb"), packages: ["xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"] },
    Need { is_met: || has("xdotool"), packages: ["xdotool"; 3] },
    Need { is_met: || has("pdftotext"), packages: ["poppler-utils", "poppler-utils", "poppler"] },
    Need { is_met: || has("curl"), packages: ["curl"; 3] },
    Need { is_met: || has("python3"), packages: ["python3", "python3", "python"] },
    Need {
        is_met: || output(Command::new("fc-list").arg(":lang=zh")).is_ok_and(|fonts| !fonts.is_empty()),
        packages: ["fontconfig fonts-noto-cjk", "fontconfig google-noto-sans-cjk-fonts", "fontconfig noto-fonts-cjk"],
    },
];

fn has(program: &str) -> bool {
    on_path(program).is_some()
}

pub fn wasm_target() -> Result<()> {
    if xtask::has_wasm_target()? {
        return Ok(());
    }
    run(Command::new("rustup").args(["target", "add", xtask::WASM_TARGET]))
}

pub fn lint_components() -> Result<()> {
    if ["fmt", "clippy"].iter().all(|tool| output(cargo().args([tool, "--version"])).is_ok()) {
        return Ok(());
    }
    run(Command::new("rustup").args(["component", "add", "rustfmt", "clippy"]))
}

pub fn system_packages(needs: &[Need]) -> Result<()> {
    let missing: Vec<_> = needs.iter().filter(|need| !(need.is_met)()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let packages = |manager: usize| missing.iter().map(|need| need.packages[manager]).collect::<Vec<_>>().join(" ");
    let Some(manager) = MANAGERS.iter().position(|(program, ..)| has(program)) else {
        bail!("install these, here by their Debian names, and run this again: {}", packages(0));
    };
    let (program, refresh, install) = MANAGERS[manager];
    let install = format!("{install} {}", packages(manager));
    let is_root = output(Command::new("id").arg("-u"))?.trim() == "0";
    // `sudo -n` never asks for a password.
    let elevated = if is_root { "env DEBIAN_FRONTEND=noninteractive" } else { "sudo -n" };
    let installed = refresh.into_iter().chain([&*install]).try_for_each(|arguments| {
        let line = format!("{elevated} {program} {arguments}");
        let words: Vec<_> = line.split(' ').collect();
        run(Command::new(words[0]).args(&words[1..]))
    });
    installed.with_context(|| format!("run this, then try again: sudo {program} {install}"))
}

/// The packages of `tests/package.json`, whenever its lock file has changed.
pub fn npm_packages() -> Result<()> {
    let tests = workspace().join("tests");
    let (wanted, stamp) = (fs::read(tests.join("package-lock.json"))?, tests.join("node_modules/.installed-lock"));
    if fs::read(&stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    run(Command::new(npm).current_dir(&tests).args([
        "ci",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
    ]))?;
    Ok(fs::write(stamp, wanted)?)
}

//! `cargo xtask`: the chores of this workspace.

#[cfg(unix)]
mod bench;
mod demo;
mod setup;
mod shell;

use std::fs;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

use shell::{Build, cargo, output, run, workspace};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Watch an agent work a bundled shop, or read the given page
    Demo(demo::Demo),
    /// Set up what the tests need, then run them all
    Test {
        /// For `cargo test`, such as a filter
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run 20,000 actions, and check that the memory of host, worker and page stays flat
    Soak,
    /// Check the format, the lints and the types of all Rust and JS
    Lint,
    /// Write docs/reference.md from the catalog
    Docs,
    /// Pack a release build into target/dist
    Dist,
    /// Time each action through each door, and beside the peers that are on PATH
    #[cfg(unix)]
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    let Err(fault) = perform(Chore::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {fault:#}");
    ExitCode::FAILURE
}

fn perform(chore: Chore) -> Result<()> {
    setup::wasm_target()?;
    match chore {
        Chore::Test { arguments } => {
            setup::system_packages(&setup::FOR_TESTS)?;
            setup::npm_packages()?;
            run(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(arguments))
        }
        Chore::Demo(demo) => demo.run(),
        Chore::Soak => {
            setup::system_packages(&setup::FOR_TESTS)?;
            run(cargo().args(["test", "--test", "e2e", "--", "--ignored", "--nocapture", "soak::"]))
        }
        Chore::Lint => lint(),
        Chore::Docs => {
            let reference = output(Command::new(Build::Debug.binary()?).arg("reference"))?;
            Ok(fs::write(workspace().join("docs/reference.md"), reference)?)
        }
        Chore::Dist => dist(),
        #[cfg(unix)]
        Chore::Bench(bench) => bench.run(),
    }
}

fn lint() -> Result<()> {
    setup::lint_components()?;
    setup::system_packages(&[setup::NODE])?;
    setup::npm_packages()?;
    let node = |script: &str| {
        let mut command = Command::new("node");
        command.current_dir(workspace()).arg(format!("tests/node_modules/{script}"));
        command
    };
    let clippy = |scope: &str| run(cargo().arg("clippy").args(scope.split(' ')).args(["--", "-D", "warnings"]));
    // All run, so that one pass shows every fault.
    let outcomes = [
        run(cargo().args(["fmt", "--all", "--check"])),
        run(cargo().args(["fmt", "--manifest-path", "tests/fuzz/Cargo.toml", "--check"])),
        run(node("eslint/bin/eslint.js").args(["--config", "tests/lint/eslint.config.js", "--max-warnings=0", "."])),
        run(node("typescript/bin/tsc").args(["--project", "tests/lint/tsconfig.probe.json"])),
        run(node("typescript/bin/tsc").args(["--project", "tests/lint/tsconfig.static.json"])),
        clippy("--workspace --all-targets"),
        clippy("--target wasm32-unknown-unknown --workspace --exclude tabwarden --exclude xtask"),
        clippy("--manifest-path tests/fuzz/Cargo.toml --locked --no-default-features --target-dir target"),
    ];
    outcomes.into_iter().collect()
}

fn dist() -> Result<()> {
    let binary = Build::Release.binary()?;
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    let extension = if cfg!(windows) { "zip" } else { "tar.gz" };
    let folder = workspace().join("target/dist");
    let archive = folder.join(format!("tabwarden-{}-{os}-{arch}.{extension}", env!("CARGO_PKG_VERSION")));
    fs::create_dir_all(&folder)?;

    let mut tar = Command::new("tar");
    tar.arg("-caf")
        .arg(&archive)
        .arg("-C")
        .args([binary.parent().context("a binary has a folder")?])
        .args(binary.file_name());
    let papers =
        ["README.md", "CHANGELOG.md", "LICENSE", "docs", "training/README.md", "shared/weights/LICENSE-APACHE"]
            .into_iter();
    run(tar.arg("-C").arg(workspace()).args(papers.filter(|name| workspace().join(name).exists())))?;
    println!("{}", archive.display());
    Ok(())
}

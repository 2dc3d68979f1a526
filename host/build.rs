//! Builds the extension, which the binary embeds.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it"));
    let (workspace, out) = (folder("CARGO_MANIFEST_DIR").join(".."), folder("OUT_DIR"));
    for source in xtask::SOURCES {
        println!("cargo::rerun-if-changed=../{source}");
    }

    // Check, clippy, build and test each get an OUT_DIR; above `build` they can share one WASM build.
    let shared = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent).unwrap_or(&out);
    let release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let bundle = xtask::Bundle { workspace: &workspace, cache: &shared.join("extension"), release };
    if let Err(fault) = bundle.write_to(&out.join("extension")) {
        eprintln!("{fault:#}");
        std::process::exit(1);
    }
}

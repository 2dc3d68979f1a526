//! Compiles the extension's crates to WASM and makes their JS bindings.

use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

use crate::{Bundle, Files};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

struct Module {
    package: &'static str,
    /// Its files are `STEM.js` and `STEM_bg.wasm`.
    stem: &'static str,
    global: &'static str,
}

const MODULES: [Module; 3] = [
    Module { package: "tabwarden-engine", stem: "engine", global: "tabwardenEngine" },
    Module { package: "tabwarden-worker", stem: "worker_core", global: "tabwardenWorker" },
    Module { package: "tabwarden-operator", stem: "operator", global: "tabwardenOperator" },
];

/// Prefixes of the variables by which Cargo describes the host's build, and which would leak into this one.
const HOST_SETTINGS: [&str; 7] = [
    "CARGO_BUILD_TARGET",
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CLIPPY_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

pub fn has_wasm_target() -> Result<bool> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    Ok(Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir())
}

pub(crate) fn build(bundle: &Bundle) -> Result<Files> {
    ensure!(has_wasm_target()?, "the extension needs Rust's WASM target. Run: rustup target add {WASM_TARGET}");
    fs::create_dir_all(bundle.cache)?;
    let turn = fs::File::create(bundle.cache.join("bundle.lock"))?;
    turn.lock()?;

    let profile = if bundle.release { "wasm" } else { "wasm-dev" };
    compile(bundle, profile)?;
    let built = &bundle.cache.join(WASM_TARGET).join(profile);
    let bound = thread::scope(|scope| {
        let threads = MODULES.each_ref().map(|module| scope.spawn(move || module.bind(built, bundle.release)));
        threads.map(|thread| thread.join().expect("wasm-bindgen does not panic"))
    });
    Ok(bound.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn compile(bundle: &Bundle, profile: &str) -> Result<()> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(bundle.workspace).args(["build", "--target", WASM_TARGET, "--profile", profile]);
    cargo.args(MODULES.iter().flat_map(|module| ["--package", module.package]));
    cargo.env("CARGO_TARGET_DIR", bundle.cache).env("CARGO_BUILD_BUILD_DIR", bundle.cache);
    for (name, _) in env::vars_os() {
        if HOST_SETTINGS.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    ensure!(cargo.status().context("cannot run cargo")?.success(), "the extension does not compile: see above");
    Ok(())
}

impl Module {
    fn bind(&self, built: &Path, release: bool) -> Result<[(String, Vec<u8>); 2]> {
        let Self { package, stem, global } = self;
        let input = built.join(package.replace('-', "_")).with_extension("wasm");
        let folder = built.join("bound");
        let (script, module) = (format!("{stem}.js"), format!("{stem}_bg.wasm"));

        let modified = |path: &Path| fs::metadata(path).and_then(|facts| facts.modified()).ok();
        if modified(&folder.join(&script)) <= modified(&input) {
            let mut bindgen = Bindgen::new();
            bindgen.input_path(&input).out_name(stem).no_modules(true)?.no_modules_global(global)?;
            bindgen.typescript(false).remove_name_section(release).remove_producers_section(true);
            bindgen.generate(&folder).with_context(|| format!("cannot bind {package}"))?;
        }

        // A second load of `let` throws; `var` keeps the first instance.
        let (once, again) = (format!("let {global} ="), format!("var {global} = {global} ??"));
        let text = fs::read_to_string(folder.join(&script))?;
        ensure!(text.contains(&once), "wasm-bindgen no longer declares `{once}`");
        let bytes = fs::read(folder.join(&module))?;
        Ok([(script, text.replacen(&once, &again, 1).into_bytes()), (module, bytes)])
    }
}

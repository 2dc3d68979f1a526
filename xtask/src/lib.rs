//! Bundles the unpacked extension that the host embeds.

mod wasm;

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

pub use wasm::{WASM_TARGET, has_wasm_target};

/// What the bundle is made from, relative to the workspace.
pub const SOURCES: [&str; 5] = ["Cargo.lock", "Cargo.toml", "extension", "manifest", "shared"];

type Files = BTreeMap<String, Vec<u8>>;

pub struct Bundle<'a> {
    pub workspace: &'a Path,
    /// Keeps the WASM build between runs. It cannot be the calling build's target folder, which that build has locked.
    pub cache: &'a Path,
    pub release: bool,
}

impl Bundle<'_> {
    /// Replaces `folder` with the unpacked extension.
    pub fn write_to(&self, folder: &Path) -> Result<()> {
        let mut files = wasm::build(self)?;
        let probe = probe(read_folder(&self.workspace.join("extension/probe"))?);
        let generated =
            Files::from([("probe.js".to_owned(), probe), ("engine_inline.js".to_owned(), inline_engine(&files))]);
        let copied = ["extension/static", "manifest/icons"].map(|source| read_folder(&self.workspace.join(source)));
        for more in copied.into_iter().chain([Ok(generated)]) {
            for (name, content) in more? {
                ensure!(files.insert(name.clone(), content).is_none(), "two files of the extension are named {name}");
            }
        }
        files.insert("manifest.json".to_owned(), self.manifest(&files)?);

        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir_all(folder)?;
        files.iter().try_for_each(|(name, content)| Ok(fs::write(folder.join(name), content)?))
    }

    /// Its `version_name` tells any two builds apart.
    fn manifest(&self, files: &Files) -> Result<Vec<u8>> {
        let template = fs::read(self.workspace.join("manifest/manifest.json"))?;
        let mut hasher = DefaultHasher::new();
        (files, &template).hash(&mut hasher);
        let version = env!("CARGO_PKG_VERSION");
        let mut manifest: Value = serde_json::from_slice(&template).context("manifest/manifest.json")?;
        manifest["version"] = version.into();
        manifest["version_name"] = format!("{version}+{:016x}", hasher.finish()).into();
        Ok(serde_json::to_vec_pretty(&manifest)?)
    }
}

/// The probe's files, with `main.js` last, as a function that the worker injects. It runs again whenever the worker
/// has lost a document's port, and then only connects.
fn probe(mut parts: Files) -> Vec<u8> {
    parts.retain(|name, _| name.ends_with(".js"));
    let main = parts.remove("main.js");
    let body = parts.into_values().chain(main).collect::<Vec<_>>().join(&b'\n');
    let opening = b"globalThis.tabwardenInjected = () => {\nglobalThis.tabwardenProbe ?? (() => {\"use strict\";\n";
    [opening, &body[..], b"\n})();\nglobalThis.tabwardenProbe.connect();\n};\n"].concat()
}

/// The engine as one script, so that no file of the extension need be open to pages.
fn inline_engine(files: &Files) -> Vec<u8> {
    let module = BASE64_STANDARD.encode(&files["engine_bg.wasm"]);
    let adopt = format!("\nglobalThis.tabwardenProbe.adopt(tabwardenEngine, \"{module}\");\n}})();\n");
    [b"(() => {\n", &files["engine.js"][..], adopt.as_bytes()].concat()
}

/// The files directly in `folder`; none if it is absent.
fn read_folder(folder: &Path) -> Result<Files> {
    if !folder.exists() {
        return Ok(Files::new());
    }
    let paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    let read = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
    };
    paths.iter().map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probe_is_its_scripts_in_name_order_with_main_last() {
        let parts = [("z.js", "Z"), ("main.js", "M"), ("a.js", "A"), ("types.d.ts", "T")];
        let script = probe(parts.map(|(name, text)| (name.to_owned(), text.into())).into());
        let expected = "globalThis.tabwardenInjected = () => {\nglobalThis.tabwardenProbe ?? (() => {\"use strict\";\n\
                        A\nZ\nM\n})();\nglobalThis.tabwardenProbe.connect();\n};\n";
        assert_eq!(script, expected.as_bytes());
    }
}

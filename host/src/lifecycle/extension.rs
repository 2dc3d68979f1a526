//! The extension that this binary carries, and the manifest by which a browser finds the relay.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use serde_json::Value;

/// Follows from the `key` in the extension's manifest.
pub const ID: &str = "angpoecnhmknlapallompckfeoamanek";

static FILES: Dir = include_dir!("$OUT_DIR/extension");

fn manifest() -> Value {
    let file = FILES.get_file("manifest.json").expect("the bundle has a manifest");
    serde_json::from_slice(file.contents()).expect("the bundler wrote JSON")
}

/// Differs between any two builds of the extension.
pub fn build() -> String {
    manifest()["version_name"].as_str().unwrap_or_default().to_owned()
}

/// The oldest major version of Chromium that runs it.
pub fn minimum_browser() -> u32 {
    manifest()["minimum_chrome_version"].as_str().and_then(|version| version.parse().ok()).unwrap_or_default()
}

fn is_in(folder: &Path, file: &File) -> bool {
    fs::read(folder.join(file.path())).is_ok_and(|content| content == file.contents())
}

/// Whether `folder` holds this very build.
pub fn is_unpacked(folder: &Path) -> bool {
    FILES.files().all(|file| is_in(folder, file))
}

/// Makes `folder` hold this build and no other file.
pub fn unpack(folder: &Path) -> Result<()> {
    let write = || {
        fs::create_dir_all(folder)?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if FILES.get_file(entry.file_name()).is_none() && entry.file_type()?.is_file() {
                fs::remove_file(entry.path())?;
            }
        }
        let mut stale = FILES.files().filter(|file| !is_in(folder, file));
        stale.try_for_each(|file| fs::write(folder.join(file.path()), file.contents()))
    };
    write().with_context(|| format!("cannot unpack the extension into {}", folder.display()))
}

/// Whether a browser profile has the extension turned on, or `None` if it has not loaded it.
pub fn is_enabled_in(profile: &Path) -> Option<bool> {
    ["Secure Preferences", "Preferences"].into_iter().find_map(|name| {
        let preferences: Value = serde_json::from_slice(&fs::read(profile.join(name)).ok()?).ok()?;
        let entry = preferences["extensions"]["settings"].get(ID)?;
        Some(entry["disable_reasons"].as_array().is_none_or(Vec::is_empty))
    })
}

/// The native host manifest that makes a browser start `relay`.
pub fn native_manifest(relay: &Path) -> String {
    let template = include_str!("../../../manifest/native-host.json");
    let mut manifest: Value = serde_json::from_str(template).expect("the template is JSON");
    manifest["path"] = relay.to_string_lossy().into();
    format!("{manifest:#}\n")
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use sha2::{Digest, Sha256};
    use tabwarden_shared::link::NATIVE_HOST;

    use super::*;

    #[test]
    fn the_key_the_id_and_the_native_manifest_agree() {
        let key = BASE64_STANDARD.decode(manifest()["key"].as_str().unwrap()).unwrap();
        let digits = Sha256::digest(key).into_iter().take(16).flat_map(|byte| [byte >> 4, byte & 15]);
        assert_eq!(digits.map(|digit| char::from(b'a' + digit)).collect::<String>(), ID);

        let native: Value = serde_json::from_str(&native_manifest(Path::new("/bin/tabwarden"))).unwrap();
        assert_eq!(native["name"], NATIVE_HOST);
        assert_eq!(native["allowed_origins"], serde_json::json!([format!("chrome-extension://{ID}/")]));
    }
}

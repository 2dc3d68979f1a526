//! The masked pictures that records name.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Bounds, names_in};
use crate::storage::{self, sha256_hex};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// A name in the folder of pictures.
    pub file: String,
    pub sha256: String,
}

/// Names begin with the time, so they sort oldest first.
pub fn names(dir: &Path) -> io::Result<Vec<String>> {
    Ok(names_in(dir)?.into_iter().filter(|name| name.ends_with(".png")).collect())
}

pub fn keep(dir: &Path, png: &[u8], bounds: Bounds) -> io::Result<PathBuf> {
    let older = names(dir)?;
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ");
    let file = dir.join(format!("{time}-{}.png", &sha256_hex(png)[..8]));
    storage::write_atomically(&file, png)?;

    let mut bytes = png.len() as u64;
    for (newer, name) in older.iter().rev().enumerate() {
        let picture = dir.join(name);
        bytes += picture.metadata().map_or(0, |picture| picture.len());
        if (newer + 1 >= bounds.pictures || bytes > bounds.picture_bytes)
            && let Err(error) = std::fs::remove_file(&picture)
        {
            tracing::warn!("cannot remove the old picture {name}: {error}");
        }
    }
    Ok(file)
}

pub fn describe(picture: &Path) -> io::Result<Evidence> {
    let file = picture.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Evidence { file, sha256: sha256_hex(&std::fs::read(picture)?) })
}

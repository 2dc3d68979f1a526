//! Files that leave the machine, and files that the host writes for an agent.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tabwarden_shared::{Result, error, fail};

use super::outbox;
use crate::app::App;
use crate::storage::{create_private_dir, open_private, sha256_hex, write_atomically};

const MAX_FILES: usize = 100;
/// The first line of the list of what was written; each further one is a file's SHA-256.
const WRITTEN_HEADER: &str = "tabwarden outputs 1";
const MAX_WRITTEN: usize = 4000;
const LARGEST_OUTPUT: u64 = 128 << 20;
static WRITING: Mutex<()> = Mutex::new(());

/// Files that exist, by their real paths.
pub struct Upload {
    files: Vec<PathBuf>,
    /// What is judged: each file, or for one from the outbox the files that it was made from.
    sources: Vec<PathBuf>,
}

impl Upload {
    pub fn of(app: &App, files: &[String]) -> Result<Self> {
        match files.len() {
            0 => fail!(InvalidArguments, "upload: files is empty"),
            1..=MAX_FILES => {}
            count => fail!(LimitReached, "upload takes {MAX_FILES} files at most, not {count}"),
        }
        let private =
            [app.paths.state_dir(), app.paths.profile_dir()].map(|folder| fs::canonicalize(&folder).unwrap_or(folder));
        let real = |file: &String| match fs::canonicalize(file) {
            _ if !Path::new(file).is_absolute() => {
                Err(error!(InvalidArguments, "upload: {file:?} is not an absolute path"))
            }
            Ok(real) if real.is_file() => Ok(real),
            Ok(_) => Err(error!(FileRefused, "{file:?} is not a file")),
            Err(fault) => Err(error!(FileRefused, "{file:?} cannot be read: {fault}")),
        };
        let files: Vec<PathBuf> = files.iter().map(real).collect::<Result<_>>()?;
        let sources_of = |file: &PathBuf| outbox::sources(&app.paths, file).unwrap_or_else(|| vec![file.clone()]);
        let sources: Vec<PathBuf> = files.iter().flat_map(sources_of).collect();
        match sources.iter().find(|file| private.iter().any(|folder| file.starts_with(folder))) {
            Some(file) => fail!(FileRefused, "{file:?} is one of tabwarden's own files"),
            None => Ok(Self { files, sources }),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.to_string_lossy().into_owned()).collect()
    }

    /// For the operator: the files whose content would leave, one a line.
    pub(super) fn listing(&self) -> String {
        self.sources.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn is_allowed(&self, app: &App) -> bool {
        let folders: Vec<PathBuf> =
            app.config.files.upload_from.iter().filter_map(|folder| fs::canonicalize(folder).ok()).collect();
        self.sources.iter().all(|file| folders.iter().any(|folder| file.starts_with(folder)))
    }

    /// The deepest folder that holds them all.
    pub(super) fn folder(&self) -> PathBuf {
        self.sources[0]
            .ancestors()
            .skip(1)
            .find(|folder| self.sources.iter().all(|file| file.starts_with(folder)))
            .unwrap_or(Path::new("/"))
            .to_owned()
    }
}

/// Writes to `path`, or under `name` in the output folder. `extensions` are the format's, the usual one first.
pub fn write_output(app: &App, path: Option<&str>, name: &str, extensions: &[&str], content: &[u8]) -> Result<PathBuf> {
    let _alone = WRITING.lock();
    let list = app.paths.state_dir().join("outputs");
    let path = match path {
        Some(path) => checked(Path::new(path), extensions, &list)?,
        None => unused(&app.paths.output_dir(), name, extensions[0]),
    };
    let write = || {
        let folder = path.parent().unwrap_or(&path);
        create_private_dir(folder)?;
        // A rename replaces whatever has come to stand there, and never writes through it.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.persist(&path).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(|fault| error!(FileRefused, "cannot write {}: {fault}", path.display()))?;
    if let Err(fault) = remember(&list, content) {
        tracing::warn!("cannot write {}: {fault}", list.display());
    }
    Ok(path)
}

fn checked(path: &Path, extensions: &[&str], list: &Path) -> Result<PathBuf> {
    if !path.is_absolute() {
        fail!(InvalidArguments, "path {path:?} is not absolute");
    }
    if !path.extension().is_some_and(|given| extensions.iter().any(|extension| given.eq_ignore_ascii_case(extension))) {
        fail!(FileRefused, "{path:?} must end in .{}", extensions[0]);
    }
    let is_ours =
        || fs::read(path).is_ok_and(|old| fs::read_to_string(list).is_ok_and(|list| list.contains(&sha256_hex(&old))));
    match fs::symlink_metadata(path) {
        Ok(old) if !old.is_file() => fail!(FileRefused, "{path:?} is a link or a folder"),
        Ok(old) if old.len() > LARGEST_OUTPUT || old.len() > 0 && !is_ours() => {
            fail!(FileRefused, "{path:?} exists, and tabwarden did not write it")
        }
        _ => Ok(path.to_owned()),
    }
}

fn unused(folder: &Path, name: &str, extension: &str) -> PathBuf {
    let name = name.strip_suffix(&format!(".{extension}")).unwrap_or(name);
    let words: Vec<&str> =
        name.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").chars().take(60).collect();
    let stem = if stem.is_empty() { "page" } else { &stem };
    let numbered = |number| {
        folder.join(if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") })
    };
    (1..).map(numbered).find(|path| fs::symlink_metadata(path).is_err()).expect("some number is free")
}

fn remember(list: &Path, content: &[u8]) -> std::io::Result<()> {
    let length = fs::metadata(list).map_or(0, |list| list.len() as usize);
    if length == 0 || length > 65 * MAX_WRITTEN {
        let old = fs::read_to_string(list).unwrap_or_default();
        let kept: String = old.split_inclusive('\n').skip(MAX_WRITTEN / 2).collect();
        write_atomically(list, format!("{WRITTEN_HEADER}\n{kept}").as_bytes())?;
    }
    writeln!(open_private(list)?, "{}", sha256_hex(content))
}

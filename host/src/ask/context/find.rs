//! From what a caller names (a file, folder, glob, list or manifest) to files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use globset::GlobBuilder;
use ignore::WalkBuilder;
use tabwarden_shared::{Error, Result, error, fail};

use super::screen::is_build_folder;

const MOST_FILES: usize = 10_000;
const MOST_VISITED: usize = 200_000;

pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    error!(FileRefused, "{path:?} cannot be read: {cause}")
}

pub fn files(given: &[String]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for word in given {
        let is_literal = Path::new(word).exists();
        let named: Vec<PathBuf> = match word.strip_prefix('@').map(Path::new) {
            Some(manifest) if !is_literal => {
                let text = fs::read_to_string(manifest).map_err(|fault| unreadable(manifest, fault))?;
                let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
                lines.map(|line| manifest.with_file_name(line)).collect()
            }
            _ if is_literal || word.contains('{') => vec![word.into()],
            _ => word.split(',').map(|item| item.trim().into()).collect(),
        };
        named.iter().try_for_each(|path| expand(path, &mut found))?;
    }
    Ok(found)
}

fn expand(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let is_pattern = |path: &Path| !path.exists() && path.to_string_lossy().contains(['*', '?', '[', '{']);
    if !path.is_dir() && !is_pattern(path) {
        found.push(path.to_owned());
        return Ok(());
    }
    let base = path.ancestors().find(|outer| !is_pattern(outer)).unwrap_or(path);
    let pattern = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
    let pattern = if pattern.is_empty() { "**" } else { &pattern };
    let glob = GlobBuilder::new(pattern).literal_separator(true).build().map_err(|fault| unreadable(path, fault))?;
    let (glob, base, before) = (glob.compile_matcher(), Path::new(".").join(base), found.len());

    let mut walk = WalkBuilder::new(&base);
    walk.hidden(false).require_git(false).sort_by_file_name(Ord::cmp);
    walk.max_depth((!pattern.contains("**")).then(|| Path::new(pattern).iter().count()));
    walk.filter_entry(|entry| !entry.path().is_dir() || !is_build_folder(entry.file_name()));
    for (visited, entry) in walk.build().enumerate() {
        let entry = entry.map_err(|fault| unreadable(path, fault))?;
        // A link is not followed: it may lead out of the folder.
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        if is_file && entry.path().strip_prefix(&base).is_ok_and(|inner| glob.is_match(inner)) {
            found.push(entry.into_path());
        }
        if found.len() > MOST_FILES || visited > MOST_VISITED {
            fail!(
                LimitReached,
                "{path:?} has too many files: {MOST_FILES} may be attached, of {MOST_VISITED} searched"
            );
        }
    }
    if found.len() == before {
        fail!(FileRefused, "{path:?} matches no file, other than ignored ones");
    }
    Ok(())
}

/// Each tracked file that differs from the last commit, with its diff.
pub fn changes(root: &Path) -> Result<Vec<(PathBuf, String)>> {
    let git = |options: &[&str]| {
        let mut command = Command::new("git");
        command.current_dir(root).args(["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames"]);
        let done = command.args(["--submodule=short"]).args(options).args(["HEAD", "--"]).output();
        match done.map_err(|fault| error!(InvalidArguments, "--diff needs git: {fault}"))? {
            done if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into_owned()),
            _ => Err(error!(InvalidArguments, "--diff needs a Git checkout with a commit, which {root:?} is not")),
        }
    };
    let (names, patch) = (git(&["--name-only", "-z"])?, format!("\n{}", git(&[])?));
    let mut patches: Vec<(&str, String)> = Vec::new();
    for section in patch.split("\ndiff --git ").skip(1) {
        let heading = section.lines().next().unwrap_or_default();
        // A file that became a link has two sections.
        match patches.last_mut().filter(|last| last.0 == heading) {
            Some(last) => last.1 += &format!("\ndiff --git {section}"),
            None => patches.push((heading, format!("diff --git {section}"))),
        }
    }
    let names: Vec<&str> = names.split_terminator('\0').collect();
    if names.len() != patches.len() {
        fail!(FileRefused, "the changes in {root:?} cannot be told apart by file; finish the merge, or use --file");
    }
    Ok(names.into_iter().zip(patches).map(|(name, (_, patch))| (root.join(name), patch)).collect())
}

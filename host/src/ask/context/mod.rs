//! Attachments: texts merged and masked, images and PDFs under their true type, and the rest kept back.

mod find;
mod screen;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tabwarden_shared::page::MASK;
use tabwarden_shared::secrets::Finder;
use tabwarden_shared::{Result, error, fail};

use self::find::unreadable;
use super::project::Project;
use super::request::Inputs;
use super::transcript::digest;
use crate::guard::outbox;
use crate::paths::Paths;

const LARGEST_MEDIA: u64 = 50 << 20;
const MOST_ATTACHMENTS: usize = 50;
/// Read beyond the limit, so that a secret is masked whole before the text is cut.
const OVERLAP: u64 = 16 << 10;
const SNIFFED: u64 = 64;

struct Text {
    source: PathBuf,
    title: String,
    /// Masked, and under a line that names it.
    content: String,
    masks: usize,
    is_cut: bool,
}

pub struct Media {
    source: PathBuf,
    extension: &'static str,
}

#[derive(Default)]
pub struct Context {
    root: PathBuf,
    texts: Vec<Text>,
    pub images: Vec<Media>,
    documents: Vec<Media>,
    /// With the reason.
    rejected: Vec<(String, &'static str)>,
    /// In bytes, for more text.
    room: usize,
    is_bundled: bool,
}

fn read(path: &Path, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(|fault| unreadable(path, fault))?;
    Ok(bytes)
}

impl Context {
    /// `most_bytes` is what the model takes.
    pub fn gather(project: &Project, inputs: &Inputs, most_bytes: usize) -> Result<Self> {
        let room = inputs.context_limit.unwrap_or(most_bytes).min(most_bytes);
        let mut context = Self { root: project.folder(), room, is_bundled: !inputs.no_bundle, ..Self::default() };
        let mut seen = HashSet::new();
        for image in &inputs.images {
            let count = context.images.len();
            seen.insert(context.add(Path::new(image), &HashSet::new())?);
            if context.images.len() == count {
                fail!(FileRefused, "{image:?} is not a PNG, JPEG, WebP or GIF that may be attached");
            }
        }
        let changes = if inputs.diff { find::changes(&context.root)? } else { Vec::new() };
        for (file, patch) in changes {
            let title = format!("changes to {}", context.title(&file));
            match screen::looks_secret(&file) {
                true => context.rejected.push((title, "looks secret")),
                false => context.add_text(file, title, &patch),
            }
        }
        for file in find::files(&inputs.files)? {
            seen.insert(context.add(&file, &seen)?);
        }
        match context.attachment_count() {
            0 if !inputs.is_empty() => {
                let why = context.warnings().pop().unwrap_or_else(|| "there are no changes".to_owned());
                fail!(FileRefused, "nothing is left to attach: {why}")
            }
            count if count > MOST_ATTACHMENTS => {
                fail!(LimitReached, "a prompt may have {MOST_ATTACHMENTS} attachments, not {count}")
            }
            _ => Ok(context),
        }
    }

    /// What the site is told of a file: nothing of the folders around the project.
    fn title(&self, source: &Path) -> String {
        let inner = source.strip_prefix(&self.root).ok().or(source.file_name().map(Path::new));
        inner.unwrap_or(source).to_string_lossy().replace(char::is_control, " ")
    }

    /// Returns its real path.
    fn add(&mut self, given: &Path, seen: &HashSet<PathBuf>) -> Result<PathBuf> {
        let source = fs::canonicalize(given).map_err(|fault| unreadable(given, fault))?;
        let (title, facts) = (self.title(&source), fs::metadata(&source).map_err(|fault| unreadable(given, fault))?);
        let objection = match () {
            () if seen.contains(&source) => None,
            () if screen::looks_secret(given) || screen::looks_secret(&source) => Some("looks secret"),
            () if !facts.is_file() => Some("not a file"),
            () => match screen::true_extension(&read(&source, SNIFFED)?) {
                Some(_) if facts.len() > LARGEST_MEDIA => Some("larger than 50 MiB"),
                Some(extension) => {
                    let list = if extension == "pdf" { &mut self.documents } else { &mut self.images };
                    list.push(Media { source: source.clone(), extension });
                    None
                }
                None if self.room == 0 => Some("over the context limit"),
                None => match read(&source, self.room as u64 + OVERLAP)? {
                    bytes if bytes.contains(&0) => Some("binary"),
                    bytes => {
                        self.add_text(source.clone(), title.clone(), &String::from_utf8_lossy(&bytes));
                        None
                    }
                },
            },
        };
        self.rejected.extend(objection.map(|reason| (title, reason)));
        Ok(source)
    }

    fn add_text(&mut self, source: PathBuf, title: String, text: &str) {
        const CUT: &str = "\n[cut here]";
        let (head, masked) = (format!("===== {title} =====\n"), Finder::default().mask(text));
        let Some(space) = self.room.checked_sub(head.len() + CUT.len() + 2).filter(|space| *space > 0) else {
            self.room = 0;
            return self.rejected.push((title, "over the context limit"));
        };
        // What was read may end in half a secret, which masks that shorten the rest must not bring into view.
        let unsure = if text.len() >= self.room + OVERLAP as usize { OVERLAP as usize } else { 0 };
        let kept = &masked[..masked.floor_char_boundary(space.min(masked.len().saturating_sub(unsure)))];
        let is_cut = kept.len() < masked.len();
        let content = format!("{head}{}{}\n\n", kept.trim_end(), if is_cut { CUT } else { "" });
        let masks = kept.matches(MASK).count().saturating_sub(text.matches(MASK).count());
        self.room = if is_cut { 0 } else { self.room - content.len() };
        self.texts.push(Text { source, title, content, masks, is_cut });
    }

    pub fn attachment_count(&self) -> usize {
        self.images.len() + self.documents.len() + self.texts.len().min(if self.is_bundled { 1 } else { usize::MAX })
    }

    /// What the caller should know is missing.
    pub fn warnings(&self) -> Vec<String> {
        let line = |what: &str, names: Vec<String>| {
            let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
            (!names.is_empty()).then(|| format!("{what} {}{more}", names[..names.len().min(5)].join(", ")))
        };
        let titles =
            |holds: fn(&&Text) -> bool| self.texts.iter().filter(holds).map(|text| text.title.clone()).collect();
        let rejected = self.rejected.iter().map(|(title, reason)| format!("{title} ({reason})")).collect();
        let masked = line("masked secret-looking values in", titles(|text| text.masks > 0));
        [masked, line("cut", titles(|text| text.is_cut)), line("kept back", rejected)].into_iter().flatten().collect()
    }

    fn rejections(&self) -> Value {
        self.rejected.iter().map(|(path, reason)| json!({"path": path, "reason": reason})).collect()
    }

    pub fn explain(&self) -> Value {
        let text = |text: &Text| json!({"path": text.title, "bytes": text.content.len(), "masked": text.masks, "truncated": text.is_cut});
        let media = |media: &Media| json!({"path": self.title(&media.source), "type": media.extension});
        json!({
            "text": self.texts.iter().map(text).collect::<Value>(),
            "images": self.images.iter().map(media).collect::<Value>(),
            "documents": self.documents.iter().map(media).collect::<Value>(),
            "rejected": self.rejections(),
        })
    }

    /// Writes the attachments to the outbox. Returns them, and the data of `context.prepared`.
    pub fn pack(&self, paths: &Paths) -> Result<(Vec<PathBuf>, Value)> {
        let (mut files, mut names, mut were_there) = (Vec::new(), HashSet::new(), true);
        let mut put = |stem: &str, extension: &str, content: &[u8], sources: Vec<PathBuf>| {
            // The name is looked for on the page, so it keeps to letters that no page rewrites.
            let stem: String =
                stem.chars().take(50).map(|letter| if letter.is_alphanumeric() { letter } else { '-' }).collect();
            let stem = if names.insert(stem.clone()) { stem } else { format!("{stem}-{}", files.len() + 1) };
            let (file, was_there) = outbox::put(paths, &format!("{stem}.{extension}"), content, sources)
                .map_err(|fault| error!(FileRefused, "cannot write the attachment {stem}: {fault}"))?;
            were_there &= was_there;
            files.push(file);
            Ok::<_, tabwarden_shared::Error>(())
        };
        for texts in self.texts.chunks(if self.is_bundled { usize::MAX } else { 1 }) {
            let content: String = texts.iter().map(|text| &*text.content).collect();
            let stem =
                if self.is_bundled { format!("context-{}", &digest(&content)[..8]) } else { texts[0].title.clone() };
            put(&stem, "txt", content.as_bytes(), texts.iter().map(|text| text.source.clone()).collect())?;
        }
        let media = || self.images.iter().chain(&self.documents);
        for Media { source, extension } in media() {
            let stem = source.file_stem().unwrap_or_default().to_string_lossy();
            put(&stem, extension, &read(source, LARGEST_MEDIA)?, vec![source.clone()])?;
        }
        let bytes: usize = self.texts.iter().map(|text| text.content.len()).sum();
        let included =
            self.texts.iter().map(|text| text.title.clone()).chain(media().map(|media| self.title(&media.source)));
        let summary = json!({
            "path": files.first(),
            "bytes": bytes,
            "estimatedTokens": bytes.div_ceil(4),
            "includedFiles": included.collect::<Value>(),
            "omittedFiles": self.rejections(),
            "truncatedFiles": self.texts.iter().filter(|text| text.is_cut).map(|text| &*text.title).collect::<Value>(),
            "maskedValues": self.texts.iter().map(|text| text.masks).sum::<usize>(),
            "fromCache": were_there,
        });
        Ok((files, summary))
    }
}

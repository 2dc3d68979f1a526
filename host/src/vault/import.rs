//! Reads the CSV exports of password managers, as they write them and as spreadsheets save them again.

use std::collections::{HashMap, HashSet};

use csv::{ReaderBuilder, StringRecord};
use tabwarden_shared::{Result, error, fail};

use super::{Credential, Item, Login};

pub const LARGEST_EXPORT: usize = 32 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
const MOST_ROWS_ABOVE_HEADER: usize = 50;
/// Appended as a last row. An unclosed quote swallows it, along with all the rows before it.
const END: &str = "\0";
const LONGEST_GIVEN_NAME: usize = 180;

/// The logins of an export. No note quotes a cell, since a shifted column could put a password in any.
#[derive(Debug, Default)]
pub struct Export {
    /// Each with its line.
    logins: Vec<(usize, Credential)>,
    notes: Vec<(usize, String)>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Imported {
    pub added: usize,
    pub replaced: usize,
    pub unchanged: usize,
    /// What was left out and why, by line.
    pub notes: Vec<(usize, String)>,
}

struct Columns {
    url: usize,
    username: usize,
    password: usize,
    totp: Option<usize>,
    archived: Option<usize>,
    count: usize,
    /// Bitwarden joins the addresses of a login with commas.
    lists_urls: bool,
}

impl Export {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > LARGEST_EXPORT {
            fail!(LimitReached, "the file is larger than {} MiB", LARGEST_EXPORT >> 20);
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err(error!(InvalidArguments, "the file is not UTF-8 text").suggest("Save it as \"CSV UTF-8\"."));
        }
        let text = format!("{text}\n{END}");
        let table = SEPARATORS.into_iter().find_map(|separator| {
            let mut rows = rows(&text, separator);
            let header =
                rows.by_ref().take(MOST_ROWS_ABOVE_HEADER).find_map(|(_, row)| Some((Columns::of(&row)?, row)));
            Some((header?, rows))
        });
        let Some(((columns, header), rows)) = table else {
            let problem = error!(InvalidArguments, "no row names the columns url, username and password");
            return Err(
                problem.suggest("Use a CSV export of Chrome, Firefox, Bitwarden or 1Password, with its header.")
            );
        };
        if header.iter().skip(1).all(|name| name.starts_with(' ')) {
            let problem = error!(InvalidArguments, "spaces follow the separators, so a password's start is in doubt");
            return Err(problem.suggest("Remove them, or export again."));
        }

        let mut export = Self::default();
        let mut last_line = 1;
        for (line, row) in rows {
            if &row[0] == END {
                return Ok(export);
            }
            last_line = line;
            if row != header && !row.iter().all(|cell| cell.trim().is_empty()) {
                export.add(line, &columns, &row);
            }
        }
        Err(error!(InvalidArguments, "line {last_line} opens a quote that is never closed").suggest("Export again."))
    }

    fn add(&mut self, line: usize, columns: &Columns, row: &StringRecord) {
        let checked = columns.login(row).and_then(|login| {
            let without_key = Login { totp: Default::default(), ..login.clone() };
            named(login).or_else(|problem| {
                let credential = named(without_key).map_err(|_| problem.clone())?;
                self.notes.push((line, format!("imported without its key: {}", problem.message)));
                Ok(credential)
            })
        });
        match checked {
            Ok(credential) => self.logins.push((line, credential)),
            Err(problem) => self.notes.push((line, format!("skipped: {}", problem.message))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.logins.is_empty()
    }

    pub fn notes(&self) -> &[(usize, String)] {
        &self.notes
    }

    /// A login is the same as a stored one if origin and username are. Without `replace`, no stored secret changes.
    pub fn merge_into(self, stored: &mut Vec<Credential>, replace: bool) -> Imported {
        let account = |credential: &Credential| match &credential.item {
            Item::Login(login) => Some((login.origin.clone(), login.username.clone())),
            Item::Card(_) => None,
        };
        let mut places: HashMap<_, _> = stored.iter().map(account).zip(0..).collect();
        let mut names: HashSet<_> = stored.iter().map(|credential| credential.name.to_ascii_lowercase()).collect();
        let mut imported = Imported { notes: self.notes, ..Imported::default() };
        for (line, mut credential) in self.logins {
            let place = *places.entry(account(&credential)).or_insert(stored.len());
            let (Some(Credential { name, item: Item::Login(old) }), Item::Login(new)) =
                (stored.get_mut(place), &credential.item)
            else {
                let given = credential.name.clone();
                let mut copy = 1;
                while !names.insert(credential.name.to_ascii_lowercase()) {
                    copy += 1;
                    credential.name = format!("{given}-{copy}");
                }
                stored.push(credential);
                imported.added += 1;
                continue;
            };
            let mut changes = [(&mut old.password, &new.password), (&mut old.totp, &new.totp)];
            let changes: Vec<_> =
                changes.iter_mut().filter(|(old, new)| old != new && !new.expose().is_empty()).collect();
            if changes.is_empty() {
                imported.unchanged += 1;
            } else if replace || changes.iter().all(|(old, _)| old.expose().is_empty()) {
                changes.into_iter().for_each(|(old, new)| old.clone_from(new));
                imported.replaced += 1;
            } else {
                imported.notes.push((line, format!("skipped: {name:?} has another secret; --replace takes this one")));
            }
        }
        imported.notes.sort();
        imported
    }
}

impl Columns {
    fn of(header: &StringRecord) -> Option<Self> {
        let fold =
            |name: &str| name.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
        let names: Vec<String> = header.iter().map(fold).collect();
        let find = |wanted: &[&str]| wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted));
        Some(Self {
            url: find(&["url", "loginuri", "website"])?,
            username: find(&["username", "loginusername"])?,
            password: find(&["password", "loginpassword"])?,
            totp: find(&["otpauth", "logintotp", "onetimepassword"]),
            archived: find(&["archived"]),
            count: names.len(),
            lists_urls: find(&["loginuri"]).is_some(),
        })
    }

    fn login(&self, row: &StringRecord) -> Result<Login> {
        let cell = |column: Option<usize>| column.and_then(|column| row.get(column)).unwrap_or_default();
        let (url, password) = (cell(Some(self.url)).trim(), cell(Some(self.password)));
        if row.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            fail!(InvalidArguments, "it has more cells than the header");
        }
        if cell(self.archived).trim().eq_ignore_ascii_case("true") {
            fail!(InvalidArguments, "it is archived");
        }
        if url.is_empty() {
            fail!(InvalidArguments, "it names no site");
        }
        if is_spreadsheet_damage(password) {
            fail!(InvalidArguments, "a spreadsheet took its password for a number or formula; export again");
        }
        let first_web_site = url.split(',').filter(|_| self.lists_urls).find_map(|url| Login::origin_of(url).ok());
        Ok(Login {
            origin: first_web_site.map_or_else(|| Login::origin_of(url), Ok)?,
            username: cell(Some(self.username)).trim().to_owned(),
            password: password.into(),
            totp: cell(self.totp).into(),
        })
    }
}

fn is_spreadsheet_damage(cell: &str) -> bool {
    let is_rounded = cell.contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok();
    is_rounded || ["#NAME?", "#VALUE!", "#REF!", "#ERROR!"].contains(&cell)
}

/// Named `host/username`.
fn named(login: Login) -> Result<Credential> {
    let host = login.origin.rsplit('/').next().unwrap_or_default();
    let name = if login.username.is_empty() { host.to_owned() } else { format!("{host}/{}", login.username) };
    let name = name.chars().filter(|letter| !letter.is_control()).take(LONGEST_GIVEN_NAME).collect();
    Credential { name, item: Item::Login(login) }.checked()
}

/// Each row with the line on which it starts.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut line, mut counted) = (1, 0);
    reader.into_records().map_while(Result::ok).map(move |row| {
        // The reader's own position lies before any line ends that it skipped.
        let before = row.position().map_or(counted, |position| position.byte() as usize);
        let start = text.len() - text[before..].trim_start_matches(['\r', '\n']).len();
        let passed = &text[std::mem::replace(&mut counted, start)..start];
        line += passed.matches(['\r', '\n']).count() - passed.matches("\r\n").count();
        (line, row)
    })
}

#[cfg(test)]
mod tests;

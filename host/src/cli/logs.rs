//! `tabwarden logs`.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::time::Duration;

use anyhow::Result;

use crate::lifecycle::log;
use crate::paths::Paths;

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Logs {
    /// Keep printing lines as they come
    #[arg(short, long)]
    follow: bool,
    /// How many of the last lines to print
    #[arg(short = 'n', long, default_value_t = 50)]
    lines: usize,
    /// Print the log file before the current one
    #[arg(long, conflicts_with = "follow")]
    prev: bool,
}

impl Logs {
    pub fn run(&self, paths: &Paths) -> Result<()> {
        let path = if self.prev { log::previous(&paths.log_file()) } else { paths.log_file() };
        let content = if path.exists() { fs::read(&path)? } else { Vec::new() };
        let lines: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
        io::stdout().write_all(&lines[lines.len().saturating_sub(self.lines)..].concat())?;
        if !self.follow {
            return Ok(());
        }

        let mut shown = content.len() as u64;
        loop {
            std::thread::sleep(POLL);
            let Ok(mut file) = File::open(&path) else { continue };
            if file.metadata()?.len() < shown {
                // The host has begun a new file.
                shown = 0;
            }
            file.seek(SeekFrom::Start(shown))?;
            shown += io::copy(&mut file, &mut io::stdout())?;
        }
    }
}

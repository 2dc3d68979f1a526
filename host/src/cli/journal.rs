//! `tabwarden journal`. It reads the files itself, so it needs no host.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};

use super::output::say;
use super::vault::for_the_operator;
use crate::doors::present;
use crate::journal::{Journal, Record};
use crate::paths::Paths;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct JournalCommand {
    #[command(subcommand)]
    task: Option<Task>,
    #[command(flatten)]
    show: Show,
}

#[derive(Subcommand)]
enum Task {
    /// Print the latest records (the default)
    Show(Show),
    /// Check that no record or picture was changed or removed
    Verify,
}

#[derive(Args)]
struct Show {
    /// How many records to print
    #[arg(short = 'n', long, default_value_t = 50)]
    lines: usize,
    /// Only this session's
    #[arg(long)]
    session: Option<String>,
    /// Only held actions and the operator's decisions
    #[arg(long)]
    held: bool,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

impl JournalCommand {
    pub fn run(self, paths: &Paths) -> Result<()> {
        let journal = Journal::new(paths.journal_dir());
        let outcome = match self.task.unwrap_or(Task::Show(self.show)) {
            Task::Show(show) => show.run(&journal),
            Task::Verify => verify(&journal),
        };
        outcome.map_err(for_the_operator)
    }
}

impl Show {
    fn run(&self, journal: &Journal) -> Result<()> {
        let records = journal.latest(self.lines, |record| {
            self.session.as_ref().is_none_or(|name| *name == record.session)
                && (!self.held || record.category.is_some())
        })?;
        if records.is_empty() {
            eprintln!("No records.");
        }
        for record in records {
            say(&if self.json { present::json(&serde_json::to_value(&record)?) } else { describe(journal, &record) });
        }
        Ok(())
    }
}

fn describe(journal: &Journal, record: &Record) -> String {
    let time = record.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string();
    let outcome = match record.category {
        Some(category) => format!("{} ({category})", record.outcome),
        None => record.outcome.clone(),
    };
    // The host's words come before the page's, which could imitate them.
    let columns = [&time, &record.session, &record.action, &outcome, &record.site, &record.target];
    let columns: Vec<_> = columns.into_iter().filter(|text| !text.is_empty()).map(|text| one_line(text)).collect();
    let mut text = columns.join("  ");
    let picture = record.evidence.as_ref().map(|picture| journal.pictures().join(&picture.file).display().to_string());
    for (label, more) in [("intent", &record.intent), ("picture", &picture)] {
        if let Some(more) = more {
            text += &format!("\n    {label}: {}", one_line(more));
        }
    }
    text
}

fn one_line(text: &str) -> String {
    present::harmless(text).replace('\n', "\\n")
}

fn verify(journal: &Journal) -> Result<()> {
    let report = journal.verify()?;
    report.notes.iter().for_each(|note| println!("note: {note}"));
    report.faults.iter().for_each(|fault| println!("fault: {fault}"));
    ensure!(report.faults.is_empty(), "the journal was damaged or changed. It was left as it is");
    match report.records {
        0 => println!("The journal is empty."),
        records => println!("Intact: {records} records. The newest has the hash {}.", report.head),
    }
    Ok(())
}

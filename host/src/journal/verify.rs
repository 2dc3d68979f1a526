//! Checks that no record was changed, removed or moved, and that each picture is the one recorded.

use std::io;

use super::evidence::{self, Evidence};
use super::record::VERSION;
use super::{Journal, Record, segments};

const MOST_FINDINGS: usize = 100;

#[derive(Debug, Default)]
pub struct Report {
    pub records: u64,
    /// The newest record's hash. A copy kept elsewhere shows later whether the end was cut off or all was rewritten.
    pub head: String,
    /// Signs of damage or tampering; the first hundred.
    pub faults: Vec<String>,
    /// What ordinary use leaves: a line torn by a crash, old records rotated out.
    pub notes: Vec<String>,
}

pub fn verify(journal: &Journal) -> io::Result<Report> {
    let numbers = segments::numbers(&journal.dir)?;
    let pictures = evidence::names(&journal.pictures())?;
    let mut report = Report::default();
    let rotated = numbers.len() >= journal.bounds.segments && numbers[0] > 1;
    let mut last_sequence = 0;
    for number in numbers {
        let file = segments::path(&journal.dir, number);
        for (index, line) in std::fs::read(&file)?.split(|&byte| byte == b'\n').enumerate() {
            let place = |finding: &str| format!("{} line {}: {finding}", file.display(), index + 1);
            let record = match serde_json::from_slice::<Record>(line) {
                Ok(record) => record,
                Err(_) if line.is_empty() => continue,
                Err(error) if error.is_eof() => {
                    add(&mut report.notes, place("cut short, as by a crash or a full disk"));
                    continue;
                }
                Err(_) => {
                    add(&mut report.faults, place("not a journal record"));
                    continue;
                }
            };
            if rotated && report.records == 0 {
                add(&mut report.notes, format!("records before {} were rotated out", record.sequence));
            } else if record.previous != report.head {
                let gap = format!("the chain is broken between records {last_sequence} and {}", record.sequence);
                add(&mut report.faults, place(&gap));
            }
            if record.version != VERSION {
                add(&mut report.faults, place(&format!("format {} needs another tabwarden", record.version)));
            } else if !record.is_intact(line) {
                add(&mut report.faults, place(&format!("record {} was changed", record.sequence)));
            }
            if let Some(fault) = record.evidence.and_then(|named| picture_fault(journal, &named, &pictures)) {
                add(&mut report.faults, place(&fault));
            }
            (last_sequence, report.head) = (record.sequence, record.hash);
            report.records += 1;
        }
    }
    Ok(report)
}

fn picture_fault(journal: &Journal, named: &Evidence, kept: &[String]) -> Option<String> {
    match kept.binary_search(&named.file) {
        // Older than all that are kept: rotated out.
        Err(0) if !kept.is_empty() => None,
        Err(_) => Some(format!("the picture {:?} is missing", named.file)),
        Ok(_) => match evidence::describe(&journal.pictures().join(&named.file)) {
            Ok(found) => (found.sha256 != named.sha256).then(|| format!("the picture {:?} was changed", named.file)),
            Err(error) => Some(format!("the picture {:?} cannot be read: {error}", named.file)),
        },
    }
}

fn add(findings: &mut Vec<String>, finding: String) {
    if findings.len() < MOST_FINDINGS {
        findings.push(finding);
    }
}

use std::fs;

use tabwarden_shared::Code;
use tempfile::TempDir;

use super::*;

fn click(target: &str) -> Entry {
    Entry { action: "click".into(), target: target.into(), outcome: "ok".into(), ..Entry::default() }
}

fn journal_of(count: usize) -> (TempDir, Journal, PathBuf) {
    let home = TempDir::new().unwrap();
    let journal = Journal::new(home.path().join("journal"));
    (0..count).for_each(|number| journal.append(click(&format!("büttön {number}"))).unwrap());
    let file = segments::path(&journal.dir, 1);
    (home, journal, file)
}

fn faults(journal: &Journal) -> String {
    journal.verify().unwrap().faults.join("\n")
}

#[test]
fn the_chain_runs_across_restarts_and_threads() {
    let (_home, first, _) = journal_of(2);
    let journal = Journal::new(first.dir.clone());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| journal.append(click("a\n\"b")).unwrap()));
        }
    });
    journal.append_durably(click("last")).unwrap();
    let report = journal.verify().unwrap();
    assert_eq!((report.records, report.faults, report.notes), (43, vec![], vec![]));
    let last = &journal.latest(1, |_| true).unwrap()[0];
    assert_eq!((last.sequence, last.target.as_str(), &last.hash), (43, "last", &report.head));
}

#[test]
fn a_line_torn_at_any_byte_costs_only_itself() {
    let (_home, journal, file) = journal_of(2);
    let whole = fs::read(&file).unwrap();
    let second_line = whole.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    for end in second_line + 1..whole.len() {
        fs::write(&file, &whole[..end]).unwrap();
        journal.append(click("after")).unwrap();
        let report = journal.verify().unwrap();
        let expected = if end == whole.len() - 1 { (3, 0) } else { (2, 1) };
        assert_eq!((report.faults, (report.records, report.notes.len())), (vec![], expected), "cut at {end}");
        assert!(fs::read(&file).unwrap().starts_with(&whole[..end]));
    }
}

#[test]
fn a_change_to_any_byte_is_found() {
    let (_home, journal, file) = journal_of(2);
    let whole = fs::read(&file).unwrap();
    for index in 0..whole.len() / 2 {
        let mut changed = whole.clone();
        changed[index] ^= 1;
        fs::write(&file, changed).unwrap();
        assert_ne!(faults(&journal), "", "byte {index}");
    }
}

#[test]
fn a_removed_record_is_found() {
    let (_home, journal, file) = journal_of(3);
    let text = fs::read_to_string(&file).unwrap();
    let lines: Vec<_> = text.lines().collect();
    fs::write(&file, [lines[0], lines[2]].join("\n")).unwrap();
    assert!(faults(&journal).ends_with("line 2: the chain is broken between records 1 and 3"));
    fs::write(&file, lines[1..].join("\n")).unwrap();
    assert!(faults(&journal).ends_with("between records 0 and 2"));
}

#[test]
fn a_damaged_file_is_kept_and_written_on() {
    let (_home, journal, file) = journal_of(1);
    fs::write(&file, b"\xff\x00 rubbish").unwrap();
    journal.append(click("after")).unwrap();
    assert!(fs::read(&file).unwrap().starts_with(b"\xff\x00 rubbish\n{"));
    assert!(faults(&journal).ends_with("line 1: not a journal record"));
    assert_eq!(journal.latest(9, |_| true).unwrap().len(), 1);
}

#[test]
fn rotation_bounds_the_size_and_keeps_the_chain() {
    let (_home, mut journal, _) = journal_of(0);
    journal.bounds = Bounds { segment_bytes: 1000, segments: 3, ..BOUNDS };
    (0..50).for_each(|_| journal.append(click("x")).unwrap());
    let numbers = segments::numbers(&journal.dir).unwrap();
    assert_eq!((numbers.len(), faults(&journal)), (3, String::new()));
    let sequences: Vec<_> = journal.latest(6, |_| true).unwrap().iter().map(|record| record.sequence).collect();
    assert_eq!(sequences, [45, 46, 47, 48, 49, 50]);
    fs::remove_file(segments::path(&journal.dir, numbers[0])).unwrap();
    assert!(faults(&journal).contains("the chain is broken"));
}

#[test]
fn pictures_are_bounded_and_checked() {
    let (_home, mut journal, _) = journal_of(0);
    journal.bounds = Bounds { pictures: 2, ..BOUNDS };
    let mut newest = PathBuf::new();
    for content in 0..4 {
        newest = journal.keep_picture(&[content]).unwrap();
        journal.append(Entry { evidence: Some(newest.clone()), ..click("Pay") }).unwrap();
    }
    assert_eq!((evidence::names(&journal.pictures()).unwrap().len(), faults(&journal)), (2, String::new()));
    fs::write(&newest, "other").unwrap();
    assert!(faults(&journal).ends_with("was changed"));
    fs::remove_file(&newest).unwrap();
    assert!(faults(&journal).ends_with("is missing"));
}

#[test]
fn a_long_field_is_cut() {
    let (_home, journal, _) = journal_of(0);
    journal.append(click(&"é".repeat(50_000))).unwrap();
    assert_eq!(journal.latest(1, |_| true).unwrap()[0].target, "é".repeat(record::LONGEST_FIELD) + "…");
}

#[test]
fn it_is_unavailable_only_while_it_cannot_be_written() {
    let (_home, journal, _) = journal_of(1);
    fs::remove_dir_all(&journal.dir).unwrap();
    fs::write(&journal.dir, "in the way").unwrap();
    assert_eq!(journal.append(click("x")).unwrap_err().code, Code::JournalUnavailable);
    fs::remove_file(&journal.dir).unwrap();
    journal.append(click("x")).unwrap();
    assert_eq!(journal.verify().unwrap().records, 1);
}

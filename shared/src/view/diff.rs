//! Says briefly what changed between two renderings.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag};

use super::writer::refs_in;
use crate::page::text::shortened;

/// Past this many differing lines their order is ignored, so that the cost stays linear.
const LONGEST_ORDERED: usize = 2000;
const REMOVED_SHOWN: usize = 5;
const REMOVED_LENGTH: usize = 80;

#[derive(Debug, Default, PartialEq)]
pub struct Diff<'a> {
    pub added: Vec<&'a str>,
    pub removed: Vec<&'a str>,
}

pub fn diff<'a>(before: &'a [String], after: &'a [String]) -> Diff<'a> {
    let start = before.iter().zip(after).take_while(|(old, new)| old == new).count();
    let (before, after) = (&before[start..], &after[start..]);
    let end = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
    let (before, after) = (&before[..before.len() - end], &after[..after.len() - end]);
    if before.len() + after.len() > LONGEST_ORDERED {
        return Diff { added: missing_from(before, after), removed: missing_from(after, before) };
    }
    let mut diff = Diff::default();
    for step in similar::capture_diff_slices(Algorithm::Myers, before, after) {
        if step.tag() != DiffTag::Equal {
            diff.removed.extend(before[step.old_range()].iter().map(String::as_str));
            diff.added.extend(after[step.new_range()].iter().map(String::as_str));
        }
    }
    diff
}

fn missing_from<'a>(known: &[String], lines: &'a [String]) -> Vec<&'a str> {
    let known: HashSet<&str> = known.iter().map(String::as_str).collect();
    lines.iter().map(String::as_str).filter(|line| !known.contains(line)).collect()
}

impl Diff<'_> {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    /// `-` and `+` lines of about `budget` characters, and the refs that they show as they are now.
    pub fn report(&self, budget: usize) -> (Vec<String>, Vec<u32>) {
        let mut added = Vec::new();
        let mut left = budget;
        for line in self.added.iter().take_while(|_| budget > 0) {
            if left < 40 {
                break;
            }
            let line = cut(line, left);
            left = left.saturating_sub(line.chars().count() + 3);
            added.push(format!("+ {line}"));
        }
        let shown: Vec<u32> = added.iter().flat_map(|line| refs_in(line)).collect();
        // The old form of a control that is shown anew says nothing.
        let is_news = |line: &&&str| refs_in(line).next().is_none() || !refs_in(line).all(|old| shown.contains(&old));
        let removed: Vec<_> = self.removed.iter().filter(is_news).collect();
        let mut report: Vec<String> =
            removed.iter().take(REMOVED_SHOWN).map(|line| format!("- {}", cut(line, REMOVED_LENGTH))).collect();
        if removed.len() > REMOVED_SHOWN {
            report.push(format!("‹{} more lines gone›", removed.len() - REMOVED_SHOWN));
        }
        let unshown = self.added.len() - added.len();
        report.extend(added);
        if unshown > 0 {
            report.push(format!("‹{unshown} more new lines: take a snapshot›"));
        }
        (report, shown)
    }
}

/// A ref that lost its last digits would mean another element.
fn cut(line: &str, limit: usize) -> String {
    let short = shortened(line, limit);
    match short
        .strip_suffix('…')
        .filter(|_| short != line)
        .map(|kept| kept.trim_end_matches(|digit: char| digit.is_ascii_digit()))
    {
        Some(kept) if kept.ends_with("@e") => format!("{}…", &kept[..kept.len() - 2]),
        _ => short,
    }
}

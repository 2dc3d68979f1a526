//! Cuts a snapshot's text into chunks that share no line, each with what it needs to be understood alone.

use std::collections::HashSet;

pub struct Chunk<'a> {
    /// The headings over its first line, and the column names of a table that it starts in.
    pub context: Vec<&'a str>,
    pub text: &'a str,
}

/// `headers` are the texts of the page's header cells.
pub fn split<'a>(text: &'a str, size: usize, headers: &HashSet<&str>) -> Vec<Chunk<'a>> {
    let (mut chunks, mut rest) = (Vec::new(), text);
    let (mut headings, mut columns) = (Vec::<&str>::new(), None);
    loop {
        let (text, later) = rest.split_at(end_of_chunk(rest, size));
        let first = text.lines().next().unwrap_or_default();
        let over = headings.iter().copied().filter(|heading| level(heading) < level(first).or(Some(usize::MAX)));
        chunks.push(Chunk { context: over.chain(columns.filter(|_| is_row(first))).collect(), text });
        if later.is_empty() {
            return chunks;
        }
        for line in text.lines() {
            if level(line).is_some() {
                headings.retain(|heading| level(heading) < level(line));
                headings.push(line);
                columns = None;
            } else if is_row(line) && names_columns(line, headers) {
                columns = Some(line);
            } else if line.starts_with("</") {
                columns = None;
            }
        }
        rest = later;
    }
}

/// In its second half if it can be: before a heading, else before an item of a list, so that a record stays whole.
fn end_of_chunk(text: &str, size: usize) -> usize {
    let Some((limit, _)) = text.char_indices().nth(size) else { return text.len() };
    let head = &text[..limit];
    let before_record = ["\n#", "\n- "].iter().find_map(|start| head.rfind(start).filter(|at| *at >= limit / 2));
    before_record.or(head.rfind('\n')).or(head.rfind(' ')).map_or(limit, |at| at + 1)
}

fn level(line: &str) -> Option<usize> {
    let (marks, _) = line.split_once(' ')?;
    (!marks.is_empty() && marks.bytes().all(|mark| mark == b'#')).then_some(marks.len())
}

fn is_row(line: &str) -> bool {
    line.contains(" | ")
}

/// A row of data must never be shown twice, so most of its cells have to be known as headers.
fn names_columns(row: &str, headers: &HashSet<&str>) -> bool {
    let is_header =
        |cell: &&str| headers.contains(cell.split("@e").next().unwrap_or(cell).trim_matches(['[', ']', ' ']));
    let cells: Vec<_> = row.split('|').filter(|cell| !cell.trim().is_empty()).collect();
    cells.iter().copied().filter(is_header).count() * 2 > cells.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn a_later_chunk_is_told_its_headings_and_columns_but_never_a_row() {
        let text = format!("# Shop\n## Old\n## Stock\nName@e1 | Price\n{}", "Pen | 2\n".repeat(20));
        let context =
            |headers: &[&'static str]| split(&text, 100, &headers.iter().copied().collect()).remove(1).context;
        assert_eq!(context(&["Name", "Price"]), ["# Shop", "## Stock", "Name@e1 | Price"]);
        assert_eq!(context(&["Pen"]), ["# Shop", "## Stock"]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn chunks_hold_the_text_once_and_keep_short_lines_whole(text in "((# |- )?[aé| ]{0,40}\n){0,30}", size in 20..90usize) {
            let chunks = split(&text, size, &HashSet::new());
            prop_assert_eq!(chunks.iter().map(|chunk| chunk.text).collect::<String>(), &*text);
            prop_assert!(chunks.iter().all(|chunk| chunk.text.chars().count() <= size));
            prop_assert!(size < 44 || text.is_empty() || chunks.iter().all(|chunk| chunk.text.ends_with('\n')));
        }
    }
}

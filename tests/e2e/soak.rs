//! `cargo xtask soak`: memory stays flat over a long task. Linux only.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{DEBUGGING, Operator, Rig, Session, Setup, Site, Window};

const ACTIONS: usize = 20_000;
const SAMPLES: usize = 10;
const LONGEST: Duration = Duration::from_secs(3600);
/// Each click replaces every row, so that elements and refs keep coming and going.
const PAGE: &str = "<input aria-label=Word><ul id=list></ul><script>let round = 0</script>
    <button id=renew onclick=\"list.innerHTML = `<li><a href=#>Row ${round++}</a>`.repeat(10); console.log(round)\">Renew</button>";

/// Returns how many actions it took.
fn round(rig: &Rig, sessions: &mut [Session], passing: &str, number: usize) -> usize {
    let mut count = 0;
    for session in sessions {
        for (action, args) in [
            ("fill", json!({"selector": "input", "value": format!("word {number}")})),
            ("click", json!({"selector": "#renew"})),
            ("snapshot", json!({"format": "text"})),
            ("find", json!({"query": "Row"})),
            ("inspect", json!({"selector": "#renew"})),
            ("read", json!({})),
            ("snapshot", json!({"format": "tree"})),
            ("wait", json!({"text": "Renew"})),
            ("console", json!({"filter": "none"})),
            ("list_tabs", json!({})),
        ] {
            session.ok(action, args);
            count += 1;
        }
        session.heard.clear();
    }
    if number.is_multiple_of(25) {
        let mut visitor = rig.open(passing);
        for action in ["reload", "screenshot", "close_session"] {
            visitor.ok(action, json!({}));
        }
        count += 4;
    }
    count
}

fn resident_kib(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse().ok()).unwrap()
}

fn heap_kib(window: &Window) -> u64 {
    // Finalizers run between the two.
    (0..2).for_each(|_| drop(window.call("HeapProfiler.collectGarbage", json!({}))));
    let usage = window.call("Runtime.getHeapUsage", json!({}));
    ["usedSize", "embedderHeapUsedSize", "backingStorageSize"]
        .iter()
        .map(|part| usage[part].as_f64().unwrap() as u64 / 1024)
        .sum()
}

#[test]
#[ignore = "takes minutes; run `cargo xtask soak`"]
fn memory_stays_flat() {
    let (rig, sites) = (Rig::launched(Setup { browser_args: &[DEBUGGING], ..Setup::default() }), Site::both());
    let (operator, urls) = (Operator::at(&rig.paths.profile_dir()), sites.each_ref().map(|site| site.page(PAGE)));
    let mut sessions = urls.each_ref().map(|url| rig.open(url));
    let windows = [operator.tab("/worker.js"), operator.tab(&urls[0]), operator.tab(&urls[1])];
    let worker = rig.processes().into_iter().filter(|(_, command)| command.contains("--extension-process"));
    let (worker, passing): (Vec<u32>, _) = (worker.map(|(pid, _)| pid).collect(), sites[0].page(PAGE));

    // Each with what it may gain in the second half, by when the bounded buffers are full.
    let columns =
        [("host", 2048), ("worker process", 8192), ("worker heap", 512), ("page heap", 512), ("strict page heap", 512)];
    println!("actions, seconds, then KiB of {:?}", columns.map(|column| column.0));
    let (start, mut done, mut rounds, mut samples) = (Instant::now(), 0, 0, Vec::new());
    for sample in 1..=SAMPLES {
        while done < ACTIONS * sample / SAMPLES {
            assert!(start.elapsed() < LONGEST, "only {done} actions were done in {LONGEST:?}");
            done += round(&rig, &mut sessions, &passing, rounds);
            rounds += 1;
        }
        let heaps = windows.each_ref().map(heap_kib);
        let resident = [resident_kib(rig.hosts()[0]), worker.iter().copied().map(resident_kib).sum()];
        samples.push([&resident[..], &heaps].concat());
        println!("{done:>6} {:>5} {:>8?}", start.elapsed().as_secs(), samples[sample - 1]);
    }
    for (nth, (name, slack)) in columns.into_iter().enumerate() {
        let (half, end) = (samples[SAMPLES / 2][nth], samples[SAMPLES - 1][nth]);
        assert!(end <= half + slack, "the {name} grew from {half} to {end} KiB");
    }
}

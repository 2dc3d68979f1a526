//! The pages that an approved action led to. Loading one again may repeat the action, so that is held too.

use std::collections::VecDeque;

use tabwarden_shared::risk::Risk;

use crate::browser::{Entry, Tab};

const MAX_HELD: usize = 100;

#[derive(Default)]
pub struct Repeats {
    /// By the id of their history entry.
    held: VecDeque<(i64, Risk)>,
    awaited: Option<Awaited>,
}

/// An approved action whose result may still come, however late and by however many pages.
struct Awaited {
    risk: Risk,
    /// The tab's count of documents when it was last looked at.
    commits: u64,
    /// The newest history entry from before. Chrome numbers them in a rising series.
    last_entry: i64,
    has_arrived: bool,
    /// Where the agent has asked to go since, which is no result.
    own_address: Option<String>,
}

impl Repeats {
    pub(super) fn of(&self, entry: &Entry) -> Option<Risk> {
        self.held.iter().find(|(id, _)| *id == entry.id).map(|(_, risk)| risk.clone())
    }
}

/// Call it before anything that may load a page. `approved` is its risk, and `address` is where it is known to lead.
pub(super) async fn note_step(tab: &Tab, approved: Option<&Risk>, address: Option<&str>) {
    note_arrival(tab).await;
    let Some(risk) = approved else {
        let awaited = &mut tab.memory.lock().repeats.awaited;
        awaited.take_if(|awaited| awaited.has_arrived);
        if let Some((awaited, address)) = awaited.as_mut().zip(address) {
            awaited.own_address = Some(address.to_owned());
        }
        return;
    };
    let commits = tab.state.borrow().commits;
    let history = tab.whole_history().await.unwrap_or_default();
    let last_entry = history.entries.iter().map(|entry| entry.id).max().unwrap_or(i64::MAX);
    tab.memory.lock().repeats.awaited =
        Some(Awaited { risk: risk.clone(), commits, last_entry, has_arrived: false, own_address: None });
}

/// Holds the pages that an approved action has led to by now.
pub async fn note_arrival(tab: &Tab) {
    let commits = tab.state.borrow().commits;
    if tab.memory.lock().repeats.awaited.as_ref().is_none_or(|awaited| awaited.commits == commits) {
        return;
    }
    let Ok(history) = tab.whole_history().await else { return };
    let Repeats { held, awaited: Some(awaited) } = &mut tab.memory.lock().repeats else { return };
    for (index, entry) in history.entries.iter().enumerate() {
        let is_own = awaited.own_address.as_ref() == Some(&entry.url) && entry.transition_type != "form_submit";
        if (entry.id > awaited.last_entry || index == history.current_index) && !is_own {
            held.push_front((entry.id, awaited.risk.clone()));
        }
    }
    held.truncate(MAX_HELD);
    (awaited.commits, awaited.has_arrived) = (commits, true);
}

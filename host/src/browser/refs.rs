//! A tab's refs: which element each means, and what that said when the agent was last shown it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use tabwarden_shared::page::Node;

use super::Frame;

/// Refs of elements that are no longer shown are forgotten once there are this many more than those that are.
const MAX_UNSHOWN: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Said {
    says: u32,
    row: u32,
}

impl Said {
    pub fn of(node: &Node) -> Self {
        Self { says: node.says, row: node.row }
    }

    /// Why `now` is no longer what the agent chose.
    pub fn difference(self, now: Self) -> Option<&'static str> {
        match () {
            () if self.says != now.says => Some("its label has changed"),
            () if self.row != 0 && now.row != 0 && self.row != now.row => Some("it now stands in another row"),
            () => None,
        }
    }
}

struct Entry {
    frame: Arc<Frame>,
    id: u32,
    latest: Said,
    shown: Said,
    look: u64,
}

pub struct Refs {
    pub(super) last: Arc<AtomicU32>,
    top_document: String,
    entries: HashMap<u32, Entry>,
    /// By document, then by element.
    numbers: HashMap<String, HashMap<u32, u32>>,
    look: u64,
}

impl Refs {
    pub(super) fn new(last: Arc<AtomicU32>) -> Self {
        Self { last, top_document: String::new(), entries: HashMap::new(), numbers: HashMap::new(), look: 0 }
    }

    /// Puts a ref in place of the node's element id.
    pub fn assign(&mut self, frame: &Arc<Frame>, node: &mut Node) {
        if self.top_document != frame.top().document {
            *self = Self { top_document: frame.top().document.clone(), ..Self::new(self.last.clone()) };
        }
        let numbers = match self.numbers.get_mut(&frame.document) {
            Some(numbers) => numbers,
            None => self.numbers.entry(frame.document.clone()).or_default(),
        };
        let (id, said) = (node.id, Said::of(node));
        node.id = *numbers.entry(id).or_insert_with(|| self.last.fetch_add(1, Ordering::Relaxed) + 1);
        let entry = self.entries.entry(node.id).or_insert_with(|| Entry {
            frame: frame.clone(),
            id,
            latest: said,
            shown: said,
            look: 0,
        });
        (entry.latest, entry.look) = (said, self.look);
    }

    /// Call after the refs of a whole page have been assigned.
    pub fn sweep(&mut self, present: usize) {
        if self.entries.len() > present + MAX_UNSHOWN {
            self.entries.retain(|_, entry| entry.look == self.look);
            self.numbers.values_mut().for_each(|numbers| numbers.retain(|_, number| self.entries.contains_key(number)));
            self.numbers.retain(|_, numbers| !numbers.is_empty());
        }
        self.look += 1;
    }

    /// Notes that the agent has now seen these as they were last captured.
    pub fn shown(&mut self, refs: impl IntoIterator<Item = u32>) {
        for number in refs {
            if let Some(entry) = self.entries.get_mut(&number) {
                entry.shown = entry.latest;
            }
        }
    }

    /// The frame and element id, and what the agent was shown.
    pub fn get(&self, number: u32) -> Option<(Arc<Frame>, u32, Said)> {
        self.entries.get(&number).map(|entry| (entry.frame.clone(), entry.id, entry.shown))
    }
}

//! Where links lead, so that a link which would be held cannot be followed by `navigate` instead, in any session.

use std::collections::{HashMap, VecDeque};

use parking_lot::Mutex;
use tabwarden_shared::page::{Node, Scene, Target};
use tabwarden_shared::risk::{self, Risk};
use url::{Position, Url};

const MAX_HELD: usize = 500;
const MAX_READ: usize = 20_000;

#[derive(Default)]
pub struct Links {
    held: Mutex<VecDeque<(Url, Risk)>>,
    /// The label of each address that an agent has read; the older half is forgotten first.
    read: Mutex<[HashMap<String, String>; 2]>,
}

/// Parameters added to an address do not make it another.
fn leads_to(link: &Url, url: &Url) -> bool {
    link[..Position::AfterPath] == url[..Position::AfterPath]
        && link.query_pairs().all(|pair| url.query_pairs().any(|given| given == pair))
}

impl Links {
    pub(super) fn hold(&self, address: Url, risk: Risk) {
        let mut held = self.held.lock();
        held.retain(|(known, _)| *known != address);
        held.push_front((address, risk));
        held.truncate(MAX_HELD);
    }

    pub(super) fn held(&self, url: &Url) -> Option<Risk> {
        self.held.lock().iter().find(|(held, _)| leads_to(held, url)).map(|(_, risk)| risk.clone())
    }

    /// Links are only noted here, since judging thousands would slow each snapshot.
    pub fn note(&self, nodes: &[Node]) {
        let [newer, older] = &mut *self.read.lock();
        for link in
            nodes.iter().filter(|node| node.url.starts_with("http") && !node.url.contains('#') && node.name.len() < 200)
        {
            if newer.len() >= MAX_READ / 2 {
                *older = std::mem::take(newer);
            }
            newer.insert(link.url.clone(), link.name.clone());
        }
    }

    /// Judges by its label alone a link that is no longer at hand.
    pub(super) fn judge_read(&self, url: &Url) -> Option<Risk> {
        let read = self.read.lock();
        let mut links = read.iter().flatten().filter(|(address, _)| address.starts_with(&url[..Position::AfterPath]));
        links.find_map(|(address, label)| {
            Url::parse(address).ok().filter(|link| leads_to(link, url))?;
            let node = Node { role: tabwarden_shared::page::Role::Link, id: 1, name: label.clone(), ..Node::default() };
            let target = Target {
                tag: "a".to_owned(),
                attributes: vec![("href".to_owned(), address.clone())],
                ..Target::default()
            };
            risk::assess(&Scene { nodes: vec![node], index: 0, target })
        })
    }
}

//! A session's tabs in the browser: opened in the background, and kept in one titled, coloured group.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tabwarden_shared::page::text::{Spaces, clean, hash, shortened};
use tabwarden_shared::{Result, error};

use super::Session;
use crate::browser::{Browser, Tab};

const COLOURS: [&str; 8] = ["blue", "green", "purple", "cyan", "orange", "pink", "yellow", "red"];
const TITLE_LENGTH: usize = 60;

impl Session {
    pub fn group_title(&self) -> String {
        let title = self.state().group_title.clone().unwrap_or_else(|| format!("agent:{}", self.name));
        shortened(&clean(&title, Spaces::Collapse), TITLE_LENGTH)
    }

    /// Where the extension keeps the group's title and colour, which outlast the host and the browser's ids.
    fn storage_key(&self) -> String {
        format!("group.v1:{}", self.name)
    }

    pub async fn open_tab(self: &Arc<Self>, browser: &Arc<Browser>) -> Result<Arc<Tab>> {
        // In a task of its own, so that a cancelled call leaves no tab that belongs to nobody.
        let (session, browser) = (self.clone(), browser.clone());
        let opening = tokio::spawn(async move {
            let created =
                match browser.api::<Value>("tabs.create", json!([{"url": "about:blank", "active": false}])).await {
                    Err(fault) if fault.message.contains("No current window") => {
                        let window =
                            browser.api::<Value>("windows.create", json!([{"url": "about:blank", "focused": false}]));
                        window.await?["tabs"][0].take()
                    }
                    created => created?,
                };
            let id = created["id"].as_i64().ok_or_else(|| error!(BrowserError, "the browser opened no tab"))?;
            // Drawing a window that nobody sees takes up to a tenth of each load. Its tabs are drawn all the same.
            if browser.is_headless() {
                browser.tell("windows.update", json!([created["windowId"], {"state": "minimized"}]));
            }
            let tab = session.enrol(&browser, id, false);
            if *session.ended.borrow() {
                tab.close().await?;
            }
            let ((), attached) = tokio::join!(session.join_group(&tab, &created["windowId"]), tab.attach());
            attached.map(|()| tab)
        });
        opening.await.map_err(|_| error!(Internal, "opening the tab failed"))?
    }

    /// A pop-up window cannot be grouped, and is the session's all the same.
    pub async fn join_group(&self, tab: &Tab, window: &Value) {
        let browser = &tab.browser;
        let known = self.state().group;
        let join = |group: i64| browser.api::<i64>("tabs.group", json!([{"tabIds": [tab.id], "groupId": group}]));
        let mut group = match known {
            Some(group) => join(group).await.ok(),
            None => None,
        };
        if group.is_none() {
            let founding = json!([{"tabIds": [tab.id], "createProperties": {"windowId": window}}]);
            group = browser.api("tabs.group", founding).await.ok();
            if group.is_some() {
                self.state().group = group;
                self.label_group(browser).await.ok();
            }
        }
        tab.memory.lock().group = group;
    }

    pub async fn label_group(&self, browser: &Browser) -> Result<()> {
        let Some(group) = self.state().group else { return Ok(()) };
        let title = self.group_title();
        let key = self.storage_key();
        let (groups, stored) =
            tokio::try_join!(browser.api::<Vec<Value>>("tabGroups.query", json!([{}])), browser.stored(&key))?;
        // An agent chooses the title, so it must not be able to pass one of the operator's groups off as its own.
        let is_free = |colour: &&str| {
            !groups.iter().any(|other| other["id"] != group && other["title"] == *title && other["color"] == *colour)
        };
        let first = hash([&*self.name]) as usize;
        let colour = (0..COLOURS.len()).map(|step| COLOURS[(first + step) % COLOURS.len()]).find(is_free);
        let label = json!({"title": title, "color": colour.unwrap_or("grey")});
        browser.tell("tabGroups.update", json!([group, label]));
        let is_standing = |old: &&Value| groups.iter().any(|other| other["id"] != group && has_label(other, old));
        let standing = stored.as_array().into_iter().flatten().filter(is_standing).cloned();
        browser.store(&key, standing.chain(colour.map(|_| label)).collect());
        Ok(())
    }

    /// Tabs that this session's name left behind in a run of the host or browser that has ended.
    pub async fn leftovers(&self, browser: &Browser) -> Result<Vec<Value>> {
        let Value::Array(labels) = browser.stored(&self.storage_key()).await? else { return Ok(Vec::new()) };
        let groups: Vec<Value> = browser.api("tabGroups.query", json!([{}])).await?;
        let own = self.state().group;
        let mut tabs = Vec::new();
        for group in groups
            .iter()
            .filter(|group| group["id"].as_i64() != own && labels.iter().any(|label| has_label(group, label)))
        {
            tabs.extend(browser.api::<Vec<Value>>("tabs.query", json!([{"groupId": group["id"]}])).await?);
        }
        tabs.retain(|tab| tab["id"].as_i64().is_some_and(|id| browser.tab(id).is_none()));
        Ok(tabs)
    }

    pub(super) async fn close_all(&self) -> Result<usize> {
        let Some(browser) = self.state().browser.clone() else { return Ok(0) };
        let (borrowed, own): (Vec<_>, Vec<_>) = self.tabs().into_iter().partition(|tab| tab.borrowed);
        borrowed.iter().for_each(|tab| tab.release());
        if !browser.is_connected() && own.is_empty() {
            return Ok(0);
        }
        browser.reachable().await?;
        let leftovers: Vec<i64> = self.leftovers(&browser).await?.iter().filter_map(|tab| tab["id"].as_i64()).collect();
        if !leftovers.is_empty() {
            browser.close_tabs(&leftovers).await?;
        }
        join_all(own.iter().map(|tab| tab.close())).await.into_iter().collect::<Result<()>>()?;
        browser.tell("storage.local.remove", json!([self.storage_key()]));
        Ok(own.len() + leftovers.len())
    }
}

fn has_label(group: &Value, label: &Value) -> bool {
    group["title"] == label["title"] && group["color"] == label["color"]
}

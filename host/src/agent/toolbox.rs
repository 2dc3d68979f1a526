//! The browser's actions and the servers' tools as one list, and the part of it that a run may use.

use serde_json::{Map, Value};
use tabwarden_shared::catalog::{Family, Spec};
use tabwarden_shared::{Error, Result, error};

use super::hub::{self, HubTool, START_GRACE};
use super::transcript::Offer;
use super::{Agent, EXTRACT, extract};
use crate::app::Caller;
use crate::doors::tools::{self, SCHEMA};
use crate::guard::approve_tool;

pub enum Tool {
    /// An action of the catalog, `schema` or `extract`.
    Own(String),
    Hub(HubTool),
}

impl Tool {
    pub fn name(&self) -> String {
        match self {
            Self::Own(name) => name.clone(),
            Self::Hub(tool) => tool.name(),
        }
    }
}

fn is_own(name: &str) -> bool {
    Spec::named(name).is_some() || [SCHEMA, EXTRACT].contains(&name)
}

impl Agent {
    pub(super) fn own_tools(&self) -> Vec<Offer> {
        let config = &self.app.config;
        let tools = tools::list(!config.scripts.allow.is_empty()).into_iter().chain(extract::tool(config));
        tools
            .map(|tool| Offer { name: tool.name.to_owned(), description: tool.description, input: tool.input })
            .collect()
    }

    /// tabwarden's own names win over a server's bare ones.
    pub(super) async fn find_tool(&self, name: &str) -> Result<Tool> {
        if is_own(name) { Ok(Tool::Own(name.to_owned())) } else { self.hub.find(name).await.map(Tool::Hub) }
    }

    /// Returns a masked result. With `is_suspect`, a page may be behind the call.
    pub(super) async fn call_hub(
        &self,
        caller: &Caller,
        session: &str,
        tool: &HubTool,
        arguments: Map<String, Value>,
        is_suspect: bool,
    ) -> Result<Value> {
        let calling = async {
            if is_suspect && tool.needs_approval() {
                approve_tool(&self.app, caller, session, &tool.name(), &shown(&arguments)).await?;
            }
            tool.call(arguments).await
        };
        self.app.mask(calling.await).into_inner()
    }
}

/// Shortest first: the prompt cuts what is long, and a padded content must not push its path out of sight.
fn shown(arguments: &Map<String, Value>) -> String {
    let mut lines: Vec<_> = arguments.iter().map(|(name, value)| format!("{}: {value}", name.escape_debug())).collect();
    lines.sort_by_key(String::len);
    lines.join("\n")
}

/// The tools of one run. They stay the same from round to round.
pub struct Toolbox {
    own: Vec<Offer>,
    hub: Vec<HubTool>,
    is_narrowed: bool,
}

impl Toolbox {
    pub async fn new(agent: &Agent, only: Option<&[String]>) -> Result<Self> {
        let listed = agent.own_tools();
        let Some(names) = only else {
            return Ok(Self { own: listed, hub: agent.hub.tools(START_GRACE).await, is_narrowed: false });
        };
        let mut toolbox = Self { own: Vec::new(), hub: Vec::new(), is_narrowed: true };
        for name in names {
            match agent.find_tool(name).await? {
                tool if toolbox.find(&tool.name()).is_ok() => {}
                Tool::Hub(tool) => toolbox.hub.push(tool),
                Tool::Own(name) => {
                    let offer = listed.iter().find(|offer| offer.name == name).cloned();
                    toolbox.own.push(offer.or_else(|| unlisted(&name)).ok_or_else(|| not_given(&name))?);
                }
            }
        }
        Ok(toolbox)
    }

    pub fn offers(&self) -> Vec<Offer> {
        self.own.iter().cloned().chain(self.hub.iter().map(HubTool::offer)).collect()
    }

    pub fn find(&self, name: &str) -> Result<Tool> {
        if !is_own(name) {
            return hub::pick(&self.hub, name).map(Tool::Hub);
        }
        self.admit(name).map(|()| Tool::Own(name.to_owned()))
    }

    /// Also for each step of a batch.
    pub fn admit(&self, action: &str) -> Result<()> {
        if self.is_narrowed && self.own.iter().all(|offer| offer.name != action) {
            return Err(not_given(action));
        }
        Ok(())
    }
}

fn not_given(name: &str) -> Error {
    error!(UnknownAction, "\"{name:.100}\" is not among the tools of this run").suggest("Use a listed tool.")
}

/// An action that has no tool of its own unless a request names it. Scripts never get one this way.
fn unlisted(name: &str) -> Option<Offer> {
    let spec = Spec::named(name).filter(|spec| spec.family != Family::Grant)?;
    let (description, input) = tools::describe(spec, |_| true);
    Some(Offer { name: name.to_owned(), description, input })
}

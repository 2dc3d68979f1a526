//! Errands for a model: the agent loop, the tools of the operator's MCP servers, and `extract`.
//!
//! All of it is one more agent, outside the guard. With no model and no server set, it starts nothing.

mod child;
mod errand;
mod extract;
mod hub;
mod model;
mod net;
mod routes;
mod toolbox;
mod transcript;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Result, error};

pub use extract::{EXTRACT, tool as extract_tool};
pub use routes::router;

use crate::app::{App, Caller};
use crate::guard::Masked;
use hub::Hub;
use model::Model;

/// The request on the socket that runs an errand.
pub const ERRAND: &str = "agent";

pub struct Agent {
    app: Arc<App>,
    hub: Hub,
}

impl Agent {
    /// Returns at once; the servers start behind it.
    pub fn start(app: Arc<App>) -> Arc<Self> {
        Arc::new(Self { hub: Hub::start(&app), app })
    }

    /// [`App::serve`], and the requests that need a model.
    pub async fn serve(
        &self,
        caller: &Caller,
        session: &str,
        action: &str,
        args: Map<String, Value>,
    ) -> Masked<Result<Value>> {
        match action {
            EXTRACT => self.app.mask(Box::pin(extract::run(&self.app, None, caller, session, args)).await),
            // An MCP client has read pages, and must not reach the operator's servers through a run that has not.
            ERRAND if matches!(caller.door, Door::Socket | Door::Cli) => {
                self.app.mask(Box::pin(self.errand(caller, args)).await)
            }
            _ => self.app.serve(caller, session, action, args).await,
        }
    }

    async fn errand(&self, caller: &Caller, args: Map<String, Value>) -> Result<Value> {
        let report = errand::run(self, caller, &arguments(ERRAND, args)?, &|_| ()).await;
        let (fault, report) = (report.outcome.clone().err(), report.into_json());
        match fault {
            Some(fault) => Err(fault.with_details(report)),
            None => Ok(report),
        }
    }

    /// What `doctor` reports. It contacts no model.
    pub fn state(&self) -> Value {
        let settings = &self.app.config.model;
        let model = settings.is_set().then(|| match Model::new(&self.app, None) {
            Ok(model) => json!({"detail": model.describe()}),
            Err(fault) => json!({"detail": fault.message, "fix": fault.suggestions.join(" ")}),
        });
        json!({"model": model, "servers": self.hub.states()})
    }
}

fn arguments<T: DeserializeOwned>(request: &str, mut args: Map<String, Value>) -> Result<T> {
    args.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(args)).map_err(|fault| {
        error!(InvalidArguments, "{request}: {:.300}", fault.to_string()).suggest("Correct the request.")
    })
}

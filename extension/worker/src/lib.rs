//! The service worker: carries out the host's orders in the browser and passes on what happens. It decides nothing.

mod chrome;
mod host;
mod operator;
mod page;

use js_sys::{Array, Function};
use tabwarden_shared::link::DEBUGGER_EVENTS;
use wasm_bindgen::prelude::*;

use chrome::{get, object};

/// `engine` is the engine's `run`, for pages whose CSP keeps it out. `probe` is what a document gets injected.
#[wasm_bindgen]
pub fn start(engine: Function, probe: Function) {
    page::set_scripts(engine, probe);
    // Wakes a worker that was stopped while it had no host.
    chrome::start("alarms.create", &["reconnect".into(), object(&[("periodInMinutes", 0.5.into())])]).ok();
    // Clears the badge that a stopped worker left.
    operator::dismiss_all();
    host::connect();
}

/// One of the events that the bootstrap listens for.
#[wasm_bindgen]
pub fn heard(name: &str, args: Array) {
    let is_news = match name {
        "alarm" | "startup" => return host::connect(),
        "port" if get(&args.get(0), "name") == "probe" => return page::adopt(&args.get(0)),
        "port" => return operator::adopt(&args.get(0)),
        "committed" => return page::welcome(&args.get(0)),
        "debugger_event" => {
            let method = args.get(1).as_string().unwrap_or_default();
            let is_top =
                || get(&args.get(0), "sessionId").is_undefined() && get(&args.get(2), "frame.parentId").is_undefined();
            if method == "Page.frameNavigated" && is_top() {
                page::outdate(&get(&args.get(0), "tabId"));
            }
            DEBUGGER_EVENTS.contains(&&*method)
        }
        "tab_updated" => {
            // The tab itself may be the operator's, whose address is none of the host's business.
            if get(&args.get(1), "discarded").is_truthy() {
                host::tell("tab_discarded", &Array::of1(&args.get(0)));
            }
            let group = get(&args.get(1), "groupId");
            return if group.is_undefined() {
            } else {
                host::tell("tab_regrouped", &Array::of2(&args.get(0), &group))
            };
        }
        "tab_opened" => page::is_driven(&get(&args.get(0), "sourceTabId")),
        "tab_removed" => {
            page::forget(&args.get(0));
            true
        }
        _ => true,
    };
    if is_news {
        host::tell(name, &args);
    }
}

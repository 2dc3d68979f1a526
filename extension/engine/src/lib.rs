//! The engine: turns the probe's facts into outlines, and works out where input must go. It keeps no state, so it runs
//! the same in the page and in the worker.

mod aim;
mod outline;
mod probe;

use js_sys::{Function, Object, Reflect};
use tabwarden_shared::engine::Request;
use wasm_bindgen::prelude::*;

use probe::{Outcome, Probe, from_js, to_js};

/// Resolves to `{value}` or `{fault}`, as `probe(name, args)` does.
#[wasm_bindgen]
pub async fn run(probe: Function, request: JsValue) -> Object {
    let (key, value) = match serve(&Probe(probe), request).await {
        Ok(value) => ("value", value),
        Err(fault) => ("fault", fault.into()),
    };
    let reply = Object::new();
    Reflect::set(&reply, &key.into(), &value).ok();
    reply
}

async fn serve(probe: &Probe, request: JsValue) -> Outcome<JsValue> {
    match from_js(request)? {
        Request::Outline(look) => to_js(&outline::outline(probe, &look).await?),
        Request::Aim(aim) => to_js(&aim::aim(probe, &aim).await?),
    }
}

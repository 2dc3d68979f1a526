//! Calls the probe, which is either beside the engine or at the far end of a port.

use js_sys::{Function, Promise, Reflect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A fault is a name that the host knows, perhaps with a colon and more.
pub type Outcome<T> = Result<T, String>;

pub struct Probe(pub Function);

/// Builds a primitive's arguments.
macro_rules! args {
    ($($name:ident: $value:expr),* $(,)?) => {{
        let object = js_sys::Object::new();
        $(js_sys::Reflect::set(&object, &stringify!($name).into(), &$crate::probe::to_js(&$value)?).ok();)*
        wasm_bindgen::JsValue::from(object)
    }};
}
pub(crate) use args;

impl Probe {
    pub async fn call(&self, name: &str, args: JsValue) -> Outcome<JsValue> {
        let lost = |_| "disconnected".to_owned();
        let promise = self.0.call2(&JsValue::NULL, &name.into(), &args).map_err(lost)?;
        let reply = JsFuture::from(Promise::from(promise)).await.map_err(lost)?;
        field(&reply, "fault").as_string().map_or_else(|| Ok(field(&reply, "value")), Err)
    }
}

pub fn field(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn to_js(value: &impl Serialize) -> Outcome<JsValue> {
    value.serialize(&Serializer::json_compatible()).map_err(malformed)
}

pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Outcome<T> {
    serde_wasm_bindgen::from_value(value).map_err(malformed)
}

fn malformed(fault: serde_wasm_bindgen::Error) -> String {
    field(&fault.into(), "message").as_string().unwrap_or_default()
}

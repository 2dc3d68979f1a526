//! The `chrome` API, which has no Rust bindings, reached by name.

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

pub type Outcome = Result<JsValue, JsValue>;

/// Follows a dotted path; `undefined` if it breaks off.
pub fn get(from: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(from.clone(), |value, name| Reflect::get(&value, &name.into()).unwrap_or(JsValue::UNDEFINED))
}

pub fn global(path: &str) -> JsValue {
    get(&js_sys::global(), path)
}

pub fn set(object: &JsValue, name: &str, value: &JsValue) {
    Reflect::set(object, &name.into(), value).ok();
}

pub fn object(fields: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new().into();
    fields.iter().for_each(|(name, value)| set(&object, name, value));
    object
}

pub fn invoke(on: &JsValue, path: &str, args: &[JsValue]) -> Outcome {
    let owner = path.rsplit_once('.').map_or_else(|| on.clone(), |(owner, _)| get(on, owner));
    get(on, path).dyn_into::<Function>()?.apply(&owner, &args.iter().collect::<Array>())
}

/// Calls a function of `chrome` at once, so that calls keep their order.
pub fn start(path: &str, args: &[JsValue]) -> Outcome {
    invoke(&global("chrome"), path, args)
}

pub async fn finish(started: Outcome) -> Outcome {
    JsFuture::from(Promise::resolve(&started?)).await
}

pub async fn call(path: &str, args: &[JsValue]) -> Outcome {
    finish(start(path, args)).await
}

pub fn on_message(port: &JsValue, listener: impl Fn(JsValue) + 'static) {
    invoke(port, "onMessage.addListener", &[Closure::<dyn Fn(JsValue)>::new(listener).into_js_value()]).ok();
}

pub fn on_disconnect(port: &JsValue, listener: impl Fn() + 'static) {
    let listener = Closure::<dyn Fn()>::new(move || {
        // Chrome logs an error that nobody has read.
        global("chrome.runtime.lastError");
        listener();
    });
    invoke(port, "onDisconnect.addListener", &[listener.into_js_value()]).ok();
}

pub fn post(port: &JsValue, message: &JsValue) -> Outcome {
    invoke(port, "postMessage", std::slice::from_ref(message))
}

/// A promise, and the function that resolves it.
pub fn deferred() -> (Promise, Function) {
    let mut resolver = None;
    let promise = Promise::new(&mut |resolve, _| resolver = Some(resolve));
    (promise, resolver.expect("a promise runs its executor at once"))
}

pub fn after(milliseconds: u32, then: &JsValue) {
    invoke(&js_sys::global(), "setTimeout", &[then.clone(), milliseconds.into()]).ok();
}

/// The reply for something thrown.
pub fn fault(thrown: &JsValue) -> JsValue {
    object(&[("fault", thrown.as_string().or_else(|| get(thrown, "message").as_string()).unwrap_or_default().into())])
}

//! The page's line to the host, by way of the worker.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use tabwarden_shared::operator::{FromPage, PORT, ToPage};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Port;
    type PortEvent;

    #[wasm_bindgen(js_namespace = ["chrome", "runtime"])]
    fn connect(info: JsValue) -> Port;
    #[wasm_bindgen(method, catch, js_name = postMessage)]
    fn post_message(this: &Port, message: JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = onMessage)]
    fn on_message(this: &Port) -> PortEvent;
    #[wasm_bindgen(method, getter, js_name = onDisconnect)]
    fn on_disconnect(this: &Port) -> PortEvent;
    #[wasm_bindgen(method, js_name = addListener)]
    fn add_listener(this: &PortEvent, listener: JsValue);
}

impl Port {
    pub fn open() -> Self {
        #[derive(Serialize)]
        struct Info {
            name: &'static str,
        }
        connect(to_js(&Info { name: PORT }))
    }

    pub fn listen(&self, mut heard: impl FnMut(ToPage) + 'static, closed: impl FnOnce() + 'static) {
        let listener = Closure::<dyn FnMut(JsValue)>::new(move |message| {
            if let Ok(message) = serde_wasm_bindgen::from_value(message) {
                heard(message);
            }
        });
        self.on_message().add_listener(listener.into_js_value());
        self.on_disconnect().add_listener(Closure::once_into_js(closed));
    }

    /// False if the line is closed.
    pub fn send(&self, message: &FromPage) -> bool {
        self.post_message(to_js(message)).is_ok()
    }
}

fn to_js(value: &impl Serialize) -> JsValue {
    value.serialize(&Serializer::json_compatible()).unwrap_throw()
}

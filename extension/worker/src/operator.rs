//! The ports of the approval window and the panel.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use js_sys::Array;
use tabwarden_shared::operator::{PORT, PROMPT_PAGE};
use wasm_bindgen::prelude::*;

use crate::chrome::{self, get, global};
use crate::host;

thread_local! {
    static PORTS: RefCell<BTreeMap<u32, JsValue>> = const { RefCell::new(BTreeMap::new()) };
    static LAST_NUMBER: Cell<u32> = const { Cell::new(0) };
}

pub fn adopt(port: &JsValue) {
    // A content script can open a port of any name, but the browser vouches for its origin.
    if get(port, "name") != PORT || get(port, "sender.origin") != global("location.origin") {
        return;
    }
    let number = LAST_NUMBER.get() + 1;
    LAST_NUMBER.set(number);
    PORTS.with_borrow_mut(|ports| ports.insert(number, port.clone()));
    chrome::on_message(port, move |message| host::tell("operator", &Array::of2(&number.into(), &message)));
    chrome::on_disconnect(port, move || {
        PORTS.with_borrow_mut(|ports| ports.remove(&number));
        host::tell("operator_left", &Array::of1(&number.into()));
    });
}

pub fn post(number: u32, message: &JsValue) {
    if let Some(port) = PORTS.with_borrow(|ports| ports.get(&number).cloned()) {
        chrome::post(&port, message).ok();
    }
}

pub fn dismiss_all() {
    for port in PORTS.take().into_values() {
        if get(&port, "sender.url").as_string().is_some_and(|address| address.contains(PROMPT_PAGE)) {
            chrome::start("tabs.remove", &[get(&port, "sender.tab.id")]).ok();
        }
        chrome::invoke(&port, "disconnect", &[]).ok();
    }
    chrome::start("action.setBadgeText", &[chrome::object(&[("text", "".into())])]).ok();
}

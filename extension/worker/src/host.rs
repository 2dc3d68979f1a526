//! The native port to the relay.

use std::cell::{Cell, RefCell};

use js_sys::{Array, JSON, Set};
use serde::Serialize;
use tabwarden_shared::link::{NATIVE_HOST, Order, WorkerHello};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::chrome::{self, Outcome, get, global, object};
use crate::{operator, page};

const FIRST_RETRY_MS: u32 = 100;
const LONGEST_RETRY_MS: u32 = 1500;

thread_local! {
    static PORT: RefCell<Option<JsValue>> = const { RefCell::new(None) };
    /// Connected, or on the way there.
    static BUSY: Cell<bool> = const { Cell::new(false) };
    static RETRY_MS: Cell<u32> = const { Cell::new(FIRST_RETRY_MS) };
    static PIECES: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn connect() {
    if !BUSY.replace(true) {
        spawn_local(async {
            if open().await.is_err() {
                lost();
            }
        });
    }
}

async fn open() -> Outcome {
    let text = |value: JsValue| value.as_string().unwrap_or_default();
    let manifest = chrome::start("runtime.getManifest", &[])?;
    let hello = WorkerHello {
        profile: text(lasting_id("local").await?),
        run: text(lasting_id("session").await?),
        extension_id: text(global("chrome.runtime.id")),
        version: text(get(&manifest, "version")),
        build: text(get(&manifest, "version_name")),
        user_agent: text(global("navigator.userAgent")),
    };
    let port = chrome::start("runtime.connectNative", &[NATIVE_HOST.into()])?;
    let answer_to = port.clone();
    chrome::on_message(&port, move |orders| obey_all(&answer_to, &orders));
    chrome::on_disconnect(&port, lost);
    PORT.set(Some(port.clone()));
    chrome::post(&port, &hello.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// An id that lasts as long as the storage area does.
async fn lasting_id(area: &str) -> Outcome {
    let mut id = get(&chrome::call(&format!("storage.{area}.get"), &["id".into()]).await?, "id");
    if id.is_undefined() {
        id = chrome::invoke(&js_sys::global(), "crypto.randomUUID", &[])?;
        chrome::call(&format!("storage.{area}.set"), &[object(&[("id", id.clone())])]).await?;
    }
    Ok(id)
}

fn lost() {
    PORT.take();
    PIECES.take();
    BUSY.set(false);
    // Without a host nobody would answer a prompt, or release a frame that waits for the debugger.
    operator::dismiss_all();
    page::let_go();
    let delay = RETRY_MS.replace((RETRY_MS.get() * 2).min(LONGEST_RETRY_MS));
    chrome::after(delay, &Closure::once_into_js(connect));
}

pub fn tell(event: &str, args: &JsValue) {
    if let Some(port) = PORT.with_borrow(Clone::clone) {
        chrome::post(&port, &object(&[("event", event.into()), ("args", args.clone())])).ok();
    }
}

fn obey_all(port: &JsValue, orders: &JsValue) {
    Array::from(orders).iter().for_each(|order| obey(port, &order));
}

fn obey(port: &JsValue, message: &JsValue) {
    RETRY_MS.set(FIRST_RETRY_MS);
    let args = get(message, "args");
    let value = |outcome: Outcome| outcome.map(|value| object(&[("value", value)]));
    match serde_wasm_bindgen::from_value(get(message, "order")) {
        Ok(Order::Chrome(path)) => {
            let args = Array::from(&args).to_vec();
            if let ("debugger.attach" | "debugger.detach", Some(target)) = (&*path, args.first()) {
                page::set_driven(&get(target, "tabId"), path == "debugger.attach");
            }
            let started = chrome::start(&path, &args);
            answer(port, message, async move { value(chrome::finish(started).await) });
        }
        Ok(Order::Page(call)) => answer(port, message, page::call(call, args)),
        Ok(Order::CookieHosts) => answer(port, message, async move { value(cookie_hosts().await) }),
        Ok(Order::Operator(number)) => operator::post(number, &args),
        Ok(Order::Piece(is_last)) => {
            PIECES.with_borrow_mut(|pieces| pieces.push_str(&args.as_string().unwrap_or_default()));
            if let Some(Ok(whole)) = is_last.then(|| JSON::parse(&PIECES.take())) {
                obey_all(port, &whole);
            }
        }
        Err(fault) => answer(port, message, async { Err(fault.into()) }),
    }
}

fn answer(port: &JsValue, order: &JsValue, reply: impl Future<Output = Outcome> + 'static) {
    let (port, id) = (port.clone(), get(order, "id"));
    spawn_local(async move {
        let send = |reply: JsValue| {
            chrome::set(&reply, "id", &id);
            chrome::post(&port, &reply)
        };
        // A reply past Chrome's limit throws, and its caller must hear of that.
        if let Err(thrown) = reply.await.and_then(send) {
            send(chrome::fault(&thrown)).ok();
        }
    });
}

async fn cookie_hosts() -> Outcome {
    let cookies = chrome::call("cookies.getAll", &[object(&[("partitionKey", object(&[]))])]).await?;
    let hosts = Set::new(&JsValue::UNDEFINED);
    for cookie in Array::from(&cookies) {
        hosts.add(&get(&cookie, "domain"));
    }
    Ok(Array::from(&hosts).into())
}

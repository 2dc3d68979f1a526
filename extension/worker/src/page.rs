//! The ports to the probes, and the engine's second placement.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use js_sys::{Array, Function, Int32Array, Promise};
use tabwarden_shared::link::PageCall;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, future_to_promise};

use crate::chrome::{self, Outcome, get, object};

/// Injecting it costs more than a look at a small document does, so not every document gets it.
const ENGINE_FILE: &str = "engine_inline.js";
/// How long a probe that was injected may take to connect.
const CONNECT_MS: u32 = 2000;

/// A tab and a frame in it.
type Place = (i32, i32);

struct Probe {
    port: JsValue,
    /// The resolvers of the calls in flight.
    pending: RefCell<BTreeMap<u32, Function>>,
    last_number: Cell<u32>,
    /// Resolves once the engine has been injected.
    furnished: OnceCell<Promise>,
    lacks_engine: Cell<bool>,
}

enum Slot {
    /// Resolves once the probe has connected, or with what went wrong.
    Coming(Promise, Function),
    Ready(Rc<Probe>),
}

thread_local! {
    static SLOTS: RefCell<BTreeMap<Place, Slot>> = const { RefCell::new(BTreeMap::new()) };
    /// The tabs that the host has attached the debugger to.
    static DRIVEN: RefCell<BTreeSet<i32>> = const { RefCell::new(BTreeSet::new()) };
    static ENGINE: RefCell<Option<Function>> = const { RefCell::new(None) };
    static PROBE: RefCell<JsValue> = const { RefCell::new(JsValue::UNDEFINED) };
}

fn integer(value: &JsValue) -> i32 {
    value.as_f64().map_or(-1, |number| number as i32)
}

pub fn set_scripts(engine: Function, probe: Function) {
    ENGINE.set(Some(engine));
    PROBE.set(probe.into());
}

pub fn set_driven(tab: &JsValue, driven: bool) {
    DRIVEN.with_borrow_mut(|tabs| if driven { tabs.insert(integer(tab)) } else { tabs.remove(&integer(tab)) });
}

pub fn is_driven(tab: &JsValue) -> bool {
    DRIVEN.with_borrow(|tabs| tabs.contains(&integer(tab)))
}

pub fn forget(tab: &JsValue) {
    set_driven(tab, false);
    SLOTS.with_borrow_mut(|slots| slots.retain(|place, _| place.0 != integer(tab)));
}

pub fn let_go() {
    for tab in DRIVEN.take() {
        wasm_bindgen_futures::spawn_local(async move {
            chrome::call("debugger.detach", &[object(&[("tabId", tab.into())])]).await.ok();
        });
    }
}

pub fn adopt(port: &JsValue) {
    let place = (integer(&get(port, "sender.tab.id")), integer(&get(port, "sender.frameId")));
    let probe = Rc::new(Probe {
        port: port.clone(),
        pending: RefCell::default(),
        last_number: Cell::new(0),
        furnished: OnceCell::new(),
        lacks_engine: Cell::new(false),
    });
    // The listeners are freed with the port, so they must not keep it alive.
    let weak = Rc::downgrade(&probe);
    chrome::on_message(port, move |reply| {
        let number = integer(&get(&reply, "number")) as u32;
        let Some(probe) = weak.upgrade() else { return };
        if get(&reply, "wants_engine").is_truthy() {
            return probe.furnish();
        }
        let waiting = probe.pending.borrow_mut().remove(&number);
        if let Some(resolve) = waiting {
            resolve.call1(&JsValue::NULL, &reply).ok();
        }
    });
    let weak = Rc::downgrade(&probe);
    chrome::on_disconnect(port, move || {
        let Some(probe) = weak.upgrade() else { return };
        SLOTS.with_borrow_mut(|slots| {
            slots.retain(|_, slot| !matches!(slot, Slot::Ready(known) if Rc::ptr_eq(known, &probe)))
        });
        for resolve in probe.pending.take().into_values() {
            resolve.call1(&JsValue::NULL, &chrome::fault(&"disconnected".into())).ok();
        }
    });
    if let Some(Slot::Coming(_, resolve)) = SLOTS.with_borrow_mut(|slots| slots.insert(place, Slot::Ready(probe))) {
        resolve.call0(&JsValue::NULL).ok();
    }
}

fn ready(place: Place) -> Option<Rc<Probe>> {
    SLOTS.with_borrow(|slots| match slots.get(&place) {
        Some(Slot::Ready(probe)) => Some(probe.clone()),
        _ => None,
    })
}

fn coming(place: Place) -> Option<(Promise, Function)> {
    SLOTS.with_borrow(|slots| match slots.get(&place) {
        Some(Slot::Coming(coming, resolve)) => Some((coming.clone(), resolve.clone())),
        _ => None,
    })
}

/// The tab has a new document, though the old one may go on answering for a moment.
pub fn outdate(tab: &JsValue) {
    let place = (integer(tab), 0);
    if ready(place).is_some() {
        SLOTS.with_borrow_mut(|slots| slots.remove(&place));
    }
}

/// Injects the probe while a session's new page loads. An injection from before may have gone to the page that left.
pub fn welcome(commit: &JsValue) {
    let tab = get(commit, "tabId");
    let place = (integer(&tab), integer(&get(commit, "frameId")));
    let is_there = |probe: Rc<Probe>| get(&probe.port, "sender.documentId") == get(commit, "documentId");
    if place.1 == 0 && is_driven(&tab) && !ready(place).is_some_and(is_there) {
        drop(inject(place));
    }
}

fn start_injection(tab: JsValue, (kind, id): (&str, JsValue), script: (&str, JsValue)) -> Outcome {
    let target = object(&[("tabId", tab), (kind, Array::of1(&id).into())]);
    let injection = object(&[("target", target), script, ("injectImmediately", true.into())]);
    chrome::start("scripting.executeScript", &[injection])
}

/// Whoever waits for an earlier injection gets this one's probe too.
fn inject(place: Place) -> Promise {
    let (coming, resolve) = coming(place).unwrap_or_else(chrome::deferred);
    SLOTS.with_borrow_mut(|slots| slots.insert(place, Slot::Coming(coming.clone(), resolve.clone())));
    let started =
        start_injection(place.0.into(), ("frameIds", place.1.into()), ("func", PROBE.with_borrow(Clone::clone)));
    let own = coming.clone();
    wasm_bindgen_futures::spawn_local(async move {
        match chrome::finish(started).await {
            Ok(_) => chrome::after(CONNECT_MS, &resolve),
            Err(thrown) => drop(resolve.call1(&JsValue::NULL, &thrown)),
        }
        JsFuture::from(own.clone()).await.ok();
        SLOTS.with_borrow_mut(|slots| {
            slots.retain(|_, slot| !matches!(slot, Slot::Coming(known, _) if js_sys::Object::is(known, &own)))
        });
    });
    coming
}

pub async fn call(call: PageCall, args: JsValue) -> Outcome {
    let place = (call.tab, call.frame);
    let probe = match ready(place) {
        Some(probe) => probe,
        None => {
            let thrown = JsFuture::from(coming(place).map_or_else(|| inject(place), |(coming, _)| coming)).await?;
            let cause = get(&thrown, "message").as_string().map(|cause| format!("unreachable: {cause}"));
            ready(place).ok_or_else(|| cause.unwrap_or_else(|| "disconnected".to_owned()))?
        }
    };
    let document = get(&probe.port, "sender.documentId");
    if call.document.is_some_and(|wanted| document != wanted) {
        return Err("gone".into());
    }
    let reply = if call.name == "engine" {
        run_engine(&probe, &args).await?
    } else {
        probe.ask(&call.name.into(), &args).await?
    };
    chrome::set(&reply, "document", &document);
    chrome::set(&reply, "origin", &get(&probe.port, "sender.origin"));
    chrome::set(&reply, "url", &get(&probe.port, "sender.url"));
    Ok(reply)
}

async fn run_engine(probe: &Rc<Probe>, request: &JsValue) -> Outcome {
    if !get(request, "aim").is_undefined() {
        probe.furnish();
    }
    if let Some(furnished) = probe.furnished.get().filter(|_| !probe.lacks_engine.get()) {
        JsFuture::from(furnished.clone()).await.ok();
        let reply = probe.ask(&"engine".into(), request).await?;
        if get(&reply, "fault") != "no_engine" {
            return Ok(reply);
        }
        probe.lacks_engine.set(true);
    }
    let probe = probe.clone();
    let over_port = Closure::<dyn Fn(JsValue, JsValue) -> Promise>::new(move |name, args| {
        let probe = probe.clone();
        future_to_promise(async move { probe.ask(&name, &args).await })
    });
    let engine = ENGINE.with_borrow(Clone::clone).ok_or("the engine has not started")?;
    let reply = chrome::finish(engine.call2(&JsValue::NULL, over_port.as_ref(), request)).await?;
    chrome::set(&reply, "in_worker", &true.into());
    Ok(reply)
}

impl Probe {
    /// If this fails, the probe answers that it has no engine.
    fn furnish(&self) {
        self.furnished.get_or_init(|| {
            let document = ("documentIds", get(&self.port, "sender.documentId"));
            let files = ("files", Array::of1(&ENGINE_FILE.into()).into());
            let started = start_injection(get(&self.port, "sender.tab.id"), document, files);
            future_to_promise(async { Ok(chrome::finish(started).await.unwrap_or_default()) })
        });
    }

    async fn ask(&self, name: &JsValue, args: &JsValue) -> Outcome {
        let number = self.last_number.get() + 1;
        self.last_number.set(number);
        let message = object(&[("number", number.into()), ("name", name.clone()), ("args", args.clone())]);
        chrome::post(&self.port, &message).map_err(|_| "disconnected")?;
        let (answered, resolve) = chrome::deferred();
        self.pending.borrow_mut().insert(number, resolve);
        let reply = JsFuture::from(answered).await?;
        // Ports carry only JSON, so a capture's numbers come as base64.
        let words = get(&reply, "value.words");
        if name == "capture" && words.is_string() {
            let bytes = chrome::invoke(&js_sys::global(), "Uint8Array.fromBase64", &[words])?;
            chrome::set(&get(&reply, "value"), "words", &Int32Array::new(&get(&bytes, "buffer")));
        }
        Ok(reply)
    }
}

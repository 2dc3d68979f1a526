//! The person at the screen. It reaches the extension's pages over the browser's own debugging port, which no agent has.

use std::cell::{Cell, RefCell};
use std::net::TcpStream;
use std::path::Path;

use serde_json::{Value, json};
use tabwarden_shared::operator::{PANEL_PAGE, PROMPT_PAGE};
use tungstenite::WebSocket;

use super::{PATIENCE, Rig, Setup, eventually, until};

pub const DEBUGGING: &str = "--remote-debugging-port=0";

pub struct Operator {
    socket: RefCell<WebSocket<TcpStream>>,
    sent: Cell<u64>,
}

pub struct Window<'a> {
    operator: &'a Operator,
    target: Value,
    session: Value,
}

impl Operator {
    /// A browser with a window, and somebody in front of it.
    pub fn with_rig(config: &str) -> (Rig, Self) {
        let rig = Rig::launched(Setup { headed: true, config, browser_args: &[DEBUGGING], ..Setup::default() });
        let operator = Self::at(&rig.paths.profile_dir());
        (rig, operator)
    }

    /// The browser of this profile must run with [`DEBUGGING`].
    pub fn at(profile: &Path) -> Self {
        let (port, path) = eventually("the browser named its debugging port", || {
            let named = std::fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
            named.split_once('\n').map(|(port, path)| (port.to_owned(), path.to_owned()))
        });
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://127.0.0.1:{port}{path}"), stream).unwrap();
        Self { socket: socket.into(), sent: 0.into() }
    }

    /// The approval window, once it shows its question.
    #[track_caller]
    pub fn prompt(&self) -> Window<'_> {
        let target = eventually("an approval window opened", || self.prompts().pop());
        let window = self.attach(target["targetId"].clone());
        until("the question was shown", || window.evaluate("document.querySelector('#deny') !== null") == true);
        window
    }

    pub fn prompts(&self) -> Vec<Value> {
        self.targets(PROMPT_PAGE)
    }

    /// The toolbar panel, in a tab.
    pub fn panel(&self) -> Window<'_> {
        let worker = self.worker_address();
        self.open(&format!("{}/{PANEL_PAGE}", worker.rsplit_once('/').unwrap().0))
    }

    /// A tab of the operator's own, in front.
    pub fn open(&self, url: &str) -> Window<'_> {
        let window = self.attach(self.call(None, "Target.createTarget", json!({"url": url}))["targetId"].clone());
        until("the tab loaded", || window.evaluate("document.readyState == 'complete' && location.href") == url);
        window
    }

    /// The tab whose address contains `part`.
    #[track_caller]
    pub fn tab(&self, part: &str) -> Window<'_> {
        self.attach(eventually("the tab was open", || self.targets(part).pop())["targetId"].clone())
    }

    pub fn targets(&self, part: &str) -> Vec<Value> {
        let mut targets = self.call(None, "Target.getTargets", json!({}))["targetInfos"].as_array().unwrap().clone();
        targets.retain(|target| target["url"].as_str().is_some_and(|url| url.contains(part)));
        targets
    }

    fn worker_address(&self) -> String {
        let worker = eventually("the worker ran", || self.targets("/worker.js").pop());
        worker["url"].as_str().unwrap().to_owned()
    }

    fn attach(&self, target: Value) -> Window<'_> {
        let attached = self.call(None, "Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        Window { operator: self, target, session: attached["sessionId"].clone() }
    }

    /// Null if it failed, as it does when the window closes meanwhile.
    fn call(&self, session: Option<&Value>, method: &str, params: Value) -> Value {
        self.sent.set(self.sent.get() + 1);
        let mut request = json!({"id": self.sent.get(), "method": method, "params": params});
        if let Some(session) = session {
            request["sessionId"] = session.clone();
        }
        let mut socket = self.socket.borrow_mut();
        socket.send(request.to_string().into()).unwrap();
        loop {
            let mut message: Value = serde_json::from_slice(&socket.read().unwrap().into_data()).unwrap();
            let has_left =
                message["method"] == "Target.detachedFromTarget" && session == Some(&message["params"]["sessionId"]);
            if message["id"] == request["id"] || has_left {
                return message["result"].take();
            }
        }
    }
}

impl Window<'_> {
    pub fn call(&self, method: &str, params: Value) -> Value {
        self.operator.call(Some(&self.session), method, params)
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }

    pub fn text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn shows(&self, words: &[&str]) -> &Self {
        let start = std::time::Instant::now();
        until("the window showed them", || {
            let text = self.text();
            let shown = words.iter().all(|word| text.contains(word));
            assert!(shown || start.elapsed() < PATIENCE / 4, "{words:?} are not all in:\n{text}");
            shown
        });
        self
    }

    /// The middle of the button whose id starts so, if it is live.
    fn live_button(&self, id: &str) -> Option<(f64, f64)> {
        let find = format!(
            "(button => {{ button.scrollIntoView({{block: 'nearest'}}); const box = button.getBoundingClientRect(); \
             return [box.x + box.width / 2, box.y + box.height / 2] }})(document.querySelector('button[id^={id:?}]:enabled'))"
        );
        serde_json::from_value(self.evaluate(&find)).ok()
    }

    #[track_caller]
    pub fn button(&self, id: &str) -> (f64, f64) {
        eventually(&format!("the button {id} was live"), || self.live_button(id))
    }

    #[track_caller]
    pub fn press(&self, id: &str) {
        let (x, y) = self.button(id);
        self.click_at(x, y);
    }

    pub fn click_at(&self, x: f64, y: f64) {
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
    }

    /// Presses a button of the approval window, which must then close.
    #[track_caller]
    pub fn answer(&self, id: &str) {
        self.press(id);
        // Chrome drops a click that comes before the window is drawn, and a late focus deadens the buttons again.
        until("the window closed", || {
            if let Some((x, y)) = self.live_button(id).filter(|_| self.text().contains(" left")) {
                self.click_at(x, y);
            }
            self.is_closed()
        });
    }

    fn is_closed(&self) -> bool {
        self.operator.targets("").iter().all(|open| open["targetId"] != self.target)
    }

    #[track_caller]
    pub fn closes(&self) {
        until("the window closed", || self.is_closed());
    }

    pub fn close(&self) {
        self.operator.call(None, "Target.closeTarget", json!({"targetId": self.target}));
        self.closes();
    }
}

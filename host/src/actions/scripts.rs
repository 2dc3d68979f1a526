//! `evaluate` and `cdp`, which need the operator's grant.

use serde_json::{Value, json};
use tabwarden_shared::catalog::{Cdp, Evaluate};
use tabwarden_shared::{Result, error};

use crate::guard::{Turn, gate, sites};

/// Confined to the tab. None reaches cookies, storage, other targets, the browser or local files, or outlasts the page.
const CDP_METHODS: &str = "\
    Accessibility.disable Accessibility.enable Accessibility.getFullAXTree Accessibility.getPartialAXTree \
    DOM.describeNode DOM.enable DOM.focus DOM.getAttributes DOM.getBoxModel DOM.getContentQuads DOM.getDocument \
    DOM.getNodeForLocation DOM.getOuterHTML DOM.querySelector DOM.querySelectorAll DOM.requestNode DOM.resolveNode \
    DOM.scrollIntoViewIfNeeded Emulation.clearDeviceMetricsOverride Emulation.setDeviceMetricsOverride \
    Emulation.setFocusEmulationEnabled Input.dispatchKeyEvent Input.dispatchMouseEvent Input.dispatchTouchEvent \
    Input.insertText Page.getFrameTree Page.getLayoutMetrics Page.navigate Page.setWebLifecycleState \
    Runtime.callFunctionOn Runtime.evaluate Runtime.getProperties Runtime.releaseObject";

pub async fn evaluate(turn: &Turn<'_>, args: Evaluate) -> Result<Value> {
    let tab = turn.tab().await?;
    turn.note_target(&args.code);
    let permit = gate::script(turn, &tab, &args.code).await?;
    let params = json!({"expression": args.code, "returnByValue": true, "awaitPromise": true});
    let mut answer = tab.granted(&permit, "Runtime.evaluate", params).await?;
    if let Some(thrown) = answer.get("exceptionDetails") {
        let exception = &thrown["exception"];
        let cause =
            [&exception["description"], &exception["value"], &thrown["text"]].into_iter().find_map(Value::as_str);
        return Err(error!(ScriptFailed, "evaluate: {}", cause.unwrap_or_default()));
    }
    let mut data = json!({"type": answer["result"]["type"]});
    if let Some(value) = answer["result"].get_mut("value") {
        data["value"] = value.take();
    }
    Ok(data)
}

pub async fn cdp(turn: &Turn<'_>, args: Cdp) -> Result<Value> {
    let Cdp { method, params } = args;
    let refusal = |what: &str| {
        error!(InvalidArguments, "cdp: Not allowed: {what}").suggest(format!("The methods are: {CDP_METHODS}."))
    };
    if !CDP_METHODS.split(' ').any(|known| known == method) {
        return Err(refusal(&method));
    }
    // These would reach the extension's world, the operator's clipboard, or another site's frame.
    let is_paste = params.get("button").is_some_and(|button| button == "middle") || is_paste_key(&method, &params);
    if is_paste
        || ["contextId", "uniqueContextId", "executionContextId", "commands", "frameId"]
            .iter()
            .any(|key| params.contains_key(*key))
    {
        return Err(refusal("these parameters reach beyond the page"));
    }
    let tab = turn.tab().await?;
    let params = Value::Object(params);
    turn.note_target(&method);
    let permit = gate::script(turn, &tab, &format!("{method} {params}")).await?;
    if method == "Page.navigate" {
        sites::admit(turn, &sites::parse(params["url"].as_str().unwrap_or_default())?).await?;
    }
    let result = tab.granted(&permit, &method, params).await?;
    Ok(if result.is_null() { json!({}) } else { result })
}

fn is_paste_key(method: &str, params: &serde_json::Map<String, Value>) -> bool {
    let number = |key: &str| params.get(key).and_then(Value::as_u64).unwrap_or_default();
    let is_with_v = number("windowsVirtualKeyCode") == u64::from(b'V') && number("modifiers") & 0b110 != 0;
    method == "Input.dispatchKeyEvent"
        && (is_with_v || number("windowsVirtualKeyCode") == 45 || params.get("key").is_some_and(|key| key == "Paste"))
}

//! The pages that the operator sees: the approval window and the toolbar panel. They show and ask; the host decides.

use tabwarden_shared::operator::PROMPT_PAGE;
use wasm_bindgen::prelude::*;

mod dom;
mod panel;
mod port;
mod prompt;
mod wording;

/// Runs whichever page loaded the module.
#[wasm_bindgen]
pub fn run() -> Result<(), JsValue> {
    let location = dom::window().location();
    if location.pathname()?.ends_with(PROMPT_PAGE) {
        prompt::start(location.hash()?.trim_start_matches('#').to_owned());
    } else {
        panel::start();
    }
    Ok(())
}

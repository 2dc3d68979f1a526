//! The arguments of the Operator family, and of the actions that need a grant.

use serde_json::{Map, Value};

super::args! {
    /// Show the state of the host, its browsers and the vault.
    pub struct Status {}

    /// Ask the operator to do a step in the tab, such as a sign-in or CAPTCHA, and wait for them.
    pub struct Handoff {
        /// What they should do.
        pub reason: String,
    }

    /// Keep a masked picture of the page in the journal.
    pub struct SaveEvidence {
        pub label: String,
    }

    /// List the names that fill takes as credential_ref.
    pub struct ListCredentials {}

    /// Run JavaScript in the page. Needs the operator's grant.
    pub struct Evaluate {
        /// The last expression is the result; a promise is awaited.
        pub code: String,
    }

    /// Send a DevTools command to the tab. Needs the operator's grant.
    pub struct Cdp {
        pub method: String,
        #[serde(default)]
        pub params: Map<String, Value>,
    }
}

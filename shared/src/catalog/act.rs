//! The arguments of the Act family.

use serde_json::{Map, Value};

super::args! {
    /// Click an element, or a point.
    pub struct Click {
        /// A ref or CSS.
        pub selector: Option<String>,
        /// CSS pixels from the window's left; with selector, from the element's.
        pub x: Option<f64>,
        pub y: Option<f64>,
        /// 2 for a double click.
        pub count: Option<u8>,
        pub button: Option<Button>,
    }

    #[derive(Copy, PartialEq)]
    pub enum Button { Left, Right }

    /// Move the pointer onto an element.
    pub struct Hover {
        /// A ref or CSS.
        pub selector: String,
    }

    /// Replace the content of a field or editor.
    pub struct Fill {
        /// A ref or CSS.
        pub selector: String,
        /// Dates as 2027-01-31, times as 14:30.
        pub value: Option<String>,
        /// Instead of value: a name from list_credentials.
        pub credential_ref: Option<String>,
    }

    /// Type text key by key at the focus. A newline presses Enter.
    pub struct Type {
        pub text: String,
        /// Focus this first: a ref or CSS.
        pub selector: Option<String>,
        /// Insert it at once, as a paste does, with no key events and no Enter.
        #[serde(default)]
        pub insert: bool,
    }

    /// Press keys.
    pub struct Press {
        /// Such as Enter or Control+a; several, separated by spaces.
        pub key: String,
        /// Focus this first: a ref or CSS.
        pub selector: Option<String>,
        /// 1 to 100.
        pub repeat: Option<u8>,
    }

    /// Choose an option of a drop-down or list.
    pub struct Select {
        /// A ref or CSS.
        pub selector: String,
        /// The option's label or value.
        pub value: Option<String>,
        /// Instead of value, for a list that takes several.
        #[serde(default)]
        pub values: Vec<String>,
    }

    /// Set a checkbox, radio button or switch.
    pub struct Check {
        /// A ref or CSS.
        pub selector: String,
        /// Default true.
        pub checked: Option<bool>,
    }

    /// Scroll the page or a pane. With only a selector, bring it into view; with nothing, go one window down.
    pub struct Scroll {
        /// A ref or CSS.
        pub selector: Option<String>,
        /// Pixels to the right.
        pub dx: Option<f64>,
        /// Pixels down.
        pub dy: Option<f64>,
        pub to: Option<Edge>,
    }

    #[derive(Copy, PartialEq)]
    pub enum Edge { Top, Bottom, Left, Right }

    /// Drag an element onto another, or by a distance.
    pub struct Drag {
        /// A ref or CSS.
        pub selector: String,
        /// A ref or CSS.
        pub to: Option<String>,
        /// Pixels to the right, of the start or of the middle of `to`.
        pub dx: Option<f64>,
        /// Pixels down.
        pub dy: Option<f64>,
    }

    /// Give files to a file input, or to a button that asks for them.
    pub struct Upload {
        /// A ref or CSS.
        pub selector: String,
        /// Absolute paths.
        pub files: Vec<String>,
    }

    /// Answer the open alert, confirm or prompt. Without accept, only tell what is open.
    pub struct Dialog {
        pub accept: Option<bool>,
        /// The answer to a prompt.
        pub text: Option<String>,
    }

    /// Wait until any of the given conditions holds, also across navigations.
    pub struct Wait {
        /// This text is shown, in any case.
        pub text: Option<String>,
        /// This text is not shown.
        pub text_gone: Option<String>,
        /// This CSS matches something visible.
        pub selector: Option<String>,
        /// The address contains this.
        pub url: Option<String>,
        /// The page differs from when you last looked.
        #[serde(default)]
        pub change: bool,
        /// Default 10000, at most 120000.
        pub timeout_ms: Option<u64>,
    }

    /// Run several actions in one call. Stops at the first failure and reports changes once.
    pub struct Batch {
        pub steps: Vec<Step>,
    }

    pub struct Step {
        pub action: String,
        #[serde(default)]
        pub args: Map<String, Value>,
    }
}

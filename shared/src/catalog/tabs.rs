//! The arguments of the Tabs family.

super::args! {
    /// Open an http(s) address and wait for it to load.
    pub struct Navigate {
        pub url: String,
        /// Use a new tab, which becomes the current one.
        #[serde(default, rename = "newTab")]
        pub new_tab: bool,
        /// The title of the session's tab group.
        pub group_title: Option<String>,
        /// The browser for a new session, by its name in status.
        pub browser: Option<String>,
    }

    /// Go back one page.
    pub struct Back {}

    /// Go forward one page.
    pub struct Forward {}

    /// Load the page again.
    pub struct Reload {}

    /// List this session's tabs.
    pub struct ListTabs {
        /// List the operator's tabs too, if they approve.
        #[serde(default)]
        pub all: bool,
    }

    /// Make a tab the current one, by address or tabId.
    pub struct FindTab {
        /// An address or a host name.
        pub url: Option<String>,
        /// Borrow the operator's foreground tab (or theirs with that tabId), if they approve.
        #[serde(default)]
        pub active: bool,
    }

    /// Close the current tab, or the one with tabId.
    pub struct CloseTab {}

    /// Close the session's tabs and end it. Borrowed tabs stay open.
    pub struct CloseSession {}
}

//! The one error type that agents see.

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an action waits for the operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Payment,
    Deletion,
    SecretChange,
    Script,
    Upload,
    SensitiveValue,
    SignedInSite,
    OperatorTabs,
    Tool,
}

macro_rules! codes {
    ($($name:ident, $retryable:literal, $advice:literal;)*) => {
        /// A stable reason for a failure.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Code { $($name),* }

        impl Code {
            /// Whether the same call may succeed later.
            pub fn retryable(self) -> bool {
                match self { $(Self::$name => $retryable),* }
            }

            /// The usual next step.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$name => $advice),* }
            }
        }
    };
}

codes! {
    InvalidRequest, false, "Send one JSON object a line: {\"id\", \"action\", \"args\", \"session\"}.";
    UnknownAction, false, "Run `tabwarden schema` to list the actions.";
    InvalidArguments, false, "Run `tabwarden schema ACTION` to see its arguments.";
    LimitReached, false, "Ask for less at a time.";
    Cancelled, false, "Take a snapshot to see how far it got.";
    HostUnavailable, true, "Run `tabwarden doctor`.";
    BrowserNotConnected, true, "Open the browser that has the extension, or run `tabwarden launch`. `tabwarden doctor` names the broken link.";
    OutcomeUnknown, false, "Take a snapshot to see whether it happened before you try again.";
    BrowserError, true, "Take a snapshot, then try again.";
    NoTab, false, "Call navigate or find_tab first.";
    TabNotOwned, false, "Use a tab from list_tabs.";
    TabCrashed, true, "Call reload.";
    PageUnresponsive, true, "Wait and try again, or close the tab.";
    NavigationFailed, true, "Check the address and try again.";
    ElementNotFound, true, "Take a snapshot and use a ref from it.";
    ElementStale, false, "Take a new snapshot and choose again.";
    SnapshotStale, false, "Take a new snapshot and choose again.";
    ElementObscured, true, "Close or move what covers it, then try again.";
    ElementDisabled, true, "Complete what the page needs first.";
    ElementUnsuitable, false, "Inspect the element, and use the action that fits it.";
    NoEffect, true, "Take a snapshot to see what the page did.";
    OptionNotFound, false, "Choose one of the listed options.";
    DialogOpen, true, "Answer it with the dialog action.";
    NoDialog, false, "Take a snapshot.";
    WaitTimeout, true, "Take a snapshot, or wait longer.";
    CaptureUnavailable, true, "Use snapshot or read instead.";
    ScriptFailed, false, "Correct the script.";
    FileRefused, false, "Choose another path.";
    ForbiddenScheme, false, "Use an http or https address.";
    OriginNotAllowed, false, "Tell the operator which site you need.";
    ConfirmationDenied, false, "The refusal is final. Tell the operator, and do not look for another way.";
    ConfirmationExpired, false, "Nobody answered. Tell the operator, and do not look for another way.";
    ConfirmationUnavailable, false, "This needs a browser with a window. Tell the operator, and do not look for another way.";
    SessionPaused, true, "The operator has this session. Wait, and try again.";
    SensitiveValueRefused, false, "Use fill with a credential_ref from list_credentials, or handoff.";
    CredentialNotFound, false, "Call list_credentials for the names.";
    CredentialNotBound, false, "Use the credential saved for this site, or handoff.";
    CredentialAmbiguous, false, "Use one full name from list_credentials.";
    VaultLocked, true, "Ask the operator to run `tabwarden vault unlock`, and wait.";
    VaultError, false, "Tell the operator; `tabwarden doctor` checks the vault.";
    JournalUnavailable, true, "Tell the operator; `tabwarden doctor` checks the journal.";
    ModelError, true, "Tell the operator; `tabwarden doctor` checks the model's settings.";
    ToolError, false, "Correct the call, or go on without it.";
    SiteFileInvalid, false, "Correct the site file; `tabwarden doctor` checks it.";
    WrongSite, false, "Tell the operator where the chat's address leads; they may have to sign in there.";
    SignedOut, false, "Ask the operator to sign in to the site in that browser, then ask again.";
    CaptchaShown, false, "Ask the operator to solve it, then ask again.";
    PageBlocked, false, "Ask the operator to answer the site's dialog, then ask again.";
    SiteChanged, false, "Tell the operator; `tabwarden doctor --sites` names the selector to correct in the site file.";
    SiteBusy, true, "Ask again later.";
    SiteError, false, "Tell the operator what the site said.";
    ModelUnavailable, false, "Choose another from `tabwarden models list`.";
    ConversationDeleted, false, "Ask again with --new.";
    ConversationInUse, true, "Wait for the other run, or ask with --new.";
    TooManySends, true, "Wait for one of the other runs to end, then ask again.";
    SendUncertain, false, "Do not send it again: run `tabwarden ask --continue`.";
    AnswerPending, true, "Run `tabwarden ask --continue`.";
    AnswerEmpty, false, "Ask again in other words, or with another model.";
    AnswerIncomplete, false, "Do not rely on details.partial. Ask for the rest, or ask again.";
    AnswerMalformed, true, "Ask again, or read details.response yourself.";
    Internal, false, "See `tabwarden logs`.";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub retryable: bool,
    pub suggestions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    /// More for programs, such as how far a batch got.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<serde_json::Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            retryable: code.retryable(),
            suggestions: vec![code.advice().to_owned()],
            category: None,
            details: None,
        }
    }

    /// Replaces the code's usual next step with one that fits better.
    #[must_use]
    pub fn suggest(mut self, step: impl Into<String>) -> Self {
        self.suggestions = vec![step.into()];
        self
    }

    #[must_use]
    pub fn in_category(mut self, category: Category) -> Self {
        self.category = Some(category);
        self
    }

    #[must_use]
    pub fn with_details(mut self, details: serde_json::Value) -> Self {
        self.details = Some(Box::new(details));
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Error {}

/// Returns early with an [`Error`]: `fail!(NoTab, "session {name} has no tab")`.
#[macro_export]
macro_rules! fail {
    ($code:ident, $($message:tt)*) => {
        return Err($crate::error!($code, $($message)*).into())
    };
}

/// Makes an [`Error`] from a code and a format string.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::Error::new($crate::Code::$code, format!($($message)*))
    };
}

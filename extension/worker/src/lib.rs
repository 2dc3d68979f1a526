//! The worker of the extension.

//! The operator of the extension.

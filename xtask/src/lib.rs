//! Bundles the extension.

//! The engine of the extension.

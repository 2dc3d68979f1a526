//! The guard.

/// Has been through the masks.
pub struct Masked<T>(T);

impl<T> Masked<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(value)
    }

    pub fn into_inner(self) -> T {
        self.0
    }
}

//! Turns a panic in a user's code into an error.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;

use crate::error::{Error, Result};

#[inline]
pub(crate) fn catch<T>(act: impl FnOnce() -> T) -> Result<T> {
    std::panic::catch_unwind(AssertUnwindSafe(act)).map_err(|panic| Error::from_panic(&*panic))
}

pub(crate) fn catch_async<T>(
    future: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    let caught = AssertUnwindSafe(future).catch_unwind();
    caught.map(|outcome| outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic))))
}

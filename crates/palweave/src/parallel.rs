//! Loops that use every core when the `threads` feature is on.
//!
//! Results come back in order, so sums over them do not depend on the thread count.

#[cfg(feature = "threads")]
use rayon::prelude::*;

/// Applies `function` to every item, and returns the results in order.
pub(crate) fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    function: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    #[cfg(feature = "threads")]
    let items = Vec::from_iter(items).into_par_iter().with_max_len(1);
    #[cfg(not(feature = "threads"))]
    let items = items.into_iter();
    items.map(function).collect()
}

/// As [`map`], but gives the first error in order.
pub(crate) fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    function: impl Fn(T) -> crate::Result<R> + Sync + Send,
) -> crate::Result<Vec<R>> {
    map(items, function).into_iter().collect()
}

//! Progress reports and cancelling.

use crate::{Error, Result};
use std::{fmt, sync::Arc};

/// Tells the caller the progress of a long job, and lets it stop the job.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(f32) -> bool + Send + Sync>>);

impl Progress {
    /// `report` gets the fraction done, from 0 to 1, on any thread. It returns false to stop.
    pub fn new(report: impl Fn(f32) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// Reports the fraction done; fails with [`Error::Cancelled`] if the job should stop.
    pub fn report(&self, fraction: f32) -> Result<()> {
        match &self.0 {
            Some(report) if !report(fraction) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// The progress of one step, which covers `from` to `to` of the whole.
    #[must_use]
    pub fn subrange(&self, from: f32, to: f32) -> Self {
        let parent = self.clone();
        Self::new(move |fraction| parent.report(from + fraction * (to - from)).is_ok())
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Progress")
    }
}

//! The bounds of durations in a scene.

use crate::Result;
use crate::error::{SceneError, ensure};

/// The maximum duration of a hold, a fade or a blit sequence: a week.
const MAX_DURATION: f64 = 7.0 * 24.0 * 3600.0;

pub(super) fn check_seconds(parameter: &'static str, seconds: f64) -> Result<()> {
    ensure!(
        (0.0..=MAX_DURATION).contains(&seconds),
        SceneError::DurationOutOfRange {
            parameter,
            seconds,
            max_seconds: MAX_DURATION
        }
    );
    Ok(())
}

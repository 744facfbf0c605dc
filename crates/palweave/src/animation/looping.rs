//! Loop closing: finding one duration that holds a whole number of each of several periods.

use crate::picture::TIME_EPSILON;
use crate::warning::AnimationWarning;

/// The longest loop, in seconds, that is searched for unless one period is longer.
pub(super) const MAX_LOOP_SECONDS: f64 = 20.0;

/// A loop in which each period repeats a whole number of times, after a change of speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClosedLoop {
    /// The loop's duration in seconds.
    pub duration: f64,
    /// The largest relative change of speed among the periods; 0.01 is 1%.
    pub max_speed_change: f64,
}

impl ClosedLoop {
    pub(super) fn new(periods: &[f64], duration: f64) -> Self {
        let changes = (periods.iter()).map(|&p| (compute_speed_factor(duration, p) - 1.0).abs());
        Self {
            duration,
            max_speed_change: changes.fold(0.0, f64::max),
        }
    }

    /// The first of `durations` whose speed changes are under `tolerance`, or else the one with
    /// the smallest.
    pub(super) fn select(
        periods: &[f64],
        durations: impl Iterator<Item = f64> + Clone,
        tolerance: f64,
    ) -> Option<Self> {
        let candidates = durations.map(|duration| Self::new(periods, duration));
        (candidates.clone())
            .find(|candidate| candidate.max_speed_change < tolerance)
            .or_else(|| candidates.min_by(|a, b| a.max_speed_change.total_cmp(&b.max_speed_change)))
    }

    /// The phase, from 0 to 1, of a motion with `period` seconds after `fraction` of the loop.
    /// A negative `period` runs backwards, and 0 is stationary.
    pub fn compute_phase(&self, period: f64, fraction: f64) -> f64 {
        if period == 0.0 {
            return 0.0;
        }
        let pass_count = count_passes(self.duration, period.abs());
        (fraction * pass_count * period.signum() + TIME_EPSILON).rem_euclid(1.0)
    }

    /// The warning about the change of speed, if that is more than rounding to frames causes.
    pub fn to_warning(&self) -> Option<AnimationWarning> {
        self.to_warning_above(0.005)
    }

    pub(super) fn to_warning_above(self, min_speed_change: f64) -> Option<AnimationWarning> {
        (self.max_speed_change >= min_speed_change).then_some(AnimationWarning::SpeedsAdjusted {
            max_change: self.max_speed_change,
            duration: self.duration,
        })
    }
}

/// The whole number of `period`s nearest to `duration`; at least 1.
fn count_passes(duration: f64, period: f64) -> f64 {
    (duration / period).round().max(1.0)
}

/// The factor on a speed that makes its `period` divide `duration`.
pub(super) fn compute_speed_factor(duration: f64, period: f64) -> f64 {
    count_passes(duration, period) * period / duration
}

/// The shortest multiple of `unit` seconds in which all `periods` (positive, in seconds) repeat
/// with less than 4% change of speed, or else the multiple that needs the least change.
pub fn close_loop(periods: &[f64], unit: f64) -> ClosedLoop {
    // Every frame of a motion is stored as blits, so a short loop matters more than exact speeds.
    const SPEED_TOLERANCE: f64 = 0.04;
    let max_period = periods.iter().copied().fold(unit, f64::max);
    let max_multiple = (MAX_LOOP_SECONDS.max(1.5 * max_period) / unit).clamp(1.0, 1e5) as usize;
    let durations = (1..=max_multiple).map(|multiple| multiple as f64 * unit);
    ClosedLoop::select(periods, durations, SPEED_TOLERANCE)
        .unwrap_or_else(|| ClosedLoop::new(periods, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_loop_within_the_tolerance_is_chosen() {
        let exact = close_loop(&[2.0, 3.0], 3.0);
        assert_eq!((exact.duration, exact.to_warning()), (6.0, None));
        let adjusted = close_loop(&[2.94, 3.0], 3.0);
        assert!((adjusted.duration - 3.0).abs() < 1e-9);
        assert!((adjusted.max_speed_change - 0.02).abs() < 1e-9);
        assert!(adjusted.to_warning().is_some());
    }

    #[test]
    fn a_negative_period_runs_backwards() {
        let closed = close_loop(&[2.0, 4.0], 4.0);
        let phases = [2.0, -2.0, 0.0].map(|period| closed.compute_phase(period, 0.125));
        for (phase, expected) in phases.into_iter().zip([0.25, 0.75, 0.0]) {
            assert!((phase - expected).abs() < 1e-4);
        }
    }
}

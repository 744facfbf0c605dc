//! Resampling frames of any duration to a clock with a fixed rate.

/// A source frame, and the number of clock ticks for which it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResampledFrame {
    /// The index of the source frame.
    pub index: usize,
    /// Its duration in ticks.
    pub tick_count: u64,
}

/// The whole number of ticks nearest to `duration` seconds at `rate` ticks per second; at least 1.
pub fn count_ticks(duration: f64, rate: f64) -> usize {
    ((duration * rate).round() as usize).max(1)
}

/// Converts frame `durations`, in seconds, to ticks of a clock with `rate` ticks per second, on
/// which a frame lasts at least `min_tick_count` ticks.
///
/// End times are rounded, not durations, so the total is preserved. A frame is dropped only if
/// earlier frames have used all of its time. The first frame is always kept, and so is the last
/// unless `is_looping`, since it stays on screen.
pub fn resample_durations(
    durations: &[f64],
    rate: f64,
    min_tick_count: u64,
    is_looping: bool,
) -> Vec<ResampledFrame> {
    let (mut frames, mut end_time, mut elapsed_ticks) = (Vec::new(), 0.0, 0);
    for (index, duration) in durations.iter().enumerate() {
        end_time += duration;
        let end_tick = (end_time * rate).round() as u64;
        let is_final = !is_looping && index + 1 == durations.len();
        if end_tick > elapsed_ticks || index == 0 || is_final {
            let tick_count = end_tick.saturating_sub(elapsed_ticks).max(min_tick_count);
            frames.push(ResampledFrame { index, tick_count });
            elapsed_ticks += tick_count;
        }
    }
    frames
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_errors_do_not_accumulate() {
        let frames = resample_durations(&[1.0 / 70.0; 70], 100.0, 2, true);
        assert!(frames.iter().all(|frame| frame.tick_count >= 2));
        let total: u64 = frames.iter().map(|frame| frame.tick_count).sum();
        assert_eq!(total, 100);
    }

    #[test]
    fn the_last_frame_is_kept_only_if_it_stays_on_screen() {
        let durations = [1.0, 0.001];
        assert_eq!(resample_durations(&durations, 10.0, 1, true).len(), 1);
        assert_eq!(resample_durations(&durations, 10.0, 1, false).len(), 2);
    }
}

//! The colour of a pixel at each step of the loop.

use std::array::from_fn;

/// The number of steps in the loop. The length of each range divides it.
pub(super) const STEP_COUNT: usize = 12;

/// A colour index for each step.
pub(super) type Track = [u8; STEP_COUNT];

/// A set of colour indices.
#[derive(Clone, Copy, Default)]
pub(super) struct ColorSet([u64; 4]);

impl ColorSet {
    pub fn from_colors<'a>(colors: impl IntoIterator<Item = &'a u8>) -> Self {
        let mut bits = [0; 4];
        for &color in colors {
            bits[color as usize / 64] |= 1 << (color % 64);
        }
        Self(bits)
    }

    #[inline(always)]
    pub fn is_subset(&self, other: &Self) -> bool {
        (0..4).fold(0, |bits, i| bits | self.0[i] & !other.0[i]) == 0
    }
}

/// `track` as it is `step_count` steps later.
#[inline(always)]
pub(super) fn advance_track(track: &Track, step_count: usize) -> Track {
    from_fn(|step| track[(step + step_count) % STEP_COUNT])
}

/// The number of steps in the loop at which `track` changes colour.
#[inline(always)]
pub(super) fn count_changes(track: &Track) -> u8 {
    let next = advance_track(track, 1);
    (0..STEP_COUNT)
        .map(|step| u8::from(track[step] != next[step]))
        .sum()
}

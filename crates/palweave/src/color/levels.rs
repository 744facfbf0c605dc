//! The values that a machine's colour channels can take.

use super::Rgba;

/// A channel's hardware levels, as the 8-bit values that they show. The top one is always 255.
#[derive(Debug, PartialEq, Eq)]
pub struct Levels {
    values: [u8; 256],
    count: usize,
    nearest: [u8; 256],
}

impl Levels {
    /// Atari ST.
    pub const BITS_3: Self = Self::from_bit_count(3);
    /// Amiga OCS and Atari STE.
    pub const BITS_4: Self = Self::from_bit_count(4);
    /// Game Boy Advance and SNES.
    pub const BITS_5: Self = Self::from_bit_count(5);
    /// VGA and Atari Falcon.
    pub const BITS_6: Self = Self::from_bit_count(6);
    /// Every value.
    pub const BITS_8: Self = Self::from_bit_count(8);
    /// The Mega Drive's uneven three bits.
    pub const MEGA_DRIVE: Self = Self::from_values(&[0, 49, 87, 119, 146, 174, 206, 255]);

    /// Levels widened by repeating their bits.
    const fn from_bit_count(bits: u32) -> Self {
        let mut values = [0; 256];
        let mut level = 0;
        while level < 1 << bits {
            let top = level << (8 - bits);
            values[level] = (top | top >> bits | top >> (2 * bits)) as u8;
            level += 1;
        }
        Self::from_values(values.split_at(level).0)
    }

    const fn from_values(list: &[u8]) -> Self {
        let mut levels = Self {
            values: [255; 256],
            count: list.len(),
            nearest: [0; 256],
        };
        let (mut value, mut level) = (0, 0);
        while value < 256 {
            if level + 1 < list.len() && 2 * value > list[level] as usize + list[level + 1] as usize
            {
                level += 1;
            }
            levels.values[level] = list[level];
            levels.nearest[value] = level as u8;
            value += 1;
        }
        levels
    }

    /// The 8-bit value of each level, rising.
    pub fn values(&self) -> &[u8] {
        &self.values[..self.count]
    }

    /// Bits in a level's number.
    pub fn bits(&self) -> u32 {
        self.count.ilog2()
    }

    /// The number of the level nearest to `value`.
    pub fn nearest_level(&self, value: u8) -> u8 {
        self.nearest[value as usize]
    }

    /// The 8-bit value that `level` shows; 255 past the top.
    pub fn level_value(&self, level: u8) -> u8 {
        self.values[level as usize]
    }

    /// The nearest colour that the hardware has, with the same opacity.
    pub fn snap(&self, color: Rgba) -> Rgba {
        color.map(|v| self.level_value(self.nearest_level(v)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_are_the_hardware_values() {
        assert_eq!(
            Levels::BITS_3.values(),
            [0, 36, 73, 109, 146, 182, 219, 255]
        );
        assert_eq!(Levels::BITS_4.level_value(7), 0x77);
        assert_eq!(Levels::BITS_5.level_value(16), 132);
        assert_eq!(Levels::BITS_6.level_value(32), 130);
    }

    #[test]
    fn every_value_snaps_to_its_nearest_level() {
        for levels in crate::Target::all().iter().map(|t| t.levels) {
            assert_eq!(levels.values().last(), Some(&255));
            for v in 0..=255u8 {
                let min_distance = levels.values().iter().map(|l| l.abs_diff(v)).min();
                assert_eq!(
                    Some(levels.level_value(levels.nearest_level(v)).abs_diff(v)),
                    min_distance
                );
            }
        }
    }
}

//! Whether a target can show a scene.

use crate::error::TargetError;
use crate::picture::ScreenMode;
use crate::scene::{CycleRange, Mode, SceneData};
use crate::target::Platform;
use crate::{Bitmap, Size, Target};

impl ScreenMode {
    /// The factor on the width-to-height ratio of a low-resolution pixel.
    pub(crate) fn get_aspect_factor(self) -> f64 {
        f64::from(1 << u8::from(self.interlace)) / f64::from(1 << u8::from(self.hires))
    }
}

impl Target {
    /// Checks that the target can show `data` unchanged, whatever `data.target` is.
    ///
    /// The error is the first of [`find_mismatches`](Self::find_mismatches).
    pub fn check_scene(&self, data: &SceneData) -> Result<(), TargetError> {
        self.find_mismatches(data).next().map_or(Ok(()), Err)
    }

    /// Each kind of reason that the target cannot show `data` unchanged, in this order:
    /// `NoHamMode`, `TooManyEntries` or `PaletteTooLong` (only unused entries are past the limit);
    /// `ScreenTooSmall`; `UnsupportedAlpha`; `ColorBetweenLevels`.
    pub fn find_mismatches(&self, data: &SceneData) -> impl Iterator<Item = TargetError> {
        let checks = [
            Self::find_entry_mismatch,
            Self::find_screen_mismatch,
            Self::find_alpha_mismatch,
            Self::find_level_mismatch,
        ];
        checks.into_iter().filter_map(|check| check(self, data))
    }

    /// Checks that the target has `mode`, with at least `entry_count` palette entries.
    pub fn check_palette(&self, mode: Mode, entry_count: usize) -> Result<(), TargetError> {
        let max_entry_count = self.get_max_entry_count(mode)?;
        if entry_count > max_entry_count {
            return Err(TargetError::PaletteTooLong {
                target: self.name,
                entry_count,
                max_entry_count,
            });
        }
        Ok(())
    }

    fn get_max_entry_count(&self, mode: Mode) -> Result<usize, TargetError> {
        match mode.ham_bits() {
            None => Ok(self.entry_count),
            Some(bits) if self.ham_planes >= Some(bits + 2) => Ok(1 << bits),
            Some(bits) => Err(TargetError::NoHamMode {
                target: self.name,
                plane_count: bits + 2,
            }),
        }
    }

    fn find_entry_mismatch(&self, data: &SceneData) -> Option<TargetError> {
        let entry_count = data.count_required_entries();
        match self.get_max_entry_count(data.mode) {
            Ok(max_entry_count) if entry_count > max_entry_count => {
                Some(TargetError::TooManyEntries {
                    target: self.name,
                    entry_count,
                    max_entry_count,
                })
            }
            _ => self.check_palette(data.mode, get_palette_len(data)).err(),
        }
    }

    /// Whether the target has the screen mode of `data`, with enough bitplanes for it.
    pub fn supports_screen_mode(&self, data: &SceneData) -> bool {
        let mode = data.metadata.screen_mode.unwrap_or_default();
        let has_enough_planes = || {
            let entry_count = data.mode.index_count(data.count_required_entries());
            entry_count <= self.hires_entry_count
        };
        mode == ScreenMode::default()
            || self.has_platform(Platform::Amiga) && (!mode.hires || has_enough_planes())
    }

    /// Whether the target is an Amiga that has too few bitplanes for the screen mode of `data`.
    pub(crate) fn rejects_screen_mode(&self, data: &SceneData) -> bool {
        self.has_platform(Platform::Amiga) && !self.supports_screen_mode(data)
    }

    /// The screen mode in which the target shows `data`: its own if that is supported.
    pub fn select_screen_mode(&self, data: &SceneData) -> ScreenMode {
        (data.metadata.screen_mode)
            .filter(|_| self.supports_screen_mode(data))
            .unwrap_or_default()
    }

    /// The target's screens in the mode in which it shows `data`.
    pub(crate) fn list_screens(&self, data: &SceneData) -> impl Iterator<Item = Size> {
        let mode = self.select_screen_mode(data);
        self.screens.iter().map(move |screen| {
            Size::new_unchecked(
                screen.width() << u8::from(mode.hires),
                screen.height() << u8::from(mode.interlace),
            )
        })
    }

    fn find_screen_mismatch(&self, data: &SceneData) -> Option<TargetError> {
        let size = data.bitmap.size();
        let screen = self.list_screens(data).max_by_key(|screen| screen.area())?;
        (!self.list_screens(data).any(|screen| screen.contains(size))).then_some(
            TargetError::ScreenTooSmall {
                target: self.name,
                size,
                screen,
            },
        )
    }

    /// Without an alpha channel, transparency is a mask, which no palette can change.
    fn find_alpha_mismatch(&self, data: &SceneData) -> Option<TargetError> {
        let first = data.palettes.first().filter(|_| !self.has_alpha)?;
        let mut colors = (data.palettes.iter()).flat_map(|p| p.iter().zip(first).enumerate());
        let (entry, (color, _)) =
            colors.find(|(_, (color, first))| !matches!(color.a, 0 | 255) || color.a != first.a)?;
        Some(TargetError::UnsupportedAlpha {
            target: self.name,
            entry,
            alpha: color.a,
        })
    }

    fn find_level_mismatch(&self, data: &SceneData) -> Option<TargetError> {
        let mut colors = data.palettes.iter().flatten();
        let &color = colors.find(|&&color| self.levels.snap(color) != color)?;
        Some(TargetError::ColorBetweenLevels {
            target: self.name,
            color,
        })
    }
}

fn get_palette_len(data: &SceneData) -> usize {
    data.palettes.first().map_or(0, Vec::len)
}

impl SceneData {
    /// A pixel's width over its height: as stated, or else that of the target in the screen mode.
    pub fn get_pixel_aspect_ratio(&self) -> f64 {
        let mode = self.metadata.screen_mode.unwrap_or_default();
        (self.metadata.get_pixel_aspect_ratio())
            .unwrap_or(self.target.pixel_aspect * mode.get_aspect_factor())
    }

    /// The number of entries up to the last one that a pixel or an animated range uses.
    ///
    /// A HAM or blitted bitmap counts as using its whole palette.
    pub fn count_required_entries(&self) -> usize {
        let find_max_index = |bitmap: &Bitmap, planes: u8| {
            (bitmap.pixels().iter()).fold(0, |max, &index| max.max(index & planes))
        };
        if self.mode != Mode::Indexed {
            return get_palette_len(self);
        }
        if self.blit_sequence.is_animated() {
            let mut cel_planes = vec![0; self.blit_sequence.cels.len()];
            for blit in &self.blit_sequence.blits {
                if let Some(planes) = cel_planes.get_mut(blit.cel) {
                    *planes |= blit.planes;
                }
            }
            return (self.blit_sequence.cels.iter().zip(cel_planes))
                .map(|(cel, planes)| usize::from(find_max_index(cel, planes)) + 1)
                .fold(get_palette_len(self), usize::max);
        }
        let max_index = (self.cycle_ranges.iter())
            .filter(|range| range.is_animated())
            .flat_map(CycleRange::entries)
            .fold(find_max_index(&self.bitmap, u8::MAX), u8::max);
        usize::from(max_index) + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rgba, Size};

    fn build_data(width: usize, index: u8, palette: Vec<Rgba>) -> SceneData {
        let bitmap = Bitmap::filled(Size::new_unchecked(width, 1), index);
        SceneData::still(Target::RGB24, bitmap, palette)
    }

    #[test]
    fn every_mismatch_is_reported_in_order() {
        let data = build_data(321, 16, vec![Rgba::new(1, 2, 3, 128); 20]);
        assert_eq!(Target::RGB24.check_scene(&data), Ok(()));
        let mismatches: Vec<_> = Target::ST.find_mismatches(&data).collect();
        assert!(matches!(
            mismatches[..],
            [
                TargetError::TooManyEntries {
                    entry_count: 17,
                    ..
                },
                TargetError::ScreenTooSmall { .. },
                TargetError::UnsupportedAlpha { alpha: 128, .. },
                TargetError::ColorBetweenLevels { .. }
            ]
        ));
    }

    #[test]
    fn unused_entries_differ_from_entries_that_a_range_uses() {
        let mut data = build_data(8, 15, vec![Rgba::BLACK; 20]);
        let result = Target::ST.check_scene(&data);
        assert!(matches!(result, Err(TargetError::PaletteTooLong { .. })));
        data.cycle_ranges = vec![CycleRange::from_bounds(14, 17, 10.0)];
        let result = Target::ST.check_scene(&data);
        assert!(matches!(result, Err(TargetError::TooManyEntries { .. })));
    }

    #[test]
    fn hires_doubles_the_screen_and_has_four_planes_on_ocs() {
        let mut data = build_data(640, 15, vec![Rgba::BLACK; 32]);
        assert!(Target::AMIGA_AGA.check_scene(&data).is_err());
        data.metadata.screen_mode = Some(ScreenMode {
            hires: true,
            interlace: false,
        });
        assert_eq!(Target::AMIGA_OCS.check_scene(&data), Ok(()));
        assert!(Target::VGA.check_scene(&data).is_err());
        data.bitmap[(0, 0)] = 16;
        assert!(Target::AMIGA_OCS.check_scene(&data).is_err());
        assert_eq!(Target::AMIGA_AGA.check_scene(&data), Ok(()));
    }

    #[test]
    fn ham_needs_enough_planes_and_alpha_must_be_constant() {
        let mut data = build_data(8, 200, vec![Rgba::BLACK; 64]);
        data.mode = Mode::Ham8;
        assert_eq!(Target::AMIGA_AGA.check_scene(&data), Ok(()));
        let result = Target::AMIGA_OCS.check_scene(&data);
        assert!(matches!(result, Err(TargetError::NoHamMode { .. })));
        data.palettes.push(vec![Rgba::TRANSPARENT; 64]);
        let result = Target::AMIGA_AGA.check_scene(&data);
        assert!(matches!(result, Err(TargetError::UnsupportedAlpha { .. })));
    }
}

//! The target machines, one table row each.

use crate::color::Levels;
use crate::error::TargetError;
use crate::{Result, Rgba, Size};

/// A machine's display hardware, and the player that runs on it.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The name in scene files and on the command line.
    pub name: &'static str,
    /// The display name.
    pub title: &'static str,
    /// The number of palette entries.
    pub entry_count: usize,
    /// The values that each channel can take.
    pub levels: &'static Levels,
    /// Screen sizes, the default first; empty if any size is allowed.
    pub screens: &'static [Size],
    /// A pixel's width divided by its height.
    pub pixel_aspect: f64,
    /// Vertical blanks per second.
    pub refresh_rate: f64,
    /// Whether every entry has an alpha value. Otherwise a pixel is opaque or fully transparent.
    pub has_alpha: bool,
    /// The bitplane count of the deepest hold-and-modify mode, if there is one.
    pub ham_planes: Option<u8>,
    /// The number of palette entries in an Amiga's hires mode; 0 on other machines.
    pub(crate) hires_entry_count: usize,
    pub(crate) byte_order: ByteOrder,
    pub(crate) color_word: ColorWord,
    pub(crate) screen_layout: ScreenLayout,
    pub(crate) player: Option<Player>,
}

/// The order of the bytes in a multi-byte integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

/// The encoding of a colour in a palette register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ColorWord {
    pub byte_count: usize,
    /// The bit offsets of the red, green and blue levels.
    shifts: [u8; 3],
    /// Whether each level's lowest bit is stored above its other bits, as on the STE.
    is_rotated: bool,
}

impl ColorWord {
    const fn new(byte_count: usize, shifts: [u8; 3]) -> Self {
        Self {
            byte_count,
            shifts,
            is_rotated: false,
        }
    }
}

/// The arrangement of pixels in screen memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScreenLayout {
    /// One byte per pixel.
    Chunky,
    /// One whole bitplane after another.
    Planar,
    /// One word of each bitplane in turn.
    WordInterleaved,
}

/// A family of machines that share one player program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Platform {
    Dos,
    Amiga,
    Atari,
    Gba,
}

/// The reference model that a target's player is written for, and its budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Player {
    pub platform: Platform,
    /// The model's name, with its article.
    pub model: &'static str,
    /// The memory that is available to a program.
    pub memory_kilobytes: usize,
    /// CPU cycles between vertical blanks.
    pub cycles_per_frame: usize,
    /// CPU cycles that display DMA takes in each frame, per bitplane.
    pub cycles_per_plane: usize,
    /// CPU cycles to update one palette entry.
    pub cycles_per_entry: usize,
    /// CPU cycles to draw one 16-bit word.
    pub cycles_per_word: usize,
}

impl Player {
    /// `cycles` is per frame, per plane, per entry and per word.
    const fn new(
        platform: Platform,
        model: &'static str,
        memory_kilobytes: usize,
        cycles: [usize; 4],
    ) -> Self {
        Self {
            platform,
            model,
            memory_kilobytes,
            cycles_per_frame: cycles[0],
            cycles_per_plane: cycles[1],
            cycles_per_entry: cycles[2],
            cycles_per_word: cycles[3],
        }
    }
}

const TRUE_COLOR: Target = Target {
    name: "rgb24",
    title: "web and engines",
    entry_count: 256,
    levels: &Levels::BITS_8,
    screens: &[],
    pixel_aspect: 1.0,
    refresh_rate: 60.0,
    has_alpha: true,
    ham_planes: None,
    hires_entry_count: 0,
    byte_order: ByteOrder::Little,
    color_word: ColorWord::new(4, [0, 8, 16]),
    screen_layout: ScreenLayout::Chunky,
    player: None,
};

/// 320x200 on a 4:3 display.
const CRT_DEFAULTS: Target = Target {
    screens: &[Size::new_unchecked(320, 200)],
    pixel_aspect: 5.0 / 6.0,
    refresh_rate: 50.0,
    has_alpha: false,
    ..TRUE_COLOR
};

const AMIGA_DEFAULTS: Target = Target {
    screens: &[Size::new_unchecked(320, 256)],
    pixel_aspect: 16.0 / 15.0,
    byte_order: ByteOrder::Big,
    screen_layout: ScreenLayout::Planar,
    ..CRT_DEFAULTS
};

const ATARI_DEFAULTS: Target = Target {
    byte_order: ByteOrder::Big,
    screen_layout: ScreenLayout::WordInterleaved,
    ..CRT_DEFAULTS
};

#[rustfmt::skip]
static TARGETS: [Target; 10] = [
    TRUE_COLOR,
    Target { name: "vga", title: "PC VGA", levels: &Levels::BITS_6, refresh_rate: 70.0,
             color_word: ColorWord::new(3, [0, 8, 16]),
             player: Some(Player::new(Platform::Dos, "a 12 MHz 286", 560, [171_000, 0, 160, 30])),
             ..CRT_DEFAULTS },
    Target { name: "amiga-ocs", title: "Amiga OCS", entry_count: 32, levels: &Levels::BITS_4,
             ham_planes: Some(6), hires_entry_count: 16, color_word: ColorWord::new(2, [8, 4, 0]),
             player: Some(Player::new(Platform::Amiga, "an Amiga 500", 400, [139_600, 10_240, 48, 8])),
             ..AMIGA_DEFAULTS },
    Target { name: "amiga-aga", title: "Amiga AGA",
             ham_planes: Some(8), hires_entry_count: 256, color_word: ColorWord::new(4, [16, 8, 0]),
             player: Some(Player::new(Platform::Amiga, "an Amiga 1200", 1_700, [279_200, 5_120, 200, 16])),
             ..AMIGA_DEFAULTS },
    Target { name: "st", title: "Atari ST", entry_count: 16, levels: &Levels::BITS_3,
             color_word: ColorWord::new(2, [8, 4, 0]),
             player: Some(Player::new(Platform::Atari, "a 1 MB ST", 880, [160_256, 0, 60, 22])),
             ..ATARI_DEFAULTS },
    Target { name: "ste", title: "Atari STE", entry_count: 16, levels: &Levels::BITS_4,
             color_word: ColorWord { is_rotated: true, ..ColorWord::new(2, [8, 4, 0]) },
             player: Some(Player::new(Platform::Atari, "a 1 MB STE", 880, [160_256, 0, 60, 22])),
             ..ATARI_DEFAULTS },
    Target { name: "falcon", title: "Atari Falcon", levels: &Levels::BITS_6,
             screens: &[Size::new_unchecked(320, 200), Size::new_unchecked(384, 240)],
             color_word: ColorWord::new(4, [26, 18, 2]),
             player: Some(Player::new(Platform::Atari, "a 4 MB Falcon", 3_400, [320_000, 10_000, 72, 22])),
             ..ATARI_DEFAULTS },
    Target { name: "gba", title: "Game Boy Advance", levels: &Levels::BITS_5,
             screens: &[Size::new_unchecked(240, 160)], pixel_aspect: 1.0, refresh_rate: 59.73,
             color_word: ColorWord::new(2, [0, 5, 10]),
             player: Some(Player::new(Platform::Gba, "a GBA cartridge", 32_768, [280_896, 0, 14, 4])),
             ..CRT_DEFAULTS },
    Target { name: "snes", title: "SNES", levels: &Levels::BITS_5,
             screens: &[Size::new_unchecked(256, 224)], pixel_aspect: 8.0 / 7.0, refresh_rate: 60.0,
             color_word: ColorWord::new(2, [0, 5, 10]),
             ..CRT_DEFAULTS },
    Target { name: "megadrive", title: "Mega Drive", entry_count: 16, levels: &Levels::MEGA_DRIVE,
             screens: &[Size::new_unchecked(320, 224)], pixel_aspect: 32.0 / 35.0, refresh_rate: 60.0,
             byte_order: ByteOrder::Big, color_word: ColorWord::new(2, [1, 5, 9]),
             ..CRT_DEFAULTS },
];

impl Target {
    /// The default: 256 entries of any colour and alpha, at any size.
    pub const RGB24: &'static Self = &TARGETS[0];
    /// PC VGA, mode 13h.
    pub const VGA: &'static Self = &TARGETS[1];
    /// Amiga with the original chip set.
    pub const AMIGA_OCS: &'static Self = &TARGETS[2];
    /// Amiga with the AGA chip set.
    pub const AMIGA_AGA: &'static Self = &TARGETS[3];
    /// Atari ST.
    pub const ST: &'static Self = &TARGETS[4];
    /// Atari STE.
    pub const STE: &'static Self = &TARGETS[5];
    /// Atari Falcon.
    pub const FALCON: &'static Self = &TARGETS[6];
    /// Game Boy Advance, mode 4.
    pub const GBA: &'static Self = &TARGETS[7];
    /// Super Nintendo.
    pub const SNES: &'static Self = &TARGETS[8];
    /// Sega Mega Drive.
    pub const MEGA_DRIVE: &'static Self = &TARGETS[9];

    /// Every target, the default first.
    pub fn all() -> &'static [Self] {
        &TARGETS
    }

    /// Finds a target by its `name`, ignoring case.
    pub fn from_name(name: &str) -> Result<&'static Self> {
        let found = (TARGETS.iter()).find(|target| target.name.eq_ignore_ascii_case(name));
        Ok(found.ok_or_else(|| TargetError::UnknownName {
            name: name.into(),
            known_names: TARGETS.iter().map(|target| target.name).collect(),
        })?)
    }

    /// The number of bits in an index.
    pub fn plane_count(&self) -> u8 {
        self.entry_count.ilog2() as u8
    }

    /// Whether a picture of `size` fits one of the screens.
    pub fn fits_screen(&self, size: Size) -> bool {
        self.screens.is_empty() || self.screens.iter().any(|screen| screen.contains(size))
    }

    /// The palette register value for the level nearest to `color`.
    pub fn encode_color(&self, color: Rgba) -> u32 {
        let alpha = if self.has_alpha { color.a } else { 0 };
        let channels = color.channels().into_iter().zip(self.color_word.shifts);
        channels.fold(u32::from(alpha) << 24, |word, (value, shift)| {
            let mut level = u32::from(self.levels.nearest_level(value));
            if self.color_word.is_rotated {
                level = level >> 1 | (level & 1) << (self.levels.bits() - 1);
            }
            word | level << shift
        })
    }

    /// Whether the target's player is the one for `platform`.
    pub(crate) fn has_platform(&self, platform: Platform) -> bool {
        self.player
            .is_some_and(|player| player.platform == platform)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_name_their_rows_and_colors_match_the_hardware_manuals() {
        let expected = [
            (Target::RGB24, "rgb24", 0x8000_77ff),
            (Target::VGA, "vga", 0x00_1d3f),
            (Target::AMIGA_OCS, "amiga-ocs", 0xf70),
            (Target::AMIGA_AGA, "amiga-aga", 0xff_7700),
            (Target::ST, "st", 0x730),
            (Target::STE, "ste", 0xfb0),
            (Target::FALCON, "falcon", 0xfc74_0000),
            (Target::GBA, "gba", 0x01df),
            (Target::SNES, "snes", 0x01df),
            (Target::MEGA_DRIVE, "megadrive", 0x006e),
        ];
        assert_eq!(expected.len(), Target::all().len());
        for (target, name, word) in expected {
            assert_eq!(Target::from_name(name).unwrap(), target);
            assert_eq!(target.encode_color(Rgba::new(255, 0x77, 0, 128)), word);
        }
    }
}

//! The base colours and their constraints.

use super::metric::to_floats;
use crate::color::Levels;
use crate::error::EffectError;
use crate::scene::{Mode, Palette};
use crate::solve::{Options, PaletteConstraints};
use crate::{Result, Rgba};

/// A HAM palette.
#[derive(Clone, Debug)]
pub(crate) struct BaseColors {
    /// The number of data bits in a pixel, below its two control bits.
    pub data_bits: u32,
    pub colors: Palette,
    /// The entries that pixels may load, in ascending order, with their colours.
    pub usable_entries: Vec<(u8, [f32; 3])>,
    /// Each colour as bytes of red, green, blue and 0.
    pub(super) packed: [i32; 64],
}

impl BaseColors {
    /// Sets the colour of `entry` and makes it usable.
    pub fn set_color(&mut self, entry: u8, color: Rgba) {
        self.colors[entry as usize] = color;
        self.packed[entry as usize] = i32::from_le_bytes([color.r, color.g, color.b, 0]);
        self.usable_entries.retain(|usable| usable.0 != entry);
        let position = self
            .usable_entries
            .partition_point(|usable| usable.0 < entry);
        self.usable_entries
            .insert(position, (entry, to_floats(color)));
    }

    /// The usable entry nearest to `color`, with `weights` on the squared channel differences.
    #[inline]
    pub fn find_nearest_entry(&self, color: Rgba, weights: [f32; 3]) -> u8 {
        let (color, mut min_key) = (to_floats(color), u32::MAX);
        for &(entry, base) in &self.usable_entries {
            let square = |c: usize| (base[c] - color[c]) * (base[c] - color[c]) * weights[c];
            min_key =
                min_key.min((square(0) + square(1) + square(2)).to_bits() & !63 | entry as u32);
        }
        min_key as u8 & 63
    }

    pub fn mode(&self) -> Mode {
        if self.data_bits == 4 {
            Mode::Ham6
        } else {
            Mode::Ham8
        }
    }

    /// The channel value of one unit of a modify pixel's data.
    #[inline]
    pub(super) fn level_step(&self) -> i32 {
        if self.data_bits == 4 { 17 } else { 4 }
    }

    /// The mask of the channel bits that a modify holds.
    #[inline]
    pub(super) fn held_bits_mask(&self) -> i32 {
        if self.data_bits == 4 { 0 } else { 3 }
    }
}

/// The palette constraints, applied to the base colours of the target's HAM mode.
pub(crate) struct BaseConstraints {
    pub data_bits: u32,
    constraints: PaletteConstraints,
    levels: &'static Levels,
}

impl BaseConstraints {
    pub fn new(options: &Options) -> Result<Self> {
        let target = options.target;
        let plane_count = target.ham_planes.ok_or(EffectError::NoHamMode {
            target: target.name,
        })?;
        let data_bits = plane_count as u32 - 2;
        Ok(Self {
            data_bits,
            constraints: PaletteConstraints::with_max_entries(options, 1 << data_bits)?,
            levels: target.levels,
        })
    }

    pub fn list_free_entries(&self) -> Vec<u8> {
        self.constraints.free_entries().collect()
    }

    /// The palette in which only the locked entries are usable.
    pub fn build_locked_palette(&self) -> BaseColors {
        let black = self.find_nearest_color([0.0; 3]);
        let mut base_colors = BaseColors {
            data_bits: self.data_bits,
            colors: vec![black; self.constraints.entry_count()],
            usable_entries: Vec::new(),
            packed: [0; 64],
        };
        for (entry, slot) in (0..).zip(self.constraints.slots()) {
            base_colors.set_color(
                entry,
                Rgba {
                    a: 255,
                    ..slot.fixed_color().unwrap_or(black)
                },
            );
        }
        let is_locked = |entry: u8| {
            self.constraints
                .locked_entries()
                .any(|lock| lock.0 == entry)
        };
        base_colors
            .usable_entries
            .retain(|&(entry, _)| is_locked(entry));
        base_colors
    }

    /// The palette whose free entries have `colors`, darkest first, because entry 0 is also the
    /// border colour.
    pub fn build_palette(&self, colors: impl IntoIterator<Item = Rgba>) -> BaseColors {
        let mut colors = Vec::from_iter(colors);
        colors.sort_by_key(|&c| (3 * c.r as u32 + 6 * c.g as u32 + c.b as u32, c));
        let mut base_colors = self.build_locked_palette();
        for (entry, color) in self.list_free_entries().into_iter().zip(colors) {
            base_colors.set_color(entry, color);
        }
        base_colors
    }

    pub(super) fn sort_palette(&self, base_colors: &BaseColors) -> BaseColors {
        self.build_palette(
            self.list_free_entries()
                .iter()
                .map(|&entry| base_colors.colors[entry as usize]),
        )
    }

    /// The allowed colour nearest to `color`.
    pub fn find_nearest_color(&self, color: [f32; 3]) -> Rgba {
        self.constraints.gamut().find_nearest(color)
    }

    /// The allowed colour at the local minimum of `evaluate` that is reached from `color`.
    pub fn find_local_minimum(&self, mut color: Rgba, evaluate: impl Fn(Rgba) -> f64) -> Rgba {
        let allowed_colors = self.constraints.gamut().allowed_colors();
        let mut min_error = evaluate(color);
        loop {
            let start = color;
            let get_neighbor = |n: i8| {
                let (offsets, channels) = ([n % 3, n / 3 % 3, n / 9], start.channels());
                let level = |c: usize| {
                    self.levels
                        .nearest_level(channels[c])
                        .saturating_add_signed(offsets[c] - 1)
                };
                let value = |c: usize| self.levels.level_value(level(c));
                Rgba::rgb(value(0), value(1), value(2))
            };
            let neighbors = (0..27)
                .filter(|_| allowed_colors.is_none())
                .map(get_neighbor);
            let listed_colors = allowed_colors
                .into_iter()
                .flatten()
                .map(|&rgb| Rgba::from(rgb));
            for candidate in neighbors.chain(listed_colors) {
                let error = evaluate(candidate);
                if error < min_error {
                    (color, min_error) = (candidate, error);
                }
            }
            if color == start {
                return color;
            }
        }
    }
}

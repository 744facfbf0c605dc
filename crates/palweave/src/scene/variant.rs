//! Variants: choosing a palette by name, number or time of day.

use super::data::{Palette, SceneData};
use super::timeline::{Keyframe, Repeat, Timeline};
use crate::Result;
use crate::color::fade;
use crate::error::{SceneError, ensure};
use crate::picture::Variant;
use std::convert::Infallible;
use std::str::FromStr;

/// The duration of a timeline whose times are times of day.
pub const SECONDS_PER_DAY: f64 = 86_400.0;

/// Selects one palette of a scene. It parses from `NAME`, a number from 1, or `HH:MM[:SS]`.
#[derive(Clone, Debug, PartialEq)]
pub struct VariantSelector(String);

impl FromStr for VariantSelector {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}

/// Parses `HH:MM` or `HH:MM:SS`, up to 24:00, as seconds from midnight.
pub fn parse_time_of_day(text: &str) -> Option<f64> {
    let parts: Vec<u32> = text
        .split(':')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    let (hours, minutes, seconds) = match parts[..] {
        [hours @ ..=24, minutes @ ..60] => (hours, minutes, 0),
        [hours @ ..=24, minutes @ ..60, seconds @ ..60] => (hours, minutes, seconds),
        _ => return None,
    };
    Some(f64::from(hours * 3600 + minutes * 60 + seconds)).filter(|&time| time <= SECONDS_PER_DAY)
}

impl SceneData {
    /// The named palettes. If none has a name, every palette, named by its number from 1.
    pub fn list_variants(&self) -> Vec<Variant> {
        if !self.metadata.variants.is_empty() {
            return self.metadata.variants.clone();
        }
        (0..self.palettes.len())
            .map(|palette| Variant {
                name: (palette + 1).to_string(),
                palette,
            })
            .collect()
    }

    /// Whether the timeline lasts one day, so that its times are times of day.
    pub fn has_times_of_day(&self) -> bool {
        self.timeline.is_animated() && (self.timeline.duration() - SECONDS_PER_DAY).abs() < 1.0
    }

    /// The timeline's palette at `seconds`, before any range rotates.
    pub fn timeline_palette_at(&self, seconds: f64) -> Palette {
        let (from, to, position) = self.timeline.blend_at(seconds);
        let endpoints = self.palettes[from].iter().zip(&self.palettes[to]);
        endpoints
            .map(|(&a, &b)| fade::interpolate(self.target.levels, a, b, position))
            .collect()
    }

    /// The variant that `selector` names or numbers.
    pub fn find_variant(&self, selector: &VariantSelector) -> Result<Variant> {
        let (variants, text) = (self.list_variants(), &selector.0);
        let by_name = variants.iter().find(|variant| variant.name == *text);
        let by_number = || variants.get(text.parse::<usize>().ok()?.checked_sub(1)?);
        let by_any_case = || {
            variants
                .iter()
                .find(|variant| variant.name.eq_ignore_ascii_case(text))
        };
        let variant = by_name.or_else(by_number).or_else(by_any_case).cloned();
        variant.ok_or_else(|| {
            let known_names = variants
                .into_iter()
                .map(|variant| variant.name)
                .take(24)
                .collect();
            SceneError::UnknownVariant {
                name: text.clone(),
                known_names,
            }
            .into()
        })
    }

    /// Keeps only the palette that `selector` selects. Ranges and blits go on moving.
    ///
    /// For a time of day, one pass through the timeline counts as one day, whatever its duration.
    pub fn pin_variant(&mut self, selector: &VariantSelector) -> Result<()> {
        let (name, palette) = if let Some(time) = parse_time_of_day(&selector.0) {
            let seconds = time / SECONDS_PER_DAY * self.timeline.duration();
            (
                selector.0.replace(':', "-"),
                self.timeline_palette_at(seconds),
            )
        } else {
            let variant = self.find_variant(selector)?;
            (variant.name, self.palettes[variant.palette].clone())
        };
        self.metadata.variants = vec![Variant { name, palette: 0 }];
        self.palettes = vec![palette];
        if self.timeline.is_animated() {
            self.timeline = Timeline::default();
        }
        self.timeline
            .keys
            .iter_mut()
            .for_each(|key| key.palette = 0);
        Ok(())
    }

    /// Replaces the timeline with one day, in which each selected variant shows at its time in
    /// seconds from midnight, and fades into the next. A variant at two times in a row is held.
    pub fn set_times_of_day(&mut self, times: &[(VariantSelector, f64)]) -> Result<()> {
        let stops = times.iter().map(|(selector, time)| {
            Ok((time % SECONDS_PER_DAY, self.find_variant(selector)?.palette))
        });
        let mut stops = stops.collect::<Result<Vec<(f64, usize)>>>()?;
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (Some(&first), Some(&last)) = (stops.first(), stops.last()) else {
            return Ok(());
        };
        for pair in stops.windows(2) {
            ensure!(
                pair[0].0 < pair[1].0,
                SceneError::DuplicateTimeOfDay {
                    seconds: pair[0].0 as u32
                }
            );
        }
        self.metadata.variants = self.list_variants();
        if first.0 > 0.0 {
            // The timeline starts at midnight, which is part of the way from the last to the first.
            let fraction = (SECONDS_PER_DAY - last.0) / (SECONDS_PER_DAY - last.0 + first.0);
            let position = (fraction * f64::from(fade::END_POSITION)).round() as u32;
            let endpoints = self.palettes[last.1].iter().zip(&self.palettes[first.1]);
            let midnight: Palette = endpoints
                .map(|(&a, &b)| fade::interpolate(self.target.levels, a, b, position))
                .collect();
            let index = [last.1, first.1]
                .into_iter()
                .find(|&index| self.palettes[index] == midnight);
            stops.insert(0, (0.0, index.unwrap_or(self.palettes.len())));
            self.palettes.extend(index.is_none().then_some(midnight));
        }
        let end_times = stops
            .iter()
            .skip(1)
            .map(|stop| stop.0)
            .chain([SECONDS_PER_DAY]);
        let keys = stops
            .iter()
            .zip(end_times)
            .map(|(&(time, palette), end_time)| Keyframe {
                palette,
                hold: 0.0,
                fade: end_time - time,
            });
        self.timeline = Timeline {
            keys: keys.collect(),
            repeat: Repeat::Loop,
        };
        Ok(())
    }

    /// Names the palette at `index` after `name`, with a number added if that name is taken.
    pub(crate) fn name_palette(&mut self, index: usize, name: &str) {
        let variants = &mut self.metadata.variants;
        let candidates = (1..=variants.len() + 1).map(|number| {
            if number == 1 {
                name.into()
            } else {
                format!("{name}-{number}")
            }
        });
        let mut unused =
            candidates.filter(|name: &String| variants.iter().all(|variant| variant.name != *name));
        let name = unused.next().unwrap_or_default();
        variants.push(Variant {
            name,
            palette: index,
        });
    }

    pub(super) fn validate_names(&self) -> Result<()> {
        let palette_count = self.palettes.len();
        for Variant { name, palette } in &self.metadata.variants {
            ensure!(
                *palette < palette_count,
                SceneError::VariantOutOfRange {
                    name: name.clone(),
                    index: *palette,
                    palette_count
                }
            );
        }
        for asset in &self.metadata.assets {
            ensure!(
                asset.is_valid(self.bitmap.size()),
                SceneError::InvalidAsset {
                    name: asset.name.clone()
                }
            );
        }
        Ok(())
    }
}

//! What each format can hold, and the one comparison that finds what a scene loses in it.

use super::ranges::{ContiguousRange, select_contiguous_ranges};
use crate::picture::Metadata;
use crate::scene::{CycleRange, Mode, Motion, Palette};
use crate::warning::FormatWarning;
use crate::{Frames, Rgba, Scene, Target};

/// The factor by which a machine's pixels may be wider or narrower than the stated ones without a
/// warning. Pictures are routinely exchanged between PAL, NTSC and square pixels.
const MACHINE_ASPECT_TOLERANCE: f64 = 4.0 / 3.0;

/// Something that a format can hold or use, beyond one opaque picture with one palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Palettes after the first.
    Palettes,
    /// The holds and fades of the palettes.
    Timing,
    /// Cycling ranges of consecutive entries.
    Ranges,
    /// Ranges of any entries, and of colours outside the palette.
    ScatteredRanges,
    /// Ranges that move back and forth.
    PingPong,
    /// Ranges that fade from step to step.
    Blending,
    /// Changes to the bitmap.
    BlitSequence,
    /// One wholly transparent entry.
    Transparency,
    /// Several wholly transparent entries.
    SeveralTransparentEntries,
    /// Partly transparent entries.
    PartialTransparency,
    /// Hold-and-modify pixels, or their colours at every time.
    Ham,
    /// [`Metadata::pixel_aspect`].
    PixelAspect,
    /// [`Metadata::screen_mode`].
    ScreenMode,
    /// An animation that stops at its end.
    PlayOnce,
    /// [`Metadata::play_count`].
    PlayCount,
    /// Named spans of frames.
    Tags,
    /// The layers that the picture is composed of.
    Layers,
    /// [`WriteOptions::scale`](super::WriteOptions::scale).
    Scale,
    /// [`WriteOptions::writes_per_frame`](super::WriteOptions::writes_per_frame).
    WritesPerFrame,
}

/// The features of a format, and its limits on ranges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    feature_bits: u32,
    /// The number of ranges that a file can store.
    pub(super) max_stored_ranges: usize,
    /// The last entry that a range can include.
    pub(super) max_range_entry: u8,
}

impl Capabilities {
    /// One opaque picture with one palette.
    pub(crate) const NONE: Self = Self {
        feature_bits: 0,
        max_stored_ranges: usize::MAX,
        max_range_entry: u8::MAX,
    };
    /// Every change of colours and pixels, in an endless loop.
    pub(crate) const ANIMATION: Self = Self::NONE.with(&[
        Feature::Palettes,
        Feature::Timing,
        Feature::Ranges,
        Feature::ScatteredRanges,
        Feature::PingPong,
        Feature::Blending,
        Feature::BlitSequence,
        Feature::Ham,
    ]);
    /// Everything in a scene.
    pub(crate) const ALL: Self = Self::ANIMATION.with_alpha().with(&[
        Feature::PixelAspect,
        Feature::ScreenMode,
        Feature::PlayOnce,
        Feature::PlayCount,
        Feature::Tags,
        Feature::Layers,
    ]);

    pub(crate) const fn with(mut self, mut features: &[Feature]) -> Self {
        while let [feature, rest @ ..] = features {
            self.feature_bits |= 1 << *feature as u32;
            features = rest;
        }
        self
    }

    /// Adds any number of wholly transparent entries.
    pub(crate) const fn with_mask(self) -> Self {
        self.with(&[Feature::Transparency, Feature::SeveralTransparentEntries])
    }

    /// Adds any opacity for every entry.
    pub(crate) const fn with_alpha(self) -> Self {
        self.with_mask().with(&[Feature::PartialTransparency])
    }

    /// Adds `max_stored_ranges` ranges of consecutive entries up to `max_range_entry`.
    pub(super) const fn with_ranges(self, max_stored_ranges: usize, max_range_entry: u8) -> Self {
        Self {
            max_stored_ranges,
            max_range_entry,
            ..self.with(&[Feature::Ranges])
        }
    }

    /// Whether the format has `feature`.
    pub fn supports(self, feature: Feature) -> bool {
        self.feature_bits >> feature as u32 & 1 != 0
    }

    /// Whether the format stores a range as only its first and last entry.
    pub fn needs_consecutive_ranges(self) -> bool {
        self.supports(Feature::Ranges) && !self.supports(Feature::ScatteredRanges)
    }

    /// Whether colours can move only by ranges, because the format has no timeline of blits and
    /// palettes to step through.
    pub fn animates_by_ranges(self) -> bool {
        self.supports(Feature::Ranges) && !self.supports(Feature::BlitSequence)
    }

    /// The warning of each (feature, whether it is used, warning) that is used and unsupported.
    fn select_losses(
        self,
        uses: impl IntoIterator<Item = (Feature, bool, FormatWarning)>,
    ) -> impl Iterator<Item = FormatWarning> {
        uses.into_iter()
            .filter(move |(feature, is_used, _)| *is_used && !self.supports(*feature))
            .map(|(.., warning)| warning)
    }

    /// What the palettes, timeline and ranges of `scene` lose.
    pub(super) fn find_color_losses(self, scene: &Scene) -> Vec<FormatWarning> {
        let mut losses = Vec::new();
        let mut capabilities = self;
        if scene.mode != Mode::Indexed && !self.supports(Feature::Ham) {
            losses.push(FormatWarning::HamWrittenAsTrueColor);
            capabilities = Self::NONE.with_alpha();
        }
        losses.extend(capabilities.select_losses([
            (
                Feature::Palettes,
                scene.palettes.len() > 1,
                FormatWarning::PalettesDropped,
            ),
            (
                Feature::Timing,
                scene.timeline.is_animated() && capabilities.supports(Feature::Palettes),
                FormatWarning::TimingDropped,
            ),
        ]));
        losses.extend(capabilities.find_range_losses(scene));
        losses.extend(self.find_alpha_losses(scene.palettes.iter().map(Vec::as_slice)));
        losses
    }

    fn find_range_losses(self, scene: &Scene) -> Vec<FormatWarning> {
        let ranges = || scene.cycle_ranges.iter().filter(|r| r.is_animated());
        let range_count = ranges().count();
        if !self.supports(Feature::Ranges) {
            return Vec::from_iter((range_count > 0).then_some(FormatWarning::CyclingDropped));
        }
        let is_scattered = |range: &&CycleRange| ContiguousRange::from_cycle_range(range).is_none();
        let scattered_count = ranges().filter(is_scattered).count();
        let mut losses = self
            .select_losses([
                (
                    Feature::ScatteredRanges,
                    scattered_count > 0,
                    FormatWarning::ScatteredRangesDropped,
                ),
                (
                    Feature::PingPong,
                    ranges()
                        .any(|range| !matches!(range.motion, Motion::Forward | Motion::Reverse)),
                    FormatWarning::PingPongDropped,
                ),
                (
                    Feature::Blending,
                    ranges().any(|range| range.blend),
                    FormatWarning::BlendingDropped,
                ),
            ])
            .collect::<Vec<_>>();
        let stored = select_contiguous_ranges(scene, self.max_stored_ranges, self.max_range_entry);
        let stored_count = (stored.iter())
            .filter(|range| range.to_cycle_range().is_animated())
            .count();
        if stored_count + scattered_count < range_count {
            losses.push(FormatWarning::RangesDropped {
                dropped_count: range_count - stored_count - scattered_count,
                range_count,
                max_ranges: self.max_stored_ranges,
                max_entry: self.max_range_entry,
            });
        }
        losses
    }

    /// What the opacity of each of `palettes` loses.
    pub(super) fn find_alpha_losses<'a>(
        self,
        palettes: impl Iterator<Item = &'a [Rgba]> + Clone,
    ) -> impl Iterator<Item = FormatWarning> {
        let transparent_count = (palettes.clone())
            .map(|palette| palette.iter().filter(|color| color.a == 0).count())
            .max()
            .unwrap_or(0);
        self.select_losses([
            (
                Feature::Transparency,
                transparent_count > 0,
                FormatWarning::TransparencyDropped,
            ),
            (
                Feature::SeveralTransparentEntries,
                transparent_count > 1 && self.supports(Feature::Transparency),
                FormatWarning::ExtraTransparentEntriesDropped,
            ),
            (
                Feature::PartialTransparency,
                palettes.flatten().any(|color| !matches!(color.a, 0 | 255)),
                FormatWarning::PartialTransparencyDropped,
            ),
        ])
    }

    /// What the blits and the metadata of `scene` lose. `machine` is the target that will show it,
    /// if the format is made for one.
    pub(super) fn find_picture_losses(
        self,
        scene: &Scene,
        machine: Option<&Target>,
    ) -> Vec<FormatWarning> {
        let has_blits = scene.blit_sequence.is_animated();
        let keeps_sequence = has_blits && self.supports(Feature::BlitSequence)
            || scene.timeline.is_animated() && self.supports(Feature::Timing);
        let keeps_ranges = self.supports(Feature::Ranges)
            && scene.cycle_ranges.iter().any(CycleRange::is_animated);
        let is_counted = !self.supports(Feature::PlayCount)
            && scene.metadata.play_count.is_some()
            && !scene.stops_at_end()
            && (keeps_sequence || keeps_ranges);
        let mut losses = self
            .select_losses([
                (
                    Feature::BlitSequence,
                    has_blits,
                    FormatWarning::BlitSequenceDropped,
                ),
                (
                    Feature::PlayOnce,
                    scene.stops_at_end() && keeps_sequence,
                    FormatWarning::AlwaysLoops,
                ),
                (Feature::PlayCount, is_counted, FormatWarning::AlwaysLoops),
            ])
            .collect::<Vec<_>>();
        let is_mode_shown = match machine {
            Some(target) => target.supports_screen_mode(scene),
            None => !scene.target.rejects_screen_mode(scene),
        };
        losses.extend(self.find_metadata_losses(&scene.metadata, machine, is_mode_shown));
        losses
    }

    /// What true-colour `frames` lose.
    pub(super) fn find_frame_losses(self, frames: &Frames) -> Vec<FormatWarning> {
        let has_alpha = |is_match: fn(u8) -> bool| {
            let mut pixels = frames.iter().map(|frame| frame.picture.pixels());
            pixels.any(|pixels| pixels.iter().fold(false, |any, p| any | is_match(p.a)))
        };
        let mut losses = self
            .select_losses([
                (
                    Feature::Transparency,
                    !self.supports(Feature::Transparency) && has_alpha(|alpha| alpha == 0),
                    FormatWarning::TransparencyDropped,
                ),
                (
                    Feature::PartialTransparency,
                    !self.supports(Feature::PartialTransparency)
                        && has_alpha(|alpha| !matches!(alpha, 0 | 255)),
                    FormatWarning::PartialTransparencyDropped,
                ),
                (
                    Feature::PlayCount,
                    frames.len() > 1 && frames.metadata().play_count.is_some(),
                    FormatWarning::AlwaysLoops,
                ),
            ])
            .collect::<Vec<_>>();
        losses.extend(self.find_metadata_losses(frames.metadata(), None, true));
        losses
    }

    fn find_metadata_losses(
        self,
        metadata: &Metadata,
        machine: Option<&Target>,
        is_mode_shown: bool,
    ) -> Vec<FormatWarning> {
        // No `..` here, so that a new field must be compared too.
        let Metadata {
            pixel_aspect: _,
            screen_mode,
            play_count: _,
            tags,
            layers,
            frame_durations: _,
            has_flattened_layers: _,
            scene_fingerprint: _,
            has_generated_indices: _,
            variants: _,
            assets: _,
        } = metadata;
        let screen_mode = screen_mode.unwrap_or_default();
        let keeps_mode = self.supports(Feature::ScreenMode) && is_mode_shown;
        let is_distorted = metadata.get_pixel_aspect_ratio().is_some_and(|ratio| {
            let (shown_ratio, tolerance) = match machine {
                Some(target) if keeps_mode => (
                    target.pixel_aspect * screen_mode.get_aspect_factor(),
                    MACHINE_ASPECT_TOLERANCE,
                ),
                Some(target) => (target.pixel_aspect, MACHINE_ASPECT_TOLERANCE),
                None => (1.0, 1.0),
            };
            (ratio / shown_ratio).max(shown_ratio / ratio) > tolerance
        });
        let mut losses = self
            .select_losses([
                (
                    Feature::PixelAspect,
                    is_distorted,
                    FormatWarning::PixelAspectDropped,
                ),
                (Feature::Tags, !tags.is_empty(), FormatWarning::TagsDropped),
                (
                    Feature::Layers,
                    layers
                        .as_ref()
                        .is_some_and(|stack| stack.layers().len() > 1),
                    FormatWarning::LayersDropped,
                ),
            ])
            .collect::<Vec<_>>();
        if (screen_mode.hires || screen_mode.interlace) && !keeps_mode {
            losses.push(FormatWarning::ScreenModeDropped);
        }
        losses
    }
}

/// Returns the palette of the first keyframe, before any range rotates it.
pub(super) fn get_first_palette(scene: &Scene) -> &Palette {
    &scene.palettes[scene.timeline.keys[0].palette]
}

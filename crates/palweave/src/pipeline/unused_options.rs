//! Finding the options that have no effect on a job.

use super::cut::LoadOptions;
use super::timing::TimingOverride;
use crate::format::Format;
use crate::scene::CycleRange;
use crate::warning::{PipelineWarning, UnusedOption};
use crate::{Document, Scene, Warning};

/// A warning for each option that is paired with `true`.
pub(super) fn warn_of_unused(
    options: impl IntoIterator<Item = (UnusedOption, bool)>,
) -> impl Iterator<Item = Warning> {
    let unused = options.into_iter().filter(|option| option.1);
    unused.map(|(option, _)| PipelineWarning::UnusedOption(option).into())
}

pub(super) fn find_unused_load_options(
    document: &Document,
    format: &Format,
    options: &LoadOptions,
) -> impl Iterator<Item = Warning> + use<> {
    let is_still = options.sheet.is_none() && !document.is_animated();
    warn_of_unused([
        (
            UnusedOption::Variant,
            options.variant.is_some()
                && document
                    .as_scene()
                    .is_none_or(|scene| scene.palettes.len() == 1),
        ),
        (
            UnusedOption::Tag,
            options.tag.is_some() && format.name != "aseprite",
        ),
        (
            UnusedOption::RawWidth,
            options.raw_width.is_some() && format.name != "raw",
        ),
        (UnusedOption::From, options.from.is_some() && is_still),
        (UnusedOption::To, options.to.is_some() && is_still),
    ])
}

/// The options among `timing` that cannot show in `scene`.
pub(super) fn find_unused_timing(
    scene: &Scene,
    timing: TimingOverride,
) -> impl Iterator<Item = Warning> + use<> {
    let is_single = scene.palettes.len() == 1 && !scene.blit_sequence.is_animated();
    warn_of_unused([
        (UnusedOption::Hold, timing.hold.is_some() && is_single),
        (UnusedOption::Fade, timing.fade.is_some() && is_single),
        (UnusedOption::Repeat, timing.repeat.is_some() && is_single),
    ])
}

/// The options for ranges, if `document` has no range that moves.
pub(super) fn find_unused_range_options(
    document: &Document,
    blend: bool,
    speed: Option<f64>,
) -> impl Iterator<Item = Warning> + use<> {
    let has_ranges = document
        .as_scene()
        .is_some_and(|scene| scene.cycle_ranges.iter().any(CycleRange::is_animated));
    warn_of_unused([
        (UnusedOption::Blend, blend && !has_ranges),
        (UnusedOption::Speed, speed.is_some() && !has_ranges),
    ])
}

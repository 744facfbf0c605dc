//! Pictures in the Amiga's hold-and-modify mode.

use crate::effect::Output;
use crate::scene::SceneData;
use crate::solve::Options;
use crate::solve::ham::{BaseColors, BaseConstraints, Encoder};
use crate::warning::EffectWarning;
use crate::{Bitmap, Picture, Result, Rgba, Scene, Warning};
use rustc_hash::FxHashMap;

/// Encodes `picture` as HAM6 for `amiga-ocs` or HAM8 for `amiga-aga`.
///
/// ```
/// use palweave::{Picture, Rgba, Size, Target, effect::ham::ham, scene::Mode, solve::Options};
///
/// let sky = Picture::from_fn(Size::new(64, 32)?, |x, y| Rgba::rgb(x as u8 * 4, y as u8 * 8, 200));
/// let options = Options { target: Target::AMIGA_OCS, ..Options::default() };
/// assert_eq!(ham(&sky, &options)?.scene.mode, Mode::Ham6);
/// # Ok::<(), palweave::Error>(())
/// ```
pub fn ham(picture: &Picture, options: &Options) -> Result<Output> {
    let constraints = BaseConstraints::new(options)?;
    let (picture, warnings) = remove_alpha(picture);
    let encoder = Encoder::new(&picture, options)?;
    let (base_colors, bitmap) = if let Some(exact) =
        encode_with_base_colors(&picture, &constraints, options)
    {
        exact
    } else {
        let base_colors =
            encoder.choose_base_colors(&constraints, &options.progress.subrange(0.0, 0.3))?;
        let bitmap = encoder.encode(&base_colors, None, &options.progress.subrange(0.3, 1.0))?;
        (base_colors, bitmap)
    };
    let scene = Scene::new(SceneData {
        mode: base_colors.mode(),
        ..SceneData::still(options.target, bitmap, base_colors.colors)
    })?;
    Ok(Output {
        scene,
        warnings,
        stats: (),
    })
}

/// Composites `picture` over black, with a warning if it had any transparency.
pub(super) fn remove_alpha(picture: &Picture) -> (Picture, Vec<Warning>) {
    if picture.is_opaque() {
        return (picture.clone(), Vec::new());
    }
    (
        picture.map(Rgba::over_black),
        vec![EffectWarning::HamAlphaRemoved.into()],
    )
}

/// Encodes `picture` without modify pixels, or returns `None` if it has too many colours.
fn encode_with_base_colors(
    picture: &Picture,
    constraints: &BaseConstraints,
    options: &Options,
) -> Option<(BaseColors, Bitmap)> {
    let mut entries = FxHashMap::default();
    for &color in picture.pixels() {
        entries.insert(color, 0);
        if entries.len() > 1 << constraints.data_bits {
            return None;
        }
    }
    let (locked, levels) = (constraints.build_locked_palette(), options.target.levels);
    let find_entry = |base_colors: &BaseColors, color: Rgba| {
        let mut candidate = base_colors
            .usable_entries
            .iter()
            .map(|candidate| candidate.0);
        candidate.find(|&entry| base_colors.colors[entry as usize] == levels.snap(color))
    };
    let missing_colors = entries
        .keys()
        .filter(|&&color| find_entry(&locked, color).is_none());
    let missing_colors: std::collections::BTreeSet<_> = missing_colors
        .map(|color| constraints.find_nearest_color(color.channels().map(f32::from)))
        .collect();
    let base_colors = constraints.build_palette(missing_colors);
    for (&color, entry) in &mut entries {
        *entry = find_entry(&base_colors, color)?;
    }
    Some((base_colors, picture.map(|color| entries[&color])))
}

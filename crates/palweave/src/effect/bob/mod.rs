//! Blitter objects (bobs): sprites on a hold-and-modify background, without colour fringes.
//!
//! A HAM pixel holds two channels of its left neighbour, so a pasted sprite would inherit the
//! colour to its left and propagate its own to the right. Here every run of a sprite starts with a
//! base colour, and the pixel after every run is replaced with another base colour.

mod assets;
mod blits;
#[cfg(test)]
mod tests;

pub use assets::{
    BasePalette, Bob, BobAssets, BobOptions, FringeCorrection, RepairableBitmap, Sprite,
};

use super::Output;
use super::ham::remove_alpha;
use crate::error::{EffectError, ensure};
use crate::scene::SceneData;
use crate::solve::Options;
use crate::solve::ham::{self, BaseColors, BaseConstraints, Encoder};
use crate::warning::EffectWarning;
use crate::{Bitmap, Frames, Picture, Progress, Result, Rgba, Scene, Size, Warning, parallel};
use blits::SpriteSchedule;

/// The weight of a potential fringe error, relative to a permanent error in the picture.
const FRINGE_WEIGHT: f32 = 0.1;

/// Encodes `background` and `sprites`, ordered from back to front, and animates the sprites.
///
/// ```
/// use palweave::effect::bob::{BobOptions, Sprite, bob};
/// use palweave::{Picture, Rgba, Size, Target, solve::Options};
///
/// let sky = Picture::from_fn(Size::new(64, 32)?, |_, y| Rgba::rgb(40, y as u8 * 8, 200));
/// let frames = Picture::filled(Size::new(8, 8)?, Rgba::WHITE).into();
/// let cloud = Sprite { frames, path: Some("0,4:50,4".parse()?) };
/// let options = Options { target: Target::AMIGA_AGA, ..Options::default() };
/// let output = bob(&sky, &[cloud], BobOptions::default(), &options)?;
/// assert_eq!(output.scene.render(1.0)[(50, 4)], Rgba::WHITE);
/// # Ok::<(), palweave::Error>(())
/// ```
pub fn bob(
    background: &Picture,
    sprites: &[Sprite],
    bob_options: BobOptions,
    options: &Options,
) -> Result<Output<BobAssets>> {
    let constraints = BaseConstraints::new(options)?;
    ensure!(!sprites.is_empty(), EffectError::NoSprites);
    let schedule = SpriteSchedule::new(
        sprites,
        background.size(),
        bob_options.speed,
        options.target.refresh_rate,
    )?;
    let (background, mut warnings) = remove_alpha(background);
    warnings.extend(schedule.motion_loop.to_warning());
    let sprite_frames: Vec<_> = (sprites.iter().enumerate())
        .map(|(index, sprite)| threshold_alpha(&sprite.frames, index, &mut warnings))
        .collect::<Result<_>>()?;
    let encoder = Encoder::new(&background, options)?;
    let base_colors = match bob_options.base_palette {
        BasePalette::Cube => ham::build_cube_palette(&constraints)?,
        BasePalette::Cover => {
            let pictures: Vec<_> = sprite_frames
                .iter()
                .flatten()
                .chain([&background])
                .collect();
            ham::build_cover_palette(&pictures, &constraints, 4 * options.effort as usize)
        }
    };
    let fringe_weight =
        (bob_options.fringe_correction == FringeCorrection::Full).then_some(FRINGE_WEIGHT);
    let encode_with_repair = |picture: &Picture, encoder: Encoder, progress: &Progress| {
        let mut pixels = encoder.encode(&base_colors, fringe_weight, progress)?;
        let mut repair = build_repair_bitmap(
            picture,
            &pixels,
            &base_colors,
            bob_options.fringe_correction,
        );
        for (offset, _) in (0..).zip(picture.pixels()).filter(|(_, p)| p.a == 0) {
            (pixels.pixels_mut()[offset], repair.pixels_mut()[offset]) = (0, 0);
        }
        Result::<_>::Ok(RepairableBitmap { pixels, repair })
    };
    let background =
        encode_with_repair(&background, encoder, &options.progress.subrange(0.1, 0.8))?;
    let encode_frame = |picture: &Picture| {
        let encoder = Encoder::for_sprite(picture, options);
        let mask = picture.map(|p| u8::from(p.a > 0));
        Ok(Bob {
            image: encode_with_repair(picture, encoder, &options.progress.subrange(0.8, 0.8))?,
            edge: Bitmap::from_fn(mask.size(), |x, y| {
                u8::from(x > 0 && mask[(x - 1, y)] > mask[(x, y)])
            }),
            mask,
        })
    };
    let sprites = parallel::try_map(&sprite_frames, |frames| {
        parallel::try_map(frames, encode_frame)
    })?;
    let (bitmap, blit_sequence) =
        schedule.build_blit_sequence(&background, &sprites, bob_options.fringe_correction);
    let scene = Scene::new(SceneData {
        mode: base_colors.mode(),
        blit_sequence,
        ..SceneData::still(options.target, bitmap, base_colors.colors.clone())
    })?;
    Ok(Output {
        scene,
        warnings,
        stats: BobAssets {
            background,
            sprites,
        },
    })
}

/// The frames with every pixel opaque or transparent, and a transparent column on the right.
fn threshold_alpha(
    frames: &Frames,
    sprite_index: usize,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Picture>> {
    let pixels = || frames.iter().flat_map(|frame| frame.picture.pixels());
    ensure!(
        pixels().any(|p| p.a >= 128),
        EffectError::InvisibleSprite { sprite_index }
    );
    if pixels().any(|p| p.a != 0 && p.a != 255) {
        warnings.push(EffectWarning::SpriteAlphaThresholded { sprite_index }.into());
    }
    let size = Size::new(frames.size().width() + 1, frames.size().height())?;
    let threshold = |p: Rgba| {
        if p.a < 128 {
            Rgba::TRANSPARENT
        } else {
            Rgba { a: 255, ..p }
        }
    };
    let pad_and_threshold =
        |picture: &Picture| picture.crop(0, 0, size, Rgba::TRANSPARENT).map(threshold);
    Ok(frames
        .pictures()
        .into_iter()
        .map(pad_and_threshold)
        .collect())
}

/// For each of `pixels`, the base colour that causes the least error in its place.
fn build_repair_bitmap(
    picture: &Picture,
    pixels: &Bitmap,
    base_colors: &BaseColors,
    correction: FringeCorrection,
) -> Bitmap {
    if correction != FringeCorrection::Full {
        return picture.map(|color| base_colors.find_nearest_entry(color, [1.0; 3]));
    }
    let rendered = base_colors
        .mode()
        .render_bitmap(pixels, &base_colors.colors);
    let mut repair = pixels.clone();
    parallel::map(repair.rows_mut().enumerate(), |(y, row)| {
        // An error in a channel persists on every pixel until that channel is next written.
        let mut hold_lengths = [1.0; 3];
        for (x, value) in row.iter_mut().enumerate().rev() {
            let control = (*value >> base_colors.data_bits) as usize;
            if control == 0 || picture[(x, y)].a == 0 {
                hold_lengths = [1.0; 3];
                continue;
            }
            *value = base_colors.find_nearest_entry(rendered[(x, y)], hold_lengths);
            hold_lengths = [
                hold_lengths[0] + 1.0,
                hold_lengths[1] + 1.0,
                hold_lengths[2] + 1.0,
            ];
            hold_lengths[(control + 1) % 3] = 1.0;
        }
    });
    repair
}

//! The inputs, options and encoded bitmaps of the bob effect.

use crate::effect::Output;
use crate::effect::path::Path;
use crate::scene::SceneData;
use crate::{Bitmap, Frames, Result, Rgba, Scene, Size};

/// A moving picture or animation.
#[derive(Clone, Debug)]
pub struct Sprite {
    /// The frames. A pixel is drawn if it is at least half opaque.
    pub frames: Frames,
    /// The path of the top left corner; by default horizontally across the background and back.
    pub path: Option<Path>,
}

/// The correction of the colour fringe to the right of a sprite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FringeCorrection {
    /// No correction.
    None,
    /// The pixel after each run becomes the base colour nearest to the background's.
    Classic,
    /// In addition, every channel is rewritten within 8 pixels, repair colours are weighted by how
    /// long each channel is held, and sprites are repaired at overlaps and at the left edge.
    #[default]
    Full,
}

/// How the base colours are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BasePalette {
    /// Minimises the largest distance from a colour of the inputs to its nearest base colour.
    #[default]
    Cover,
    /// A uniform colour cube, independent of the inputs.
    Cube,
}

/// The options of [`bob`](super::bob).
#[derive(Clone, Copy, Debug)]
pub struct BobOptions {
    /// The fringe correction.
    pub fringe_correction: FringeCorrection,
    /// How the base colours are chosen.
    pub base_palette: BasePalette,
    /// The speed along paths, in pixels a second.
    pub speed: f64,
}

impl Default for BobOptions {
    fn default() -> Self {
        Self {
            fringe_correction: FringeCorrection::default(),
            base_palette: BasePalette::default(),
            speed: 50.0,
        }
    }
}

/// A picture encoded twice: in HAM, and in base colours only.
#[derive(Clone, Debug)]
pub struct RepairableBitmap {
    /// The HAM pixel values.
    pub pixels: Bitmap,
    /// For each pixel, the base colour that replaces it when a sprite ends immediately to its left.
    pub repair: Bitmap,
}

/// One frame of a sprite. Each bitmap is a pixel wider than the frame.
#[derive(Clone, Debug)]
pub struct Bob {
    /// The pixel values, which are 0 outside the mask.
    pub image: RepairableBitmap,
    /// 1 where the sprite is drawn.
    pub mask: Bitmap,
    /// 1 on the pixel immediately after each run of `mask`.
    pub edge: Bitmap,
}

/// The encoded bitmaps, for programs that draw the bobs themselves.
#[derive(Clone, Debug)]
pub struct BobAssets {
    /// The background without sprites.
    pub background: RepairableBitmap,
    /// Each sprite's frames.
    pub sprites: Vec<Vec<Bob>>,
}

impl Output<BobAssets> {
    /// Every bitmap as a still scene, with a name for its file: `background` and
    /// `background-repair`, then `sprite1`, `sprite1-repair`, `sprite1-mask`, `sprite1-edge` and
    /// so on. A sprite's frames are stacked vertically.
    pub fn to_named_scenes(&self) -> Result<Vec<(String, Scene)>> {
        let build_scene = |name: String, bitmap: Bitmap, is_mask: bool| {
            let mut data =
                SceneData::still(self.scene.target, bitmap, vec![Rgba::BLACK, Rgba::WHITE]);
            if !is_mask {
                (data.mode, data.palettes) = (self.scene.mode, self.scene.palettes.clone());
            }
            Result::<_>::Ok((name, Scene::new(data)?))
        };
        let RepairableBitmap { pixels, repair } = self.stats.background.clone();
        let mut scenes = vec![
            build_scene("background".into(), pixels, false)?,
            build_scene("background-repair".into(), repair, false)?,
        ];
        for (frames, number) in self.stats.sprites.iter().zip(1..) {
            let frame_size = frames[0].mask.size();
            let size = Size::new(frame_size.width(), frame_size.height() * frames.len())?;
            for (bitmap_index, suffix) in ["", "-repair", "-mask", "-edge"].into_iter().enumerate()
            {
                let pixels = frames
                    .iter()
                    .flat_map(|bob| bob.bitmaps()[bitmap_index].pixels());
                let bitmap = Bitmap::new(size, pixels.copied().collect())?;
                scenes.push(build_scene(
                    format!("sprite{number}{suffix}"),
                    bitmap,
                    bitmap_index >= 2,
                )?);
            }
        }
        Ok(scenes)
    }
}

impl Bob {
    pub(super) fn bitmaps(&self) -> [&Bitmap; 4] {
        [
            &self.image.pixels,
            &self.image.repair,
            &self.mask,
            &self.edge,
        ]
    }
}

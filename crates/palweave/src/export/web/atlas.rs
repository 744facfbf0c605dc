//! The index texture.

use crate::format::WriteOptions;
use crate::warning::ExportWarning;
use crate::{Bitmap, Picture, Result, Rgba, Scene, Size, Warning, limits};
use rustc_hash::FxHashMap;

/// Limits the index texture to 256 MB of video memory.
const MAX_TEXEL_COUNT: usize = 1 << 26;

/// The distinct bitmaps that a scene shows at a list of times.
pub(super) struct IndexAtlas {
    pub texture: Picture,
    pub bitmaps_per_row: usize,
    /// The index of the bitmap at each time.
    pub bitmap_indices: Vec<usize>,
    pub warning: Option<Warning>,
}

impl IndexAtlas {
    /// `times` is ascending and not empty.
    pub fn new(scene: &Scene, times: &[f64], options: &WriteOptions) -> Result<Self> {
        let mut known_bitmaps = FxHashMap::default();
        let mut bitmap_indices = vec![0; times.len()];
        if scene.blit_sequence.is_animated() {
            let mut playhead = scene.playhead();
            for (step, &time) in times.iter().enumerate() {
                options.progress.report(step as f32 / times.len() as f32)?;
                let next_index = known_bitmaps.len();
                let bitmap = playhead.seek(time).clone();
                bitmap_indices[step] = *known_bitmaps.entry(bitmap).or_insert(next_index);
                let texel_count = known_bitmaps.len() * scene.size().area();
                limits::check_limit("pixels in the index texture", texel_count, MAX_TEXEL_COUNT)?;
            }
        }
        let mut bitmaps = vec![&scene.bitmap; known_bitmaps.len().max(1)];
        for (bitmap, &index) in &known_bitmaps {
            bitmaps[index] = bitmap;
        }
        let (texture, bitmaps_per_row) = build_atlas(&bitmaps)?;
        let (bitmap_count, size) = (bitmaps.len(), texture.size());
        Ok(Self {
            texture,
            bitmaps_per_row,
            bitmap_indices,
            warning: (bitmap_count > 1)
                .then(|| ExportWarning::BitmapAtlas { bitmap_count, size }.into()),
        })
    }
}

/// Packs `bitmaps` as greys, in row-major order, into a roughly square atlas. Also returns the
/// number of bitmaps per row.
fn build_atlas(bitmaps: &[&Bitmap]) -> Result<(Picture, usize)> {
    let (width, height) = (bitmaps[0].width(), bitmaps[0].height());
    let bitmaps_per_row = (bitmaps.len() * height / width)
        .isqrt()
        .clamp(1, bitmaps.len());
    let size = Size::new(
        bitmaps_per_row * width,
        bitmaps.len().div_ceil(bitmaps_per_row) * height,
    )?;
    let mut atlas = Picture::filled(size, Rgba::BLACK);
    for (bitmap_index, bitmap) in bitmaps.iter().enumerate() {
        for (y, row) in bitmap.rows().enumerate() {
            let texels = &mut atlas.row_mut(bitmap_index / bitmaps_per_row * height + y)
                [bitmap_index % bitmaps_per_row * width..];
            for (texel, &index) in texels.iter_mut().zip(row) {
                *texel = Rgba::rgb(index, index, index);
            }
        }
    }
    Ok((atlas, bitmaps_per_row))
}

//! Converts sprite motion to the blits that erase, draw and repair the bobs in each frame.

use super::assets::{Bob, FringeCorrection, RepairableBitmap, Sprite};
use crate::effect::motion::{MotionLoop, Placement, Pose, SpriteMotion};
use crate::effect::path::Path;
use crate::error::{EffectError, ensure};
use crate::scene::{Blit, BlitSequence};
use crate::{Bitmap, Result, Size, limits};
use rustc_hash::FxHashMap;

/// The cel indices of the background and of its repair bitmap.
const BACKGROUND_CEL: usize = 0;
const REPAIR_CEL: usize = 1;

/// The poses of all sprites over one loop.
pub(super) struct SpriteSchedule {
    /// For each display frame, each sprite's pose.
    poses: Vec<Vec<Pose>>,
    refresh_rate: f64,
    pub motion_loop: MotionLoop,
}

/// A horizontal path. Sprites are spaced evenly down the screen and start from alternate sides.
fn build_default_path(sprites: &[Sprite], index: usize, screen: Size) -> Result<Path> {
    let max_offset =
        |sprite_length: usize, screen_length: usize| screen_length as i32 - sprite_length as i32;
    let max_y = max_offset(sprites[index].frames.size().height(), screen.height());
    let y = max_y * (index as i32 + 1) / (sprites.len() as i32 + 1);
    // Paths of equal length share a loop without any change of speed.
    let max_width = sprites
        .iter()
        .map(|sprite| sprite.frames.size().width())
        .max();
    let mut ends = vec![
        [0, y],
        [max_offset(max_width.unwrap_or(0), screen.width()), y],
    ];
    ends.rotate_left(index % 2);
    Path::new(ends)
}

impl SpriteSchedule {
    pub fn new(sprites: &[Sprite], screen: Size, speed: f64, refresh_rate: f64) -> Result<Self> {
        ensure!(speed > 0.0, EffectError::NonPositiveSpeed { speed });
        let mut motions = Vec::new();
        for (index, Sprite { frames, path }) in sprites.iter().enumerate() {
            let path = match path {
                Some(path) => path.clone(),
                None => build_default_path(sprites, index, screen)?,
            };
            motions.push(SpriteMotion::new(
                frames,
                Placement::Path(path, speed),
                screen,
            )?);
        }
        let motion_loop = MotionLoop::new(&motions, None, refresh_rate, 4 * limits::MAX_FRAMES)?;
        let poses = (0..motion_loop.tick_count).map(|tick| {
            motions
                .iter()
                .map(|motion| motion.pose_at(tick, &motion_loop))
                .collect()
        });
        Ok(Self {
            poses: poses.collect(),
            refresh_rate,
            motion_loop,
        })
    }

    /// The bitmap at time 0, and the blits that animate it.
    pub fn build_blit_sequence(
        &self,
        background: &RepairableBitmap,
        sprites: &[Vec<Bob>],
        correction: FringeCorrection,
    ) -> (Bitmap, BlitSequence) {
        let mut builder = BlitSequenceBuilder::new(background, sprites, correction);
        let mut bitmap = background.pixels.clone();
        let tick_count = self.poses.len();
        for (tick, poses) in self.poses.iter().enumerate() {
            let previous_poses = &self.poses[(tick + tick_count - 1) % tick_count];
            if tick == 0 || poses != previous_poses {
                builder.time = tick as f64 / self.refresh_rate;
                builder.erase_sprites(previous_poses);
                builder.draw_sprites(poses);
            }
            if tick == 0 {
                (builder.blit_sequence.blits.iter())
                    .for_each(|blit| builder.blit_sequence.apply(blit, &mut bitmap));
            }
        }
        builder.blit_sequence.period = tick_count as f64 / self.refresh_rate;
        (bitmap, builder.blit_sequence)
    }
}

/// Accumulates the cels and blits of a [`BlitSequence`].
struct BlitSequenceBuilder<'a> {
    blit_sequence: BlitSequence,
    sprites: &'a [Vec<Bob>],
    /// The index of each sprite's first cel. A frame has four, in the order of [`Bob::bitmaps`].
    first_cels: Vec<usize>,
    /// The cel index of each distinct mask that [`Self::repair_overlap`] has built.
    overlap_mask_cels: FxHashMap<Bitmap, usize>,
    correction: FringeCorrection,
    time: f64,
}

impl<'a> BlitSequenceBuilder<'a> {
    fn new(
        background: &RepairableBitmap,
        sprites: &'a [Vec<Bob>],
        correction: FringeCorrection,
    ) -> Self {
        let mut cels = vec![background.pixels.clone(), background.repair.clone()];
        let mut first_cels = Vec::new();
        for frames in sprites {
            first_cels.push(cels.len());
            cels.extend(frames.iter().flat_map(Bob::bitmaps).cloned());
        }
        Self {
            blit_sequence: BlitSequence {
                cels,
                ..BlitSequence::default()
            },
            sprites,
            first_cels,
            overlap_mask_cels: FxHashMap::default(),
            correction,
            time: 0.0,
        }
    }

    fn push_blit(
        &mut self,
        cel: usize,
        from: [i32; 2],
        size: Size,
        to: [i32; 2],
        mask: Option<usize>,
    ) {
        self.blit_sequence.blits.push(Blit {
            at: self.time,
            cel,
            from,
            size: [size.width() as u16, size.height() as u16],
            to,
            planes: 255,
            mask,
        });
    }

    fn erase_sprites(&mut self, poses: &[Pose]) {
        for (frames, &Pose { position, .. }) in self.sprites.iter().zip(poses) {
            self.push_blit(
                BACKGROUND_CEL,
                position,
                frames[0].mask.size(),
                position,
                None,
            );
        }
    }

    fn draw_sprites(&mut self, poses: &[Pose]) {
        for (
            index,
            &Pose {
                frame_index,
                position,
            },
        ) in poses.iter().enumerate()
        {
            let size = self.sprites[index][frame_index].mask.size();
            let [pixels, repair, mask, edge] = self.get_cel_indices(index, frame_index);
            self.push_blit(pixels, [0, 0], size, position, Some(mask));
            if self.correction != FringeCorrection::None {
                self.push_blit(REPAIR_CEL, position, size, position, Some(edge));
            }
            if self.correction != FringeCorrection::Full {
                continue;
            }
            // The screen's left edge may clip the base colour that starts a run.
            if (1..size.width() as i32).contains(&-position[0]) {
                let clipped_size = Size::new_unchecked((1 - position[0]) as usize, size.height());
                self.push_blit(repair, [0, 0], clipped_size, position, Some(mask));
            }
            for lower in 0..index {
                self.repair_overlap(index, lower, poses);
            }
        }
    }

    fn get_cel_indices(&self, sprite: usize, frame: usize) -> [usize; 4] {
        [0, 1, 2, 3].map(|bitmap_index| self.first_cels[sprite] + 4 * frame + bitmap_index)
    }

    /// Where a run of sprite `upper` ends on sprite `lower`, blits the repair pixel of `lower`.
    fn repair_overlap(&mut self, upper: usize, lower: usize, poses: &[Pose]) {
        let [upper_bob, lower_bob] = [upper, lower].map(|n| &self.sprites[n][poses[n].frame_index]);
        let [upper_position, lower_position] = [poses[upper].position, poses[lower].position];
        let edge_pixels = (0..upper_bob.edge.height()).flat_map(|y| {
            let row = upper_bob.edge.row(y).iter().zip(upper_position[0]..);
            row.filter_map(move |(&flag, x)| {
                (flag != 0).then_some([x, upper_position[1] + y as i32])
            })
        });
        let to_lower_coordinates =
            |point: [i32; 2]| [point[0] - lower_position[0], point[1] - lower_position[1]];
        let distance = to_lower_coordinates(upper_position).map(|v| v.unsigned_abs() as usize);
        if distance[0] > upper_bob.mask.width().max(lower_bob.mask.width())
            || distance[1] > upper_bob.mask.height().max(lower_bob.mask.height())
        {
            return;
        }
        let is_on_lower =
            |&[x, y]: &[i32; 2]| lower_bob.mask.get(x as isize, y as isize) == Some(1);
        let repair_pixels: Vec<_> = edge_pixels
            .map(to_lower_coordinates)
            .filter(is_on_lower)
            .collect();
        let Some(&first) = repair_pixels.first() else {
            return;
        };
        let [min_corner, max_corner] = [i32::min, i32::max].map(|select| {
            (repair_pixels.iter()).fold(first, |a, b| [select(a[0], b[0]), select(a[1], b[1])])
        });
        let to_mask_coordinates = |point: [i32; 2]| {
            (
                (point[0] - min_corner[0]) as usize,
                (point[1] - min_corner[1]) as usize,
            )
        };
        let size = Size::new_unchecked(
            to_mask_coordinates(max_corner).0 + 1,
            to_mask_coordinates(max_corner).1 + 1,
        );
        let mut mask = Bitmap::filled(size, 0);
        for &pixel in &repair_pixels {
            mask[to_mask_coordinates(pixel)] = 1;
        }
        let mask = *self
            .overlap_mask_cels
            .entry(mask)
            .or_insert_with_key(|mask| {
                self.blit_sequence.cels.push(mask.clone());
                self.blit_sequence.cels.len() - 1
            });
        let to = [
            lower_position[0] + min_corner[0],
            lower_position[1] + min_corner[1],
        ];
        self.push_blit(
            self.get_cel_indices(lower, poses[lower].frame_index)[1],
            min_corner,
            size,
            to,
            Some(mask),
        );
    }
}

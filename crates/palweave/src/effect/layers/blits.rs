//! Converts moving and animated layers to a blit sequence.

use super::quantize::QuantizedLayer;
use crate::effect::bit_field::BitField;
use crate::effect::motion::{MotionLoop, Placement, Pose, SpriteMotion};
use crate::scene::{Blit, BlitSequence};
use crate::{Bitmap, Size};

/// The bitmap at time 0, and the blits that animate it over `motion_loop`.
pub(super) fn build_blit_sequence(
    layers: &[QuantizedLayer],
    fields: &[BitField],
    motions: &[SpriteMotion],
    motion_loop: &MotionLoop,
    canvas: Size,
) -> (Bitmap, BlitSequence) {
    let transparent_index = (layers.iter().zip(fields)).fold(0, |index, (layer, field)| {
        index | layer.transparent_value << field.shift
    });
    let mut bitmap = Bitmap::filled(canvas, transparent_index);
    let mut blit_sequence = BlitSequence::default();
    for ((layer, field), motion) in layers.iter().zip(fields).zip(motions) {
        let (first_cel, first_blit) = (blit_sequence.cels.len(), blit_sequence.blits.len());
        let shifted_cels = layer
            .cels
            .iter()
            .map(|cel| cel.map(|value| value << field.shift));
        blit_sequence.cels.extend(shifted_cels);
        let cel_size = layer.cels[0].size();
        let build_blit = |tick: usize| {
            let Pose {
                frame_index,
                position: [x, y],
            } = motion.pose_at(tick, motion_loop);
            let (from, size, to) = if let Placement::Scroll(_) = motion.placement {
                let wrap = |offset: i32, length: usize| (-offset).rem_euclid(length as i32);
                (
                    [wrap(x, cel_size.width()), wrap(y, cel_size.height())],
                    canvas,
                    [0, 0],
                )
            } else {
                ([0, 0], cel_size, [x, y])
            };
            Blit {
                at: 0.0,
                cel: first_cel + frame_index,
                from,
                size: [size.width() as u16, size.height() as u16],
                to,
                planes: field.mask(),
                mask: None,
            }
        };
        let mut previous = build_blit(0);
        blit_sequence.apply(&previous, &mut bitmap);
        let needs_erase = !motion.placement.covers_canvas(cel_size, canvas);
        let mut erase_cel = None;
        for tick in 1..motion_loop.tick_count {
            let current = build_blit(tick);
            if current == previous {
                continue;
            }
            let at = motion_loop.duration() * tick as f64 / motion_loop.tick_count as f64;
            if needs_erase && current.to != previous.to {
                let cel = *erase_cel.get_or_insert_with(|| {
                    let blank = transparent_index & field.mask();
                    blit_sequence
                        .cels
                        .push(Bitmap::filled(Size::new_unchecked(1, 1), blank));
                    blit_sequence.cels.len() - 1
                });
                blit_sequence.blits.push(Blit {
                    at,
                    cel,
                    ..previous
                });
            }
            blit_sequence.blits.push(Blit { at, ..current });
            previous = current;
        }
        if blit_sequence.blits.len() == first_blit {
            blit_sequence.cels.truncate(first_cel);
        }
    }
    blit_sequence.blits.sort_by(|a, b| a.at.total_cmp(&b.at));
    if blit_sequence.is_animated() {
        blit_sequence.period = motion_loop.duration();
    }
    (bitmap, blit_sequence)
}

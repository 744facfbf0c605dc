//! Exact encoding of frames that show more than 256 colours at once.
//!
//! A GIF accumulates such a frame from several patches with their own colour tables. Finding
//! patches that fit again needs the right disposal after each one.

use super::patch::{EncodingPlan, Patch, PlannedFrame, index_exactly, threshold_alpha};
use crate::animation::ResampledFrame;
use crate::format::WriteOptions;
use crate::format::delta::{MIN_RECT, copy_changed_pixels};
use crate::format::output::SizeLimit;
use crate::scene::Palette;
use crate::{Bitmap, Frames, Picture, Rect, Result, Rgba};
use gif::DisposalMethod;

/// The pixels that turn the `canvas` into a frame, with at most 256 colours.
struct Difference {
    canvas: Picture,
    rect: Rect,
    bitmap: Bitmap,
    palette: Palette,
    is_drawn: Vec<bool>,
}

impl Difference {
    /// Returns `None` if `picture` needs more colours, or a pixel made transparent. The rectangle
    /// includes `min_rect`.
    fn new(canvas: Picture, picture: &Picture, min_rect: Option<Rect>) -> Option<Self> {
        if find_erased_rect(&canvas, picture).is_some() {
            return None;
        }
        let rects = canvas
            .find_changed_rect(picture)
            .into_iter()
            .chain(min_rect);
        let rect = rects.reduce(unite_rects).unwrap_or(MIN_RECT);
        let changed = copy_changed_pixels(rect, &canvas, picture);
        let (bitmap, palette) =
            index_exactly(&changed).or_else(|| index_exactly(&picture.copy_rect(rect)))?;
        Some(Self {
            canvas,
            rect,
            bitmap,
            palette,
            is_drawn: changed.map(|color| color.a > 0).into_pixels(),
        })
    }

    fn count_drawn_pixels(&self) -> usize {
        self.is_drawn.iter().filter(|&&is_drawn| is_drawn).count()
    }
}

fn unite_rects(a: Rect, b: Rect) -> Rect {
    let columns = a.left.min(b.left)..a.columns().end.max(b.columns().end);
    Rect::from_ranges(columns, a.top.min(b.top)..a.rows().end.max(b.rows().end)).unwrap_or(a)
}

/// The bounding box of the pixels that are opaque in `old` and transparent in `new`.
fn find_erased_rect(old: &Picture, new: &Picture) -> Option<Rect> {
    let is_erased = Bitmap::from_fn(old.size(), |x, y| u8::from(old[(x, y)].a > new[(x, y)].a));
    is_erased.find_changed_rect(&Bitmap::filled(old.size(), 0))
}

/// Chooses the disposal of `shown`, which `difference` draws, that leaves the fewest pixels of
/// `next` to draw. Clearing may enlarge `difference`.
fn choose_disposal(
    difference: &mut Difference,
    shown: &Picture,
    next: &Picture,
) -> Option<(DisposalMethod, Difference)> {
    let min_rect = find_erased_rect(shown, next);
    let enlarged = Difference::new(difference.canvas.clone(), shown, min_rect);
    let cleared = enlarged.as_ref().map(|Difference { rect, .. }| {
        let mut canvas = shown.clone();
        for y in rect.rows() {
            canvas.row_mut(y)[rect.columns()].fill(Rgba::TRANSPARENT);
        }
        canvas
    });
    let canvases = [
        (DisposalMethod::Keep, Some(shown.clone())),
        (DisposalMethod::Background, cleared),
        (DisposalMethod::Previous, Some(difference.canvas.clone())),
    ];
    let (disposal, next_difference) = (canvases.into_iter())
        .filter_map(|(disposal, canvas)| Some((disposal, Difference::new(canvas?, next, None)?)))
        .min_by_key(|(_, candidate)| candidate.count_drawn_pixels())?;
    if disposal == DisposalMethod::Background {
        *difference = enlarged?;
    }
    Some((disposal, next_difference))
}

/// Returns `None` if some frame differs from every available canvas in more than 256 colours.
pub(super) fn plan_incremental_frames(
    frames: &Frames,
    timed_frames: &[ResampledFrame],
    options: &WriteOptions,
) -> Result<Option<EncodingPlan>> {
    let get_picture =
        |position: usize| (frames[timed_frames[position].index].picture).map(threshold_alpha);
    let mut shown = get_picture(0);
    let empty_canvas = Picture::filled(frames.size(), Rgba::TRANSPARENT);
    let whole_rect = Rect::from_size(frames.size());
    let mut current = Difference::new(empty_canvas, &shown, Some(whole_rect));
    let (mut plan, size_limit) = (EncodingPlan::default(), SizeLimit::default());
    while let Some(mut difference) = current.take() {
        let position = plan.frames.len();
        (options.progress).report(position as f32 / timed_frames.len() as f32)?;
        let mut disposal = DisposalMethod::Keep;
        if position + 1 < timed_frames.len() {
            let next = get_picture(position + 1);
            let Some(choice) = choose_disposal(&mut difference, &shown, &next) else {
                break;
            };
            (disposal, current, shown) = (choice.0, Some(choice.1), next);
        }
        let Difference { rect, palette, .. } = difference;
        let (bitmap, is_drawn) = (difference.bitmap, difference.is_drawn);
        let patch = Patch::new(bitmap, &is_drawn, rect, &palette, options.scale)?;
        size_limit.add(patch.count_bytes())?;
        plan.patches.push(patch);
        plan.frames.push(PlannedFrame {
            patch_index: position,
            palette,
            disposal,
        });
    }
    Ok((plan.frames.len() == timed_frames.len()).then_some(plan))
}

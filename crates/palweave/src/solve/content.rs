//! Telling pixel art from photographs.

use crate::picture::BlockGrid;
use crate::{Picture, Rgba};
use rustc_hash::FxHashSet;

/// A picture with more colours is a photograph.
pub(super) const MAX_COLOR_COUNT: usize = 1024;
/// The number of frames of an animation that are measured.
const SAMPLED_FRAME_COUNT: usize = 4;
/// The approximate number of pixels of a frame that are measured.
const SAMPLED_PIXEL_COUNT: usize = 1 << 16;
/// A picture with at most this many pixels on edges is too small for statistics.
const MIN_EDGE_PIXEL_COUNT: u32 = 256;
/// The most colours of pixel art that is too small for statistics.
const MAX_SMALL_ART_COLOR_COUNT: usize = 32;
/// A picture of at most this area that fits a palette is a game's tile or sprite, however noisy.
const MAX_TILE_AREA: usize = 32 * 32;
/// The same holds for a strip of tiles whose shorter side is at most this.
const MAX_STRIP_WIDTH: usize = 16;
/// Below this [`EdgeStatistics::compute_contrast`], the edges are the steps of a smooth gradient.
const MIN_CONTRAST: f64 = 2.5;

/// The kind of a picture, which selects the solver's error model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Content {
    /// Decide for each input with [`analyze_content`].
    #[default]
    Auto,
    /// Drawn pixel by pixel: only its own colours are used, and flat areas stay flat.
    PixelArt,
    /// Continuous tone: new colours and dither are used wherever they lower the error.
    Photo,
}

impl Content {
    /// `auto`, `pixel-art` or `photo`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::PixelArt => "pixel-art",
            Self::Photo => "photo",
        }
    }

    /// The analysis of `frames`, which are of one size, with this content unless it is `Auto`.
    pub fn resolve(self, frames: &[&Picture]) -> ContentAnalysis {
        match self {
            Self::Auto => analyze_content(frames),
            Self::Photo => ContentAnalysis::PHOTO,
            Self::PixelArt => ContentAnalysis {
                content: self,
                blocks: BlockGrid::detect(frames.iter().copied()),
            },
        }
    }
}

/// The result of [`analyze_content`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentAnalysis {
    /// [`Content::PixelArt`] or [`Content::Photo`].
    pub content: Content,
    /// The blocks of enlarged pixel art; otherwise [`BlockGrid::UNIT`].
    pub blocks: BlockGrid,
}

impl ContentAnalysis {
    /// The analysis of every photograph.
    pub const PHOTO: Self = Self {
        content: Content::Photo,
        blocks: BlockGrid::UNIT,
    };

    /// Whether the content is [`Content::PixelArt`].
    pub fn is_pixel_art(self) -> bool {
        self.content == Content::PixelArt
    }

    /// The blocks, if the content is pixel art.
    pub fn get_pixel_art_blocks(self) -> Option<BlockGrid> {
        self.is_pixel_art().then_some(self.blocks)
    }
}

/// Classifies one picture, or the frames of one animation, which are of one size.
///
/// Flat areas alone do not decide, because a photograph may have a plain background and drawn
/// dither has none. The edges do: drawn ones have high contrast and repeat a few shapes, while
/// those of a photograph in few colours are faint and ragged, with many isolated pixels.
pub fn analyze_content(frames: &[&Picture]) -> ContentAnalysis {
    let sample_count = frames.len().min(SAMPLED_FRAME_COUNT);
    let samples = (0..sample_count).map(|index| frames[index * frames.len() / sample_count]);
    let mut color_count = 0;
    for picture in samples.clone() {
        color_count = color_count.max(count_colors(picture));
        if color_count > MAX_COLOR_COUNT {
            return ContentAnalysis::PHOTO;
        }
    }
    let analysis = Content::PixelArt.resolve(frames);
    let is_tile = frames.first().is_some_and(|frame| {
        let size = analysis.blocks.count_blocks(frame.size());
        size.area() <= MAX_TILE_AREA || size.width().min(size.height()) <= MAX_STRIP_WIDTH
    });
    if is_tile && color_count <= 256 {
        return analysis;
    }
    let mut statistics = EdgeStatistics::new();
    for picture in samples {
        match analysis.blocks {
            BlockGrid::UNIT => statistics.add_picture(picture),
            blocks => statistics.add_picture(&blocks.shrink(picture)),
        }
    }
    if statistics.is_pixel_art(color_count) {
        analysis
    } else {
        ContentAnalysis::PHOTO
    }
}

/// `color`, or one value for every colour of alpha 0.
fn normalize_color(color: Rgba) -> Rgba {
    if color.a == 0 {
        Rgba::TRANSPARENT
    } else {
        color
    }
}

/// The number of colours of `picture`, counted up to one more than [`MAX_COLOR_COUNT`].
fn count_colors(picture: &Picture) -> usize {
    let mut colors = FxHashSet::default();
    let runs = picture.pixels().chunk_by(Rgba::eq);
    let new_runs = runs.filter(|run| colors.insert(normalize_color(run[0])));
    new_runs.take(MAX_COLOR_COUNT + 1).count()
}

/// Statistics of the pixels that differ from one of their four nearest neighbours.
struct EdgeStatistics {
    /// The pixel count of each pattern, which has a bit for each of the eight neighbours that is
    /// equal to the pixel.
    pattern_counts: [u32; 256],
    /// The number of unequal neighbour pairs at each RGBA distance.
    distance_counts: [u32; 512],
}

impl EdgeStatistics {
    fn new() -> Self {
        Self {
            pattern_counts: [0; 256],
            distance_counts: [0; 512],
        }
    }

    fn add_picture(&mut self, picture: &Picture) {
        // An odd step does not lock on to one row of a tile set or a dither pattern.
        let step = (picture.size().area() / SAMPLED_PIXEL_COUNT) | 1;
        let mut rows: [Vec<Rgba>; 3] = Default::default();
        for y in (2..picture.height()).step_by(step) {
            for (row, y) in rows.iter_mut().zip(y - 2..) {
                row.clear();
                row.extend(picture.row(y).iter().copied().map(normalize_color));
            }
            let [above, row, below] = rows.each_ref().map(|row| row.windows(3));
            for ((above, row), below) in above.zip(row).zip(below) {
                let nearest = [row[2], below[1], row[0], above[1]];
                if nearest != [row[1]; 4] {
                    self.add_pixel(row[1], nearest, [above[0], above[2], below[0], below[2]]);
                }
            }
        }
    }

    fn add_pixel(&mut self, color: Rgba, nearest: [Rgba; 4], diagonal: [Rgba; 4]) {
        let neighbors = nearest.iter().chain(&diagonal);
        let pattern = neighbors.fold(0, |bits, &other| 2 * bits + usize::from(other == color));
        self.pattern_counts[pattern] += 1;
        for &other in nearest[..2].iter().filter(|&&other| other != color) {
            let [a, b]: [[u8; 4]; 2] = bytemuck::cast([color, other]);
            let squares = a
                .iter()
                .zip(b)
                .map(|(a, b)| f32::from(a.abs_diff(b)).powi(2));
            self.distance_counts[(squares.sum::<f32>().sqrt() + 0.5) as usize] += 1;
        }
    }

    /// The mean binary logarithm of the distance between unequal neighbours.
    fn compute_contrast(&self) -> f64 {
        let counts = self.distance_counts.iter().zip(0u16..).skip(1);
        let logarithms =
            counts.map(|(&count, distance)| f64::from(count) * f64::from(distance).log2());
        logarithms.sum::<f64>() / f64::from(self.distance_counts.iter().sum::<u32>().max(1))
    }

    fn is_pixel_art(&self, color_count: usize) -> bool {
        let pixel_count: u32 = self.pattern_counts.iter().sum();
        if pixel_count <= MIN_EDGE_PIXEL_COUNT {
            return color_count <= MAX_SMALL_ART_COLOR_COUNT;
        }
        let fractions = self
            .pattern_counts
            .map(|count| f64::from(count) / f64::from(pixel_count));
        let occurring = fractions.iter().filter(|&&fraction| fraction > 0.0);
        let pattern_entropy: f64 = occurring.map(|fraction| -fraction * fraction.log2()).sum();
        let (isolated_fraction, contrast) = (fractions[0], self.compute_contrast());
        // A logistic regression on drawn scenes, sprites and hand-dithered pictures, against
        // photographs reduced to 16 to 256 colours with and without dither.
        let score = 8.4 + 4.5 * contrast
            - 3.6 * pattern_entropy
            - 52.0 * isolated_fraction
            - 0.9 * (color_count as f64).log2();
        contrast >= MIN_CONTRAST && score > 0.0
    }
}

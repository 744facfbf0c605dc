//! The artist's colours, numbered.

use super::graph::Partition;
use super::metric::{Point, to_point};
use crate::solve::content::MAX_COLOR_COUNT;
use crate::{Picture, Rgba, parallel};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A picture continues a sequence if at least this fraction of its pixels is unchanged.
const MIN_STATIC_FRACTION: f64 = 0.125;

/// Consecutive pictures that share their colour indices, as the frames of an animation do. What
/// happens to a colour happens in all of them, so that nothing flickers.
pub(super) struct Sequence {
    pub pictures: Range<usize>,
    /// The indices of the pictures' colours.
    pub colors: Range<usize>,
}

/// The colours of all sequences, followed by the locked colours.
pub(super) struct ColorTable {
    pub colors: Vec<Rgba>,
    pub points: Vec<Point>,
    pub sequences: Vec<Sequence>,
    /// The sorted indices of each picture's own colours.
    pub picture_colors: Vec<Vec<u32>>,
    /// For each picture, whether it is in the sequence of the previous one.
    pub is_continuation: Vec<bool>,
}

impl ColorTable {
    /// The table, and the colour index of each node of `partition` in each picture.
    pub fn new(pictures: &[&Picture], partition: &Partition) -> (Self, Vec<u32>) {
        let indexed = parallel::map(pictures.iter().enumerate(), |(index, picture)| {
            let pixels = picture.pixels();
            let previous = index
                .checked_sub(1)
                .map_or(&[][..], |index| pictures[index].pixels());
            let static_count = pixels.iter().zip(previous).filter(|(a, b)| a == b).count();
            let is_similar = static_count as f64 >= MIN_STATIC_FRACTION * pixels.len() as f64;
            (index_colors(pixels, &partition.offsets), is_similar)
        });
        let mut table = Self {
            colors: Vec::new(),
            points: Vec::new(),
            sequences: Vec::new(),
            picture_colors: Vec::new(),
            is_continuation: Vec::new(),
        };
        let mut tracks = vec![0; partition.offsets.len() * pictures.len()];
        let mut index_by_color: FxHashMap<Rgba, u32> = FxHashMap::default();
        for (picture, ((colors, node_colors), is_similar)) in indexed.into_iter().enumerate() {
            let is_continuation = is_similar && index_by_color.len() <= MAX_COLOR_COUNT;
            if !is_continuation {
                index_by_color.clear();
                let start = table.colors.len();
                table.sequences.push(Sequence {
                    pictures: picture..picture,
                    colors: start..start,
                });
            }
            let mut indices = colors
                .into_iter()
                .map(|color| {
                    *index_by_color
                        .entry(color)
                        .or_insert_with(|| table.add_color(color))
                })
                .collect::<Vec<_>>();
            for (track, color) in tracks.chunks_mut(pictures.len()).zip(node_colors) {
                track[picture] = indices[color as usize];
            }
            if let Some(sequence) = table.sequences.last_mut() {
                (sequence.pictures.end, sequence.colors.end) = (picture + 1, table.colors.len());
            }
            indices.sort_unstable();
            table.picture_colors.push(indices);
            table.is_continuation.push(is_continuation);
        }
        (table, tracks)
    }

    fn add_color(&mut self, color: Rgba) -> u32 {
        self.colors.push(color);
        self.points.push(to_point(color));
        self.colors.len() as u32 - 1
    }

    /// The track of an entry that is locked to `color`. In each sequence it has the nearest of the
    /// artist's colours that `round_color` turns into `color`, if there is one.
    pub fn add_locked_track(
        &mut self,
        color: Rgba,
        round_color: impl Fn(Rgba) -> Rgba,
    ) -> Vec<u32> {
        let (own_index, point) = (self.add_color(color), to_point(color));
        let get_error = |&index: &usize| super::metric::compute_error(self.points[index], point);
        let tracks = self.sequences.iter().flat_map(|sequence| {
            let matches =
                (sequence.colors.clone()).filter(|&index| round_color(self.colors[index]) == color);
            let nearest = matches.min_by(|a, b| get_error(a).total_cmp(&get_error(b)));
            std::iter::repeat_n(
                nearest.map_or(own_index, |index| index as u32),
                sequence.pictures.len(),
            )
        });
        tracks.collect()
    }

    #[inline]
    pub fn get_point(&self, color: u32) -> Point {
        self.points[color as usize]
    }
}

/// The distinct colours of `pixels` at `offsets`, and the index of each offset's colour. Past
/// [`MAX_COLOR_COUNT`], the first colour stands for all that differ from it only in low bits.
fn index_colors(pixels: &[Rgba], offsets: &[usize]) -> (Vec<Rgba>, Vec<u16>) {
    let try_index = |ignored_bit_count: u32| {
        let mask = u32::from_ne_bytes([u8::MAX << ignored_bit_count; 4]);
        let (mut colors, mut index_by_key) = (Vec::new(), FxHashMap::default());
        let indices = offsets.iter().map(|&offset| {
            let color = pixels[offset];
            let key = (
                bytemuck::cast::<_, u32>(color) & mask,
                color.a == 0,
                color.a == 255,
            );
            let index = *index_by_key.entry(key).or_insert_with(|| {
                colors.push(color);
                colors.len() as u16 - 1
            });
            (colors.len() <= MAX_COLOR_COUNT).then_some(index)
        });
        let indices: Vec<u16> = indices.collect::<Option<_>>()?;
        Some((colors, indices))
    };
    (0..8)
        .find_map(try_index)
        .expect("one bit for each channel leaves fewer colours than the limit")
}

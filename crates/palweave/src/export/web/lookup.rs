//! The shaders' palette texture: the palettes, then the tables that `lookup.glsl` evaluates.
//!
//! The timeline and the ranges are stored apart, so its size does not depend on their durations.

use super::atlas::IndexAtlas;
use super::light::fit_light_matrix;
use super::template::fill_template;
use super::texture_limits::{MAX_ROW_COUNT, MAX_TEXTURE_SIDE};
use crate::export::fade_paths::{self, MAX_PAIR_COUNT};
use crate::export::machine::identifier::list_variant_identifiers;
use crate::format::WriteOptions;
use crate::scene::{Cell, Repeat};
use crate::warning::ExportWarning;
use crate::{Picture, Result, Rgba, Scene, Size, Warning, limits};

const ROW_LENGTH: usize = 256;
/// The size of the shader's stack.
const MAX_LAYER_COUNT: usize = 256;
/// Each blended range that a colour passes through doubles the shader's work for it.
const MAX_BLEND_DEPTH: usize = 10;

/// Both textures, and the code that reads them.
pub(super) struct Lookup {
    pub index_texture: Picture,
    pub palette_texture: Picture,
    /// GLSL that is also valid in Godot's shading language.
    pub source: String,
    pub warnings: Vec<Warning>,
}

/// The texels and template values of a lookup under construction.
struct LookupBuilder<'a> {
    scene: &'a Scene,
    texels: Vec<Rgba>,
    values: Vec<(&'static str, String)>,
    warnings: Vec<Warning>,
}

impl Lookup {
    pub fn new(scene: &Scene, options: &WriteOptions) -> Result<Self> {
        let mut builder = LookupBuilder {
            scene,
            texels: Vec::new(),
            values: Vec::new(),
            warnings: Vec::new(),
        };
        let index_texture = builder.add_bitmaps_and_palettes(options)?;
        builder.add_variants();
        builder.add_timeline();
        builder.add_ranges()?;
        builder.add_fade_paths();

        let row_count = builder.texels.len().div_ceil(ROW_LENGTH);
        limits::check_limit("rows in the palette texture", row_count, MAX_ROW_COUNT)?;
        let width = row_count.div_ceil(MAX_TEXTURE_SIDE) * ROW_LENGTH;
        let size = Size::new(width, row_count.min(MAX_TEXTURE_SIDE))?;
        let palette_texture = Picture::from_fn(size, |x, y| {
            let address = (x / ROW_LENGTH * MAX_TEXTURE_SIDE + y) * ROW_LENGTH + x % ROW_LENGTH;
            builder.texels.get(address).copied().unwrap_or(Rgba::BLACK)
        });
        let template = include_str!("../../../players/web/lookup.glsl");
        Ok(Self {
            index_texture,
            palette_texture,
            source: fill_template(template, &builder.values),
            warnings: builder.warnings,
        })
    }
}

/// The high and low halves of `value` as an `f32`. They sort as non-negative values do.
fn split_float(value: f64) -> [usize; 2] {
    let bits = (value as f32).to_bits() as usize;
    [bits >> 16, bits & 0xffff]
}

fn pack_rgb([r, g, b]: [u8; 3]) -> usize {
    u32::from_be_bytes([0, r, g, b]) as usize
}

impl LookupBuilder<'_> {
    /// Appends 24-bit `integers` as opaque texels, and returns the address of the first.
    fn append_integers(&mut self, integers: impl IntoIterator<Item = usize>) -> usize {
        let address = self.texels.len();
        let to_texel =
            |value: usize| Rgba::rgb((value >> 16) as u8, (value >> 8) as u8, value as u8);
        self.texels.extend(integers.into_iter().map(to_texel));
        address
    }

    fn add_array(&mut self, name: &'static str, integers: impl IntoIterator<Item = usize>) {
        let address = self.append_integers(integers);
        self.values.push((name, address.to_string()));
    }

    /// Adds `records` that are sorted by their first two values.
    fn add_table<const SIZE: usize>(&mut self, name: &'static str, records: &[[usize; SIZE]]) {
        let address = self.append_integers(records.iter().flatten().copied());
        self.values
            .push((name, format!("{address}, {}, {SIZE}", records.len())));
    }

    /// Returns the index texture.
    fn add_bitmaps_and_palettes(&mut self, options: &WriteOptions) -> Result<Picture> {
        let scene = self.scene;
        for palette in &scene.palettes {
            self.texels.extend(palette);
            self.texels
                .resize(self.texels.len().next_multiple_of(ROW_LENGTH), Rgba::BLACK);
        }
        let levels = scene.target.levels;
        let snap_value = |value| levels.level_value(levels.nearest_level(value)).into();
        self.add_array("levels", (0..=u8::MAX).map(snap_value));

        // Of the changes within one frame, only the last is kept.
        let fps = options.fps.unwrap_or(scene.target.refresh_rate);
        let mut times: Vec<f64> = scene
            .blit_sequence
            .blits
            .iter()
            .map(|blit| blit.at)
            .collect();
        times.insert(0, 0.0);
        times.reverse();
        times.dedup_by_key(|time| (*time * fps - 1e-6).ceil() as i64);
        times.reverse();
        times[0] = 0.0;
        let atlas = IndexAtlas::new(scene, &times, options)?;
        let changes = times
            .iter()
            .zip(&atlas.bitmap_indices)
            .map(|(&time, &index)| {
                let [high, low] = split_float(time);
                [high, low, index]
            });
        self.add_table("bitmap_changes", &changes.collect::<Vec<_>>());
        self.values.extend([
            ("width", scene.size().width().to_string()),
            ("height", scene.size().height().to_string()),
            ("bitmaps_per_row", atlas.bitmaps_per_row.to_string()),
            ("blit_period", format!("{:.9}", scene.blit_sequence.period)),
        ]);
        self.warnings.extend(atlas.warning);
        Ok(atlas.texture)
    }

    fn add_variants(&mut self) {
        let (variants, palettes) = (self.scene.list_variants(), &self.scene.palettes);
        let identifiers = list_variant_identifiers(&self.scene.metadata.variants);
        let constants = identifiers.iter().zip(1..).map(|(identifier, number)| {
            format!(
                "const int {} = {number};\n",
                identifier.to_ascii_uppercase()
            )
        });
        self.values.extend([
            ("variant_constants", constants.collect()),
            ("variant_count", variants.len().to_string()),
        ]);
        self.add_array("variants", variants.iter().map(|variant| variant.palette));
        // A row of a matrix is a texel of high bytes and a texel of low bytes, biased by 2^15.
        let base = &palettes[variants[0].palette];
        let rows = palettes.iter().flat_map(|lit| fit_light_matrix(base, lit));
        let texels = rows.flat_map(|row| {
            let bytes = row.map(|value| (value as u16 ^ 0x8000).to_be_bytes());
            [0, 1].map(|index| pack_rgb(bytes.map(|pair| pair[index])))
        });
        self.add_array("light_matrices", texels);
    }

    /// Adds a record of start, duration and two palettes for each hold and each fade.
    fn add_timeline(&mut self) {
        let timeline = &self.scene.timeline;
        let build_record = |start: f64, duration: f64, from: usize, to: usize| {
            let ([a, b], [c, d]) = (split_float(start), split_float(duration));
            [a, b, c, d, from, to]
        };
        // An endless fade stays at position 0, which makes a hold.
        let build_hold = |start: f64, palette: usize| build_record(start, 1e30, palette, palette);
        let (mut records, mut time, mut last_palette) = (Vec::new(), 0.0, 0);
        for segment in timeline.segments() {
            if segment.hold > 0.0 {
                records.push(build_hold(time, segment.from));
            }
            time += segment.hold;
            if segment.fade > 0.0 {
                records.push(build_record(time, segment.fade, segment.from, segment.to));
            }
            time += segment.fade;
            last_palette = segment.to;
        }
        records.push(build_hold(time, last_palette));
        self.add_table("segments", &records);
        let is_looping = timeline.is_animated() && timeline.repeat != Repeat::Once;
        self.values.extend([
            ("timeline_duration", format!("{:.9}", time.max(1e-6))),
            ("is_looping", is_looping.to_string()),
        ]);
    }

    /// Sorts the ranges into layers, so that each follows the ranges that it shares entries with.
    /// A layer maps an entry to 256 times its range's number from 1, plus its cell's index.
    fn add_ranges(&mut self) -> Result<()> {
        let mut layers: Vec<[usize; ROW_LENGTH]> = Vec::new();
        let mut records = Vec::new();
        // For each entry: the first layer that is free, and the number of blends so far.
        let (mut free_layers, mut blend_depths) = ([0; ROW_LENGTH], [0; ROW_LENGTH]);
        for range in self
            .scene
            .cycle_ranges
            .iter()
            .filter(|range| range.is_animated())
        {
            let find_maximum = |values: &[usize]| {
                range
                    .entries()
                    .map(|entry| values[usize::from(entry)])
                    .max()
                    .unwrap_or(0)
            };
            let layer = find_maximum(&free_layers);
            let blend_depth = find_maximum(&blend_depths) + usize::from(range.blend);
            limits::check_limit("overlapping ranges", layer + 1, MAX_LAYER_COUNT)?;
            limits::check_limit("overlapping blended ranges", blend_depth, MAX_BLEND_DEPTH)?;
            layers.resize(layers.len().max(layer + 1), [0; ROW_LENGTH]);
            let mut cells = Vec::new();
            for (cell_index, &cell) in range.cells.iter().enumerate() {
                match cell {
                    Cell::Entry(entry) => {
                        let entry = usize::from(entry);
                        layers[layer][entry] = (records.len() + 1) * 256 + cell_index;
                        (free_layers[entry], blend_depths[entry]) = (layer + 1, blend_depth);
                        cells.push(entry);
                    }
                    Cell::Color(color) => {
                        cells.push(self.texels.len());
                        self.texels.push(color);
                    }
                }
            }
            let ([high, low], address) = (split_float(range.rate), self.append_integers(cells));
            records.push([
                high,
                low,
                range.cells.len(),
                range.motion as usize,
                range.blend.into(),
                address,
            ]);
        }
        self.add_array("ranges", records.concat());
        self.add_array("range_layers", layers.concat());
        self.values.extend([
            ("range_layer_count", layers.len().to_string()),
            ("stack_size", layers.len().max(1).to_string()),
        ]);
        Ok(())
    }

    fn add_fade_paths(&mut self) {
        let scene = self.scene;
        let mut segments = fade_paths::list_timeline_segments(scene);
        segments.extend(fade_paths::list_variant_segments(scene));
        let (mut pairs, is_complete) = fade_paths::collect_pairs(scene, &segments);
        if !is_complete {
            let max_pair_count = MAX_PAIR_COUNT;
            self.warnings
                .push(ExportWarning::FadePathsOmitted { max_pair_count }.into());
        }
        pairs.append(&mut fade_paths::collect_variant_pairs(scene).0);
        let mut records = Vec::new();
        for ([from, to], stops) in fade_paths::build_paths(scene.target.levels, &pairs) {
            let integers = stops
                .iter()
                .flat_map(|&(position, rgb)| [position.into(), pack_rgb(rgb)]);
            records.push([
                pack_rgb(from),
                pack_rgb(to),
                self.append_integers(integers),
                stops.len(),
            ]);
        }
        self.add_table("fade_paths", &records);
    }
}

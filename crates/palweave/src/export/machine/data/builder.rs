//! Computing the constants and arrays of each table.

use super::table::{Array, Table};
use super::variants::encode_variants;
use crate::animation::{FrameSequence, count_ticks};
use crate::error::{ExportError, ensure};
use crate::export::machine::copper;
use crate::export::machine::identifier::list_variant_identifiers;
use crate::export::machine::pixels::{
    build_entry_bitmap, count_used_planes, get_planar_layout, to_amiga_pixel,
};
use crate::export::machine::stream::encode_color_stream;
use crate::format::planar::{Layout, get_row_byte_count, to_planes};
use crate::scene::Palette;
use crate::target::{ByteOrder, Platform, ScreenLayout};
use crate::{Bitmap, Result, Rgba, Scene, Target, Warning, limits};

/// Whether `color` is outside the mask.
pub(super) fn is_transparent(color: Rgba) -> bool {
    color.a < 128
}

/// The arrangement of pixels in an array.
#[derive(Clone, Copy)]
enum PixelLayout {
    Chunky,
    Planar(Layout),
}

impl PixelLayout {
    fn from_target(target: &Target) -> Self {
        get_planar_layout(target).map_or(Self::Chunky, Self::Planar)
    }

    /// The layout of `table`, if it is a table of the bitmap.
    fn from_table(table: Table, target: &Target) -> Option<Self> {
        match table {
            Table::Pixels => Some(Self::from_target(target)),
            Table::Chunky => Some(Self::Chunky),
            Table::Planes => Some(Self::Planar(Layout::Separate)),
            Table::Interleaved => Some(Self::Planar(Layout::LineInterleaved)),
            Table::Words => Some(Self::Planar(Layout::WordInterleaved)),
            _ => None,
        }
    }
}

/// The contents of a data file under construction.
pub(super) struct TableBuilder<'a> {
    scene: &'a Scene,
    /// The layout of cels, which is that of the first table of the bitmap.
    cel_layout: PixelLayout,
    plane_count: usize,
    pub constants: Vec<(String, usize)>,
    pub arrays: Vec<Array>,
    pub warnings: Vec<Warning>,
}

impl<'a> TableBuilder<'a> {
    pub fn new(scene: &'a Scene, tables: &[Table]) -> Self {
        let target = scene.target;
        let first_layout = tables
            .iter()
            .find_map(|&table| PixelLayout::from_table(table, target));
        // An Atari's screen always has all its planes, however few colours are used.
        let plane_count = match target.screen_layout {
            ScreenLayout::WordInterleaved => {
                count_used_planes(scene).max(target.plane_count().into())
            }
            _ => count_used_planes(scene),
        };
        let mut constants = vec![
            ("width", scene.size().width()),
            ("height", scene.size().height()),
            ("depth", plane_count),
            ("row_bytes", get_row_byte_count(scene.size().width())),
            ("colors", scene.entry_count()),
            ("palette_count", scene.palettes.len()),
        ];
        if target.has_platform(Platform::Amiga) {
            constants.push((
                "bplcon0",
                copper::compute_bplcon0(scene.mode, target.select_screen_mode(scene), plane_count)
                    .into(),
            ));
        }
        let variants = &scene.metadata.variants;
        let identifiers = list_variant_identifiers(variants);
        let palette_indices = variants.iter().map(|variant| variant.palette);
        constants.extend(identifiers.iter().map(String::as_str).zip(palette_indices));
        Self {
            scene,
            cel_layout: first_layout.unwrap_or(PixelLayout::from_target(target)),
            plane_count,
            constants: constants
                .iter()
                .map(|&(name, value)| (name.into(), value))
                .collect(),
            arrays: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn add_table(&mut self, table: Table) -> Result<()> {
        let (scene, name) = (self.scene, table.name());
        match table {
            Table::Mask | Table::InterleavedMask => {
                let palette = &scene.palettes[scene.timeline.keys[0].palette];
                // Without a transparent colour, entry 0 is the background by convention.
                let mask = if palette.iter().any(|&color| is_transparent(color)) {
                    (scene.mode.render_bitmap(&scene.bitmap, palette))
                        .map(|color| u8::from(!is_transparent(color)))
                } else {
                    scene.bitmap.clone()
                };
                self.add_mask(name, &mask, table == Table::InterleavedMask);
            }
            Table::Palettes => self.add_palettes(name, "each palette in turn", &scene.palettes),
            Table::Frames => self.add_frames()?,
            Table::Copper => self.add_copper_lists()?,
            Table::CommandStream => {
                let stream = encode_color_stream(scene, &mut self.warnings)?;
                let values = stream.into_iter().map(u32::from).collect();
                self.add_array(name, "the changes of colour, for the C player", 1, values);
            }
            Table::Variants => {
                let bytes = encode_variants(scene, &mut self.warnings)?;
                let values = bytes.into_iter().map(u32::from).collect();
                self.add_array(name, "the palettes and ranges, for the C player", 1, values);
            }
            Table::BlitSequence => self.add_blit_sequence(),
            Table::Pixels | Table::Chunky | Table::Planes | Table::Interleaved | Table::Words => {
                let layout =
                    PixelLayout::from_table(table, scene.target).unwrap_or(self.cel_layout);
                self.add_bitmap(name, &scene.bitmap, layout);
            }
        }
        Ok(())
    }

    fn add_array(
        &mut self,
        name: &str,
        description: &'static str,
        value_size: usize,
        values: Vec<u32>,
    ) {
        self.arrays.push(Array {
            name: name.replace('-', "_"),
            description,
            value_size,
            values,
        });
    }

    fn add_bitmap(&mut self, name: &str, bitmap: &Bitmap, layout: PixelLayout) {
        let PixelLayout::Planar(layout) = layout else {
            let values = bitmap.pixels().iter().map(|&pixel| pixel.into()).collect();
            return self.add_array(name, "a byte a pixel, top row first", 1, values);
        };
        let description = match layout {
            Layout::Separate => "one whole plane after another",
            Layout::LineInterleaved => "a row of each plane in turn",
            Layout::WordInterleaved => "a word of each plane in turn",
        };
        let bitmap = bitmap.map(|pixel| to_amiga_pixel(self.scene.mode, pixel));
        self.add_planes(
            name,
            description,
            &to_planes(&bitmap, self.plane_count, layout),
        );
    }

    fn add_mask(&mut self, name: &str, mask: &Bitmap, is_interleaved: bool) {
        let (description, plane_count) = if is_interleaved {
            (
                "set where solid; each row once for every plane",
                self.plane_count,
            )
        } else {
            ("one plane, set where solid", 1)
        };
        let filled = mask.map(|value| if value == 0 { 0 } else { 0xff });
        self.add_planes(
            name,
            description,
            &to_planes(&filled, plane_count, Layout::LineInterleaved),
        );
    }

    /// Planes are words on big-endian targets, and bytes in the same order elsewhere.
    fn add_planes(&mut self, name: &str, description: &'static str, bytes: &[u8]) {
        let value_size = 1 + usize::from(self.scene.target.byte_order == ByteOrder::Big);
        let values = bytes
            .chunks(value_size)
            .map(|bytes| ByteOrder::Big.decode_value(bytes));
        self.add_array(name, description, value_size, values.collect());
    }

    fn add_palettes(&mut self, name: &str, description: &'static str, palettes: &[Palette]) {
        let target = self.scene.target;
        let words = palettes
            .iter()
            .flatten()
            .map(|&color| target.encode_color(color));
        match target.color_word.byte_count {
            3 => {
                let bytes = target.byte_order.encode_values(words, 3);
                self.add_array(
                    name,
                    description,
                    1,
                    bytes.into_iter().map(u32::from).collect(),
                );
            }
            byte_count => self.add_array(name, description, byte_count, words.collect()),
        }
    }

    fn add_copper_lists(&mut self) -> Result<()> {
        let (target, palettes) = (self.scene.target, &self.scene.palettes);
        ensure!(
            target.has_platform(Platform::Amiga),
            ExportError::CopperNeedsAmiga {
                target: target.name
            }
        );
        let build_list = |palette: &Palette| {
            let moves = copper::build_color_moves(target, palette);
            moves.into_iter().chain([copper::END_OF_LIST]).flatten()
        };
        let words: Vec<u32> = palettes
            .iter()
            .flat_map(build_list)
            .map(u32::from)
            .collect();
        let list_size = 2 * words.len() / palettes.len();
        self.constants.push(("copper_bytes".into(), list_size));
        self.add_array("copper", "a copper list for each palette", 2, words);
        Ok(())
    }

    fn add_frames(&mut self) -> Result<()> {
        let refresh_rate = self.scene.target.refresh_rate;
        // The user's own pixels may use any entry.
        let mut data = self.scene.clone().into_data();
        data.bitmap = build_entry_bitmap(self.scene);
        let sequence = FrameSequence::with_exact_rates(&*Scene::new(data)?, refresh_rate)?;
        let frame_count = if self.scene.is_animated() {
            count_ticks(sequence.duration(), refresh_rate)
        } else {
            1
        };
        limits::check_limit("frames", frame_count, 4 * limits::MAX_FRAMES)?;
        let mut palettes: Vec<Palette> = (0..frame_count)
            .map(|blank| sequence.scene.palette_at(blank as f64 / refresh_rate))
            .collect();
        if !sequence.is_looping {
            palettes[frame_count - 1] = sequence.scene.palette_at(sequence.duration());
        }
        self.constants.push(("frame_count".into(), frame_count));
        self.add_palettes("frames", "the palette in each vertical blank", &palettes);
        self.warnings.extend(sequence.warnings);
        Ok(())
    }

    fn add_blit_sequence(&mut self) {
        let (blit_sequence, refresh_rate) =
            (&self.scene.blit_sequence, self.scene.target.refresh_rate);
        let to_blank = |seconds: f64| (seconds * refresh_rate - 1e-5).ceil() as i32;
        let mut is_source = vec![false; blit_sequence.cels.len()];
        let mut is_mask = is_source.clone();
        let mut fields = Vec::new();
        for blit in &blit_sequence.blits {
            is_source[blit.cel] = true;
            if let Some(mask) = blit.mask {
                is_mask[mask] = true;
            }
            let mask = blit.mask.map_or(-1, |mask| mask as i32);
            fields.extend([to_blank(blit.at), blit.cel as i32, mask, blit.planes.into()]);
            fields.extend([blit.from, blit.size.map(i32::from), blit.to].concat());
        }
        for (index, cel) in blit_sequence.cels.iter().enumerate() {
            self.constants.extend([
                (format!("cel{index}_width"), cel.width()),
                (format!("cel{index}_height"), cel.height()),
            ]);
            if is_source[index] {
                self.add_bitmap(&format!("cel{index}"), cel, self.cel_layout);
            }
            if is_mask[index] {
                let name = format!("cel{index}_mask");
                match self.cel_layout {
                    PixelLayout::Planar(layout) => {
                        self.add_mask(&name, cel, layout == Layout::LineInterleaved);
                    }
                    PixelLayout::Chunky => self.add_bitmap(&name, cel, PixelLayout::Chunky),
                }
            }
        }
        self.constants.extend([
            ("blit_count".into(), blit_sequence.blits.len()),
            (
                "script_blanks".into(),
                to_blank(blit_sequence.period) as usize,
            ),
        ]);
        let description =
            "ten signed longs each: blank, cel, mask or -1, planes, from x y, size, to x y";
        self.add_array(
            "blits",
            description,
            4,
            fields.iter().map(|&v| v as u32).collect(),
        );
    }
}

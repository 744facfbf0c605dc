//! The tables that a data file can contain.

use crate::Result;
use crate::error::ExportError;

/// One table of a data file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    /// The bitmap in the layout of the target's screen.
    Pixels,
    /// The bitmap with one byte per pixel.
    Chunky,
    /// The bitmap as one whole plane after another.
    Planes,
    /// The bitmap as a row of each plane in turn.
    Interleaved,
    /// The bitmap as a word of each plane in turn, as on an Atari.
    Words,
    /// One plane, set where the bitmap is opaque.
    Mask,
    /// Each row of the mask once per plane, to draw interleaved planes in one blit.
    InterleavedMask,
    /// Every palette as the target's colour words.
    Palettes,
    /// The palette in each vertical blank of one loop.
    Frames,
    /// An Amiga copper list for each palette.
    Copper,
    /// The command stream of colour changes, for the C player.
    CommandStream,
    /// The palettes and the ranges apart, for fades between variants in the C player.
    Variants,
    /// The cels, masks and blits.
    BlitSequence,
}

const TABLE_NAMES: [(&str, Table); 13] = [
    ("pixels", Table::Pixels),
    ("chunky", Table::Chunky),
    ("planes", Table::Planes),
    ("interleaved", Table::Interleaved),
    ("words", Table::Words),
    ("mask", Table::Mask),
    ("interleaved-mask", Table::InterleavedMask),
    ("palettes", Table::Palettes),
    ("frames", Table::Frames),
    ("copper", Table::Copper),
    ("reel", Table::CommandStream),
    ("variants", Table::Variants),
    ("script", Table::BlitSequence),
];

/// The names of the tables that the data formats can write.
pub fn list_table_names() -> impl Iterator<Item = &'static str> {
    TABLE_NAMES.into_iter().map(|(name, _)| name)
}

impl Table {
    pub fn from_name(name: &str) -> Result<Self> {
        let found = TABLE_NAMES.iter().find(|&&(known, _)| known == name);
        let &(_, table) = found.ok_or_else(|| ExportError::UnknownTable {
            name: name.into(),
            known_names: list_table_names().collect(),
        })?;
        Ok(table)
    }

    pub fn name(self) -> &'static str {
        let found = TABLE_NAMES.iter().find(|&&(_, table)| table == self);
        found.map_or("", |(name, _)| name)
    }
}

/// A named array of integers. A table consists of one or more.
pub(super) struct Array {
    pub name: String,
    pub description: &'static str,
    /// The number of bytes in each value: 1, 2 or 4.
    pub value_size: usize,
    pub values: Vec<u32>,
}

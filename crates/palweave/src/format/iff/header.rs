//! The `BMHD` chunk, and the flags of the `CAMG` chunk.

use super::chunks::Form;
use crate::format::Reading;
use crate::format::assemble::reserve_picture;
use crate::format::bytes::ByteReader;
use crate::format::pixel_aspect::{PixelAspect, decode_pixel_aspect};
use crate::format::planar::unpack_runs;
use crate::picture::{Metadata, ScreenMode};
use crate::{Result, Size, Target};

/// Display modes in a `CAMG` chunk.
pub(super) const CAMG_HIRES: u32 = 0x8000;
pub(super) const CAMG_HAM: u32 = 0x800;
pub(super) const CAMG_HALF_BRITE: u32 = 0x80;
pub(super) const CAMG_INTERLACED: u32 = 4;

/// Values of the `BMHD` masking field.
pub(super) const MASK_PLANE: u8 = 1;
pub(super) const MASK_COLOR: u8 = 2;
/// The `BMHD` flag that says that `CMAP` uses all eight bits.
pub(super) const FLAG_8_BIT_COLORS: u8 = 0x80;

const COMPRESSION_BYTE_RUN: u8 = 1;
/// The Atari ST's run-length encoding of words in columns.
pub(super) const COMPRESSION_VERTICAL: u8 = 2;

/// The `BMHD` chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub size: Size,
    pub plane_count: usize,
    pub masking: u8,
    pub compression: u8,
    /// Whether `CMAP` is flagged as using all eight bits.
    pub has_8_bit_colors: bool,
    pub transparent_index: usize,
    pixel_aspect: Option<PixelAspect>,
}

impl Header {
    pub fn read(form: &Form, reading: &Reading) -> Result<Self> {
        let mut chunk = form.require_chunk(*b"BMHD")?;
        let size = reserve_picture(
            reading,
            chunk.read_u16_as_usize()?,
            chunk.read_u16_as_usize()?,
        )?;
        let [.., planes, masking, compression, flags] = chunk.read_array::<8>()?;
        let is_true_color = matches!(planes, 24 | 32) && form.form_type != *b"PBM ";
        if !(1..=8).contains(&planes) && !is_true_color {
            return Err(chunk.make_error(format!("declares {planes} planes, not 1 to 8, 24 or 32")));
        }
        Ok(Self {
            size,
            plane_count: planes.into(),
            masking,
            compression,
            has_8_bit_colors: flags == FLAG_8_BIT_COLORS,
            transparent_index: chunk.read_u16_as_usize()?,
            pixel_aspect: (chunk.read_array().ok())
                .and_then(|[width, height]| decode_pixel_aspect(width.into(), height.into())),
        })
    }

    /// The pixel aspect, and the screen mode from the `CAMG` chunk of `form`.
    pub fn build_metadata(&self, form: &Form) -> Metadata {
        let chunk = form
            .find_chunk(*b"CAMG")
            .filter(|_| form.form_type != *b"PBM ");
        let flags = chunk
            .and_then(|mut chunk| chunk.read_u32().ok())
            .unwrap_or(0);
        let mode = ScreenMode {
            hires: flags & CAMG_HIRES != 0,
            interlace: flags & CAMG_INTERLACED != 0,
        };
        Metadata {
            pixel_aspect: self.pixel_aspect,
            screen_mode: Some(mode).filter(|&mode| mode != ScreenMode::default()),
            ..Metadata::default()
        }
    }

    pub fn decompress_body(&self, mut body: ByteReader, length: usize) -> Result<Vec<u8>> {
        match self.compression {
            0 => Ok(body.take(length)?.to_vec()),
            COMPRESSION_BYTE_RUN => {
                unpack_runs(&mut body.remaining, length).ok_or_else(|| body.make_truncation_error())
            }
            other => Err(body.make_error(format!("uses the unknown compression method {other}"))),
        }
    }
}

/// Returns the targets that the picture may have been made for, the likeliest first.
pub(super) fn get_candidate_targets(form: &Form, header: &Header) -> &'static [&'static Target] {
    match &form.form_type {
        b"PBM " => &[Target::VGA],
        _ if header.compression == COMPRESSION_VERTICAL => &[
            Target::ST,
            Target::STE,
            Target::AMIGA_OCS,
            Target::AMIGA_AGA,
        ],
        // No Amiga screen has the pixels of 320x200 on a 4:3 monitor.
        _ if header.pixel_aspect == decode_pixel_aspect(5, 6) => &[
            Target::ST,
            Target::STE,
            Target::VGA,
            Target::AMIGA_OCS,
            Target::AMIGA_AGA,
        ],
        _ => &[Target::AMIGA_OCS, Target::AMIGA_AGA],
    }
}

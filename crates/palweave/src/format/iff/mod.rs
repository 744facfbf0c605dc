//! The Amiga's IFF pictures and animations.

mod anim;
mod chunks;
mod display;
mod half_brite;
mod header;
mod line_palettes;
mod planes;
mod ranges;
mod read;
mod write;

pub(super) use write::{write_ilbm, write_pbm, write_true_color};

use super::Reading;
use crate::{Document, Result};

/// Whether `bytes` start with a `FORM` of type `form_type`.
pub(super) fn is_form_type(bytes: &[u8], form_type: [u8; 4]) -> bool {
    bytes.starts_with(b"FORM") && bytes.get(8..12) == Some(&form_type)
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let form = chunks::Form::read_top_level(bytes)?;
    match &form.form_type {
        b"ANIM" => anim::read_animation(&form, reading),
        _ => read::read_picture(&form, reading),
    }
}

//! Finding a format by content, name or extension.

use crate::format::{Format, Reading};
use crate::{Document, Error, Result, export, format};

/// Every format that is read or written.
pub fn formats() -> impl Iterator<Item = &'static Format> {
    format::TABLE.iter().chain(export::list_formats())
}

/// The format called `name`.
pub fn format_named(name: &str) -> Option<&'static Format> {
    formats().find(|format| format.name.eq_ignore_ascii_case(name))
}

/// The format that a file with this extension is written in.
pub fn format_for_extension(extension: &str) -> Option<&'static Format> {
    formats()
        .filter(|format| format.can_write())
        .find(|format| {
            format
                .extensions
                .iter()
                .any(|known| known.eq_ignore_ascii_case(extension))
        })
}

/// Reads a file of any known format, which is recognised by its content.
pub fn read(bytes: &[u8], reading: &mut Reading) -> Result<(Document, &'static Format)> {
    let found = formats().find_map(|format| Some((format.read(bytes, reading)?, format)));
    let (document, format) = found.ok_or(Error::UnknownFormat)?;
    Ok((document?, format))
}

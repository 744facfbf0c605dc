//! Programs for real machines, data for users' own code, and files for engines and the web.

mod fade_paths;
pub mod machine;
pub mod web;

use crate::format::Format;

/// The export formats, which follow those of [`format`](crate::format) in the catalog.
pub(crate) fn list_formats() -> impl Iterator<Item = &'static Format> {
    web::FORMATS.iter().chain(machine::FORMATS)
}

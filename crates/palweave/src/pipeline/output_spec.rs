//! The path and format of an output.

use crate::error::{PipelineError, ensure};
use crate::export::machine;
use crate::format::Format;
use crate::{Error, Result, catalog};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// One requested output. It parses from `PATH`, `FORMAT:PATH` or `TABLE+TABLE:PATH`.
#[derive(Clone, Debug)]
pub struct OutputSpec {
    /// The format.
    pub format: &'static Format,
    /// The path of the main file. Sidecar files are named after it.
    pub path: PathBuf,
    /// The tables of a data file; empty for all that the scene needs.
    pub tables: Vec<String>,
}

impl OutputSpec {
    /// An output in `format`, whatever the extension of `path`.
    pub fn new(format: &'static Format, path: impl Into<PathBuf>) -> Self {
        Self {
            format,
            path: path.into(),
            tables: Vec::new(),
        }
    }

    /// Whether the path has no extension, so that for a pack it names a directory.
    pub fn is_directory(&self) -> bool {
        self.path.extension().is_none()
    }

    /// The file name without its extension.
    pub(super) fn stem(&self) -> String {
        self.path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    /// Parses the halves of `planes+mask:logo.h`.
    fn from_tables(table_names: &str, path: &str) -> Result<Self> {
        // Binary tables get all sorts of extensions, such as .bpl, .raw or .pal.
        let is_binary = [".raw", ".pal"]
            .iter()
            .any(|extension| path.ends_with(extension));
        let output = path.parse::<Self>().ok().filter(|_| !is_binary);
        let output = output.map_or_else(|| format!("bin:{path}").parse(), Ok)?;
        ensure!(
            machine::DATA_FORMATS.contains(&output.format.name),
            PipelineError::TablesInPictureFormat {
                format: output.format.name
            }
        );
        let tables = table_names.split('+').map(String::from).collect();
        Ok(Self { tables, ..output })
    }
}

impl FromStr for OutputSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((prefix, path)) = text.split_once(':') {
            if machine::list_table_names().any(|table| prefix.split('+').any(|name| name == table))
            {
                return Self::from_tables(prefix, path);
            } else if let Some(format) = catalog::format_named(prefix) {
                return Ok(Self::new(format, path));
            }
        }
        let extension = Path::new(text)
            .extension()
            .unwrap_or_default()
            .to_string_lossy();
        let format = catalog::format_for_extension(&extension).ok_or_else(|| {
            let writable = catalog::formats().filter(|format| format.can_write());
            let mut known: Vec<_> = writable.map(|format| format.extensions[0]).collect();
            known.sort_unstable();
            known.dedup();
            PipelineError::UnknownExtension {
                extension: extension.into(),
                known,
            }
        })?;
        Ok(Self::new(format, text))
    }
}

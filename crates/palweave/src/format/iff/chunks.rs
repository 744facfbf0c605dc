//! The chunks of an IFF file.

use crate::format::bytes::ByteReader;
use crate::{Error, Result, limits};

/// The maximum number of chunks in a form, which bounds the memory of the chunk list.
const MAX_CHUNKS: usize = 4 * limits::MAX_FRAMES;

/// A `FORM` and the chunks in it.
#[derive(Debug)]
pub(super) struct Form<'a> {
    pub form_type: [u8; 4],
    pub chunks: Vec<([u8; 4], ByteReader<'a>)>,
}

impl<'a> Form<'a> {
    /// Reads the top-level form of a file.
    pub fn read_top_level(bytes: &'a [u8]) -> Result<Self> {
        let mut file = ByteReader::big_endian("IFF", bytes).at_offset(4)?;
        let (length, remaining_length) = (file.read_u32_as_usize()?, file.remaining.len());
        // The chunks are read before the length check, so that an error names the truncated chunk.
        let form = Self::read(
            file.clone()
                .take_section("FORM", length.min(remaining_length))?,
        )?;
        // Some programs count the header, or a last pad byte that they do not write.
        file.take_section("FORM", length.saturating_sub(8))?;
        Ok(form)
    }

    /// Reads the contents of a `FORM` chunk.
    pub fn read(mut data: ByteReader<'a>) -> Result<Self> {
        let (form_type, mut chunks) = (data.read_array()?, Vec::new());
        while data.remaining.len() >= 8 {
            let (id, length): ([u8; 4], _) = (data.read_array()?, data.read_u32_as_usize()?);
            if !id.iter().all(|byte| (b' '..=b'~').contains(byte)) {
                // An invalid ID is padding from a file transfer. A missing required chunk is
                // reported later.
                break;
            }
            let is_pad_missing = length == data.remaining.len() + 1;
            let label = String::from_utf8_lossy(&id).into_owned();
            chunks.push((
                id,
                data.take_section(label, length - usize::from(is_pad_missing))?,
            ));
            limits::check_limit("chunks", chunks.len(), MAX_CHUNKS)?;
            data.remaining = data.remaining.get(length % 2..).unwrap_or_default();
        }
        Ok(Self { form_type, chunks })
    }

    pub fn find_chunks(&self, id: [u8; 4]) -> impl Iterator<Item = ByteReader<'a>> {
        self.chunks
            .iter()
            .filter(move |c| c.0 == id)
            .map(|c| c.1.clone())
    }

    pub fn find_chunk(&self, id: [u8; 4]) -> Option<ByteReader<'a>> {
        self.find_chunks(id).next()
    }

    pub fn require_chunk(&self, id: [u8; 4]) -> Result<ByteReader<'a>> {
        let make_error = || Error::damaged("IFF", format!("{} is missing", id.escape_ascii()));
        self.find_chunk(id).ok_or_else(make_error)
    }
}

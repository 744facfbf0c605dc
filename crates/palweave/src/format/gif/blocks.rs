//! The blocks of a GIF file. Like browsers, the parser tolerates what leaves the frames intact.

use crate::format::canvas::Disposal;
use crate::{Error, Result, limits};

const IMAGE_SEPARATOR: u8 = b',';
const EXTENSION_INTRODUCER: u8 = b'!';
const TRAILER: u8 = b';';
const LABEL_PLAIN_TEXT: u8 = 0x01;
const LABEL_CONTROL: u8 = 0xf9;
const LABEL_COMMENT: u8 = 0xfe;
const LABEL_APPLICATION: u8 = 0xff;
/// The offset of the pixel aspect byte in the file.
pub(super) const ASPECT_OFFSET: usize = 12;

/// Data in sub-blocks, each of which starts with its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SubBlocks<'a>(&'a [u8]);

impl<'a> SubBlocks<'a> {
    /// Consumes sub-blocks up to their terminator, or else up to the end of the file.
    fn take(rest: &mut &'a [u8]) -> Self {
        let start = *rest;
        let mut blocks = Self(start);
        blocks.by_ref().for_each(drop);
        *rest = blocks.0.get(1..).unwrap_or_default();
        Self(&start[..start.len() - blocks.0.len()])
    }
}

#[expect(
    clippy::copy_iterator,
    reason = "a copy is a second reader of the same blocks"
)]
impl<'a> Iterator for SubBlocks<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (&length, rest) = self.0.split_first().filter(|(length, _)| **length > 0)?;
        let (data, rest) = rest.split_at(rest.len().min(length.into()));
        self.0 = rest;
        Some(data)
    }
}

/// The graphic control extension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Control {
    pub disposal: Disposal,
    /// Hundredths of a second.
    pub delay: u16,
    pub transparent_index: Option<u8>,
}

impl Control {
    /// Parses the extension's data, in which missing bytes are zero.
    fn parse(data: &[u8]) -> Self {
        let [flags, delay_low, delay_high, index] =
            std::array::from_fn(|i| data.get(i).copied().unwrap_or(0));
        Self {
            disposal: match flags >> 2 & 7 {
                2 => Disposal::Clear,
                // Some encoders set the third bit, instead of the value 3.
                3 | 4 => Disposal::Restore,
                _ => Disposal::Keep,
            },
            delay: u16::from_le_bytes([delay_low, delay_high]),
            transparent_index: (flags & 1 != 0).then_some(index),
        }
    }
}

/// One frame, with its pixels still compressed.
#[derive(Debug, PartialEq)]
pub(super) struct Image<'a> {
    pub control: Control,
    pub left: usize,
    pub top: usize,
    pub width: usize,
    pub height: usize,
    pub is_interlaced: bool,
    /// The local colour table; empty if there is none.
    pub color_table: &'a [u8],
    pub min_code_size: u8,
    pub data: SubBlocks<'a>,
    /// Whether the file ends with or inside the data.
    pub is_at_end: bool,
}

/// A parsed file.
#[derive(Debug, Default)]
pub(super) struct File<'a> {
    pub width: usize,
    pub height: usize,
    pub aspect_code: u8,
    /// The global colour table; empty if there is none.
    pub color_table: &'a [u8],
    pub images: Vec<Image<'a>>,
    /// The number of plays after the first, where 0 is without end; `None` for one play.
    pub repeat_count: Option<u16>,
    pub range_records: Vec<u8>,
    pub icc_profile: Option<Vec<u8>>,
}

pub(super) fn make_frame_error(frame_index: usize, cause: impl std::fmt::Display) -> Error {
    Error::damaged("GIF", format!("frame {}: {cause}", frame_index + 1))
}

pub(super) fn make_truncation_error(frame_index: usize) -> Error {
    make_frame_error(frame_index, "the file is truncated")
}

fn take_color_table<'a>(rest: &mut &'a [u8], flags: u8) -> Option<&'a [u8]> {
    rest.split_off(..usize::from(flags >> 7) * (6 << (flags & 7)))
}

fn read_word(bytes: &[u8], offset: usize) -> usize {
    u16::from_le_bytes([bytes[offset], bytes[offset + 1]]).into()
}

impl<'a> File<'a> {
    /// Parses `bytes`, which must hold at least one frame.
    pub fn parse(mut rest: &'a [u8]) -> Result<Self> {
        let header = rest
            .split_off(..13)
            .ok_or_else(|| make_truncation_error(0))?;
        let mut file = Self {
            width: read_word(header, 6),
            height: read_word(header, 8),
            aspect_code: header[ASPECT_OFFSET],
            color_table: take_color_table(&mut rest, header[10])
                .ok_or_else(|| make_truncation_error(0))?,
            ..Self::default()
        };
        let mut control = None;
        loop {
            match rest {
                [] if control.is_some() => return Err(make_truncation_error(file.images.len())),
                [] | [TRAILER, ..] => break,
                [IMAGE_SEPARATOR, tail @ ..] => {
                    rest = tail;
                    let image = take_image(&mut rest, control.take());
                    let frame_index = file.images.len();
                    file.images
                        .push(image.ok_or_else(|| make_truncation_error(frame_index))?);
                    limits::check_limit("frames", file.images.len(), limits::MAX_FRAMES)?;
                }
                [EXTENSION_INTRODUCER, label, tail @ ..] => {
                    rest = tail;
                    let mut blocks = SubBlocks::take(&mut rest);
                    match *label {
                        LABEL_CONTROL => {
                            control = Some(Control::parse(blocks.next().unwrap_or_default()));
                        }
                        LABEL_APPLICATION => file.read_application(blocks),
                        _ => {}
                    }
                }
                _ => rest = file.skip_stray_bytes(rest),
            }
        }
        if file.images.is_empty() {
            return Err(make_truncation_error(0));
        }
        Ok(file)
    }

    /// Returns `bytes` from the next plausible block after the first byte.
    fn skip_stray_bytes(&self, bytes: &'a [u8]) -> &'a [u8] {
        let is_block = |bytes: &&[u8]| match bytes {
            [TRAILER]
            | [EXTENSION_INTRODUCER, LABEL_CONTROL, 4, ..]
            | [EXTENSION_INTRODUCER, LABEL_APPLICATION, 11, ..]
            | [EXTENSION_INTRODUCER, LABEL_PLAIN_TEXT, 12, ..]
            | [EXTENSION_INTRODUCER, LABEL_COMMENT, ..] => true,
            [IMAGE_SEPARATOR, descriptor @ ..] if descriptor.len() > 9 => {
                [(0, self.width), (2, self.height)]
                    .iter()
                    .all(|&(offset, side)| {
                        let length = read_word(descriptor, offset + 4);
                        length > 0 && read_word(descriptor, offset) + length <= side
                    })
            }
            _ => false,
        };
        let mut suffixes = (1..bytes.len()).map(|start| &bytes[start..]);
        suffixes.find(is_block).unwrap_or_default()
    }

    fn read_application(&mut self, mut blocks: SubBlocks) {
        match blocks.next().unwrap_or_default() {
            b"NETSCAPE2.0" | b"ANIMEXTS1.0" => {
                for block in blocks {
                    if let [1, low, high, ..] = *block {
                        self.repeat_count = Some(u16::from_le_bytes([low, high]));
                    }
                }
            }
            b"CRNG\0\0\0\x001.0" => self.range_records.extend(blocks.flatten()),
            b"ICCRGBG1012" => self.icc_profile = Some(blocks.flatten().copied().collect()),
            _ => {}
        }
    }
}

fn take_image<'a>(rest: &mut &'a [u8], control: Option<Control>) -> Option<Image<'a>> {
    let descriptor = rest.split_off(..9)?;
    Some(Image {
        control: control.unwrap_or(Control::parse(&[])),
        left: read_word(descriptor, 0),
        top: read_word(descriptor, 2),
        width: read_word(descriptor, 4),
        height: read_word(descriptor, 6),
        is_interlaced: descriptor[8] & 0x40 != 0,
        color_table: take_color_table(rest, descriptor[8])?,
        min_code_size: *rest.split_off_first()?,
        data: SubBlocks::take(rest),
        is_at_end: rest.is_empty(),
    })
}

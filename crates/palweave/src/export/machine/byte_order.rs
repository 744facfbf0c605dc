//! Encoding and decoding integers in a target's byte order.

use crate::target::ByteOrder;

impl ByteOrder {
    /// Appends the low `byte_count` bytes of `value` to `output`.
    pub(super) fn append_value(self, output: &mut Vec<u8>, value: u32, byte_count: usize) {
        match self {
            Self::Little => output.extend(&value.to_le_bytes()[..byte_count]),
            Self::Big => output.extend(&value.to_be_bytes()[4 - byte_count..]),
        }
    }

    /// Encodes `values` in `byte_count` bytes each.
    pub(super) fn encode_values(
        self,
        values: impl IntoIterator<Item = u32>,
        byte_count: usize,
    ) -> Vec<u8> {
        let mut output = Vec::new();
        for value in values {
            self.append_value(&mut output, value, byte_count);
        }
        output
    }

    /// Decodes one value of up to four `bytes`.
    pub(super) fn decode_value(self, bytes: &[u8]) -> u32 {
        let shift_in = |value: u32, &byte: &u8| value << 8 | byte as u32;
        match self {
            Self::Little => bytes.iter().rev().fold(0, shift_in),
            Self::Big => bytes.iter().fold(0, shift_in),
        }
    }
}

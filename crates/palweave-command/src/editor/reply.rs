//! The server's response to a call.

use crate::message::describe_error;
use serde::Serialize;

/// A header, which is one line of JSON, followed by raw bytes.
pub struct Reply(Vec<u8>);

impl Reply {
    /// `body` is the concatenation of its slices.
    pub(super) fn new(header: &impl Serialize, body: &[&[u8]]) -> Self {
        let mut bytes = serde_json::to_vec(header).expect("headers have only string keys");
        bytes.push(b'\n');
        bytes.reserve(body.iter().map(|slice| slice.len()).sum());
        for slice in body {
            bytes.extend_from_slice(slice);
        }
        Self(bytes)
    }

    /// The reply to a call that failed with `error`.
    pub fn from_error(error: &anyhow::Error) -> Self {
        #[derive(Serialize)]
        struct ErrorHeader {
            error: String,
        }
        let error = describe_error(error);
        Self::new(&ErrorHeader { error }, &[])
    }

    /// The encoded message.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

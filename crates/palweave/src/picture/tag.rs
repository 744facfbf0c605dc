//! Named runs of frames.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

/// Bytes that are passed on without being interpreted. JSON stores them as base64.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct OpaqueBytes(pub Vec<u8>);

impl OpaqueBytes {
    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<OpaqueBytes> for String {
    fn from(bytes: OpaqueBytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for OpaqueBytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

/// The order in which a tag's frames play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TagDirection {
    /// From the first frame to the last.
    #[default]
    Forward,
    /// From the last frame to the first.
    Reverse,
    /// Forward, then back.
    PingPong,
    /// In reverse, then forward.
    PingPongReverse,
}

impl TagDirection {
    /// Every direction, in the order of Aseprite's numbers.
    pub(crate) const ALL: [Self; 4] = [
        Self::Forward,
        Self::Reverse,
        Self::PingPong,
        Self::PingPongReverse,
    ];

    fn to_opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

/// A named run of frames, such as a walk cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tag {
    /// The name.
    pub name: String,
    /// The index of the first frame.
    pub from: usize,
    /// The index of the last frame.
    pub to: usize,
    /// The playback order.
    pub direction: TagDirection,
    /// How many times it plays; 0 if unspecified.
    pub repeat_count: u16,
    /// The colour of its label.
    pub color: [u8; 3],
    /// The body of Aseprite's user data chunk.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub user_data: OpaqueBytes,
}

impl Tag {
    /// The indices of its frames in playback order, for one repetition.
    pub fn list_frames(&self) -> Vec<usize> {
        use TagDirection::{PingPong, PingPongReverse, Reverse};
        let mut frames: Vec<_> = (self.from..=self.to).collect();
        if matches!(self.direction, Reverse | PingPongReverse) {
            frames.reverse();
        }
        if matches!(self.direction, PingPong | PingPongReverse) && frames.len() > 2 {
            frames.extend(frames.clone()[1..frames.len() - 1].iter().rev());
        }
        frames
    }

    /// The tag in an animation whose frame `i` shows the frame `source_indices[i]`. It covers the
    /// first pass over its frames; `None` if none of them is left.
    pub(crate) fn remap_frames(&self, source_indices: &[usize]) -> Option<Self> {
        let is_tagged = |index: &usize| (self.from..=self.to).contains(index);
        let from = source_indices.iter().position(is_tagged)?;
        let (mut to, mut order) = (from, std::cmp::Ordering::Equal);
        while let Some(next) = source_indices.get(to + 1).filter(|next| is_tagged(next)) {
            let step = next.cmp(&source_indices[to]);
            order = order.then(step);
            if step.is_ne() && step != order {
                break;
            }
            to += 1;
        }
        let direction = if order.is_lt() {
            self.direction.to_opposite()
        } else {
            self.direction
        };
        Some(Self {
            from,
            to,
            direction,
            ..self.clone()
        })
    }
}

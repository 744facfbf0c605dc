//! Recognising a scene that only stands for its layers.
//!
//! A scene made from true-colour layers has indices that nobody chose, and may have fewer colours.
//! While it is not edited, the layers are the better copy of the picture.

use crate::picture::Metadata;
use crate::scene::SceneData;
use crate::{Document, Scene};

impl SceneData {
    /// A checksum of the indices, the colours and the order of the palettes, but not of the timing.
    pub(crate) fn compute_fingerprint(&self) -> u32 {
        let mut checksum = flate2::Crc::new();
        for bitmap in self.blit_sequence.cels.iter().chain([&self.bitmap]) {
            checksum.update(bitmap.pixels());
        }
        for key in &self.timeline.keys {
            checksum.update(bytemuck::cast_slice(&self.palettes[key.palette]));
        }
        checksum.sum()
    }

    /// Whether the scene is still the one that was made from its layers.
    pub(crate) fn stands_for_layers(&self) -> bool {
        let fingerprint = self.metadata.scene_fingerprint;
        self.cycle_ranges.is_empty()
            && fingerprint.is_some_and(|sum| sum == self.compute_fingerprint())
    }
}

impl Document {
    /// The document with `metadata` in place of its own.
    pub(crate) fn with_source_metadata(self, metadata: Metadata) -> Self {
        match self {
            Self::Scene(scene) => Scene::new_unchecked(SceneData {
                metadata,
                ..scene.into_data()
            })
            .into(),
            Self::Frames(frames) => frames.with_metadata(metadata).into(),
            Self::Palette(_) => self,
        }
    }
}

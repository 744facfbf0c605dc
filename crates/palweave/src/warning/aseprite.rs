//! Warnings of the Aseprite writer.

/// A change to the source's layers or tags that the result made necessary.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum AsepriteWarning {
    #[error("the result does not correspond to the input's layers, so it has one layer")]
    LayersFlattened,
    #[error("changed pixels of tilemaps and of blended layers are on a new layer, {name:?}")]
    LayerAdded { name: &'static str },
    #[error("tiles cannot hold the result, so the tilemap {name:?} is now an ordinary layer")]
    TilemapRasterized { name: String },
    #[error(
        "{color_count} colours of hidden or blended pixels have no entry, and took the nearest"
    )]
    HiddenColorsApproximated { color_count: usize },
    #[error("the result has no frame of the tag {name:?}, so the tag is left out")]
    TagDropped { name: String },
}

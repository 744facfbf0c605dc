//! The size limits of palette textures.

/// The texture width and height that all current GPUs support.
pub(super) const MAX_TEXTURE_SIDE: usize = 4096;
/// The number of rows of 256 texels that fit in a texture.
pub(super) const MAX_ROW_COUNT: usize = MAX_TEXTURE_SIDE / 256 * MAX_TEXTURE_SIDE;

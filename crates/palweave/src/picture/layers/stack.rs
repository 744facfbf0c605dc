//! The data model of layers, cels, tilesets and slices.

use super::blend::LayerBlendMode;
use crate::picture::grid::Grid;
use crate::picture::tag::OpaqueBytes;
use crate::{Rgba, Size};
use serde::{Deserialize, Serialize};

/// The maximum number of pixels that resizing or repainting may create in the layers of one stack.
pub(crate) const MAX_LAYER_PIXELS: usize = 1 << 26;
/// The bits of a tilemap value that hold the tile's index.
pub(crate) const TILE_INDEX_MASK: u32 = 0x1fff_ffff;
/// The bits of a tilemap value for a horizontal, a vertical and a diagonal flip.
pub(crate) const TILE_FLIP_MASKS: [u32; 3] = [1 << 31, 1 << 30, 1 << 29];

/// Pixel values in a stack's [`ColorMode`], or the values of a tilemap.
pub type LayerImage = Grid<u32>;

/// What a pixel value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColorMode {
    /// A palette index.
    Indexed,
    /// Grey in the low byte, then alpha.
    Grayscale,
    /// Red in the low byte, then green, blue and alpha.
    Rgba,
}

/// What a layer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LayerKind {
    /// Cels of pixels.
    #[default]
    Image,
    /// Other layers.
    Group,
    /// Cels of tiles from the tileset with this index.
    Tilemap(usize),
    /// Cels of pixels, which were tiles before an edit that tiles cannot express.
    RasterizedTilemap,
}

/// One layer or group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Layer {
    /// The name.
    pub name: String,
    /// What it holds.
    pub kind: LayerKind,
    /// The index of the group that contains it, which is lower than its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
    /// Aseprite's layer flags.
    pub flags: u16,
    /// How it combines with the layers below.
    pub blend_mode: LayerBlendMode,
    /// The opacity, from 0 to 255.
    pub opacity: u8,
    /// The 16 bytes that identify it, if the file has them.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub uuid: OpaqueBytes,
    /// The body of Aseprite's user data chunk.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub user_data: OpaqueBytes,
}

impl Default for Layer {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: LayerKind::Image,
            parent: None,
            flags: Self::FLAG_VISIBLE | Self::FLAG_EDITABLE,
            blend_mode: LayerBlendMode::Normal,
            opacity: 255,
            uuid: OpaqueBytes::default(),
            user_data: OpaqueBytes::default(),
        }
    }
}

impl Layer {
    pub(crate) const FLAG_VISIBLE: u16 = 1;
    pub(crate) const FLAG_EDITABLE: u16 = 2;
    pub(crate) const FLAG_BACKGROUND: u16 = 8;
    pub(crate) const FLAG_REFERENCE: u16 = 64;

    /// Whether it is switched on and is not a reference layer. Its group may still be hidden.
    pub fn is_visible(&self) -> bool {
        self.flags & (Self::FLAG_VISIBLE | Self::FLAG_REFERENCE) == Self::FLAG_VISIBLE
    }

    /// Whether it is the background, on which the transparent index is opaque.
    pub fn is_background(&self) -> bool {
        self.flags & Self::FLAG_BACKGROUND != 0
    }
}

/// The image of one layer in one frame. Cels that share an image are linked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LayerCel {
    /// The index of the layer.
    pub layer: usize,
    /// The index of the image.
    pub image: usize,
    /// The canvas position of the top left corner.
    pub position: [i16; 2],
    /// The opacity, from 0 to 255.
    pub opacity: u8,
    /// The offset added to the layer index when cels are sorted for drawing.
    pub z_index: i16,
    /// The body of Aseprite's chunk of precise bounds.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub precise_bounds: OpaqueBytes,
    /// The body of Aseprite's user data chunk.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub user_data: OpaqueBytes,
}

/// The cels of one frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LayerFrame {
    /// The index of the frame's palette.
    pub palette: usize,
    /// At most one cel for each layer.
    pub cels: Vec<LayerCel>,
}

/// The tiles that tilemap layers refer to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tileset {
    /// The name.
    pub name: String,
    /// Aseprite's tileset flags.
    pub flags: u32,
    /// The number that Aseprite displays for the first tile that is not empty.
    pub base_index: i16,
    /// The width and height of every tile.
    pub tile_size: [u16; 2],
    /// The image index of each tile.
    pub tiles: Vec<usize>,
    /// The user data of the tileset, then of each tile.
    pub user_data: Vec<OpaqueBytes>,
}

/// A named rectangle, such as a hit box.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Slice {
    /// The name.
    pub name: String,
    /// Its geometry, in order of frames.
    pub keys: Vec<SliceKey>,
    /// The body of Aseprite's user data chunk.
    #[serde(skip_serializing_if = "OpaqueBytes::is_empty")]
    pub user_data: OpaqueBytes,
}

/// A slice's geometry from one frame on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SliceKey {
    /// The index of the first frame.
    pub frame: usize,
    /// The left, top, width and height.
    pub bounds: [i32; 4],
    /// The centre of a nine-patch slice, relative to `bounds`.
    pub center: Option<[i32; 4]>,
    /// The pivot, relative to `bounds`.
    pub pivot: Option<[i32; 2]>,
}

/// The layers of a source file, as the artist left them. Edits to a scene's entries and pixels do
/// not update them; a writer reconciles them with the scene's frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayerStack {
    /// The width and height of the canvas.
    pub(crate) canvas_size: [u16; 2],
    pub(crate) color_mode: ColorMode,
    /// The index that is transparent on all layers but the background.
    pub(crate) transparent_index: u32,
    /// Whether a group is composited alone, and then blended with its own mode and opacity.
    pub(crate) composites_groups: bool,
    /// From the bottom up, each group before its children.
    pub(crate) layers: Vec<Layer>,
    pub(crate) frames: Vec<LayerFrame>,
    pub(crate) palettes: Vec<Vec<Rgba>>,
    #[serde(skip)]
    pub(crate) images: Vec<LayerImage>,
    pub(crate) tilesets: Vec<Tileset>,
    pub(crate) slices: Vec<Slice>,
    /// The left, top, width and height of a cell of the editor's grid.
    pub(crate) grid: [i16; 4],
    /// The bodies of Aseprite's chunks for the whole sprite.
    pub(crate) user_data: OpaqueBytes,
    pub(crate) color_profile: OpaqueBytes,
    pub(crate) external_files: OpaqueBytes,
}

impl LayerStack {
    /// A stack with no layer, frame or palette.
    pub(crate) fn new(size: Size, color_mode: ColorMode) -> Self {
        Self {
            canvas_size: [size.width() as u16, size.height() as u16],
            color_mode,
            transparent_index: 0,
            composites_groups: false,
            layers: Vec::new(),
            frames: Vec::new(),
            palettes: Vec::new(),
            images: Vec::new(),
            tilesets: Vec::new(),
            slices: Vec::new(),
            grid: [0, 0, 16, 16],
            user_data: OpaqueBytes::default(),
            color_profile: OpaqueBytes::default(),
            external_files: OpaqueBytes::default(),
        }
    }

    /// The size of the canvas.
    pub fn size(&self) -> Size {
        Size::new_unchecked(self.canvas_size[0].into(), self.canvas_size[1].into())
    }

    /// What its pixel values mean.
    pub fn color_mode(&self) -> ColorMode {
        self.color_mode
    }

    /// The layers from the bottom up, each group before its children.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The cels of each frame.
    pub fn frames(&self) -> &[LayerFrame] {
        &self.frames
    }

    /// The indices of the layer at `layer_index` and of the groups around it, innermost first.
    pub(crate) fn list_ancestry(&self, layer_index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(layer_index), |&index| self.layers[index].parent)
    }

    /// Whether the layer at `layer_index` and all groups around it are visible.
    pub(crate) fn is_layer_shown(&self, layer_index: usize) -> bool {
        (self.list_ancestry(layer_index)).all(|index| self.layers[index].is_visible())
    }

    /// Whether a background layer shows, so that nothing is transparent.
    pub(crate) fn has_visible_background(&self) -> bool {
        self.layers
            .iter()
            .any(|layer| layer.is_background() && layer.is_visible())
    }

    /// The index of the topmost layer or group called `name`, or with the path `group/name`. An
    /// exact match comes before one that ignores case.
    pub fn find_layer(&self, name: &str) -> Option<usize> {
        let find = |is_match: &dyn Fn(&str) -> bool| {
            (0..self.layers.len()).rev().find(|&index| {
                let ancestry = self.list_ancestry(index);
                let mut path: Vec<_> = ancestry.map(|index| &*self.layers[index].name).collect();
                path.reverse();
                is_match(&self.layers[index].name) || is_match(&path.join("/"))
            })
        };
        find(&|candidate| candidate == name)
            .or_else(|| find(&|candidate| candidate.to_lowercase() == name.to_lowercase()))
    }

    /// Makes frame `i` the former frame `source_indices[i]`.
    pub(crate) fn select_frames(&mut self, source_indices: &[usize]) {
        let frames = source_indices.iter().map(|&index| &self.frames[index]);
        self.frames = frames.cloned().collect();
        for slice in &mut self.slices {
            let mut keys = Vec::<SliceKey>::new();
            for (frame, &source_index) in source_indices.iter().enumerate() {
                let key = slice.keys.iter().rfind(|key| key.frame <= source_index);
                let last = keys.last().map(|&last| SliceKey { frame, ..last });
                let key = key.map(|&key| SliceKey { frame, ..key });
                keys.extend(key.filter(|_| key != last));
            }
            slice.keys = keys;
        }
        self.slices.retain(|slice| !slice.keys.is_empty());
    }

    /// Appends the frames of `other`. Returns false, and changes nothing, if its layers differ.
    pub(crate) fn try_append_frames(&mut self, other: &Self) -> bool {
        let describe = |stack: &Self| {
            let layers = stack.layers.iter().map(|layer| Layer {
                uuid: OpaqueBytes::default(),
                ..layer.clone()
            });
            let format = (stack.canvas_size, stack.color_mode, stack.transparent_index);
            (format, layers.collect::<Vec<_>>())
        };
        if describe(self) != describe(other) || !other.tilesets.is_empty() {
            return false;
        }
        for mut frame in other.frames.iter().cloned() {
            frame.palette += self.palettes.len();
            for cel in &mut frame.cels {
                cel.image += self.images.len();
            }
            self.frames.push(frame);
        }
        self.palettes.extend_from_slice(&other.palettes);
        self.images.extend_from_slice(&other.images);
        true
    }

    /// Describes the first index or size that is out of range, in a stack from a file.
    pub(crate) fn find_inconsistency(&self) -> Option<String> {
        const MAX_NESTING_DEPTH: usize = 255;
        let [width, height] = self.canvas_size.map(usize::from);
        if let Err(error) = Size::new(width, height) {
            return Some(error.to_string());
        } else if self.transparent_index > 255 || self.layers.len() >= 0xffff {
            return Some("the transparent index or the layer count is out of range".into());
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let is_open_group = |parent: usize| {
                parent < index
                    && self.layers[parent].kind == LayerKind::Group
                    && self.list_ancestry(index - 1).any(|other| other == parent)
                    && self.list_ancestry(parent).count() < MAX_NESTING_DEPTH
            };
            if !layer.parent.is_none_or(is_open_group) {
                return Some(format!("layer {index} does not follow its group"));
            } else if matches!(layer.kind, LayerKind::Tilemap(i) if i >= self.tilesets.len()) {
                return Some(format!(
                    "layer {index} uses a tileset that is not in the file"
                ));
            }
        }
        let is_valid_tileset = |tileset: &Tileset| {
            let tile_size = tileset.tile_size.map(usize::from);
            !tile_size.contains(&0)
                && tileset.tiles.iter().all(|&index| {
                    let tile = self.images.get(index);
                    tile.is_some_and(|tile| [tile.width(), tile.height()] == tile_size)
                })
        };
        if let Some(index) = self.tilesets.iter().position(|set| !is_valid_tileset(set)) {
            return Some(format!("tileset {index} has a tile of the wrong size"));
        }
        let is_valid_frame = |frame: &LayerFrame| {
            let is_valid_cel =
                |cel: &LayerCel| cel.layer < self.layers.len() && cel.image < self.images.len();
            frame.palette < self.palettes.len() && frame.cels.iter().all(is_valid_cel)
        };
        let index = self
            .frames
            .iter()
            .position(|frame| !is_valid_frame(frame))?;
        Some(format!(
            "frame {} uses a layer, image or palette that does not exist",
            index + 1
        ))
    }
}

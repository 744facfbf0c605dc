//! The writers for game engines: textures, and the shaders that look them up.

use super::lookup::Lookup;
use super::template::fill_template;
use super::{godot, palette_rows};
use crate::error::{ExportError, FormatError, ensure};
use crate::format::{EncodedOutput, WriteOptions, encode_picture};
use crate::scene::Mode;
use crate::{Result, Scene};

/// The shader of `template`, with both textures as sidecar files.
fn encode_shader(scene: &Scene, options: &WriteOptions, template: &str) -> Result<EncodedOutput> {
    ensure!(scene.mode == Mode::Indexed, ExportError::HamInShader);
    let lookup = Lookup::new(scene, options)?;
    let variant_count = scene.list_variants().len().to_string();
    let values = [("lookup", lookup.source), ("variant_count", variant_count)];
    Ok(EncodedOutput {
        bytes: fill_template(template, &values).into_bytes(),
        sidecar_files: vec![
            ("-index.png".into(), encode_picture(&lookup.index_texture)?),
            (
                "-palette.png".into(),
                encode_picture(&lookup.palette_texture)?,
            ),
        ],
        warnings: lookup.warnings,
    })
}

/// If `scene` is a pack, adds a sidecar file with its assets and the names of its variants.
fn add_asset_list(scene: &Scene, mut output: EncodedOutput) -> Result<EncodedOutput> {
    if !scene.metadata.assets.is_empty() {
        let names: Vec<_> = scene
            .list_variants()
            .into_iter()
            .map(|variant| variant.name)
            .collect();
        let list = serde_json::json!({"assets": scene.metadata.assets, "variants": names});
        let bytes = serde_json::to_vec(&list)
            .map_err(|cause| FormatError::from_encoder("asset list", cause))?;
        output.sidecar_files.push(("-assets.json".into(), bytes));
    }
    Ok(output)
}

pub(super) fn write_textures(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    ensure!(scene.mode == Mode::Indexed, ExportError::HamInShader);
    add_asset_list(scene, palette_rows::encode_textures(scene, options)?)
}

pub(super) fn write_glsl(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let template = include_str!("../../../players/web/scene.frag");
    add_asset_list(scene, encode_shader(scene, options, template)?)
}

pub(super) fn write_godot(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let mut output = encode_shader(
        scene,
        options,
        include_str!("../../../players/web/scene.gdshader"),
    )?;
    let (tscn, asset_files) = if scene.metadata.assets.is_empty() {
        (godot::build_sprite_scene(scene, &options.name)?, Vec::new())
    } else {
        godot::build_pack_scenes(scene, &options.name)
    };
    let shader = std::mem::replace(&mut output.bytes, tscn.into_bytes());
    let import = include_str!("../../../players/web/texture.import");
    output.sidecar_files.extend([
        (".gdshader".into(), shader),
        ("-index.png.import".into(), import.into()),
        ("-palette.png.import".into(), import.into()),
    ]);
    output.sidecar_files.extend(asset_files);
    Ok(output)
}

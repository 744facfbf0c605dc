//! Files for the web and for game engines.
//!
//! ```
//! use palweave::{Bitmap, Rgba, Scene, Size, Target, export::web, scene::SceneData};
//!
//! let bitmap = Bitmap::filled(Size::new(8, 8)?, 0);
//! let scene = Scene::new(SceneData::still(Target::RGB24, bitmap, vec![Rgba::WHITE]))?;
//! // Serve these two, and write <palweave-scene src="scene.json"> in a page.
//! let (module, json) = (web::build_component(), web::encode_web_scene(&scene)?.bytes);
//! assert!(module.contains("palweave-scene") && json.starts_with(b"{"));
//! # Ok::<(), palweave::Error>(())
//! ```

mod atlas;
mod engine;
mod fades;
mod godot;
mod light;
mod lookup;
mod palette_rows;
mod template;
mod texture_limits;

use crate::format::Feature::{PixelAspect, PlayOnce, Scale};
use crate::format::{Capabilities, EncodedOutput, Format, WriteOptions, scene_file};
use crate::{Error, Result, Scene, Target};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use template::fill_template;

const TEXTURES: Capabilities = Capabilities::ANIMATION.with_alpha().with(&[PlayOnce]);
const PLAYER: Capabilities = TEXTURES.with(&[PixelAspect]);

pub(super) static FORMATS: &[Format] = &[
    Format::new("html", &["html", "htm"], "one page that plays the scene")
        .with_capabilities(PLAYER.with(&[Scale]))
        .with_writer(write_page),
    Format::new(
        "component",
        &["js", "mjs"],
        "the web component, with its scene beside it",
    )
    .with_capabilities(PLAYER)
    .with_writer(write_component),
    Format::new("web", &["json"], "a scene file for the web component")
        .with_capabilities(PLAYER)
        .with_writer(|scene, _| encode_web_scene(scene)),
    Format::new(
        "textures",
        &["png"],
        "an index texture and a palette-over-time texture",
    )
    .with_capabilities(TEXTURES)
    .with_writer(engine::write_textures),
    Format::new(
        "glsl",
        &["frag", "glsl"],
        "a fragment shader and its textures",
    )
    .with_capabilities(TEXTURES)
    .with_writer(engine::write_glsl),
    Format::new(
        "godot",
        &["tscn"],
        "a Godot 4 scene, its shader and textures",
    )
    .with_capabilities(PLAYER)
    .with_writer(engine::write_godot),
];

/// The properties of a target that the component needs.
#[derive(Serialize)]
struct ComponentTarget {
    aspect: f64,
    /// Empty if a channel can take any value.
    levels: &'static [u8],
}

/// The JavaScript module that defines `<palweave-scene>`. It has no imports.
#[expect(
    clippy::missing_panics_doc,
    reason = "a map of numbers always serializes"
)]
pub fn build_component() -> String {
    let targets = Target::all().iter().map(|target| {
        let levels = Some(target.levels.values()).filter(|values| values.len() < 256);
        let (aspect, levels) = (target.pixel_aspect, levels.unwrap_or_default());
        (target.name, ComponentTarget { aspect, levels })
    });
    let targets =
        serde_json::to_string(&targets.collect::<BTreeMap<_, _>>()).expect("the keys are strings");
    include_str!("../../../players/web/palweave-scene.js").replacen(
        "const TARGETS = {};",
        &format!("const TARGETS = {targets};"),
        1,
    )
}

/// Encodes the component's input: the scene file, plus the path of each hue-preserving fade.
pub fn encode_web_scene(scene: &Scene) -> Result<EncodedOutput> {
    let mut output = scene_file::write_for_playback(scene)?;
    let fades = fades::encode_fade_paths(scene);
    if !fades.is_empty() {
        let mut file: Map<String, Value> = serde_json::from_slice(&output.bytes)
            .map_err(|cause| Error::damaged("scene", cause))?;
        file.insert("fades".into(), BASE64_STANDARD.encode(fades).into());
        output.bytes = Value::Object(file).to_string().into_bytes();
    }
    Ok(output)
}

fn write_component(scene: &Scene, _: &WriteOptions) -> Result<EncodedOutput> {
    let web_scene = encode_web_scene(scene)?;
    Ok(EncodedOutput {
        bytes: build_component().into_bytes(),
        sidecar_files: vec![("-scene.json".into(), web_scene.bytes)],
        ..web_scene
    })
}

fn write_page(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let web_scene = encode_web_scene(scene)?;
    let title = (options.name.replace('&', "&amp;"))
        .replace('<', "&lt;")
        .replace('"', "&quot;");
    let zoom = match options.scale {
        1 => "fit".into(),
        scale => scale.to_string(),
    };
    let json = String::from_utf8_lossy(&web_scene.bytes).replace('<', "\\u003c");
    let page = fill_template(
        include_str!("../../../players/web/page.html"),
        &[
            ("title", title),
            ("zoom", zoom),
            ("scene", json),
            ("component", build_component()),
        ],
    );
    Ok(EncodedOutput {
        bytes: page.into_bytes(),
        ..web_scene
    })
}

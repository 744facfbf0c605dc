//! Tests of the parts of a layered file that depend on its header flags and its colour profile.

use crate::format::{Reading, WriteOptions};
use crate::limits::Budget;
use crate::picture::{
    ColorMode, Layer, LayerCel, LayerFrame, LayerImage, LayerKind, LayerStack, Metadata,
};
use crate::{Document, Frames, Rgba, Size, catalog};
use std::sync::Arc;

/// One pixel of each of `values`, on a layer of its own in a group of `group_opacity`.
fn create_stack(color_mode: ColorMode, values: &[u32], group_opacity: u8) -> LayerStack {
    let size = Size::new_unchecked(1, 1);
    let mut stack = LayerStack::new(size, color_mode);
    stack.composites_groups = true;
    stack
        .palettes
        .push(vec![Rgba::BLACK, Rgba::rgb(128, 128, 128)]);
    stack.layers.push(Layer {
        kind: LayerKind::Group,
        opacity: group_opacity,
        ..Layer::default()
    });
    let mut cels = Vec::new();
    for (image, &value) in values.iter().enumerate() {
        stack.layers.push(Layer {
            parent: Some(0),
            ..Layer::default()
        });
        stack.images.push(LayerImage::filled(size, value));
        cels.push(LayerCel {
            layer: image + 1,
            image,
            opacity: 255,
            ..LayerCel::default()
        });
    }
    stack.frames.push(LayerFrame { palette: 0, cels });
    stack
}

fn read_bytes(bytes: &[u8]) -> crate::Result<Document> {
    Ok(catalog::read(bytes, &mut Reading::new(&Budget::default()))?.0)
}

fn encode_stack(stack: &LayerStack) -> Vec<u8> {
    let mut encoder = super::encode::FileEncoder::new(stack, &[], &Metadata::default());
    let get_pixels = |cel: &LayerCel| super::encode::encode_cel_pixels(stack, cel);
    encoder
        .push_frame(&stack.palettes[0], &stack.frames[0].cels, 100, get_pixels)
        .unwrap();
    encoder.finish()
}

#[test]
fn a_group_is_blended_as_a_whole() {
    let stack = create_stack(ColorMode::Rgba, &[0xff00_00ff, 0xff00_ff00], 128);
    let picture = read_bytes(&encode_stack(&stack))
        .unwrap()
        .render(0.0)
        .unwrap();
    assert_eq!(picture.pixels(), [Rgba::new(0, 255, 0, 128)]);
}

#[test]
fn a_linear_file_shows_in_srgb_and_is_written_back_unchanged() {
    for (color_mode, value) in [
        (ColorMode::Indexed, 1),
        (ColorMode::Grayscale, 0xff80),
        (ColorMode::Rgba, 0xff80_8080),
    ] {
        let mut stack = create_stack(color_mode, &[value], 255);
        stack.color_profile.0 = [[1, 0, 1, 0, 0, 0, 1, 0], [0; 8]].concat();
        let (bytes, options) = (encode_stack(&stack), WriteOptions::default());
        let document = read_bytes(&bytes).unwrap();
        let gray = document.render(0.0).unwrap()[(0, 0)].g;
        assert!((187..=188).contains(&gray), "{color_mode:?} gives {gray}");
        let output = match &document {
            Document::Scene(scene) => super::write(scene, &options),
            other => super::write_frames(&other.clone().into_frames().unwrap(), &options),
        };
        assert_eq!(output.unwrap().bytes, bytes, "{color_mode:?}");
    }
}

#[test]
fn a_scene_file_with_inconsistent_layers_is_refused() {
    let stack = create_stack(ColorMode::Rgba, &[0xff00_00ff], 255);
    let frames = Frames::from(stack.render_frame(&stack.frames[0]));
    let metadata = Metadata {
        frame_durations: vec![0.1],
        layers: Some(Arc::new(stack)),
        ..Metadata::default()
    };
    let document =
        Document::from(frames.to_exact_scene(256).unwrap()).with_source_metadata(metadata);
    let output =
        crate::format::scene_file::write(document.as_scene().unwrap(), &WriteOptions::default());
    let text = String::from_utf8(output.unwrap().bytes).unwrap();
    assert_eq!(read_bytes(text.as_bytes()).unwrap(), document);
    for (valid, invalid) in [
        ("\"parent\":0", "\"parent\":1"),
        ("\"image\":0", "\"image\":1"),
        ("\"kind\":\"image\"", "\"kind\":{\"tilemap\":0}"),
        ("\"canvas_size\":[1,1]", "\"canvas_size\":[0,1]"),
        ("[0.1]", "[0.1,0.1]"),
        ("[0.1]", "[0.1],\"tags\":[{\"to\":1}]"),
    ] {
        let error = read_bytes(text.replace(valid, invalid).as_bytes()).unwrap_err();
        assert!(
            matches!(error, crate::Error::Damaged { .. }),
            "{invalid}: {error}"
        );
    }
}

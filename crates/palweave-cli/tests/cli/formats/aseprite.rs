//! Layers and tags through every command that writes an Aseprite file.

use super::aseprite_sample::create_sample;
use crate::support::{Sandbox, create_picture, get_repository_path};
use palweave::Rgba;
use palweave::picture::{ColorMode, LayerKind, LayerStack, Metadata, TagDirection};

/// The bits per pixel of each sample, and whether it has a blended layer.
const SAMPLES: [(i32, bool); 6] = [
    (8, false),
    (8, true),
    (16, false),
    (16, true),
    (32, false),
    (32, true),
];

fn create_sandbox((bits_per_pixel, has_blending): (i32, bool)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.aseprite", create_sample(bits_per_pixel, has_blending));
    sandbox
}

fn read_metadata(sandbox: &Sandbox, name: &str) -> Metadata {
    sandbox.read_document(name).metadata().unwrap().clone()
}

fn get_stack(metadata: &Metadata) -> &LayerStack {
    metadata.layers.as_ref().unwrap()
}

fn list_tags(metadata: &Metadata) -> Vec<(&str, usize, usize)> {
    metadata
        .tags
        .iter()
        .map(|tag| (&*tag.name, tag.from, tag.to))
        .collect()
}

/// Runs `command` into `out.aseprite`, checks its frames against a lossless output of the same
/// run, and returns its metadata and the warnings.
fn run_and_compare(sandbox: &Sandbox, command: &str) -> (Metadata, String) {
    let summary = sandbox.run_json(&format!("{command} -o out.aseprite -o out.apng"));
    let [actual, expected] =
        ["out.aseprite", "out.apng"].map(|name| sandbox.read_document(name).into_frames().unwrap());
    let mut time = 0.0;
    for frame in actual.iter() {
        let duration = frame.duration.unwrap_or(0.0);
        assert_eq!(
            &frame.picture,
            expected.picture_at(time + duration / 2.0),
            "{command} at {time} s"
        );
        time += duration;
    }
    (
        read_metadata(sandbox, "out.aseprite"),
        summary["notes"].to_string(),
    )
}

#[test]
fn conversion_keeps_everything_in_every_color_mode() {
    for sample in SAMPLES {
        let sandbox = create_sandbox(sample);
        sandbox.run_successfully("convert in.aseprite -o direct.aseprite -o scene.json");
        sandbox.run_successfully("convert scene.json -o copy.json");
        sandbox.run_successfully("convert copy.json -o indirect.aseprite");
        let expected = read_metadata(&sandbox, "in.aseprite");
        assert_eq!(list_tags(&expected), [("idle", 0, 0), ("walk", 1, 2)]);
        assert_eq!(expected.get_pixel_aspect_ratio(), Some(2.0));
        assert_eq!(
            get_stack(&expected).layers()[2].user_data.0,
            b"\x01\0\0\0\x05\0layer"
        );
        for name in ["direct.aseprite", "indirect.aseprite"] {
            assert_eq!(
                read_metadata(&sandbox, name),
                expected,
                "{name} of {sample:?}"
            );
        }
    }
}

#[test]
fn locks_and_sizes_keep_layers_and_tags() {
    for sample in SAMPLES {
        let sandbox = create_sandbox(sample);
        let source = read_metadata(&sandbox, "in.aseprite");
        for (flags, factor) in [
            ("--lock 1=#fff --lock 5=#f00", Some(1)),
            ("--size 32x32", Some(2)),
            ("--size 24x20 --fit crop", None),
            ("--size 8x8 --fit crop", None),
        ] {
            let (result, warnings) =
                run_and_compare(&sandbox, &format!("convert in.aseprite {flags}"));
            let context = format!("{sample:?} {flags}: {warnings}");
            assert_eq!(
                get_stack(&result).layers(),
                get_stack(&source).layers(),
                "{context}"
            );
            assert_eq!(result.tags, source.tags, "{context}");
            let background_images = get_stack(&result)
                .frames()
                .iter()
                .map(|frame| frame.cels[0].image);
            assert!(
                background_images
                    .eq([0, 0, 0].map(|_| get_stack(&result).frames()[0].cels[0].image)),
                "{context}"
            );
            for name in source
                .list_layer_names()
                .iter()
                .filter(|_| factor.is_some())
            {
                let expected = source
                    .render_layer(name)
                    .unwrap()
                    .enlarge(factor.unwrap())
                    .unwrap();
                assert_eq!(
                    result.render_layer(name),
                    Some(expected),
                    "{name} of {context}"
                );
            }
        }
    }
}

#[test]
fn tiles_that_cannot_scale_become_pixels_with_a_warning() {
    let sandbox = create_sandbox((32, false));
    let (result, warnings) = run_and_compare(&sandbox, "convert in.aseprite --size 13x13");
    assert_eq!(get_stack(&result).layers()[4].kind, LayerKind::Image);
    assert_eq!(get_stack(&result).layers().len(), 5);
    assert!(warnings.contains("is now an ordinary layer"), "{warnings}");
}

#[test]
fn selecting_and_retiming_frames_moves_the_tags() {
    for sample in SAMPLES {
        let sandbox = create_sandbox(sample);
        let source = read_metadata(&sandbox, "in.aseprite");
        for (flags, expected_tags, expected_durations, source_frames) in [
            (
                "--tag walk",
                &[("walk", 0, 1)][..],
                &[0.3, 0.2][..],
                &[2, 1][..],
            ),
            ("--from 0.1", &[("walk", 0, 1)], &[0.2, 0.3], &[1, 2]),
            (
                "--to 0.2",
                &[("idle", 0, 0), ("walk", 1, 1)],
                &[0.1, 0.1],
                &[0, 1],
            ),
            (
                "--hold 0.5",
                &[("idle", 0, 0), ("walk", 1, 2)],
                &[0.5; 3],
                &[0, 1, 2],
            ),
        ] {
            let (result, _) = run_and_compare(&sandbox, &format!("convert in.aseprite {flags}"));
            assert_eq!(list_tags(&result), expected_tags, "{sample:?} {flags}");
            assert_eq!(
                result.frame_durations, expected_durations,
                "{sample:?} {flags}"
            );
            assert_eq!(get_stack(&result).layers(), get_stack(&source).layers());
            let is_reversed = result.tags.last().unwrap().direction == TagDirection::Reverse;
            assert_eq!(is_reversed, flags != "--tag walk");
            for (index, &source_index) in source_frames.iter().enumerate() {
                let expected = get_stack(&source).render_layer(2, source_index);
                assert_eq!(
                    get_stack(&result).render_layer(2, index),
                    expected,
                    "{sample:?} {flags}"
                );
            }
        }
    }
}

#[test]
fn effects_keep_layers_and_tags() {
    for sample in [(8, false), (32, false), (8, true)] {
        let sandbox = create_sandbox(sample);
        let source = read_metadata(&sandbox, "in.aseprite");
        sandbox.run_successfully("convert in.aseprite -o all.json");
        sandbox.run_successfully("convert in.aseprite --tag idle -o idle.json");
        sandbox.save_picture("mask.png", &source.render_layer("water").unwrap());
        for command in [
            "fade idle.json --to black --steps 4",
            "retouch all.json --range 1-2@10",
            "smooth idle.json",
            "flow idle.json --mask mask.png --direction down",
            "weave in.aseprite",
            "cycle in.aseprite",
        ] {
            let (result, warnings) = run_and_compare(&sandbox, command);
            let (stack, context) = (
                get_stack(&result),
                format!("{sample:?} {command}: {warnings}"),
            );
            let layer_count = get_stack(&source).layers().len();
            assert_eq!(
                stack.layers()[..layer_count],
                *get_stack(&source).layers(),
                "{context}"
            );
            assert_eq!(
                stack.layers().len() > layer_count,
                warnings.contains("new layer"),
                "{context}"
            );
            // The sample has no edge to smooth, so that command leaves an RGBA sprite as it is.
            assert!(stack.color_mode() == ColorMode::Indexed || command.starts_with("smooth"));
            let water = result.render_layer("water").unwrap();
            assert_eq!(
                water.to_mask(),
                source.render_layer("water").unwrap().to_mask(),
                "{context}"
            );
            let measure_tag = |tag: &palweave::picture::Tag| {
                result.frame_durations[tag.from..=tag.to]
                    .iter()
                    .sum::<f64>()
            };
            if command.contains("idle.json") {
                assert_eq!(
                    list_tags(&result),
                    [("idle", 0, stack.frames().len() - 1)],
                    "{context}"
                );
            } else {
                let milliseconds = result
                    .tags
                    .iter()
                    .map(|tag| (measure_tag(tag) * 1000.0).round() as u32);
                assert_eq!(milliseconds.collect::<Vec<_>>(), [100, 500], "{context}");
            }
        }
    }
}

#[test]
fn layers_that_cannot_be_kept_get_a_warning() {
    let sandbox = create_sandbox((8, false));
    sandbox.save_picture("other.png", &create_picture(16, 16, |_, _| Rgba::WHITE));
    for command in [
        "convert in.aseprite --sheet 8x8",
        "weave in.aseprite other.png --fade 0",
    ] {
        let (result, warnings) = run_and_compare(&sandbox, command);
        assert_eq!(get_stack(&result).layers().len(), 1);
        assert!(
            warnings.contains("so it has one layer"),
            "{command}: {warnings}"
        );
    }
}

#[test]
fn a_page_does_not_publish_the_layers() {
    let sandbox = create_sandbox((8, false));
    sandbox.run_successfully("convert in.aseprite -o out.html -o out.json");
    let has_layer_name = |name| {
        String::from_utf8(sandbox.read(name))
            .unwrap()
            .contains("v1.0 group")
    };
    assert_eq!(["out.html", "out.json"].map(has_layer_name), [false, true]);
}

#[test]
fn a_translucent_picture_is_not_a_background() {
    let sandbox = Sandbox::new();
    // 256 colours leave no index free to be the transparent one.
    for (width, expected_mode) in [(4, ColorMode::Indexed), (256, ColorMode::Rgba)] {
        let picture = create_picture(width, 1, |x, _| Rgba::new(x as u8, 0, 0, 128));
        sandbox.save_picture("in.png", &picture);
        sandbox.run_successfully("convert in.png -o out.aseprite");
        let metadata = read_metadata(&sandbox, "out.aseprite");
        assert!(!get_stack(&metadata).layers()[0].is_background());
        assert_eq!(get_stack(&metadata).color_mode(), expected_mode);
        assert_eq!(sandbox.read_picture("out.aseprite"), picture);
    }
}

#[test]
#[ignore = "needs Node.js and the npm package ase-parser"]
fn ase_parser_reads_the_output_as_it_reads_the_input() {
    let script = get_repository_path("crates/palweave-cli/tests/cli/formats/ase-parser.mjs");
    let parse_file = |sandbox: &Sandbox, name: &str| {
        crate::web::node(sandbox, &script, &[name.into(), "parsed.json".into()]);
        serde_json::from_slice::<serde_json::Value>(&sandbox.read("parsed.json")).unwrap()
    };
    for sample in SAMPLES {
        let sandbox = create_sandbox(sample);
        sandbox.run_successfully("convert in.aseprite -o out.aseprite");
        let expected = parse_file(&sandbox, "in.aseprite");
        assert_eq!(expected["layers"][3]["name"], "water");
        assert_eq!(parse_file(&sandbox, "out.aseprite"), expected, "{sample:?}");
    }
    let sandbox = super::with_stripes();
    sandbox.run_successfully("convert in.json -o out.aseprite");
    let frames = &parse_file(&sandbox, "out.aseprite")["frames"];
    assert_eq!(frames.as_array().unwrap().len(), 15);
    assert_eq!(
        frames[14]["cels"][0]["rawCelData"],
        serde_json::json!(super::stripes().bitmap.pixels())
    );
}

use super::{create_gray, read, read_scene, read_with, render_frames};
use crate::Document;
use crate::Rgba;
use crate::format::bytes::{encode_u16s_le, encode_u32s_le};
use crate::format::flic::{encode_chunk, encode_frame};
use crate::scene::Motion;

#[test]
fn text_palettes_are_read_in_every_encoding() {
    let expected = Document::Palette(vec![Rgba::rgb(255, 128, 0), Rgba::rgb(0, 0, 17)]);
    for text in [
        "JASC-PAL\n0100\n2\n255 128 0\n0 0 17",
        "GIMP Palette\nName: a: b\nColumns: 2\n# note\n255 128   0\t12 Orange\n\n  0   0  17\n",
        "; paint.net Palette File\n;Colors: 2\nFFFF8000\nff000011 ; blue\n",
        "ff8000\n000011\n",
        "# two colours\n#FF8000, #001\n",
    ] {
        let utf16_bytes: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            text.into(),
            format!("\u{feff}{text}"),
            text.replace('\n', " \r\n"),
            text.replace('\n', "\r"),
        ];
        for bytes in texts
            .map(String::into_bytes)
            .into_iter()
            .chain([utf16_bytes])
        {
            assert_eq!(read(&bytes), expected, "{text}");
        }
    }
    let error = read_with(b"GIMP Palette\n1 2 3\n1 2 300\n", |_| {}).unwrap_err();
    assert!(
        error.to_string().contains("line 3 is \"1 2 300\""),
        "{error}"
    );
}

pub fn create_swatches() -> Vec<u8> {
    let block = |model: &[u8], values: &[f32]| {
        let values: Vec<u8> = values.iter().flat_map(|v| v.to_be_bytes()).collect();
        [
            &[0, 1, 0, 0, 0, 10 + values.len() as u8, 0, 1, 0, 0],
            model,
            &values,
            &[0, 2],
        ]
        .concat()
    };
    let blocks = [
        block(b"RGB ", &[1.0, 0.2, 0.0]),
        block(b"Gray", &[0.2]),
        block(b"LAB ", &[0.5429, 80.81, 69.89]),
    ];
    [&b"ASEF\0\x01\0\0\0\0\0\x03"[..], &blocks.concat()].concat()
}

#[test]
fn binary_palettes_are_read() {
    let palette =
        |bytes: &[u8], extension: &'static str| match read_with(bytes, |r| r.extension = extension)
        {
            Ok(Document::Palette(colors)) => colors,
            other => panic!("{other:?}"),
        };
    let red = Rgba::rgb(255, 0, 0);
    assert_eq!(
        palette(&create_swatches(), "ase"),
        [Rgba::rgb(255, 51, 0), create_gray(51), red]
    );
    assert_eq!(
        palette(&[0, 1, 0, 1, 0, 1, 0, 0, 255, 255, 255, 255, 0, 0], "aco"),
        [red]
    );
    assert_eq!(
        palette(
            b"RIFF\x14\0\0\0PAL data\x08\0\0\0\0\x03\x01\0\xff\0\0\0",
            "pal"
        ),
        [red]
    );
    assert_eq!(palette(&[63; 768], "pal")[255], Rgba::WHITE);
    assert_eq!(palette(&[63; 768], "act")[255], create_gray(63));
}

#[test]
fn every_dialect_of_canvas_cycle_is_read() {
    let jsonp =
        "CanvasCycle.processImage({filename:'a',width:1.0,height:1,colors:[[0,0,0],[9,9,9]],
        cycles:[{reverse:3,rate:560,low:0,high:1}],pixels:[1]});";
    let scene = read_scene(jsonp.as_bytes());
    assert_eq!(
        (scene.cycle_ranges[0].rate, scene.cycle_ranges[0].motion),
        (2.0, Motion::Bounce)
    );

    let living_worlds_json = "{base:{width:1,height:1,colors:[[9,9,9]],pixels:[0]},
        palettes:{night:{colors:[[0,0,0]]},day:{colors:[[200,200,200]]}},
        timeline:{'21600':'night','64800':'day'}}";
    let magrathea_json = r#"{"format":{"version":2},"data":{"width":1,"height":1,"pixels":[0],
        "paletteInfos":[{"id":4,"colors":[[200,200,200]]},{"id":7,"colors":[[0,0,0]]}],
        "modes":[{"modePaletteInfos":[{"paletteId":7,"startSeconds":21600,"endSeconds":21600},
                                      {"paletteId":4,"startSeconds":64800,"endSeconds":64800}]}]}}"#;
    for text in [living_worlds_json, magrathea_json] {
        let scene = read_scene(text.as_bytes());
        let actual = [0.0, 6.0, 9.0, 18.0, 24.0].map(|hour| scene.palette_at(hour * 3600.0)[0].r);
        assert_eq!(actual, [100, 0, 50, 200, 100]);
    }
}

#[test]
fn scene_file_accepts_integers_written_as_floats() {
    let scene = read_scene(
        br##"{"palweave": 1.0, "target": "vga", "width": 2.0, "height": 1.0, "pixels": "AAE=",
        "palettes": [["#000", "#fff"]], "cycles": [{"cells": [0.0, 1.0], "rate": 1.05}]}"##,
    );
    assert_eq!(
        scene.cycle_ranges,
        [crate::scene::CycleRange::from_bounds(0, 1, 1.05)]
    );
}

/// Encodes a 1x1 greyscale sprite of three frames with an animated layer, a hidden group and a
/// multiply layer.
pub fn create_sprite() -> Vec<u8> {
    let layer = |flags, kind, depth, blend| {
        encode_chunk(
            0x2004,
            &encode_u16s_le(&[flags, kind, depth, 0, 0, blend, 255, 0, 0]),
        )
    };
    let cel = |layer: usize, kind: usize, data: &[u8]| {
        encode_chunk(
            0x2005,
            &[
                &encode_u16s_le(&[layer, 0, 0])[..],
                &[255],
                &encode_u16s_le(&[kind]),
                &[0; 7],
                data,
            ]
            .concat(),
        )
    };
    let pixel = |layer, value| cel(layer, 0, &[1, 0, 1, 0, value, 255]);
    let tag = [
        &encode_u16s_le(&[1, 0, 0, 0, 0, 0, 2])[..],
        &[3],
        &[0; 12],
        b"\x04\0walk",
    ]
    .concat();
    let layers = [
        layer(1, 0, 0, 0),
        layer(0, 1, 0, 0),
        layer(1, 0, 1, 0),
        layer(1, 0, 0, 1),
    ];
    let first = [
        &layers[..],
        &[
            pixel(0, 100),
            pixel(2, 9),
            pixel(3, 51),
            encode_chunk(0x2018, &tag),
        ],
    ]
    .concat();
    let frames = [
        first,
        vec![cel(3, 1, &[0, 0]), pixel(0, 200)],
        vec![cel(0, 1, &[1, 0])],
    ];
    let mut bytes = [
        encode_u32s_le(&[0]),
        encode_u16s_le(&[0xa5e0, 3, 1, 1, 16, 1, 0, 100]),
    ]
    .concat();
    bytes.resize(128, 0);
    bytes.extend(frames.iter().flat_map(|chunks| encode_frame(chunks, 50)));
    bytes
}

#[test]
fn aseprite_layers_links_and_tags_are_read() {
    let render_tag =
        |tag| render_frames(read_with(&create_sprite(), |r| r.tag = tag).unwrap()).concat();
    assert_eq!(render_tag(None), [20, 40, 200].map(create_gray));
    assert_eq!(render_tag(Some("walk")), [200, 40, 20, 40].map(create_gray));
    let error = read_with(&create_sprite(), |r| r.tag = Some("run")).unwrap_err();
    assert!(
        matches!(&error, crate::Error::Format(crate::error::FormatError::UnknownTag { tag, available_tags }) if tag == "run" && available_tags == &["walk"]),
        "{error}"
    );
}

#[test]
fn cga_pcx_uses_the_hardware_palette() {
    let picture = |second: [u8; 3], kind: u8| {
        let mut bytes = [
            &[10, 5, 0, 2][..],
            &encode_u16s_le(&[0, 0, 319, 0, 0, 0]),
            &[16, 0, 0],
            &second,
        ]
        .concat();
        bytes.resize(65, 0);
        bytes.extend([1, 80, 0, kind]);
        bytes.resize(208, 0);
        read_scene(&bytes).palettes[0]
            .iter()
            .map(Rgba::to_string)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        picture([0x40, 0, 0], 0),
        ["#0000aa", "#00aaaa", "#aa00aa", "#aaaaaa"]
    );
    assert_eq!(
        picture([0, 255, 0], 1),
        ["#0000aa", "#55ff55", "#ff5555", "#ffff55"]
    );
}

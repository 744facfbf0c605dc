//! GIFs as browsers play them: irregular files, many colours, play counts and long animations.

use super::gif_builder::{
    DISPOSE_CLEAR, DISPOSE_KEEP, DISPOSE_RESTORE, encode_frame, encode_header,
    encode_loop_extension,
};
use crate::support::{Sandbox, create_picture};
use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use palweave::{Bitmap, Rgba, Size};

fn create_bitmap(width: usize, height: usize, pixel: impl FnMut(usize, usize) -> u8) -> Bitmap {
    Bitmap::from_fn(Size::new(width, height).unwrap(), pixel)
}

/// The frames that the `image` crate shows, with all transparent pixels equal.
fn decode_independently(bytes: &[u8]) -> Vec<Vec<[u8; 4]>> {
    let frames = GifDecoder::new(std::io::Cursor::new(bytes))
        .unwrap()
        .into_frames();
    let normalize = |pixel: &image::Rgba<u8>| if pixel[3] == 0 { [0; 4] } else { pixel.0 };
    frames
        .map(|frame| frame.unwrap().buffer().pixels().map(normalize).collect())
        .collect()
}

/// A 4x4 frame of one grey.
fn encode_gray_frame(value: u8) -> Vec<u8> {
    let bitmap = create_bitmap(4, 4, |_, _| 0);
    encode_frame([0, 0], &bitmap, &[Rgba::from([value; 3])], DISPOSE_KEEP)
}

#[test]
fn frames_that_accumulate_more_than_256_colors_are_copied_exactly() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    for case in 0..20 {
        let mut bytes = [encode_header(48, 32), encode_loop_extension(0)].concat();
        for frame_index in 0..6 {
            let palette: Vec<_> = (0..150)
                .map(|i| Rgba::rgb(i, 40 * frame_index, 7))
                .collect();
            let (position, disposal) = match frame_index {
                0..3 => ([16 * usize::from(frame_index), 3], DISPOSE_KEEP),
                _ => (
                    [random.usize(..32), random.usize(..16)],
                    [DISPOSE_KEEP, DISPOSE_CLEAR, DISPOSE_RESTORE][random.usize(..3)],
                ),
            };
            let bitmap = create_bitmap(16, 16, |x, y| ((16 * y + x) % 150) as u8);
            bytes.extend(encode_frame(position, &bitmap, &palette, disposal));
        }
        bytes.push(b';');
        sandbox.write("in.gif", &bytes);
        let summary = sandbox.run_json("convert in.gif -o out.gif");
        let is_equal =
            decode_independently(&sandbox.read("out.gif")) == decode_independently(&bytes);
        assert!(is_equal, "case {case}: {summary}");
    }
}

#[test]
fn irregular_files_open_whole() {
    let sandbox = Sandbox::new();
    let [first, second, third] = [10, 20, 30].map(encode_gray_frame);
    let long_control = [b"!\xf9\x05\x04\x0a\0\0\0\0", &second[8..]].concat();
    let unterminated = &third[..third.len() - 1];
    let cases: [(&str, [&[u8]; 4]); 9] = [
        (
            "zero bytes",
            [b"\0", &second, b"\0\0\0", &[&third[..], b";"].concat()],
        ),
        ("junk", [b"x;,!y", &second, b"\xff\xfe", &third]),
        ("no control block", [b"\0", &second[8..], b"", &third]),
        (
            "unknown extension",
            [b"!\x42\x02ab\0", &second, b"!\xfe\0", &third],
        ),
        ("long control block", [b"", &long_control, b"", &third]),
        ("no terminator", [b"", &second, b"", unterminated]),
        ("truncated comment", [b"", &second, &third, b"!\xfe\x20abc"]),
        ("junk for a trailer", [b"", &second, &third, b"\0\r\n,"]),
        ("data after the trailer", [b"", &second, &third, b";,!,"]),
    ];
    for (name, parts) in cases {
        sandbox.write(
            "in.gif",
            [encode_header(4, 4), first.clone(), parts.concat()].concat(),
        );
        let frames = sandbox.read_document("in.gif").into_frames().unwrap();
        let grays: Vec<_> = frames.iter().map(|frame| frame.picture[(3, 3)].r).collect();
        assert_eq!(grays, [10, 20, 30], "{name}");
    }
}

#[test]
fn a_frame_draws_the_pixels_that_its_data_has() {
    let sandbox = Sandbox::new();
    // The descriptors declare 4 rows, and the data has 2 and 6.
    let [short, long] = [(2, 20), (6, 30)].map(|(row_count, value)| {
        let bitmap = create_bitmap(4, row_count, |_, _| 0);
        let mut frame = encode_frame([0, 0], &bitmap, &[Rgba::from([value; 3])], DISPOSE_KEEP);
        frame[15] = 4;
        frame
    });
    let parts = [
        encode_header(4, 4),
        encode_gray_frame(10),
        short,
        long,
        vec![b';'],
    ];
    sandbox.write("in.gif", parts.concat());
    let frames = sandbox.read_document("in.gif").into_frames().unwrap();
    let grays = frames.iter().map(|f| [1, 2].map(|y| f.picture[(0, y)].r));
    assert!(grays.eq([[10, 10], [20, 10], [30, 30]]));
}

#[test]
fn interlaced_rows_are_put_in_order() {
    let sandbox = Sandbox::new();
    let stored_rows = [0, 8, 4, 2, 6, 1, 3, 5, 7];
    let palette: Vec<_> = (0..9).map(|value| Rgba::from([value; 3])).collect();
    let bitmap = create_bitmap(1, 9, |_, y| stored_rows[y]);
    let mut frame = encode_frame([0, 0], &bitmap, &palette, DISPOSE_KEEP);
    frame[17] |= 0x40;
    for frame_count in [1, 2] {
        sandbox.write(
            "in.gif",
            [encode_header(1, 9), frame.repeat(frame_count)].concat(),
        );
        assert_eq!(sandbox.read_picture("in.gif").pixels(), palette);
    }
}

/// A lossless WebP animation of two greys.
fn encode_webp_animation(play_count: u8) -> Vec<u8> {
    let encode_chunk = |name: &[u8], data: &[u8]| {
        [
            name,
            &(data.len() as u32).to_le_bytes(),
            data,
            &[0][..data.len() % 2],
        ]
        .concat()
    };
    let mut body = b"WEBP".to_vec();
    body.extend(encode_chunk(b"VP8X", &[2, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
    body.extend(encode_chunk(b"ANIM", &[0, 0, 0, 0, play_count, 0]));
    for value in [10, 20] {
        let mut still = Vec::new();
        let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut still);
        (encoder.encode(&[value; 3], 1, 1, image::ExtendedColorType::Rgb8)).unwrap();
        let frame = [&[0; 12][..], &[100, 0, 0, 2], &still[12..]].concat();
        body.extend(encode_chunk(b"ANMF", &frame));
    }
    encode_chunk(b"RIFF", &body)
}

#[test]
fn the_play_count_survives_conversion_and_effects() {
    let sandbox = Sandbox::new();
    let find_after = |name: &str, marker: &[u8], offset: usize| {
        let bytes = sandbox.read(name);
        let position = bytes.windows(marker.len()).position(|w| w == marker)?;
        Some(bytes[position + marker.len() + offset])
    };
    // A GIF counts the plays after the first, and has no extension for a single play.
    for (play_count, repeat_count) in [(0, Some(0)), (1, None), (3, Some(2))] {
        let extension = repeat_count.map(encode_loop_extension).unwrap_or_default();
        let frames = [10, 20].map(encode_gray_frame).concat();
        sandbox.write("in.gif", [encode_header(4, 4), extension, frames].concat());
        sandbox.write("in.webp", encode_webp_animation(play_count));
        sandbox.run_successfully("convert in.gif -o in.apng -o in.json");
        for input in ["in.gif", "in.webp", "in.apng", "in.json"] {
            for command in ["convert", "weave"] {
                let line = format!("{command} {input} -o out.gif -o out.apng");
                sandbox.run_successfully(&line);
                assert_eq!(
                    find_after("out.gif", b"NETSCAPE2.0", 2),
                    repeat_count,
                    "{line}"
                );
                assert_eq!(
                    find_after("out.apng", b"acTL", 7),
                    Some(play_count),
                    "{line}"
                );
            }
        }
    }
}

#[test]
fn a_player_without_a_counter_gets_every_play() {
    let sandbox = Sandbox::new();
    let frames = [0, 1].map(|phase| {
        let bitmap = create_bitmap(4, 4, |x, y| u8::from([x, y][phase] > 1));
        encode_frame([0, 0], &bitmap, &[Rgba::BLACK, Rgba::WHITE], DISPOSE_KEEP)
    });
    sandbox.write(
        "in.gif",
        [
            encode_header(4, 4),
            encode_loop_extension(2),
            frames.concat(),
        ]
        .concat(),
    );
    sandbox.run_successfully("convert in.gif -o web:out.json");
    let scene = sandbox.read_scene("out.json");
    let grays = (0..9).map(|step| scene.render(0.05 + 0.1 * f64::from(step))[(3, 0)].r);
    assert!(grays.eq([255, 0, 255, 0, 255, 0, 0, 0, 0]));
}

#[test]
fn a_range_that_aliases_with_the_frame_rate_still_moves() {
    let sandbox = Sandbox::new();
    let picture = create_picture(2, 1, |x, _| [Rgba::BLACK, Rgba::WHITE][x]);
    sandbox.save_picture("true.png", &picture);
    sandbox.run_successfully("convert true.png -o in.png");
    let summary = sandbox.run_json("retouch in.png --range 0-1@25 --fps 12.5 -o out.gif");
    let frames = decode_independently(&sandbox.read("out.gif"));
    assert!(frames.len() == 2 && frames[0] != frames[1]);
    assert!(
        summary.to_string().contains("12.5 frames a second"),
        "{summary}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_large_frames_fit_in_4_gb() {
    let sandbox = Sandbox::new();
    let palette = [Rgba::BLACK, Rgba::WHITE];
    let background = create_bitmap(1000, 1000, |x, _| (x % 2) as u8);
    let dot = encode_frame(
        [0, 0],
        &create_bitmap(1, 1, |_, _| 1),
        &palette,
        DISPOSE_KEEP,
    );
    let first = encode_frame([0, 0], &background, &palette, DISPOSE_KEEP);
    sandbox.write(
        "in.gif",
        [encode_header(1000, 1000), first, dot.repeat(999)].concat(),
    );
    for line in [
        "info in.gif",
        "convert in.gif -o out.gif",
        "render in.gif --at 50 -o out.png",
        "weave in.gif -o out.json",
    ] {
        let script = format!("ulimit -v 4000000 && exec \"$0\" {line} --threads 2");
        let mut shell = sandbox.create_command("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_palweave")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }
    assert_eq!(sandbox.read_picture("out.png")[(0, 0)], Rgba::WHITE);
    for name in ["out.gif", "out.json"] {
        let document = sandbox.read_document(name);
        let corners = [0.05, 0.15, 99.0].map(|time| document.render(time).unwrap()[(0, 0)]);
        assert_eq!(corners, [Rgba::BLACK, Rgba::WHITE, Rgba::WHITE], "{name}");
    }
}

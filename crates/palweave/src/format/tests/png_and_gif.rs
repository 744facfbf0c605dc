use super::{create_gray, read, read_scene, render_frames};
use crate::Document;
use crate::{Picture, Rgba};
use png::{BitDepth, ColorType};

fn encode_png(
    width: u32,
    kind: (ColorType, BitDepth),
    data: &[u8],
    configure: impl FnOnce(&mut png::Info),
) -> Vec<u8> {
    let stride = (width as usize * kind.0.samples() * kind.1 as usize).div_ceil(8);
    let mut info = png::Info::with_size(width, (data.len() / stride) as u32);
    (info.color_type, info.bit_depth) = kind;
    configure(&mut info);
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::with_info(&mut bytes, info)
        .unwrap()
        .write_header()
        .unwrap();
    writer.write_image_data(data).unwrap();
    writer.finish().unwrap();
    bytes
}

fn read_picture(bytes: &[u8]) -> Picture {
    read(bytes).picture_at(0.0).unwrap()
}

#[test]
fn every_depth_and_color_type_is_read() {
    use {BitDepth::*, ColorType::*};
    let gray_with_alpha = |v, a| crate::Rgba {
        a,
        ..create_gray(v)
    };
    for (kind, data, expected) in [
        (
            (Grayscale, One),
            &[0x40][..],
            [create_gray(0), create_gray(255)],
        ),
        (
            (Grayscale, Two),
            &[0x60],
            [create_gray(85), create_gray(170)],
        ),
        (
            (Grayscale, Four),
            &[0x1e],
            [create_gray(17), create_gray(238)],
        ),
        (
            (Grayscale, Sixteen),
            &[0, 129, 0xff, 0],
            [create_gray(1), create_gray(254)],
        ),
        (
            (GrayscaleAlpha, Eight),
            &[1, 2, 3, 4],
            [gray_with_alpha(1, 2), gray_with_alpha(3, 4)],
        ),
        (
            (Rgb, Eight),
            &[1, 2, 3, 4, 5, 6],
            [[1, 2, 3].into(), [4, 5, 6].into()],
        ),
        ((Rgba, Sixteen), &[9; 16], [gray_with_alpha(9, 9); 2]),
    ] {
        assert_eq!(
            read_picture(&encode_png(2, kind, data, |_| {})).pixels(),
            expected,
            "{kind:?}"
        );
    }
    let color_keyed_png = encode_png(2, (Grayscale, Eight), &[7, 8], |info| {
        info.trns = Some(vec![0, 8].into());
    });
    assert_eq!(
        read_picture(&color_keyed_png).pixels(),
        [create_gray(7), gray_with_alpha(8, 0)]
    );
    let indexed = encode_png(3, (Indexed, Two), &[0b1000_1100], |info| {
        info.palette = Some(vec![5; 9].into());
    });
    assert_eq!(read_scene(&indexed).bitmap.pixels(), [2, 0, 3]);
}

#[test]
fn all_eight_exif_orientations_are_applied() {
    let expected_pixels = [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1, 6, 5, 4],
        [6, 5, 4, 3, 2, 1],
        [4, 5, 6, 1, 2, 3],
        [1, 4, 2, 5, 3, 6],
        [4, 1, 5, 2, 6, 3],
        [6, 3, 5, 2, 4, 1],
        [3, 6, 2, 5, 1, 4],
    ];
    for (expected, orientation) in expected_pixels.into_iter().zip(1..) {
        let exif = [
            &b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..],
            &[orientation],
            &[0; 6],
        ]
        .concat();
        let kind = (ColorType::Grayscale, BitDepth::Eight);
        let actual = read_picture(&encode_png(3, kind, &expected_pixels[0], |info| {
            info.exif_metadata = Some(exif.into());
        }));
        assert_eq!(
            (actual.pixels(), actual.width()),
            (
                &expected.map(create_gray)[..],
                3 - usize::from(orientation > 4)
            )
        );
    }
}

#[test]
fn icc_profiles_other_than_srgb_are_applied() {
    use moxcms::ColorProfile;
    let decode = |profile: ColorProfile, kind: ColorType, data: &[u8]| {
        let attach_profile =
            |info: &mut png::Info| info.icc_profile = Some(profile.encode().unwrap().into());
        read_picture(&encode_png(
            1,
            (kind, BitDepth::Eight),
            data,
            attach_profile,
        ))[(0, 0)]
    };
    let assert_near = |actual: Rgba, expected: [u8; 3]| {
        assert!(
            actual
                .channels()
                .iter()
                .zip(expected)
                .all(|(a, b)| a.abs_diff(b) <= 1),
            "{actual}"
        );
    };
    // sRGB's 200, 100, 50 is 187, 105, 62 in Display P3.
    let converted = decode(
        ColorProfile::new_display_p3(),
        ColorType::Rgba,
        &[187, 105, 62, 77],
    );
    assert_near(converted, [200, 100, 50]);
    assert_eq!(converted.a, 77);
    assert_near(
        decode(
            ColorProfile::new_gray_with_gamma(1.0),
            ColorType::Grayscale,
            &[55],
        ),
        [128; 3],
    );
    assert_eq!(
        decode(ColorProfile::new_srgb(), ColorType::Rgb, &[1, 2, 254]),
        Rgba::rgb(1, 2, 254)
    );
}

pub fn create_disposal_gif() -> Vec<u8> {
    use gif::DisposalMethod::{Background, Keep, Previous};
    let mut encoder =
        gif::Encoder::new(Vec::new(), 3, 1, &[1, 1, 1, 2, 2, 2, 3, 3, 3, 0, 0, 0]).unwrap();
    let frames = [
        (0, &[0, 0, 0][..], Keep),
        (0, &[1, 3], Previous),
        (1, &[2], Background),
        (2, &[1, 1], Keep),
    ];
    for (left, pixels, dispose) in frames {
        let frame = gif::Frame::from_indexed_pixels(pixels.len() as u16, 1, pixels, Some(3));
        encoder
            .write_frame(&gif::Frame {
                left,
                dispose,
                ..frame
            })
            .unwrap();
    }
    encoder.into_inner().unwrap()
}

#[test]
fn gif_frames_are_disposed_of_and_clipped() {
    let bytes = create_disposal_gif();
    let color = |v| {
        if v == 0 {
            Rgba::TRANSPARENT
        } else {
            create_gray(v)
        }
    };
    let expected = [[1, 1, 1], [2, 1, 1], [1, 3, 1], [1, 0, 2]].map(|row| row.map(color));
    let decode = |bytes| {
        render_frames(read(bytes))
            .concat()
            .into_iter()
            .map(crate::format::canvas::normalize_transparent)
    };
    assert!(decode(&bytes).eq(expected.concat()));
    assert!(
        decode(&bytes[..bytes.len() - 1]).eq(expected.concat()),
        "without the closing byte"
    );
}

#[test]
fn grafx2_ranges_are_read_from_gif() {
    let mut encoder = gif::Encoder::new(Vec::new(), 1, 1, &[9; 12]).unwrap();
    let blocks: [&[u8]; 2] = [b"CRNG\0\0\0\x001.0", &[16, 0, 0, 1, 1, 3]];
    encoder
        .write_raw_extension(gif::AnyExtension(255), &blocks)
        .unwrap();
    encoder
        .write_frame(&gif::Frame::from_indexed_pixels(1, 1, [1], None))
        .unwrap();
    let scene = read_scene(&encoder.into_inner().unwrap());
    assert_eq!(
        scene.cycle_ranges,
        [crate::scene::CycleRange::from_bounds(1, 3, 15.0)]
    );
}

#[test]
fn apng_skips_the_default_image_and_blends_frames() {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(ColorType::GrayscaleAlpha);
    encoder.set_animated(2, 0).unwrap();
    encoder.set_sep_def_img(true).unwrap();
    encoder.set_blend_op(png::BlendOp::Over).unwrap();
    encoder.set_frame_delay(1, 4).unwrap();
    let mut writer = encoder.write_header().unwrap();
    for pixel in [[9, 255], [100, 255], [200, 128]] {
        writer.write_image_data(&pixel).unwrap();
    }
    writer.finish().unwrap();
    assert!(matches!(read(&bytes), Document::Frames(frames) if frames[1].duration == Some(0.25)));
    assert_eq!(
        render_frames(read(&bytes)),
        [[create_gray(100)], [create_gray(150)]]
    );
}

//! Gamma, chromaticities, code points and ICC profiles, in every format that has them.

use super::gif_builder::{DISPOSE_KEEP, encode_frame, encode_header, encode_sub_blocks};
use crate::support::{Sandbox, create_picture};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, webp::WebPEncoder};
use image::{ExtendedColorType, ImageEncoder};
use palweave::{Bitmap, Rgba, Size};

type Chunk = (&'static [u8; 4], Vec<u8>);

const GRAY: Rgba = Rgba::rgb(128, 128, 128);
/// The x and y of white, red, green and blue, times 100,000.
const SRGB_CHROMATICITIES: [u32; 8] = [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000];
const P3_CHROMATICITIES: [u32; 8] = [31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000];

fn encode_longs(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|v| v.to_be_bytes()).collect()
}

/// An ICC profile with sRGB's primaries and linear curves.
fn build_linear_profile() -> Vec<u8> {
    let encode_xyz = |xyz: [u32; 3]| [&b"XYZ \0\0\0\0"[..], &encode_longs(&xyz)].concat();
    let white = [0xf6d6, 0x1_0000, 0xd32d];
    let curve = b"curv\0\0\0\0\0\0\0\x01\x01\0\0\0".to_vec();
    let tags = [
        (b"wtpt", encode_xyz(white)),
        (b"rXYZ", encode_xyz([0x6fa2, 0x38f5, 0x0390])),
        (b"gXYZ", encode_xyz([0x6299, 0xb785, 0x18da])),
        (b"bXYZ", encode_xyz([0x24a0, 0x0f84, 0xb6cf])),
        (b"rTRC", curve.clone()),
        (b"gTRC", curve.clone()),
        (b"bTRC", curve),
    ];
    let mut profile = vec![0; 128];
    profile[8..24].copy_from_slice(b"\x02\x10\0\0mntrRGB XYZ ");
    profile[24..30].copy_from_slice(&[7, 208, 0, 1, 0, 1]);
    profile[36..40].copy_from_slice(b"acsp");
    profile[68..80].copy_from_slice(&encode_longs(&white));
    profile.extend(encode_longs(&[tags.len() as u32]));
    let mut offset = 132 + 12 * tags.len() as u32;
    for (name, data) in &tags {
        profile.extend([&name[..], &encode_longs(&[offset, data.len() as u32])].concat());
        offset += data.len() as u32;
    }
    profile.extend(tags.into_iter().flat_map(|tag| tag.1));
    profile[..4].copy_from_slice(&offset.to_be_bytes());
    profile
}

fn encode_gray_with_profile(mut encoder: impl ImageEncoder) {
    encoder.set_icc_profile(build_linear_profile()).unwrap();
    (encoder.write_image(&[128; 3], 1, 1, ExtendedColorType::Rgb8)).unwrap();
}

/// The `iCCP` chunk of the linear profile.
fn build_profile_chunk() -> Chunk {
    let mut png = Vec::new();
    encode_gray_with_profile(PngEncoder::new(&mut png));
    let start = png.windows(4).position(|name| name == b"iCCP").unwrap();
    let length = u32::from_be_bytes(png[start - 4..start].try_into().unwrap());
    (b"iCCP", png[start + 4..][..length as usize].to_vec())
}

/// `png` with `chunks` after its header.
fn insert_chunks(png: &[u8], chunks: &[Chunk]) -> Vec<u8> {
    let update_crc = |crc: u32, &byte: &u8| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| {
            (crc >> 1) ^ ((crc & 1) * 0xedb8_8320)
        })
    };
    let mut bytes = png[..33].to_vec();
    for (name, data) in chunks {
        let body = [&name[..], data].concat();
        bytes.extend((data.len() as u32).to_be_bytes());
        bytes.extend(&body);
        bytes.extend((!body.iter().fold(!0, update_crc)).to_be_bytes());
    }
    [&bytes, &png[33..]].concat()
}

fn assert_near(actual: Rgba, expected: [u8; 3], label: &str) {
    let mut pairs = actual.channels().into_iter().zip(expected);
    assert!(pairs.all(|(a, b)| a.abs_diff(b) <= 1), "{label}: {actual}");
}

#[test]
fn png_color_chunks_apply_in_order_of_precedence() {
    let sandbox = Sandbox::new();
    let colors = [GRAY, Rgba::rgb(187, 105, 62), Rgba::rgb(3, 16, 254)];
    sandbox.save_picture("true.png", &create_picture(3, 1, |x, _| colors[x]));
    sandbox.save_picture("other.png", &create_picture(3, 1, |x, _| colors[2 - x]));
    sandbox.run_successfully("convert true.png -o indexed.png");
    sandbox.run_successfully("weave true.png other.png --fade 0 -o animated.apng");
    let gamma = |value: u32| -> Chunk { (b"gAMA", encode_longs(&[value])) };
    let primaries = |values: [u32; 8]| -> Chunk { (b"cHRM", encode_longs(&values)) };
    let cicp = |primaries, transfer| -> Chunk { (b"cICP", vec![primaries, transfer, 0, 1]) };
    let srgb: Chunk = (b"sRGB", vec![0]);
    // The chunks, and the index and sRGB value of a colour that they change.
    let (linear, display_p3) = (Some((0, [188; 3])), Some((1, [200, 100, 50])));
    let cases = [
        (vec![gamma(100_000)], linear),
        (vec![gamma(55_556)], Some((0, [146; 3]))),
        (vec![gamma(45_455)], None),
        (vec![gamma(45_000), primaries(SRGB_CHROMATICITIES)], None),
        (vec![gamma(0), primaries([0; 8])], None),
        (
            vec![gamma(45_455), primaries(P3_CHROMATICITIES)],
            display_p3,
        ),
        (vec![gamma(100_000), srgb.clone()], None),
        (vec![gamma(45_455), build_profile_chunk()], linear),
        (vec![build_profile_chunk(), cicp(1, 13)], None),
        (vec![srgb, cicp(1, 8)], linear),
        (vec![cicp(12, 13)], display_p3),
        (vec![gamma(100_000), cicp(2, 2)], linear),
    ];
    for name in ["true.png", "indexed.png", "animated.apng"] {
        for (case, (chunks, change)) in cases.iter().enumerate() {
            sandbox.write("in.png", insert_chunks(&sandbox.read(name), chunks));
            let (picture, label) = (
                sandbox.read_picture("in.png"),
                format!("{name}, case {case}"),
            );
            match *change {
                Some((x, expected)) => assert_near(picture[(x, 0)], expected, &label),
                None => assert_eq!(picture.pixels(), colors, "{label}"),
            }
        }
    }
}

#[test]
fn linear_16_bit_samples_keep_their_shadows() {
    let (sandbox, mut png) = (Sandbox::new(), Vec::new());
    // sRGB's 5 is 0.0015 in linear light, which is 0 in eight bits.
    let samples = 99_u16.to_ne_bytes();
    (PngEncoder::new(&mut png).write_image(&samples, 1, 1, ExtendedColorType::L16)).unwrap();
    sandbox.write(
        "in.png",
        insert_chunks(&png, &[(b"gAMA", encode_longs(&[100_000]))]),
    );
    assert_near(sandbox.read_picture("in.png")[(0, 0)], [5; 3], "16 bits");
}

/// A grey pixel with a version 5 header, of 8 bits with a palette or of 24.
fn encode_bmp(bits_per_pixel: u32, color_space: [u8; 4], gamma: u32) -> Vec<u8> {
    let is_indexed = bits_per_pixel == 8;
    let mut fields = [0; 31];
    fields[..4].copy_from_slice(&[124, 1, 1, bits_per_pixel << 16 | 1]);
    (fields[8], fields[14]) = (is_indexed.into(), u32::from_be_bytes(color_space));
    fields[24..27].fill(gamma);
    let profile = build_linear_profile();
    (fields[28], fields[29]) = (132, profile.len() as u32);
    let pixel = if is_indexed { [0; 4] } else { [128; 4] };
    let header = [0, 0, 142]
        .into_iter()
        .chain(fields)
        .flat_map(u32::to_le_bytes);
    [
        b"BM",
        &header.collect::<Vec<_>>()[..],
        &[128; 4],
        &pixel,
        &profile,
    ]
    .concat()
}

/// A grey pixel with an extension area, whose gamma is `gamma_tenths` / 10.
fn encode_tga(gamma_tenths: u8) -> Vec<u8> {
    let mut bytes = vec![
        0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 128, 128, 128,
    ];
    let mut area = [0; 495];
    area[..2].copy_from_slice(&495_u16.to_le_bytes());
    (area[478], area[480]) = (gamma_tenths, 10);
    bytes.extend(
        [
            &area[..],
            &[21, 0, 0, 0, 0, 0, 0, 0],
            b"TRUEVISION-XFILE.\0",
        ]
        .concat(),
    );
    bytes
}

#[test]
fn other_formats_apply_their_profile_or_gamma() {
    let (sandbox, mut jpeg, mut webp) = (Sandbox::new(), Vec::new(), Vec::new());
    encode_gray_with_profile(JpegEncoder::new_with_quality(&mut jpeg, 100));
    encode_gray_with_profile(WebPEncoder::new_lossless(&mut webp));
    let bitmap = Bitmap::filled(Size::new(1, 1).unwrap(), 0);
    let gif = [
        encode_header(1, 1),
        b"!\xff\x0bICCRGBG1012".to_vec(),
        encode_sub_blocks(&build_linear_profile()),
        encode_frame([0, 0], &bitmap, &[GRAY], DISPOSE_KEEP),
        encode_frame([0, 0], &bitmap, &[Rgba::WHITE], DISPOSE_KEEP),
    ];
    for (name, bytes, expected) in [
        ("profile.jpg", jpeg, 188),
        ("profile.webp", webp, 188),
        ("profile.gif", gif.concat(), 188),
        ("indexed.bmp", encode_bmp(8, *b"MBED", 0), 188),
        ("true.bmp", encode_bmp(24, *b"MBED", 0), 188),
        ("calibrated.bmp", encode_bmp(8, [0; 4], 1 << 16), 188),
        ("unset.bmp", encode_bmp(8, [0; 4], 0), 128),
        ("srgb.bmp", encode_bmp(24, *b"sRGB", 1 << 16), 128),
        ("linear.tga", encode_tga(10), 188),
        ("ordinary.tga", encode_tga(22), 128),
        ("unset.tga", encode_tga(0), 128),
    ] {
        sandbox.write(name, bytes);
        assert_near(sandbox.read_picture(name)[(0, 0)], [expected; 3], name);
    }
}

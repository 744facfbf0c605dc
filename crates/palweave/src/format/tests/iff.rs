use super::{create_gray, read, read_scene, render_frames};
use crate::Document;
use crate::Rgba;
use crate::scene::{Cell, Mode, Motion};

type Chunk<'a> = (&'a [u8; 4], &'a [u8]);

fn encode_form(kind: &[u8], chunks: &[Chunk]) -> Vec<u8> {
    let chunk = |(name, data): Chunk| {
        [
            &name[..],
            &(data.len() as u32).to_be_bytes(),
            data,
            &[0][..data.len() % 2],
        ]
        .concat()
    };
    let chunks: Vec<u8> = chunks.iter().copied().flat_map(chunk).collect();
    chunk((b"FORM", &[kind, &chunks].concat()))
}

/// Encodes the `BMHD` of a picture one pixel wide.
fn encode_bmhd(height: u8, planes: u8, masking: u8, compression: u8) -> [u8; 20] {
    [
        0,
        1,
        0,
        height,
        0,
        0,
        0,
        0,
        planes,
        masking,
        compression,
        0,
        0,
        0,
        1,
        1,
        0,
        0,
        0,
        0,
    ]
}

/// Encodes a 1x3 picture of index 1 with four entries, and `extra_chunks` before `BODY`.
fn encode_column_picture(kind: &[u8], extra_chunks: &[Chunk]) -> Vec<u8> {
    let body: &[u8] = if kind == b"PBM " {
        &[1, 0, 1, 0, 1, 0]
    } else {
        &[128, 0, 0, 0].repeat(3)
    };
    let colors = [
        0, 0, 0, 0xf0, 0xf0, 0xf0, 0x30, 0x30, 0x30, 0x90, 0x90, 0x90,
    ];
    encode_form(
        kind,
        &[
            &[(b"BMHD", &encode_bmhd(3, 2, 0, 0)[..]), (b"CMAP", &colors)],
            extra_chunks,
            &[(b"BODY", body)],
        ]
        .concat(),
    )
}

pub fn create_samples() -> Vec<Vec<u8>> {
    let vertical = b"VDAT\0\0\0\x08\0\x04\x02\xff\x80\0\0\0";
    let tree = [0, 0, 0, 4, 0, 0, 0, 8, 1, 0, 0, 128, 0x88];
    vec![
        encode_animation(),
        encode_form(
            b"ILBM",
            &[
                (b"BMHD", &encode_bmhd(3, 1, 0, 2)),
                (b"BODY", &vertical[..]),
            ],
        ),
        encode_column_picture(
            b"ILBM",
            &[(
                b"PCHG",
                &[&[0, 1, 0, 2, 0, 0, 0, 0], &[0; 12][..], &tree].concat(),
            )],
        ),
        encode_column_picture(
            b"ILBM",
            &[(b"DRNG", &[0, 3, 16, 0, 0, 1, 0, 2, 0, 1, 2, 2])],
        ),
    ]
}

#[test]
fn four_bit_amiga_colors_are_expanded() {
    let scene = read_scene(&encode_column_picture(b"ILBM", &[]));
    assert_eq!(
        (scene.palettes[0][1], scene.target.name),
        (Rgba::WHITE, "amiga-ocs")
    );
}

#[test]
fn range_flags_set_rate_and_direction() {
    let read_range = |kind: &[u8], record: [u8; 8]| {
        read_scene(&encode_column_picture(kind, &[(b"CRNG", &record)]))
            .cycle_ranges
            .first()
            .map(|c| (c.rate, c.contiguous_span()))
    };
    assert_eq!(
        read_range(b"ILBM", [0, 0, 64, 0, 0xf0, 1, 1, 9]),
        Some((60.0, Some((1, 3))))
    );
    assert_eq!(
        read_range(b"ILBM", [0, 0, 0, 36, 0, 1, 1, 3]),
        Some((0.0, Some((1, 3))))
    );
    assert_eq!(
        read_range(b"ILBM", [0, 0, 64, 0, 0, 0, 1, 3]),
        Some((0.0, Some((1, 3))))
    );
    assert_eq!(
        read_range(b"PBM ", [0, 0, 64, 0, 0, 0, 1, 3]),
        Some((60.0, Some((1, 3))))
    );
    assert_eq!(read_range(b"ILBM", [0, 0, 64, 0, 0, 1, 20, 31]), None);

    let ccrt_chunk = [0, 1, 1, 3, 0, 0, 0, 0, 0, 3, 0xd0, 0x90, 0, 0];
    let scene = read_scene(&encode_column_picture(b"ILBM", &[(b"CCRT", &ccrt_chunk)]));
    assert_eq!(
        (scene.cycle_ranges[0].rate, scene.cycle_ranges[0].motion),
        (4.0, Motion::Reverse)
    );
}

#[test]
fn empty_drng_cells_are_interpolated() {
    let interpolated = Cell::Color(create_gray(0x99));
    let cells = [Cell::Entry(1), interpolated, Cell::Entry(2), interpolated];
    assert_eq!(
        read_scene(&create_samples()[3]).cycle_ranges[0].cells,
        cells
    );
}

#[test]
fn line_palettes_are_read_as_true_color() {
    let (red, blue, white) = (Rgba::rgb(255, 0, 0), Rgba::rgb(0, 0, 255), Rgba::WHITE);
    let table = |word: u16| word.to_be_bytes().repeat(16);
    let tables = [table(0xfff), table(0xf00), table(0x00f)].concat();
    let header = |flags: u8| [&[0, 0, 0, flags, 0, 1, 0, 2], &[0; 12][..]].concat();
    let small_changes = [0xc0, 0, 0, 0, 1, 0, 0x1f, 0, 1, 0, 0x10, 0x0f];
    let big_changes = [
        0xc0, 0, 0, 0, 0, 1, 0, 1, 0, 255, 0, 0, 0, 1, 0, 1, 0, 0, 255, 0,
    ];
    for (name, data, expected) in [
        (b"CTBL", tables.clone(), [white, red, blue]),
        (b"SHAM", [&[0, 0], &tables[..]].concat(), [white, red, blue]),
        (b"SHAM", [&[0, 0], &tables[32..]].concat(), [red, red, blue]),
        (
            b"RAST",
            [&[0, 0], &table(0x700)[..], &[0, 2], &table(0x007)].concat(),
            [red, red, blue],
        ),
        (
            b"PCHG",
            [&header(1)[..], &small_changes].concat(),
            [white, red, blue],
        ),
        (
            b"PCHG",
            [&header(2)[..], &big_changes].concat(),
            [white, red, blue],
        ),
    ] {
        assert_eq!(
            render_frames(read(&encode_column_picture(b"ILBM", &[(name, &data)]))),
            [expected]
        );
    }
}

#[test]
fn compressed_pchg_is_decoded() {
    // The codes 1, 01, 001 and 000 stand for the bytes 0, 1, 0x1f and 0x40.
    let tree = [0, 0, 0, 8, 0, 0, 0, 8, 1, 0x40, 0, 0x1f, 0, 1, 0, 0];
    let chunk = [
        &[0, 1, 0, 1, 0, 0, 0, 2],
        &[0; 12][..],
        &tree,
        &[0b0001_1101, 0b1001_1000],
    ]
    .concat();
    let red = Rgba::rgb(255, 0, 0);
    assert_eq!(
        render_frames(read(&encode_column_picture(b"ILBM", &[(b"PCHG", &chunk)]))),
        [[Rgba::WHITE, red, red]]
    );
}

#[test]
fn mask_plane_is_transparency_unless_it_is_a_stencil() {
    let (header, body) = (encode_bmhd(2, 1, 1, 0), [128, 0, 128, 0, 128, 0, 0, 0]);
    let picture = |extra_chunks: &[Chunk]| {
        let chunks = [&[(b"BMHD", &header[..]), (b"BODY", &body)], extra_chunks].concat();
        read_scene(&encode_form(b"ILBM", &chunks))
            .render(0.0)
            .map(|c| c.a)
            .into_pixels()
    };
    assert_eq!(picture(&[]), [255, 0]);
    assert_eq!(picture(&[(b"CRNG", &[0; 8])]), [255, 255]);
}

#[test]
fn oversized_ham_picture_keeps_its_amiga_target() {
    let mut header = encode_bmhd(1, 6, 0, 0);
    header[..2].copy_from_slice(&640_u16.to_be_bytes());
    let chunks: [Chunk; 4] = [
        (b"BMHD", &header),
        (b"CMAP", &[0; 48]),
        (b"CAMG", &[0, 0, 8, 0]),
        (b"BODY", &[0; 80 * 6]),
    ];
    let scene = read_scene(&encode_form(b"ILBM", &chunks));
    assert_eq!(
        (scene.mode, scene.target),
        (Mode::Ham6, crate::Target::AMIGA_OCS)
    );
}

#[test]
fn six_plane_mode_is_inferred_from_palette_length() {
    let picture = |colors: usize| {
        let (map, body) = (
            [0xff].repeat(3 * colors),
            [&[0; 10][..], &[128, 0]].concat(),
        );
        read_scene(&encode_form(
            b"ILBM",
            &[
                (b"BMHD", &encode_bmhd(1, 6, 0, 0)),
                (b"CMAP", &map),
                (b"BODY", &body),
            ],
        ))
    };
    assert_eq!(picture(16).mode, Mode::Ham6);
    assert_eq!(picture(32).render(0.0).pixels(), [create_gray(0x77)]);
}

#[test]
fn vertical_rle_is_decoded_by_column() {
    assert_eq!(read_scene(&create_samples()[1]).bitmap.pixels(), [1, 1, 0]);
}

fn encode_animation() -> Vec<u8> {
    let first = encode_form(
        b"ILBM",
        &[(b"BMHD", &encode_bmhd(3, 1, 0, 0)), (b"BODY", &[0; 6])],
    );
    let frame = |delay: u8, column: &[u8]| {
        let mut frame_header = [0; 40];
        (frame_header[0], frame_header[17]) = (5, delay);
        let delta = [&[0, 0, 0, 64], &[0; 60][..], column, &[0]].concat();
        encode_form(b"ILBM", &[(b"ANHD", &frame_header), (b"DLTA", &delta)])
    };
    let frames = [
        first,
        frame(6, &[1, 0, 2, 128]),
        frame(30, &[2, 2, 0x81, 128]),
    ];
    encode_form(
        b"ANIM",
        &frames.each_ref().map(|frame| (b"FORM", &frame[8..])),
    )
}

#[test]
fn anim_delta_applies_to_the_back_buffer() {
    let Document::Frames(frames) = read(&encode_animation()) else {
        panic!("not frames");
    };
    let actual: Vec<_> = frames
        .iter()
        .map(|f| (f.picture.map(|c| c.r).into_pixels(), f.duration))
        .collect();
    let expected = [([0, 0, 0], 0.1), ([255, 255, 0], 0.5), ([0, 0, 255], 0.5)];
    assert_eq!(
        actual,
        expected.map(|(pixels, seconds)| (pixels.to_vec(), Some(seconds)))
    );
}

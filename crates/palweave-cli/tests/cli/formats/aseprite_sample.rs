//! A layered Aseprite file, assembled from the format's specification without the product's writer.

/// The colours that the sample's values stand for. Entry 0 is the transparent index, and only the
/// hidden layer uses entry 5.
const GRAYS: [u8; 8] = [0, 30, 60, 90, 120, 250, 180, 210];

fn encode_words(values: &[i32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| (value as u16).to_le_bytes())
        .collect()
}

fn encode_longs(values: &[usize]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|&value| (value as u32).to_le_bytes())
        .collect()
}

fn encode_string(text: &str) -> Vec<u8> {
    [&encode_words(&[text.len() as i32]), text.as_bytes()].concat()
}

fn encode_chunk(chunk_type: i32, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [
        encode_longs(&[6 + body.len()]),
        encode_words(&[chunk_type]),
        body,
    ]
    .concat()
}

/// A zlib stream of one stored block.
fn encode_zlib(bytes: &[u8]) -> Vec<u8> {
    let (low, high) = bytes.iter().fold((1u32, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let lengths = encode_words(&[bytes.len() as i32, !(bytes.len() as i32)]);
    [
        &[0x78, 1, 1][..],
        &lengths,
        bytes,
        &(high << 16 | low).to_be_bytes(),
    ]
    .concat()
}

fn encode_user_data(text: &str) -> Vec<u8> {
    encode_chunk(0x2020, &[encode_longs(&[1]), encode_string(text)])
}

/// `fields` are the flags, the type, the nesting depth, the blend mode and the opacity.
fn encode_layer(name: &str, [flags, layer_type, depth, blend_mode, opacity]: [i32; 5]) -> Vec<u8> {
    let header = encode_words(&[flags, layer_type, depth, 0, 0, blend_mode, opacity, 0]);
    let tileset = vec![0; if layer_type == 2 { 4 } else { 0 }];
    encode_chunk(0x2004, &[header, encode_string(name), tileset])
}

fn encode_cel([layer, left, top]: [i32; 3], cel_type: i32, data: Vec<u8>) -> Vec<u8> {
    let header = [
        encode_words(&[layer, left, top]),
        vec![255],
        encode_words(&[cel_type, 0]),
        vec![0; 5],
    ];
    encode_chunk(0x2005, &[header.concat(), data])
}

fn get_color(entry: u8) -> [u8; 4] {
    let gray = GRAYS[entry as usize];
    [gray, gray / 2, 255 - gray, 255]
}

/// Three frames of 16x16 pixels, of 100, 200 and 300 ms, with a background, a group of one visible
/// and one hidden layer, a tilemap, two tags, and a multiplied layer if `has_blending`.
#[expect(clippy::too_many_lines, reason = "one file, chunk by chunk")]
pub fn create_sample(bits_per_pixel: i32, has_blending: bool) -> Vec<u8> {
    let encode_pixels = |pixel_count: i32, get_entry: &dyn Fn(i32) -> i32| {
        let pixels =
            (0..pixel_count).flat_map(|index| match (bits_per_pixel, get_entry(index) as u8) {
                (_, 0) => vec![0; bits_per_pixel as usize / 8],
                (8, entry) => vec![entry],
                (16, entry) => vec![GRAYS[entry as usize], 255],
                (_, entry) => get_color(entry).to_vec(),
            });
        encode_zlib(&pixels.collect::<Vec<_>>())
    };
    let encode_square = |placement, side: i32, get_entry: &dyn Fn(i32) -> i32| {
        encode_cel(
            placement,
            2,
            [
                encode_words(&[side, side]),
                encode_pixels(side * side, get_entry),
            ]
            .concat(),
        )
    };
    let encode_link = |placement| encode_cel(placement, 1, encode_words(&[0]));
    let entries = (0..8).flat_map(|entry| [&[0, 0], &get_color(entry)[..]].concat());
    let tiles = encode_pixels(32, &|index| if index < 16 { 0 } else { 6 + index % 4 / 3 });
    let tile_masks = encode_longs(&[0x1fff_ffff, 1 << 31, 1 << 30, 1 << 29]);
    let tilemap = [
        encode_words(&[2, 1, 32]),
        tile_masks,
        vec![0; 10],
        encode_zlib(&encode_longs(&[1, 1 | 1 << 31])),
    ];
    let encode_tag = |name, from, to, direction| {
        [
            encode_words(&[from, to]),
            vec![direction, 2, 0],
            vec![0; 6],
            vec![9, 8, 7, 0],
            encode_string(name),
        ]
        .concat()
    };
    let mut first = vec![
        encode_chunk(0x2019, &[encode_longs(&[8, 0, 7, 0, 0]), entries.collect()]),
        encode_user_data("sprite"),
        encode_chunk(
            0x2023,
            &[
                encode_longs(&[0, 6, 2]),
                encode_words(&[4, 4, 1]),
                vec![0; 14],
                encode_string("set"),
                encode_longs(&[tiles.len()]),
                tiles,
            ],
        ),
        encode_chunk(
            0x2018,
            &[
                encode_words(&[2, 0, 0, 0, 0]),
                encode_tag("idle", 0, 0, 0),
                encode_tag("walk", 1, 2, 1),
            ],
        ),
        encode_user_data("first tag"),
        encode_user_data("second tag"),
        encode_layer("Background", [11, 0, 0, 0, 255]),
        encode_layer("v1.0 group", [3, 1, 0, 0, 255]),
        encode_layer("hero", [3, 0, 1, 0, 255]),
        encode_user_data("layer"),
        encode_layer("water", [2, 0, 1, 0, 255]),
        encode_layer("tiles", [3, 2, 0, 0, 255]),
    ];
    first.extend(has_blending.then(|| encode_layer("shade", [3, 0, 0, 1, 128])));
    first.extend([
        encode_chunk(
            0x2022,
            &[
                encode_longs(&[1, 0, 0]),
                encode_string("box"),
                encode_longs(&[0, 1, 2, 3, 4]),
            ],
        ),
        encode_square([0, 0, 0], 16, &|index| 1 + (index / 2 + index / 16) % 2),
        encode_square([2, 2, 1], 4, &|index| [3, 4, 0][index as usize % 3]),
        encode_user_data("cel"),
        encode_square([3, 8, 2], 6, &|_| 5),
        encode_cel([4, 4, 12], 3, tilemap.concat()),
    ]);
    first.extend(has_blending.then(|| encode_square([5, 0, 0], 4, &|_| 7)));
    let second = vec![
        encode_link([0, 0, 0]),
        encode_square([2, -1, 3], 4, &|index| 3 + index % 2),
        encode_link([4, 4, 12]),
    ];
    let third = vec![
        encode_link([0, 0, 0]),
        encode_link([2, 2, 1]),
        encode_link([4, 4, 12]),
    ];
    let frames = [first, second, third]
        .into_iter()
        .zip([100, 200, 300])
        .flat_map(|(chunks, milliseconds)| {
            let header = [
                encode_words(&[chunks.len() as i32, milliseconds, 0]),
                encode_longs(&[chunks.len()]),
            ];
            encode_chunk(0xf1fa, &[header.concat(), chunks.concat()])
        });
    let body: Vec<_> = frames.collect();
    let fields = [
        0xa5e0,
        3,
        16,
        16,
        bits_per_pixel,
        1,
        0,
        100,
        0,
        0,
        0,
        0,
        0,
        0,
        8,
        0x0102,
        0,
        0,
        4,
        4,
    ];
    let mut bytes = [encode_longs(&[128 + body.len()]), encode_words(&fields)].concat();
    bytes.resize(128, 0);
    [bytes, body].concat()
}

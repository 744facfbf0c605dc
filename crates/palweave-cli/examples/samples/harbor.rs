//! A lighthouse by the sea as pixel art, by day and by night.

#![expect(clippy::unreadable_literal, reason = "colours are written as RRGGBB")]

use image::{Rgb, RgbImage};

const WIDTH: i32 = 160;
const HEIGHT: i32 = 100;
/// The first row of the sea.
const HORIZON: i32 = 60;

/// A colour by day and by night, as `0xRRGGBB`.
type Color = [u32; 2];

const SKY: [Color; 4] = [
    [0x3f8fe0, 0x0d0f2b],
    [0x58a9ec, 0x151a40],
    [0x7cc5f4, 0x1f2858],
    [0xaee0f8, 0x303a70],
];
const SEA: [Color; 4] = [
    [0x1b5aa8, 0x0a1636],
    [0x2373c2, 0x10224c],
    [0x3996d8, 0x1b3868],
    [0xbfeaf6, 0x5f7fb4],
];
const CLOUD: [Color; 2] = [[0xffffff, 0x4a5288], [0xcfe3f5, 0x383f74]];
const ORB: [Color; 2] = [[0xfff3a0, 0xf2f0d8], [0xffd45c, 0xb9bcc0]];
const ISLAND: Color = [0x6a9cc4, 0x141b42];
const GRASS: [Color; 2] = [[0x6cc04a, 0x24504c], [0x3d8c3e, 0x17363c]];
const ROCK: [Color; 3] = [
    [0xb08c68, 0x40405c],
    [0x84624e, 0x2c2b46],
    [0x54403e, 0x1a1930],
];
const WHITE_PAINT: [Color; 2] = [[0xf6f0e0, 0x8c92b8], [0xc4bcb8, 0x5c6290]];
const RED_PAINT: [Color; 2] = [[0xe0483c, 0x6c3054], [0xa02c38, 0x482244]];
const OUTLINE: Color = [0x2a2034, 0x070716];
const GLASS: Color = [0x4c6c94, 0xffd860];
const BEAM: Color = [0, 0x8a8c84];

const LIGHTHOUSE: [&str; 30] = [
    ".....#.....",
    "....###....",
    "...#RRr#...",
    "..#RRRrr#..",
    "..#######..",
    "...#oo+#...",
    "...#oo+#...",
    "...#oo+#...",
    ".#########.",
    ".#.#WWw#.#.",
    "..#WWWww#..",
    "..#WWWww#..",
    "..#RRRrr#..",
    "..#RRorr#..",
    "..#RRorr#..",
    "..#RRRrr#..",
    "..#WWWww#..",
    ".#WWWWWww#.",
    ".#WWWWWww#.",
    ".#WWWWWww#.",
    ".#RRRRRrr#.",
    ".#RRRoRrr#.",
    ".#RRRoRrr#.",
    ".#RRRRRrr#.",
    "#WWWWWWwww#",
    "#WWWWWWwww#",
    "#WWW###www#",
    "#WWW#r#www#",
    "#WWW#r#www#",
    "#WWW#r#www#",
];
const COTTAGE: [&str; 12] = [
    "...........##...",
    "...#########w#..",
    "..#RRRRRRRRRr#..",
    ".#RRRRRRRRRRrr#.",
    "#RRRRRRRRRRrrrr#",
    "################",
    ".#wwwwwwwwwwww#.",
    ".#WooWW###Woow#.",
    ".#WooWW#r#Woow#.",
    ".#WWWWW#r#WWWw#.",
    ".#WWWWW#r#WWWw#.",
    ".#WWWWW#r#WWWw#.",
];
const BOAT: [&str; 13] = [
    ".......#RR.....",
    ".......#.......",
    "......W#w......",
    ".....WW#w......",
    "....WWW#ww.....",
    "...WWWW#ww.....",
    "..WWWWW#www....",
    ".WWWWWW#wwww...",
    ".......#.....o.",
    "###############",
    "#RRRRRRRRRRRRr#",
    ".#rrrrrrrrrrr#.",
    "..###########..",
];

/// A pseudo-random number that depends only on its arguments.
fn hash_cell(x: i32, y: i32) -> u32 {
    let mixed =
        x.cast_unsigned().wrapping_mul(0x9e37_79b1) ^ y.cast_unsigned().wrapping_mul(0x85eb_ca6b);
    (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 16
}

fn is_in_disc(x: i32, y: i32, [center_x, center_y, radius]: [i32; 3]) -> bool {
    (x - center_x).pow(2) + (y - center_y).pow(2) <= radius * radius + radius / 2
}

fn sample_sprite(rows: &[&str], x: i32, y: i32) -> Option<Color> {
    let row = rows.get(usize::try_from(y).ok()?)?;
    match row.as_bytes().get(usize::try_from(x).ok()?)? {
        b'#' => Some(OUTLINE),
        b'R' => Some(RED_PAINT[0]),
        b'r' => Some(RED_PAINT[1]),
        b'W' => Some(WHITE_PAINT[0]),
        b'w' => Some(WHITE_PAINT[1]),
        b'o' => Some(GLASS),
        b'+' => Some([SKY[3][0], ORB[0][1]]),
        _ => None,
    }
}

fn sample_cliff(x: i32, y: i32) -> Option<Color> {
    let top = 52 + (x - 44).max(0).pow(2) / 14;
    let right = 52 + (y - 52) / 3 + (hash_cell(0, y / 3) % 4).cast_signed();
    let bottom = 86 - (x - 20).max(0).pow(2) / 260;
    if y < top || x > right || y > bottom {
        return None;
    }
    let grass_depth = 4 + (hash_cell(x / 2, 1) % 3).cast_signed();
    let (block_x, block_y) = (x + 4 * (y / 5), y % 5);
    Some(match y - top {
        depth if depth < grass_depth - 2 => GRASS[0],
        depth if depth < grass_depth => GRASS[1],
        depth if depth == grass_depth || y > bottom - 2 || x == right => ROCK[2],
        _ if block_y == 4 && !hash_cell(block_x / 9, y).is_multiple_of(3) || block_x % 9 == 0 => {
            ROCK[2]
        }
        _ => ROCK[usize::from(block_y > 1 || block_x % 9 > 6)],
    })
}

fn sample_foreground(x: i32, y: i32) -> Option<Color> {
    (sample_sprite(&LIGHTHOUSE, x - 30, y - 23))
        .or_else(|| sample_sprite(&COTTAGE, x - 8, y - 41))
        .or_else(|| sample_sprite(&BOAT, x - 92, y - 62))
        .or_else(|| sample_cliff(x, y))
}

fn sample_sea(x: i32, y: i32, is_night: bool) -> Color {
    // Waves grow longer towards the viewer.
    let wavelength = if y < HORIZON + 14 { 8 } else { 16 };
    let shifted_x = x + (hash_cell(7, y) % 16).cast_signed();
    let is_wave = y % 2 == 0 && shifted_x % wavelength < wavelength / 2;
    let orb_x = if is_night { 132 } else { 118 };
    let is_reflection = (x - orb_x).abs() < 3 + (y - HORIZON) / 5;
    match hash_cell(shifted_x / wavelength, y) % 8 {
        0..6 if is_wave && is_reflection => SEA[3],
        0 if is_wave && y > HORIZON + 8 => SEA[3],
        0..5 if is_wave => SEA[2],
        _ => SEA[usize::from(y + (x + y) % 2 * 2 > HORIZON + 7)],
    }
}

fn sample_sky(x: i32, y: i32, is_night: bool) -> Color {
    let clouds: &[[i32; 3]] = if is_night {
        &[[96, 17, 4], [103, 14, 6], [111, 17, 4]]
    } else {
        &[
            [62, 17, 5],
            [71, 13, 8],
            [81, 16, 6],
            [88, 19, 3],
            [132, 37, 4],
            [140, 34, 6],
            [148, 37, 4],
        ]
    };
    let cloud_base = if y < 26 { 20 } else { 39 };
    let orb = if is_night { [132, 14, 7] } else { [118, 16, 8] };
    let beam_margin = (x - 36) / 9 + 1 - (y - 29).abs();
    if y > HORIZON - 7 + (x - 146).pow(2) / 60 || y > HORIZON - 5 + (x - 124).pow(2) / 50 {
        ISLAND
    } else if y <= cloud_base && clouds.iter().any(|&disc| is_in_disc(x, y, disc)) {
        CLOUD[usize::from(
            y > cloud_base - 2 || !clouds.iter().any(|&disc| is_in_disc(x + 1, y + 1, disc)),
        )]
    } else if is_in_disc(x, y, orb) {
        ORB[usize::from(!is_in_disc(x + 2, y + 1, orb))]
    } else if is_night && (38..100).contains(&x) && beam_margin > 0 && (x < 60 || (x + y) % 2 == 0)
    {
        BEAM
    } else if is_night && y < 46 && hash_cell(x, y).is_multiple_of(110) {
        ORB[0]
    } else {
        // Two rows of checkerboard join each band to the next.
        SKY[((y + (x + y) % 2 * 2) / 16).min(3) as usize]
    }
}

fn draw_picture(get_color: impl Fn(i32, i32) -> u32) -> RgbImage {
    RgbImage::from_fn(WIDTH as u32, HEIGHT as u32, |x, y| {
        let [_, rgb @ ..] = get_color(x.cast_signed(), y.cast_signed()).to_be_bytes();
        Rgb(rgb)
    })
}

pub fn draw_harbor(is_night: bool) -> RgbImage {
    draw_picture(|x, y| {
        let background = if y < HORIZON { sample_sky } else { sample_sea };
        sample_foreground(x, y).unwrap_or_else(|| background(x, y, is_night))[usize::from(is_night)]
    })
}

/// White where the sea shows.
pub fn draw_sea_mask() -> RgbImage {
    draw_picture(|x, y| {
        if y >= HORIZON && sample_foreground(x, y).is_none() {
            0xff_ffff
        } else {
            0
        }
    })
}

//! Tests of palette files as people type them, and of reading back what is written.

use crate::format::{Reading, WriteOptions};
use crate::limits::Budget;
use crate::{Document, Result, Rgba, catalog};

const RED: Rgba = Rgba::rgb(255, 0, 0);
const GREEN: Rgba = Rgba::rgb(0, 255, 0);

fn read_palette(bytes: &[u8], extension: &str) -> Result<Vec<Rgba>> {
    let budget = Budget::default();
    let mut reading = Reading {
        extension,
        ..Reading::new(&budget)
    };
    match catalog::read(bytes, &mut reading)?.0 {
        Document::Palette(colors) => Ok(colors),
        other => panic!("{other:?} is not a palette"),
    }
}

fn write_palette(format: &str, colors: &[Rgba]) -> Vec<u8> {
    let format = catalog::format_named(format).unwrap();
    format
        .write_palette(colors, &WriteOptions::default())
        .unwrap()
        .bytes
}

#[test]
fn alpha_round_trips_under_either_extension() {
    for colors in [
        &[Rgba::new(255, 0, 0, 128)][..],
        &[GREEN, Rgba::new(1, 2, 3, 0)],
    ] {
        for extension in ["txt", "hex"] {
            assert_eq!(
                read_palette(&write_palette("hex", colors), extension).unwrap(),
                colors
            );
        }
    }
    assert_eq!(
        read_palette(b"80FF0000\n", "txt").unwrap(),
        [Rgba::new(255, 0, 0, 128)]
    );
}

#[test]
fn dark_raw_palettes_round_trip() {
    for (entry_count, expected_length) in [(4, 768), (255, 768), (256, 772)] {
        let colors: Vec<_> = (0..entry_count)
            .map(|i| Rgba::rgb((i % 64) as u8, 7, (i / 64) as u8))
            .collect();
        let bytes = write_palette("raw-pal", &colors);
        assert_eq!(bytes.len(), expected_length);
        assert_eq!(read_palette(&bytes, "pal").unwrap()[..entry_count], colors);
    }
}

#[test]
fn typed_lists_are_palettes() {
    for text in [
        "255 0 0\n0 255 0\n",
        "255,0,0\r\n0,255,0\r\n",
        "Red;Green;Blue\n255;0;0\n0;255;0",
        "rgb(255, 0, 0)\nrgb(0, 255, 0) grass\n",
        "0\t255\t0\t0\n1\t0\t255\t0\n",
        "255 0 0 0\n0 255 0 1\n",
        "B,G,R,Remarks\n0,0,255,brick\n0,255,0,7",
        "#ff0000, #00ff00",
        "#ff0000;#00ff00",
        "\"#f00\",\"Red 2\"\n\"#0f0\",\"Grass\"",
        "ff0000 brick # was ee0000\n00ff00 ; 123456\n",
    ] {
        assert_eq!(
            read_palette(text.as_bytes(), "txt").unwrap(),
            [RED, GREEN],
            "{text:?}"
        );
    }
}

#[test]
fn a_typo_names_its_line() {
    for (text, expected) in [
        ("#ff0000, #00ff0, #0000ff", "line 1 has \"#00ff0\""),
        ("; mine\nff0000 00fg00", "line 2 has \"00fg00\""),
        ("#ff0000, #0Off00", "line 1 has \"#0Off00\""),
        ("#ff0000 green #0000ff", "line 1 has \"green\""),
        ("ff00\n00ff00\n", "line 1 has \"ff00\""),
        ("255 0 0\n\n0 256 0\n", "line 3 is \"0 256 0\""),
        ("255 0\n0 255 0\n", "line 1 is \"255 0\""),
    ] {
        let message = read_palette(text.as_bytes(), "txt")
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

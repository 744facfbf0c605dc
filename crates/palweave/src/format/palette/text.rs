//! Palettes in text with a signature: JASC and GIMP.

use super::build_document;
use crate::Document;
use crate::format::bytes::{decode_text, decode_text_prefix};
use crate::format::{EncodedOutput, Reading, WriteOptions};
use crate::{Error, Result, Rgba};

/// Returns the trimmed, non-blank lines with their line numbers, counted from 1.
pub(super) fn enumerate_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let trimmed = text
        .split(line_end)
        .map(|line| line.trim_matches(|c: char| c <= ' ' || c.is_whitespace()));
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

pub(super) fn make_line_error(
    format: &'static str,
    (line_number, line): (usize, &str),
    expected: &str,
) -> Error {
    let prefix: String = line.chars().take(40).collect();
    Error::damaged(
        format,
        format!("line {line_number} is {prefix:?}, not {expected}"),
    )
}

/// Parses the three decimal channels that start `line`, and a fourth if `has_alpha`.
fn parse_decimal_color(format: &'static str, line: (usize, &str), has_alpha: bool) -> Result<Rgba> {
    let mut numbers = line.1.split_whitespace().map(|token| token.parse().ok());
    match [(); 4].map(|()| numbers.next().flatten()) {
        [Some(r), Some(g), Some(b), a] => {
            Ok(Rgba::new(r, g, b, a.filter(|_| has_alpha).unwrap_or(255)))
        }
        _ => Err(make_line_error(format, line, "three numbers from 0 to 255")),
    }
}

fn has_signature(bytes: &[u8], signature: &str) -> bool {
    decode_text_prefix(bytes)
        .to_uppercase()
        .starts_with(signature)
}

pub(in crate::format) fn sniff_jasc(bytes: &[u8], _: &str) -> bool {
    has_signature(bytes, "JASC-PAL")
}

pub(in crate::format) fn read_jasc(bytes: &[u8], _: &mut Reading) -> Result<Document> {
    const FORMAT: &str = "JASC palette";
    let text = decode_text(bytes);
    let mut lines = enumerate_lines(&text)
        .filter(|line| !line.1.starts_with('#'))
        .skip(2);
    let line = lines.next().unwrap_or((3, ""));
    let count: usize = line
        .1
        .parse()
        .map_err(|_| make_line_error(FORMAT, line, "the number of colours"))?;
    let colors: Vec<_> = lines
        .map(|line| parse_decimal_color(FORMAT, line, true))
        .collect::<Result<_>>()?;
    if colors.len() < count {
        return Err(Error::damaged(
            FORMAT,
            format!("it lists {} of its {count} colours", colors.len()),
        ));
    }
    build_document(FORMAT, colors)
}

pub(in crate::format) fn write_jasc(colors: &[Rgba], _: &WriteOptions) -> EncodedOutput {
    let lines: Vec<_> = colors
        .iter()
        .map(|c| format!("{} {} {}\r\n", c.r, c.g, c.b))
        .collect();
    let text = format!("JASC-PAL\r\n0100\r\n{}\r\n{}", colors.len(), lines.concat());
    text.into_bytes().into()
}

pub(in crate::format) fn sniff_gimp(bytes: &[u8], _: &str) -> bool {
    has_signature(bytes, "GIMP PALETTE")
}

pub(in crate::format) fn read_gimp(bytes: &[u8], _: &mut Reading) -> Result<Document> {
    const FORMAT: &str = "GIMP palette";
    let (text, mut colors, mut has_alpha) = (decode_text(bytes), Vec::new(), false);
    for line in enumerate_lines(&text)
        .skip(1)
        .filter(|line| !line.1.starts_with('#'))
    {
        match line.1.split_once(':') {
            // Aseprite's extension for an alpha column.
            Some(("Channels", channels)) => has_alpha = channels.trim() == "RGBA",
            Some((key, _)) if key.starts_with(char::is_alphabetic) => {}
            _ => colors.push(parse_decimal_color(FORMAT, line, has_alpha)?),
        }
    }
    build_document(FORMAT, colors)
}

pub(in crate::format) fn write_gimp(colors: &[Rgba], options: &WriteOptions) -> EncodedOutput {
    let has_alpha = colors.iter().any(|color| color.a < 255);
    let format_line = |(entry, c): (usize, &Rgba)| {
        let a = if has_alpha {
            format!(" {:3}", c.a)
        } else {
            String::new()
        };
        format!("{:3} {:3} {:3}{a}\tIndex {entry}\n", c.r, c.g, c.b)
    };
    let lines: String = colors.iter().enumerate().map(format_line).collect();
    let name = options.name.replace(char::is_control, " ");
    let channels = if has_alpha { "Channels: RGBA\n" } else { "" };
    format!("GIMP Palette\nName: {name}\nColumns: 16\n{channels}#\n{lines}")
        .into_bytes()
        .into()
}

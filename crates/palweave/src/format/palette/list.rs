//! Lists of colours with no signature: hexadecimal, decimal rows, and Paint.NET's palettes.

use super::build_document;
use super::text::{enumerate_lines, make_line_error};
use crate::format::bytes::{decode_text, decode_text_prefix};
use crate::format::{EncodedOutput, Reading, WriteOptions};
use crate::{Document, Error, Result, Rgba};

const FORMAT: &str = "palette";
/// The names of the channels in a spreadsheet's header row, in the order of [`Rgba`].
const CHANNEL_NAMES: [[&str; 2]; 4] = [["r", "red"], ["g", "green"], ["b", "blue"], ["a", "alpha"]];
/// The other words of which a header row may consist.
const COLUMN_NAMES: [&str; 5] = ["hex", "color", "colour", "name", "index"];

/// A line that holds more than a comment.
struct ColorLine<'a> {
    number: usize,
    text: &'a str,
    tokens: Vec<&'a str>,
}

impl ColorLine<'_> {
    /// The columns of red, green, blue and any alpha, if the line is a header row that names them.
    fn find_channel_columns(&self) -> Option<Vec<usize>> {
        let find_column = |names: &[&str; 2]| {
            self.tokens
                .iter()
                .position(|token| names.iter().any(|name| name.eq_ignore_ascii_case(token)))
        };
        Some(
            CHANNEL_NAMES
                .iter()
                .map_while(find_column)
                .collect::<Vec<_>>(),
        )
        .filter(|columns| columns.len() >= 3)
    }

    /// The short decimal numbers that start the line; empty if it starts with anything else.
    fn parse_numbers(&self) -> Vec<u16> {
        let is_number =
            |token: &&&str| token.len() <= 3 && token.bytes().all(|b| b.is_ascii_digit());
        let numbers = self.tokens.iter().take_while(is_number);
        numbers.filter_map(|token| token.parse().ok()).collect()
    }
}

fn split_tokens(text: &str) -> Vec<&str> {
    let tokens = text.split(|c: char| c.is_whitespace() || ",;\"'()[]".contains(c));
    tokens
        .filter(|token| !matches!(*token, "" | "rgb"))
        .collect()
}

/// Whether `text` starts with a colour or a number, so that a `;` before it separates values.
fn starts_with_value(text: &str) -> bool {
    let is_value =
        |token: &&str| token.parse::<u8>().is_ok() || parse_hex_color(token, false).is_some();
    !text.starts_with(' ') && split_tokens(text).first().is_some_and(is_value)
}

/// Removes comments, which start with `;`, `/` or `# `, and a header row, whose names
/// select the columns.
fn list_color_lines(text: &str) -> Vec<ColorLine<'_>> {
    let lines = enumerate_lines(text).map(|(number, text)| {
        let starts_comment = |&(index, c): &(usize, char)| match c {
            ';' => {
                index == 0 || text[..index].ends_with(' ') || !starts_with_value(&text[index + 1..])
            }
            '#' => text[index + 1..]
                .chars()
                .next()
                .is_none_or(|next| next.is_whitespace() || next == '#'),
            _ => c == '/',
        };
        let end = text
            .char_indices()
            .find(starts_comment)
            .map_or(text.len(), |(index, _)| index);
        ColorLine {
            number,
            text,
            tokens: split_tokens(&text[..end]),
        }
    });
    let mut lines: Vec<_> = lines.filter(|line| !line.tokens.is_empty()).collect();
    let is_column_name = |token: &&str| {
        COLUMN_NAMES
            .iter()
            .chain(CHANNEL_NAMES.as_flattened())
            .any(|name| name.eq_ignore_ascii_case(token))
    };
    let is_header = |line: &ColorLine| {
        line.find_channel_columns().is_some() || line.tokens.iter().all(is_column_name)
    };
    if lines
        .first()
        .is_some_and(|line| parse_hex_color(line.tokens[0], false).is_none() && is_header(line))
    {
        let header = lines.remove(0);
        if let Some(columns) = header.find_channel_columns() {
            for line in &mut lines {
                let channels: Vec<_> = columns
                    .iter()
                    .map_while(|&column| line.tokens.get(column).copied())
                    .collect();
                // A row with too few columns stays whole, for the error that names it.
                if channels.len() == columns.len() {
                    line.tokens = channels;
                }
            }
        }
    }
    lines
}

fn strip_hex_prefix(token: &str) -> &str {
    ["#", "0x", "0X", "$"]
        .iter()
        .find_map(|prefix| token.strip_prefix(prefix))
        .unwrap_or(token)
}

/// With `is_alpha_first`, eight digits without `#` are Paint.NET's `aarrggbb`.
fn parse_hex_color(token: &str, is_alpha_first: bool) -> Option<Rgba> {
    let (digits, has_hash_prefix) = (strip_hex_prefix(token), token.starts_with('#'));
    let has_valid_length = matches!(digits.len(), 6 | 8) || has_hash_prefix && digits.len() == 3;
    let is_valid = has_valid_length && digits.bytes().all(|b| b.is_ascii_hexdigit());
    let Rgba { r, g, b, a } = digits.parse().ok().filter(|_| is_valid)?;
    Some(if is_alpha_first && !has_hash_prefix && digits.len() == 8 {
        Rgba::new(g, b, a, r)
    } else {
        Rgba::new(r, g, b, a)
    })
}

/// Whether `token` is a colour or a mistyped one, rather than part of a name.
fn resembles_color(token: &str) -> bool {
    let digits = strip_hex_prefix(token);
    let other_count = digits.chars().filter(|c| !c.is_ascii_hexdigit()).count();
    let has_decimal_digit = digits.contains(|c: char| c.is_ascii_digit());
    if digits.len() < token.len() {
        other_count == 0 && digits.len() > 1
            || (5..=9).contains(&digits.len()) && (other_count <= 2 || has_decimal_digit)
    } else {
        (5..=9).contains(&digits.len()) && other_count <= 1 && has_decimal_digit
    }
}

pub(in crate::format) fn sniff(bytes: &[u8], extension: &str) -> bool {
    let prefix = decode_text_prefix(bytes);
    if prefix.contains(|c: char| c.is_control() && !c.is_whitespace() && c != '\x1a') {
        return false;
    }
    let is_color = |token: &str| resembles_color(token) || parse_hex_color(token, false).is_some();
    let has_color = |line: &ColorLine| is_color(line.tokens[0]) || line.parse_numbers().len() >= 3;
    // A typo in the first line must not hide a palette that has a palette's extension.
    let line_count = if matches!(extension, "txt" | "pal" | "csv") {
        usize::MAX
    } else {
        1
    };
    let lines = list_color_lines(&prefix);
    extension == "hex"
        || lines.is_empty() && prefix.starts_with(';')
        || lines.iter().take(line_count).any(has_color)
}

pub(in crate::format) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let text = decode_text(bytes);
    // Each token takes two bytes in the file, but a string slice in memory.
    reading
        .budget
        .reserve_bytes(text.len().saturating_mul(size_of::<ColorLine>()))?;
    let lines = list_color_lines(&text);
    if lines.iter().any(|line| line.parse_numbers().len() >= 3) {
        return build_document(FORMAT, parse_decimal_rows(&lines)?);
    }
    let is_paint_net = text.to_lowercase().contains("paint.net")
        || reading.extension != "hex"
            && (text.contains(';')
                || lines
                    .iter()
                    .all(|line| strip_hex_prefix(line.tokens[0]).len() == 8));
    let mut colors = Vec::new();
    for line in &lines {
        let previous_count = colors.len();
        colors.extend(
            line.tokens
                .iter()
                .map_while(|token| parse_hex_color(token, is_paint_net)),
        );
        // A name may follow the colours.
        let name = &line.tokens[colors.len() - previous_count..];
        let typo = name.first().filter(|_| {
            colors.len() == previous_count || name.iter().any(|token| resembles_color(token))
        });
        if let Some(token) = typo {
            let token: String = token.chars().take(40).collect();
            return Err(Error::damaged(
                FORMAT,
                format!(
                    "line {} has {token:?}, not a colour such as ff8800",
                    line.number
                ),
            ));
        }
    }
    build_document(FORMAT, colors)
}

/// Parses rows of red, green, blue and optionally alpha. A first or fourth column that counts the
/// rows is skipped.
fn parse_decimal_rows(lines: &[ColorLine]) -> Result<Vec<Rgba>> {
    let rows: Vec<_> = lines.iter().map(ColorLine::parse_numbers).collect();
    let counts_rows = |column: usize| {
        let counts_from = |start: u16| {
            rows.iter()
                .zip(start..)
                .all(|(row, index)| row.len() > 3 && row[column] == index)
        };
        (2..1000).contains(&rows.len()) && (counts_from(0) || counts_from(1))
    };
    let index_column = [3, 0].into_iter().find(|&column| counts_rows(column));
    let parse_row = |(line, row): (&ColorLine, &Vec<u16>)| {
        let values = row
            .iter()
            .enumerate()
            .filter(|(column, _)| Some(*column) != index_column);
        let channels: Option<Vec<u8>> = values.map(|(_, &value)| value.try_into().ok()).collect();
        match channels.as_deref() {
            Some(&[r, g, b]) => Ok(Rgba::rgb(r, g, b)),
            Some(&[r, g, b, a]) => Ok(Rgba::new(r, g, b, a)),
            _ => Err(make_line_error(
                FORMAT,
                (line.number, line.text),
                "three numbers from 0 to 255",
            )),
        }
    };
    lines.iter().zip(&rows).map(parse_row).collect()
}

/// A colour with alpha keeps its `#`, since eight bare digits may be read as `aarrggbb`.
pub(in crate::format) fn write(colors: &[Rgba], _: &WriteOptions) -> EncodedOutput {
    let lines = colors
        .iter()
        .map(|color| color.to_string()[usize::from(color.a == 255)..].to_owned() + "\n");
    lines.collect::<String>().into_bytes().into()
}

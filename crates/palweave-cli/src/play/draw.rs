//! Three ways to draw a picture in a terminal.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use palweave::picture::{Fit, resize_picture};
use palweave::{Picture, Rgba, Size, solve};
use std::fmt::Write;

/// Larger pictures take too long to send at every frame.
const MAX_SIDES: [usize; 2] = [1280, 800];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graphics {
    Blocks,
    Kitty,
    Sixel,
}

/// The size of the drawing area in characters, and of one character in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    columns: usize,
    pub rows: usize,
    cell: [usize; 2],
}

impl Viewport {
    pub const DEFAULT: Self = Self {
        columns: 80,
        rows: 24,
        cell: [8, 16],
    };

    /// The terminal, less its last line.
    pub fn measure() -> Self {
        let Ok((columns @ 1.., rows @ 2..)) = crossterm::terminal::size() else {
            return Self::DEFAULT;
        };
        let cell = crossterm::terminal::window_size().ok();
        let cell =
            cell.map(|window| [window.width / columns, window.height / rows].map(usize::from));
        Self {
            columns: columns.into(),
            rows: rows as usize - 1,
            cell: cell
                .filter(|cell| !cell.contains(&0))
                .unwrap_or(Self::DEFAULT.cell),
        }
    }
}

impl Graphics {
    /// The best protocol that the terminal's `response` announces. Feature 4 is sixel.
    pub fn from_response(response: &str) -> Self {
        let features = response.rsplit_once("\x1b[?").map_or("", |parts| parts.1);
        if response.contains("_Gi=1;OK") {
            Self::Kitty
        } else if features
            .split([';', 'c'])
            .skip(1)
            .any(|feature| feature == "4")
        {
            Self::Sixel
        } else {
            Self::Blocks
        }
    }

    /// The escape sequences that draw `picture` from the cursor on, as large as it fits.
    pub fn draw(self, picture: &Picture, viewport: Viewport) -> Result<String> {
        let cell = if self == Self::Blocks {
            [1, 2]
        } else {
            viewport.cell
        };
        let width = (viewport.columns * cell[0]).min(MAX_SIDES[0]);
        let height = (viewport.rows * cell[1]).min(MAX_SIDES[1]);
        let factor =
            (width as f64 / picture.width() as f64).min(height as f64 / picture.height() as f64);
        let mut picture = picture.map(Rgba::over_black);
        if factor < 1.0 {
            let scale_side = |pixels: usize| ((pixels as f64 * factor) as usize).max(1);
            let size = Size::new(scale_side(picture.width()), scale_side(picture.height()))?;
            picture = resize_picture(picture, size, Fit::Stretch, 1.0)?;
        }
        // Whole factors keep pixels crisp.
        let factor = (factor as usize).max(1);
        match self {
            Self::Blocks => {
                let is_256_color =
                    std::env::var("TERM_PROGRAM").is_ok_and(|name| name == "Apple_Terminal");
                draw_blocks(&picture.enlarge(factor)?, is_256_color)
            }
            Self::Kitty => draw_kitty(&picture.enlarge(factor)?),
            Self::Sixel => draw_sixel(&picture, factor),
        }
    }

    /// The escape sequence that removes the picture.
    pub fn get_cleanup_sequence(self) -> &'static str {
        if self == Self::Kitty {
            "\x1b_Ga=d,d=I,i=1,q=2\x1b\\"
        } else {
            ""
        }
    }
}

/// The upper half of each character is the foreground colour, and the lower half the background.
fn draw_blocks(picture: &Picture, is_256_color: bool) -> Result<String> {
    let mut text = String::new();
    for y in (0..picture.height()).step_by(2) {
        text += if y > 0 { "\r\n" } else { "" };
        let mut last = [None; 2];
        for x in 0..picture.width() {
            for (half, code) in [(0, 38), (1, 48)] {
                let color = picture.get(x as isize, (y + half) as isize);
                match color.filter(|_| color != last[half]).map(Rgba::channels) {
                    None => {}
                    Some(rgb) if is_256_color => {
                        let [r, g, b] =
                            rgb.map(|v| if v < 48 { 0 } else { ((v - 35) / 40).max(1) });
                        write!(text, "\x1b[{code};5;{}m", 16 + 36 * r + 6 * g + b)?;
                    }
                    Some([r, g, b]) => write!(text, "\x1b[{code};2;{r};{g};{b}m")?,
                }
                last[half] = color;
            }
            text.push('▀');
        }
        text += "\x1b[0m";
    }
    Ok(text)
}

/// A PNG in base64 chunks. Each image replaces the previous one, since it has the same id.
fn draw_kitty(picture: &Picture) -> Result<String> {
    let png = palweave::format::encode_picture(picture)?;
    let (mut text, mut chunks) = (String::new(), png.chunks(3072).peekable());
    let mut keys = "a=T,f=100,i=1,p=1,q=2,C=1,";
    while let Some(chunk) = chunks.next() {
        let (has_more, chunk) = (
            u8::from(chunks.peek().is_some()),
            BASE64_STANDARD.encode(chunk),
        );
        write!(
            text,
            "\x1b_G{}m={has_more};{chunk}\x1b\\",
            std::mem::take(&mut keys)
        )?;
    }
    Ok(text)
}

/// Bands of six rows, each drawn once for every colour in it.
fn draw_sixel(picture: &Picture, factor: usize) -> Result<String> {
    let options = solve::Options {
        effort: 1,
        ..solve::Options::default()
    };
    let solution = solve::solve(&[picture], &options)?;
    let bitmap = solution.bitmap.enlarge(factor)?;
    let mut text = format!("\x1bP0;1q\"1;1;{};{}", bitmap.width(), bitmap.height());
    for (entry, color) in solution.palettes[0].iter().enumerate() {
        let [r, g, b] = color.channels().map(|v| (v as u32 * 100 + 127) / 255);
        write!(text, "#{entry};2;{r};{g};{b}")?;
    }
    // For each colour, its six bits in each column up to the last that has any.
    let mut columns = vec![Vec::<u8>::new(); 256];
    for (band_index, band) in bitmap.pixels().chunks(6 * bitmap.width()).enumerate() {
        text += if band_index > 0 { "-" } else { "" };
        for (bit, row) in band.chunks(bitmap.width()).enumerate() {
            for (x, &entry) in row.iter().enumerate() {
                let columns = &mut columns[entry as usize];
                columns.resize(columns.len().max(x + 1), 0);
                columns[x] |= 1 << bit;
            }
        }
        for (entry, columns) in columns.iter_mut().enumerate().filter(|c| !c.1.is_empty()) {
            write!(text, "#{entry}")?;
            for run in columns.chunk_by(u8::eq) {
                let character = char::from(b'?' + run[0]);
                match run.len() {
                    count @ 4.. => write!(text, "!{count}{character}")?,
                    count => text.extend(std::iter::repeat_n(character, count)),
                }
            }
            text.push('$');
            columns.clear();
        }
    }
    Ok(text + "\x1b\\")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn response_selects_best_graphics() {
        for (response, graphics) in [
            ("\x1b_Gi=1;OK\x1b\\\x1b[?62;4c", Graphics::Kitty),
            ("\x1b[?64;1;4;22c", Graphics::Sixel),
            ("\x1b[?4;6c", Graphics::Blocks),
            ("\x1b[?64;42c", Graphics::Blocks),
            ("", Graphics::Blocks),
        ] {
            assert_eq!(Graphics::from_response(response), graphics, "{response:?}");
        }
    }
}

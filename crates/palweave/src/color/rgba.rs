//! The stored colour and its text form.

use std::{fmt, str::FromStr};

/// An 8-bit sRGB colour with straight alpha.
#[derive(
    Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Rgba {
    /// Red.
    pub r: u8,
    /// Green.
    pub g: u8,
    /// Blue.
    pub b: u8,
    /// Opacity.
    pub a: u8,
}

/// Text that is not a colour.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a colour; write it as #rrggbb")]
pub struct ParseColorError(pub String);

/// The Rec. 601 weights of red, green and blue in luma.
pub const LUMA_WEIGHTS: [f32; 3] = [0.299, 0.587, 0.114];

/// The Rec. 601 luma of red, green and blue, on their own scale.
#[inline]
pub fn compute_luma([r, g, b]: [f32; 3]) -> f32 {
    LUMA_WEIGHTS[0] * r + LUMA_WEIGHTS[1] * g + LUMA_WEIGHTS[2] * b
}

impl Rgba {
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0, 0, 0);
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(255, 255, 255);
    /// Transparent black.
    pub const TRANSPARENT: Self = Self::new(0, 0, 0, 0);

    /// A colour with an opacity.
    pub const fn new(r: u8, g: u8, b: u8, a: u8) -> Self {
        Self { r, g, b, a }
    }

    /// An opaque colour.
    pub const fn rgb(r: u8, g: u8, b: u8) -> Self {
        Self::new(r, g, b, 255)
    }

    /// Red, green and blue.
    pub const fn channels(self) -> [u8; 3] {
        [self.r, self.g, self.b]
    }

    /// The Rec. 601 luma, from 0 to 255.
    #[inline]
    pub fn luma(self) -> f32 {
        compute_luma(self.channels().map(f32::from))
    }

    /// Applies `transform` to red, green and blue, keeping the opacity.
    #[must_use]
    pub fn map(self, transform: impl Fn(u8) -> u8) -> Self {
        Self::new(
            transform(self.r),
            transform(self.g),
            transform(self.b),
            self.a,
        )
    }

    /// The colour on a machine without partial opacity, in an entry that `is_transparent` or not.
    /// Where an opaque entry should be mostly transparent, it shows black.
    #[must_use]
    pub fn to_binary_alpha(self, is_transparent: bool) -> Self {
        match self.a {
            _ if is_transparent => Self { a: 0, ..self },
            ..128 => Self::BLACK,
            _ => Self { a: 255, ..self },
        }
    }

    /// The opaque colour that this one shows over black.
    #[must_use]
    pub fn over_black(self) -> Self {
        let premultiplied = self.map(|v| ((v as u32 * self.a as u32 + 127) / 255) as u8);
        Self {
            a: 255,
            ..premultiplied
        }
    }
}

impl From<[u8; 3]> for Rgba {
    fn from([r, g, b]: [u8; 3]) -> Self {
        Self::rgb(r, g, b)
    }
}

/// `#rrggbb`, or `#rrggbbaa` if not opaque.
impl fmt::Display for Rgba {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.r, self.g, self.b)?;
        if self.a == 255 {
            Ok(())
        } else {
            write!(f, "{:02x}", self.a)
        }
    }
}

impl fmt::Debug for Rgba {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads 3, 4, 6 or 8 hexadecimal digits, with or without `#`, or a basic colour's name.
impl FromStr for Rgba {
    type Err = ParseColorError;

    fn from_str(text: &str) -> Result<Self, ParseColorError> {
        let lower = text.trim().to_ascii_lowercase();
        let hex = match lower.as_str() {
            "black" => "000",
            "white" => "fff",
            "grey" | "gray" => "808080",
            "red" => "f00",
            "green" => "0f0",
            "blue" => "00f",
            "yellow" => "ff0",
            "cyan" => "0ff",
            "magenta" => "f0f",
            "transparent" => "0000",
            other => other.strip_prefix('#').unwrap_or(other),
        };
        let digits: Option<Vec<u8>> = hex.chars().map(|c| Some(c.to_digit(16)? as u8)).collect();
        let digits = digits.unwrap_or_default();
        let values: Vec<u8> = match digits.len() {
            3 | 4 => digits.iter().map(|d| d * 17).collect(),
            6 | 8 => digits.chunks(2).map(|d| d[0] * 16 + d[1]).collect(),
            _ => return Err(ParseColorError(text.into())),
        };
        let alpha = values.get(3).copied().unwrap_or(255);
        Ok(Self::new(values[0], values[1], values[2], alpha))
    }
}

impl serde::Serialize for Rgba {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Rgba {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn color_syntaxes_parse_and_print() {
        for (text, printed) in [
            ("#F80", "#ff8800"),
            (" 10203040", "#10203040"),
            ("White", "#ffffff"),
        ] {
            assert_eq!(text.parse::<Rgba>().unwrap().to_string(), printed);
        }
        for text in ["", "#12345", "#ggg", "#é12"] {
            assert!(text.parse::<Rgba>().is_err(), "{text}");
        }
    }
}

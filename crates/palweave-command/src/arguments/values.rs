//! Parsers for the values of flags.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::str::FromStr;

/// A parser for one of `choices`, each of which is a word, its help text and its value.
pub fn build_choice_parser<T: Clone + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, &'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<_> = choices.into_iter().collect();
    let words: Vec<_> = choices
        .iter()
        .map(|(word, help, _)| PossibleValue::new(*word).help(*help))
        .collect();
    PossibleValuesParser::new(words).try_map(move |word| {
        let choice = choices.iter().find(|choice| choice.0 == word);
        choice
            .map(|choice| choice.2.clone())
            .ok_or("not one of the choices")
    })
}

/// Parses any `FromStr` value, with its error as text.
pub fn parse_value<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// Parses a duration that is not negative: `1.5`, `1.5s` or `40ms`.
pub fn parse_seconds(text: &str) -> Result<f64, String> {
    let (number, unit) = match text.strip_suffix("ms") {
        Some(number) => (number, 0.001),
        None => (text.strip_suffix('s').unwrap_or(text), 1.0),
    };
    let value = number
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite() && *value >= 0.0);
    value
        .map(|value| value * unit)
        .ok_or_else(|| "write a time as 1.5, 1.5s or 40ms".into())
}

/// Parses a time as seconds, `MM:SS` or `HH:MM:SS`.
pub fn parse_time(text: &str) -> Result<f64, String> {
    text.split(':')
        .try_fold(0.0, |total, part| Ok(total * 60.0 + parse_seconds(part)?))
}

/// Parses a number above zero.
pub fn parse_positive(text: &str) -> Result<f64, String> {
    let value = text
        .parse::<f64>()
        .ok()
        .filter(|value| value.is_finite() && *value > 0.0);
    value.ok_or_else(|| "give a number above 0".into())
}

/// Parses a direction's name or an angle, as degrees clockwise from right.
pub fn parse_angle(text: &str) -> Option<f64> {
    const NAMES: [&str; 8] = [
        "right",
        "down-right",
        "down",
        "down-left",
        "left",
        "up-left",
        "up",
        "up-right",
    ];
    let named = NAMES
        .iter()
        .position(|name| *name == text)
        .map(|index| 45.0 * index as f64);
    named.or_else(|| {
        text.parse()
            .ok()
            .filter(|degrees: &f64| degrees.is_finite())
    })
}

/// Parses a palette index: `42`, `$2A`, `0x2A` or `%101010`.
pub fn parse_entry(text: &str) -> Result<u8, String> {
    let text = text.trim();
    let prefixed = [("$", 16), ("0x", 16), ("%", 2)]
        .iter()
        .find_map(|(prefix, radix)| Some((text.strip_prefix(prefix)?, *radix)));
    let (digits, radix) = prefixed.unwrap_or((text, 10));
    u8::from_str_radix(digits, radix).map_err(|_| format!("{text:?} is not an entry from 0 to 255"))
}

/// Parses `16-31`, in either order, as the lowest and the highest entry.
pub fn parse_entry_bounds(text: &str) -> Result<(u8, u8), String> {
    let (first, last) = text.split_once('-').ok_or("write entries as 16-31")?;
    let (first, last) = (parse_entry(first)?, parse_entry(last)?);
    Ok((first.min(last), first.max(last)))
}

/// Palette indices, written as `0,4,240-255`.
#[derive(Clone, Debug, Default)]
pub struct EntryList(pub Vec<u8>);

impl FromStr for EntryList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut entries = Vec::new();
        for part in text.split(',') {
            if part.contains('-') {
                let (low, high) = parse_entry_bounds(part)?;
                entries.extend(low..=high);
            } else {
                entries.push(parse_entry(part)?);
            }
        }
        Ok(Self(entries))
    }
}

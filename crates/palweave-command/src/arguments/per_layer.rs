//! Flag values of the form `[N=]VALUE`.

use super::values::parse_value;
use crate::message::UsageError;
use anyhow::Result;
use std::str::FromStr;

/// A value for one layer, or for all layers but the first.
#[derive(Clone, Debug)]
pub(crate) struct PerLayer<T> {
    /// Counted from 1.
    layer_number: Option<usize>,
    value: T,
}

impl<T: FromStr<Err: ToString>> FromStr for PerLayer<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbered = text
            .split_once('=')
            .and_then(|(number, value)| Some((Some(number.parse().ok()?), value)));
        let (layer_number, value) = numbered.unwrap_or((None, text));
        Ok(Self {
            layer_number,
            value: parse_value(value)?,
        })
    }
}

/// For each of `layer_count` layers, its own value of `flag`, or else the unnumbered one.
pub(crate) fn distribute_values<T: Clone>(
    flag: &str,
    values: &[PerLayer<T>],
    layer_count: usize,
) -> Result<Vec<Option<T>>> {
    for (index, PerLayer { layer_number, .. }) in values.iter().enumerate() {
        let cause = match layer_number {
            Some(number) if !(1..=layer_count).contains(number) => {
                format!("names layer {number}, but they are 1 to {layer_count}")
            }
            _ if values[..index]
                .iter()
                .any(|earlier| earlier.layer_number == *layer_number) =>
            {
                "is given twice for one layer; put N= before each to say which".into()
            }
            _ => continue,
        };
        return Err(UsageError(format!("{flag} {cause}")).into());
    }
    let find_value = |number| {
        values
            .iter()
            .find(|item| item.layer_number == number)
            .map(|item| item.value.clone())
    };
    Ok((1..=layer_count)
        .map(|number| find_value(Some(number)).or_else(|| find_value(None).filter(|_| number > 1)))
        .collect())
}

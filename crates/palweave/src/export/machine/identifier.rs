//! Identifiers derived from the names of files and variants.

use crate::picture::Variant;
use std::collections::BTreeSet;

/// Converts `name` to a lower-case ASCII identifier that is valid in C, Rust and assemblers.
pub(super) fn to_identifier(name: &str) -> String {
    // Non-ASCII letters become their code points, so that distinct names stay distinct.
    let escape_char = |c: char| {
        if c.is_ascii() {
            c.to_ascii_lowercase().to_string()
        } else {
            format!("u{:x}", c as u32)
        }
    };
    let mut words: Vec<String> = (name.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .map(|word| word.chars().map(escape_char).collect())
        .collect();
    if (words.first()).is_none_or(|word| word.starts_with(|c: char| c.is_ascii_digit())) {
        words.insert(0, "scene".into());
    }
    words.join("_")
}

/// A distinct identifier for each of `variants`, such as `variant_night`.
pub(in crate::export) fn list_variant_identifiers(variants: &[Variant]) -> Vec<String> {
    // Shaders and data files define these for other purposes.
    let mut used = BTreeSet::from(["variant", "variant_count"].map(String::from));
    let reserve_identifier = |variant: &Variant| {
        let stem = to_identifier(&format!("variant {}", variant.name));
        let (mut identifier, mut number) = (stem.clone(), 1);
        while !used.insert(identifier.clone()) {
            number += 1;
            identifier = format!("{stem}_{number}");
        }
        identifier
    };
    variants.iter().map(reserve_identifier).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_file_name_gives_an_identifier() {
        for (name, expected) in [
            ("Title Screen-2", "title_screen_2"),
            ("2nd", "scene_2nd"),
            ("*/ _", "scene"),
            ("été", "ue9tue9"),
        ] {
            assert_eq!(super::to_identifier(name), expected);
        }
    }
}

//! Text templates.

/// Replaces each `{{key}}` in `template` in a single pass, so values are never expanded.
pub(super) fn fill_template(template: &str, values: &[(&str, String)]) -> String {
    let fragments = template.split("{{").flat_map(|fragment| {
        let (key, suffix) = fragment.split_once("}}").unwrap_or(("", fragment));
        let value = values.iter().find(|(name, _)| *name == key);
        [value.map_or("", |(_, value)| value), suffix]
    });
    fragments.collect()
}

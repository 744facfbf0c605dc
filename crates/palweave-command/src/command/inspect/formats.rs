//! `palweave formats`.

use crate::summary::Summary;

#[derive(serde::Serialize)]
struct FormatFacts {
    name: &'static str,
    extensions: &'static [&'static str],
    about: &'static str,
    read: bool,
    write: bool,
}

/// The table of all formats, by name.
pub fn list_formats() -> Summary {
    let formats = palweave::formats().map(|format| FormatFacts {
        name: format.name,
        extensions: format.extensions,
        about: format.description,
        read: format.can_read() || format.is_video,
        write: format.can_write(),
    });
    let mut formats: Vec<_> = formats.collect();
    formats.sort_by_key(|format| format.name);
    let mut summary = Summary::default();
    for format in &formats {
        let extensions: Vec<_> = format
            .extensions
            .iter()
            .take(3)
            .map(|extension| format!(".{extension}"))
            .collect();
        summary.add_line(format!(
            "{:<15} {:<4} {:<5}  {:<16} {}",
            format.name,
            if format.read { "read" } else { "" },
            if format.write { "write" } else { "" },
            extensions.join(" "),
            format.about
        ));
    }
    summary.add_line("\nWhere formats share an extension, name one: -o canvas-cycle:scene.json");
    summary.add_fact("formats", formats);
    summary
}

//! A scene as tables for users' own code.

mod builder;
mod syntax;
mod table;
#[cfg(test)]
mod tests;
mod variants;

pub(super) use syntax::Syntax;
pub use table::list_table_names;

use super::identifier::to_identifier;
use crate::error::{ExportError, ensure};
use crate::format::{EncodedOutput, WriteOptions};
use crate::scene::CycleRange;
use crate::target::Platform;
use crate::warning::ExportWarning;
use crate::{Error, Result, Scene};
use builder::{TableBuilder, is_transparent};
use table::{Array, Table};

/// Writes the tables that `options` names, or else those that the scene needs.
pub(super) fn write_data(
    scene: &Scene,
    syntax: Syntax,
    options: &WriteOptions,
) -> Result<EncodedOutput> {
    let tables = options.tables.iter().map(|name| Table::from_name(name));
    write_tables(
        scene,
        syntax,
        &tables.collect::<Result<Vec<_>>>()?,
        &options.name,
    )
}

fn list_default_tables(scene: &Scene) -> Vec<Table> {
    let has_mask =
        !scene.target.has_alpha && scene.palettes.iter().flatten().any(|&c| is_transparent(c));
    let has_color_changes =
        scene.timeline.is_animated() || scene.cycle_ranges.iter().any(CycleRange::is_animated);
    let candidates = [
        (Table::Pixels, true),
        (Table::Mask, has_mask),
        (Table::Palettes, true),
        (Table::Copper, scene.target.has_platform(Platform::Amiga)),
        (Table::CommandStream, has_color_changes),
        (Table::Variants, scene.metadata.variants.len() > 1),
        (Table::BlitSequence, scene.blit_sequence.is_animated()),
    ];
    (candidates.into_iter())
        .filter_map(|(table, is_needed)| is_needed.then_some(table))
        .collect()
}

/// In binary, `requested` tables are concatenated; default tables each get their own file.
fn write_tables(
    scene: &Scene,
    syntax: Syntax,
    requested: &[Table],
    name: &str,
) -> Result<EncodedOutput> {
    let is_default = requested.is_empty();
    let tables = if is_default {
        &list_default_tables(scene)
    } else {
        requested
    };
    let mut builder = TableBuilder::new(scene, tables);
    for (index, &table) in tables.iter().enumerate() {
        ensure!(
            !tables[..index].contains(&table),
            ExportError::DuplicateTable { name: table.name() }
        );
        match builder.add_table(table) {
            Err(Error::Export(ExportError::TooManyChanges)) if is_default => {
                builder.warnings.push(ExportWarning::ReelOmitted.into());
            }
            result => result?,
        }
    }

    let arrays = &builder.arrays;
    let encode_array = |array: &Array| {
        (scene.target.byte_order).encode_values(array.values.iter().copied(), array.value_size)
    };
    let build_sidecar = |array: &Array| (format!("-{}.bin", array.name), encode_array(array));
    let (bytes, sidecar_files) = match syntax.get_templates() {
        Some(templates) => {
            let prefix = to_identifier(name);
            let text = templates.format_source(&prefix, scene.target, &builder.constants, arrays);
            (text.into_bytes(), Vec::new())
        }
        None if is_default => (
            encode_array(&arrays[0]),
            arrays[1..].iter().map(build_sidecar).collect(),
        ),
        None => (arrays.iter().flat_map(encode_array).collect(), Vec::new()),
    };
    Ok(EncodedOutput {
        bytes,
        sidecar_files,
        warnings: builder.warnings,
    })
}

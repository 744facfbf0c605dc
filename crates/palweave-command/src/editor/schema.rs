//! The data that the page builds its forms from: the commands' flags, the targets and the formats.

use super::controls::{
    Control, capitalize, get_default_value, get_flag_name, get_value_name, is_ham_effect,
};
use super::file_store::{FileStore, MAX_UPLOAD_BYTES};
use crate::command::SceneCommand;
use clap::{Arg, ArgAction, Command, Subcommand};
use palweave::Target;
use serde::Serialize;

/// The flags that are visible without opening "More", besides each effect's own.
const PRIMARY_FLAGS: [&str; 8] = [
    "sheet", "target", "colors", "dither", "effort", "hold", "fade", "repeat",
];
/// The formats that the export dialog lists first.
const COMMON_FORMATS: [&str; 8] = [
    "gif", "html", "scene", "ilbm", "aseprite", "png", "apng", "mp4",
];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Schema<'a> {
    effects: Vec<EffectSchema>,
    targets: Vec<TargetSchema>,
    formats: Vec<FormatSchema>,
    watched_files: &'a [String],
    max_upload_bytes: usize,
    /// The frame rate of frames that have no timing.
    default_fps: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EffectSchema {
    /// The command and any subcommand, separated by a space.
    name: String,
    /// One for each word of `name`.
    labels: Vec<String>,
    about: String,
    /// Whether the inputs are parts of the result, which is then not comparable with them.
    is_composite: bool,
    flags: Vec<FlagSchema>,
}

/// Where the page displays a flag.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum FlagGroup {
    /// A required positional argument, which the list of inputs fills.
    Input,
    Effect,
    Primary,
    Advanced,
    Export,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(clippy::struct_excessive_bools, reason = "they are independent")]
struct FlagSchema {
    name: String,
    label: String,
    help: String,
    /// `None` if there is no default, or if it depends on the inputs or on other flags.
    default_value: Option<String>,
    control: Control,
    group: FlagGroup,
    min_value_count: usize,
    is_positional: bool,
    is_repeatable: bool,
    /// Whether a value may start with `N=`, the number of an input.
    is_per_layer: bool,
    /// Whether its value is kept when the effect changes. Project files store these separately.
    is_shared: bool,
    requires_equals: bool,
    /// Whether it changes how the source is read or fitted.
    affects_source: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TargetSchema {
    name: &'static str,
    entry_count: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FormatSchema {
    name: &'static str,
    about: &'static str,
    extension: &'static str,
    /// Whether the extension alone selects this format.
    is_default_for_extension: bool,
}

impl<'a> Schema<'a> {
    pub fn new(store: &'a FileStore) -> Self {
        let targets = Target::all().iter().map(|target| TargetSchema {
            name: target.name,
            entry_count: target.entry_count,
        });
        Self {
            effects: list_effects(),
            targets: targets.collect(),
            formats: list_formats(),
            watched_files: store.watched_names(),
            max_upload_bytes: MAX_UPLOAD_BYTES,
            default_fps: palweave::pipeline::DEFAULT_FPS,
        }
    }
}

fn build_root_command() -> Command {
    let mut root =
        SceneCommand::augment_subcommands(Command::new("palweave")).disable_help_subcommand(true);
    root.build();
    root
}

/// Every command that makes a scene, except `retouch`, which the palette and range panels drive,
/// and `grade` and `pack`, for which the page has no view.
fn list_effects() -> Vec<EffectSchema> {
    let mut effects = Vec::new();
    for command in build_root_command().get_subcommands() {
        let name = command.get_name();
        if command.has_subcommands() {
            effects.extend(command.get_subcommands().map(|subcommand| {
                EffectSchema::new(format!("{name} {}", subcommand.get_name()), subcommand)
            }));
        } else if !["retouch", "grade", "pack"].contains(&name) {
            effects.push(EffectSchema::new(name.into(), command));
        }
    }
    effects
}

impl EffectSchema {
    fn new(name: String, command: &Command) -> Self {
        let is_composite = matches!(name.split(' ').next(), Some("layers" | "bob" | "generate"));
        let has_sprites = command
            .get_arguments()
            .any(|arg| arg.get_long() == Some("path"));
        // The export dialog builds --output itself, and a browser has no use for a depfile.
        let args = command.get_arguments().filter(|arg| {
            !arg.is_hide_set() && !matches!(get_flag_name(arg), "help" | "output" | "depfile")
        });
        let flags = args
            .map(|arg| FlagSchema::new(&name, arg, is_composite, has_sprites))
            .collect();
        Self {
            labels: name.split(' ').map(format_label).collect(),
            name,
            about: command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default(),
            is_composite,
            flags,
        }
    }
}

impl FlagSchema {
    fn new(effect: &str, arg: &Arg, is_composite: bool, has_sprites: bool) -> Self {
        let (name, heading) = (
            get_flag_name(arg),
            arg.get_help_heading().unwrap_or_default(),
        );
        let group = match (heading, name) {
            _ if arg.is_positional() && arg.is_required_set() => FlagGroup::Input,
            // Sprites usually come as a sheet, and other inputs rarely do.
            (_, "sheet") if !has_sprites => FlagGroup::Advanced,
            (_, "fps") => FlagGroup::Advanced,
            ("Output", _) | (_, "parts") => FlagGroup::Export,
            _ if PRIMARY_FLAGS.contains(&name) => FlagGroup::Primary,
            ("Input" | "Screen" | "Colours" | "Timing", _) => FlagGroup::Advanced,
            _ => FlagGroup::Effect,
        };
        let control = Control::new(effect, arg);
        let default_value = match &control {
            Control::Switch => None,
            Control::Select { choices } if name == "target" && is_ham_effect(effect) => {
                choices.first().map(|choice| choice.value.clone())
            }
            _ => get_default_value(arg).map(String::from),
        };
        let help = arg.get_long_help().or(arg.get_help());
        let value_range = arg.get_num_args().unwrap_or_default();
        Self {
            name: name.into(),
            label: format_label(name),
            help: help.map(ToString::to_string).unwrap_or_default(),
            default_value,
            control,
            group,
            min_value_count: if arg.is_required_set() {
                value_range.min_values()
            } else {
                0
            },
            is_positional: arg.is_positional(),
            // The page paints a flow on one picture.
            is_repeatable: matches!(arg.get_action(), ArgAction::Append)
                && !(effect == "flow" && arg.is_positional()),
            is_per_layer: get_value_name(arg).starts_with("[N=]"),
            is_shared: matches!(heading, "Screen" | "Colours"),
            requires_equals: arg.is_require_equals_set(),
            affects_source: heading == "Screen"
                || name == "fps"
                || heading == "Input" && !is_composite,
        }
    }
}

/// The display label of a command or flag `name`.
fn format_label(name: &str) -> String {
    match name {
        "colors" => "Colours".into(),
        "fps" => "Frames/s".into(),
        "ham" => "HAM".into(),
        "target" => "Machine".into(),
        "vga-writes" => "VGA writes".into(),
        _ => capitalize(&name.replace('-', " ")),
    }
}

/// Every writable format: the common ones first, and those that hold only a palette last.
fn list_formats() -> Vec<FormatSchema> {
    let mut formats: Vec<_> = palweave::formats()
        .filter(|format| format.can_write())
        .collect();
    formats.sort_by_key(|format| {
        let rank = COMMON_FORMATS.iter().position(|&name| name == format.name);
        (rank.unwrap_or(usize::MAX), format.is_palette_only())
    });
    let schemas = formats.iter().map(|format| {
        let extension = format.extensions[0];
        let default_format = palweave::format_for_extension(extension);
        FormatSchema {
            name: format.name,
            about: format.description,
            extension,
            is_default_for_extension: default_format
                .is_some_and(|default| default.name == format.name),
        }
    });
    schemas.collect()
}

#[cfg(test)]
mod tests {
    use super::super::controls::get_example;
    use super::*;
    use clap::error::ErrorKind;

    #[test]
    fn every_value_that_a_control_offers_is_accepted_by_its_flag() {
        let root = build_root_command().no_binary_name(true);
        for effect in list_effects() {
            for flag in effect.flags.iter().filter(|flag| !flag.is_positional) {
                let values: Vec<String> = match &flag.control {
                    Control::Select { choices } => {
                        choices.iter().map(|choice| choice.value.clone()).collect()
                    }
                    Control::Slider {
                        min, max, initial, ..
                    } => [min, max, initial].map(ToString::to_string).into(),
                    Control::Text { suggestions, .. } => {
                        (suggestions.iter().copied().chain(get_example(&flag.name)))
                            .map(String::from)
                            .collect()
                    }
                    _ => Vec::new(),
                };
                for value in values {
                    let command_line = format!("{} --{}={value}", effect.name, flag.name);
                    // Values are parsed before the required arguments are checked.
                    if let Err(error) = root.clone().try_get_matches_from(command_line.split(' ')) {
                        assert_eq!(
                            error.kind(),
                            ErrorKind::MissingRequiredArgument,
                            "{command_line}: {error}"
                        );
                    }
                }
            }
        }
    }

    /// Project files store a flag's values under `shared` or under its effect, according to this.
    /// Only a flag that version 1 lacks, such as `content`, may be added.
    #[test]
    fn shared_flags_are_those_of_version_1_projects() {
        let expected = "target size fit colors lock reserve palette weights content dither effort";
        for effect in list_effects() {
            for flag in &effect.flags {
                let is_expected = expected.split(' ').any(|name| name == flag.name);
                assert_eq!(
                    flag.is_shared, is_expected,
                    "{} --{}",
                    effect.name, flag.name
                );
            }
        }
    }
}

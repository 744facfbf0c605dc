//! The form control of each flag.
//!
//! A flag's definition gives its kind, choices and default. This module adds only what a parser
//! has no use for: the extent of a slider, and suggestions and examples for free text.

use clap::{Arg, ValueHint};
use palweave::Target;
use palweave::pipeline::FlowRequest;
use serde::Serialize;

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Control {
    Switch,
    File,
    Color,
    Select {
        choices: Vec<Choice>,
    },
    /// A slider beside a text field, which also accepts values outside `min` to `max`. `initial`
    /// is its position while the flag is unset.
    Slider {
        min: f64,
        max: f64,
        step: f64,
        initial: f64,
    },
    Text {
        placeholder: String,
        suggestions: Vec<&'static str>,
    },
}

#[derive(Debug, Serialize)]
pub struct Choice {
    pub value: String,
    label: String,
    help: String,
}

impl Control {
    /// The control of `arg` in the command `effect`.
    pub fn new(effect: &str, arg: &Arg) -> Self {
        let name = get_flag_name(arg);
        let choices = list_choices(effect, arg);
        let suggestions: Vec<_> = get_suggestions(effect, name).split_whitespace().collect();
        if !arg.get_action().takes_values() {
            Self::Switch
        } else if !choices.is_empty() {
            Self::Select { choices }
        } else if let Some((min, max, step, initial)) = get_slider_extent(effect, name) {
            let default = get_default_value(arg).and_then(|value| value.parse().ok());
            Self::Slider {
                min,
                max,
                step,
                initial: default.unwrap_or(initial),
            }
        } else if name == "weights"
            || arg.get_value_hint() == ValueHint::AnyPath && suggestions.is_empty()
        {
            Self::File
        } else if get_value_name(arg) == "COLOR" {
            Self::Color
        } else {
            let placeholder = get_example(name)
                .map_or_else(|| get_value_name(arg).into(), |text| format!("e.g. {text}"));
            Self::Text {
                placeholder,
                suggestions,
            }
        }
    }
}

/// The long name of a flag, or the id of a positional argument. Project files use it as a key.
pub fn get_flag_name(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

pub fn get_value_name(arg: &Arg) -> &str {
    let name = arg.get_value_names().and_then(<[_]>::first);
    name.map_or("", clap::builder::Str::as_str)
}

pub fn get_default_value(arg: &Arg) -> Option<&str> {
    arg.get_default_values().first()?.to_str()
}

pub fn is_ham_effect(effect: &str) -> bool {
    matches!(effect, "ham" | "bob")
}

pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    let first = characters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(characters).collect()
}

fn list_choices(effect: &str, arg: &Arg) -> Vec<Choice> {
    if get_flag_name(arg) == "target" {
        let targets = (Target::all().iter())
            .filter(|target| target.ham_planes.is_some() || !is_ham_effect(effect));
        let choices = targets.map(|target| Choice {
            value: target.name.into(),
            label: capitalize(target.title),
            help: target.title.into(),
        });
        return choices.collect();
    }
    let choices = arg.get_possible_values().into_iter().map(|value| Choice {
        value: value.get_name().into(),
        label: value.get_name().into(),
        help: value
            .get_help()
            .map(ToString::to_string)
            .unwrap_or_default(),
    });
    choices.collect()
}

/// A slider's minimum, maximum and step, and its position if the flag has no constant default.
fn get_slider_extent(effect: &str, name: &str) -> Option<(f64, f64, f64, f64)> {
    Some(match (effect, name) {
        ("convert", "speed") => (0.0, 4.0, 0.1, 1.0),
        ("flow", "motion") => (0.0, 1.0, 0.05, FlowRequest::DEFAULT_MOTION.into()),
        (_, "around") => (1.0, 32.0, 1.0, 8.0),
        (_, "blades" | "planes" | "scale") => (1.0, 8.0, 1.0, 1.0),
        (_, "colors") => (2.0, 256.0, 1.0, 256.0),
        (_, "effort") => (1.0, 9.0, 1.0, 1.0),
        (_, "fade") => (0.0, 5.0, 0.1, 1.5),
        (_, "fill") => (0.0, 64.0, 1.0, 0.0),
        (_, "hold") => (0.0, 5.0, 0.1, 1.0),
        (_, "motion") => (0.0, 1.0, 0.05, 0.0),
        (_, "ranges") => (1.0, 48.0, 1.0, 16.0),
        (_, "rate") => (1.0, 70.0, 1.0, 25.0),
        (_, "seed") => (0.0, 50.0, 1.0, 0.0),
        (_, "speed") => (1.0, 150.0, 1.0, 24.0),
        (_, "spokes") => (2.0, 64.0, 1.0, 12.0),
        (_, "stars") => (1.0, 48.0, 1.0, 12.0),
        (_, "steps") => (2.0, 64.0, 1.0, 16.0),
        (_, "trail") => (0.0, 12.0, 1.0, 0.0),
        _ => return None,
    })
}

/// Space-separated values to offer for a flag that accepts more than it can enumerate.
fn get_suggestions(effect: &str, name: &str) -> &'static str {
    match (effect, name) {
        ("layers", "blend") => "over under between tint add multiply mix hide over,tint",
        ("flow", "direction") => "down up left right out in swirl grain",
        ("fade", "from" | "to") => "black white",
        (_, "direction") => "down up left right",
        (_, "size") => "320x200 320x256 256x224 240x160 640x480",
        _ => "",
    }
}

/// A valid value that shows the syntax of the flag `name`.
pub fn get_example(name: &str) -> Option<&'static str> {
    Some(match name {
        "blend" => "over",
        "entries" => "1-7,12",
        "fps" => "25",
        "ink" => "#f80,white",
        "lock" => "0=#000000",
        "path" => "0,40:200,40",
        "reserve" => "240-255",
        "scroll" => "-30,0",
        "sheet" => "24x40",
        "size" => "320x200",
        "transparent" => "#ff00ff",
        "vga-writes" => "128",
        _ => return None,
    })
}

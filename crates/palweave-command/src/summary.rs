//! The report of a run, as text or as JSON.

use palweave::Scene;
use palweave::solve::Content;
use serde::Serialize;
use serde_json::{Map, Value};

/// The same report in two forms.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The lines for people.
    pub lines: Vec<String>,
    /// The JSON object for programs.
    pub facts: Map<String, Value>,
}

impl Summary {
    /// A summary that starts with the size, target and entry count of `scene`.
    pub fn from_scene(scene: &Scene) -> Self {
        #[derive(Serialize)]
        struct Facts {
            target: &'static str,
            width: usize,
            height: usize,
            entries: usize,
        }
        let (size, target, entries) = (scene.size(), scene.target.name, scene.entry_count());
        let mut summary = Self::default();
        summary.add_line(format!("{size} on {target}, {entries} entries"));
        summary.add_facts(Facts {
            target,
            width: size.width(),
            height: size.height(),
            entries,
        });
        summary
    }

    /// Appends one line of text.
    pub fn add_line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    /// Sets one key of the JSON object.
    pub fn add_fact(&mut self, key: &str, value: impl Serialize) {
        self.facts
            .insert(key.into(), serde_json::to_value(value).unwrap_or_default());
    }

    /// Sets one key of the JSON object for each field of the struct `facts`.
    pub fn add_facts(&mut self, facts: impl Serialize) {
        if let Ok(Value::Object(facts)) = serde_json::to_value(facts) {
            self.facts.extend(facts);
        }
    }

    /// Adds the `psnr` of each picture. `is_exact` means that only rounding to the levels remains.
    pub fn add_quality(&mut self, psnr: &[f64], is_exact: bool) {
        const MAX_LISTED_COUNT: usize = 8;
        let is_identical = psnr.iter().all(|decibels| decibels.is_infinite());
        let format_psnr = |decibels: f64| {
            if decibels.is_finite() {
                format!("{decibels:.1} dB")
            } else {
                "exact".into()
            }
        };
        let values = psnr.iter().copied();
        let figures = if psnr.len() <= MAX_LISTED_COUNT {
            values
                .clone()
                .map(format_psnr)
                .collect::<Vec<_>>()
                .join(", ")
        } else {
            let (min, max) = (
                values.clone().fold(f64::MAX, f64::min),
                values.clone().fold(0.0, f64::max),
            );
            format!("{} to {}", format_psnr(min), format_psnr(max))
        };
        self.add_line(match (is_identical, is_exact) {
            (true, _) => "exact".into(),
            (false, true) => {
                format!("exact but for rounding to the target's levels; PSNR {figures}")
            }
            (false, false) => format!("PSNR {figures}"),
        });
        self.add_fact("exact", is_identical || is_exact);
        self.add_fact(
            "psnr",
            values
                .map(|decibels| (decibels * 100.0).round() / 100.0)
                .collect::<Vec<_>>(),
        );
    }

    /// Adds the `content` of the inputs: `pixel-art`, `photo`, or `mixed` if they differ.
    /// `input_contents` lists that of each input.
    pub fn add_content(&mut self, contents: &[Content]) {
        let names = contents
            .iter()
            .map(|content| content.name())
            .collect::<Vec<_>>();
        let is_uniform = names.windows(2).all(|pair| pair[0] == pair[1]);
        let listed_names = &names[..if is_uniform {
            names.len().min(1)
        } else {
            names.len()
        }];
        self.add_line(format!("content: {}", listed_names.join(", ")));
        self.add_fact(
            "content",
            if let [name] = listed_names {
                name
            } else {
                "mixed"
            },
        );
        self.add_fact("input_contents", names);
    }

    /// Adds the names of the variants and the assets of `scene`, if it has any.
    pub fn add_variants(&mut self, scene: &Scene) {
        let variants: Vec<_> = scene
            .metadata
            .variants
            .iter()
            .map(|variant| variant.name.as_str())
            .collect();
        if !variants.is_empty() {
            self.add_line(format!("variants: {}", variants.join(", ")));
            self.add_fact("variants", variants);
        }
        let assets = &scene.metadata.assets;
        if !assets.is_empty() {
            self.add_line(format!("assets: {}", assets.len()));
            self.add_fact("assets", assets);
        }
    }

    /// Appends the `warnings`, which users see as notes.
    pub fn add_warnings(&mut self, warnings: &[String]) {
        self.lines
            .extend(warnings.iter().map(|warning| format!("note: {warning}")));
        self.add_fact("notes", warnings);
    }
}

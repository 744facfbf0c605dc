//! The options that all generators share, and the palette rules that follow from them.

use crate::color::fade;
use crate::effect::Output;
use crate::error::{EffectError, ensure};
use crate::scene::SceneData;
use crate::solve::{Options, PaletteConstraints};
use crate::{Result, Rgba, Scene, Size, Warning};

/// The maximum rate, in steps a second.
const MAX_RATE: f64 = 1000.0;

/// The options that all generators share.
#[derive(Clone, Debug)]
pub struct GeneratorOptions {
    /// The size of the result.
    pub size: Size,
    /// The target and palette constraints. Locked entries keep their colours, and no pixel uses
    /// them.
    pub solver: Options,
    /// The maximum range count. With a limit, the result has a single palette where possible.
    pub max_ranges: Option<usize>,
    /// The seed of the random number generator.
    pub seed: u64,
    /// The rate in steps a second; the default depends on the generator.
    pub rate: Option<f64>,
    /// The background colour.
    pub background: Rgba,
    /// The foreground colours; if empty, the generator's defaults.
    pub foreground_colors: Vec<Rgba>,
}

impl GeneratorOptions {
    /// Options with a black background and no limit on ranges.
    pub fn new(size: Size, solver: Options) -> Self {
        Self {
            size,
            solver,
            max_ranges: None,
            seed: 0,
            rate: None,
            background: Rgba::BLACK,
            foreground_colors: Vec::new(),
        }
    }

    /// Validates the options, which must leave at least `required` free entries.
    pub(super) fn build_constraints(&self, required: usize) -> Result<PaletteConstraints> {
        ensure!(self.max_ranges != Some(0), EffectError::ZeroRangeLimit);
        if let Some(rate) = self.rate {
            ensure!(
                rate > 0.0 && rate <= MAX_RATE,
                EffectError::InvalidRate {
                    rate,
                    max: MAX_RATE
                }
            );
        }
        let constraints = PaletteConstraints::new(&self.solver)?;
        let free_count = constraints.free_count();
        ensure!(
            free_count >= required,
            EffectError::TooFewFreeEntries {
                required,
                free_count
            }
        );
        Ok(constraints)
    }

    /// The allowed colour at `strength` from the background (0) to `color` (1).
    pub(super) fn blend_with_background(
        &self,
        constraints: &PaletteConstraints,
        color: Rgba,
        strength: f64,
    ) -> Rgba {
        let position = (strength * fade::END_POSITION as f64).round() as u32;
        constraints.find_nearest_color(fade::interpolate(
            self.solver.target.levels,
            self.background,
            color,
            position,
        ))
    }

    /// The foreground colours, or `default_colors` if none were given.
    pub(super) fn get_colors_or<'a>(&'a self, default_colors: &'a [Rgba]) -> &'a [Rgba] {
        if self.foreground_colors.is_empty() {
            default_colors
        } else {
            &self.foreground_colors
        }
    }

    /// The vector from the picture's centre to the centre of pixel (`x`, `y`), in pixel heights.
    pub(super) fn get_center_offset(&self, x: usize, y: usize) -> [f64; 2] {
        let from_center =
            |coordinate: usize, side: usize| coordinate as f64 + 0.5 - side as f64 / 2.0;
        [
            from_center(x, self.size.width()) * self.solver.target.pixel_aspect,
            from_center(y, self.size.height()),
        ]
    }

    /// Solver options for a picture of `size` with `entry_count` unconstrained entries.
    pub(super) fn build_solver_options(&self, size: Size, entry_count: usize) -> Options {
        Options {
            max_entries: Some(entry_count),
            locks: Vec::new(),
            reserved: Vec::new(),
            weights: if size == self.size {
                self.solver.weights.clone()
            } else {
                Vec::new()
            },
            ..self.solver.clone()
        }
    }

    /// Remaps `data`, whose entries count from 0, onto the free entries, and adds the locked ones.
    pub(super) fn build_output(
        &self,
        mut data: SceneData,
        warnings: Vec<Warning>,
    ) -> Result<Output> {
        self.build_constraints(data.palettes[0].len())?
            .allocate_scene(&mut data);
        Ok(Output {
            scene: Scene::new(data)?,
            warnings,
            stats: (),
        })
    }
}

pub(super) fn check_direction([x, y]: [f64; 2]) -> Result<()> {
    ensure!(
        x.hypot(y).is_normal(),
        EffectError::InvalidDirection { x, y }
    );
    Ok(())
}

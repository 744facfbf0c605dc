//! Preparing a scene for one machine's player.

use crate::error::{ExportError, TargetError, ensure};
use crate::export::machine::pixels::count_used_planes;
use crate::export::machine::stream::{CommandStream, start_stream};
use crate::format::EncodedOutput;
use crate::picture::ScreenMode;
use crate::scene::{Cell, Mode, SceneData};
use crate::target::{Platform, Player};
use crate::warning::ExportWarning;
use crate::{Bitmap, Result, Rgba, Scene, Size, Target, Warning};

/// A scene that one machine can show, and the warnings collected while writing its program.
pub(super) struct ProgramContext {
    pub scene: Scene,
    pub player: Player,
    pub screen: Size,
    pub screen_mode: ScreenMode,
    /// The number of bitplanes that the scene uses.
    pub plane_count: usize,
    pub warnings: Vec<Warning>,
}

impl ProgramContext {
    /// Moves `scene` to a target of `platform`, or fails if that would change more than colours.
    pub fn new(scene: &Scene, platform: Platform) -> Result<Self> {
        let (target, player) = select_target(scene, platform);
        let mut is_rounded = false;
        for mismatch in target.find_mismatches(scene) {
            ensure!(
                mismatch.is_color_mismatch(),
                ExportError::SceneMismatch(mismatch)
            );
            is_rounded |= matches!(mismatch, TargetError::ColorBetweenLevels { .. });
        }
        let mut warnings = Vec::new();
        if target != scene.target {
            let target = target.name;
            warnings.push(ExportWarning::TargetChanged { target, is_rounded }.into());
        }

        let mut data = scene.clone().into_data();
        data.target = target;
        for color in data.palettes.iter_mut().flatten() {
            *color = color.over_black();
        }
        let screen_mode = target.select_screen_mode(&data);
        let screen = target
            .list_screens(&data)
            .find(|s| s.contains(scene.size()));
        let mut max_entry_count = target.entry_count;
        if screen_mode.hires {
            max_entry_count = target.hires_entry_count;
            remove_entries_from(&mut data, max_entry_count);
        }
        darken_border(&mut data, max_entry_count);
        let scene = Scene::new(data)?;
        Ok(Self {
            plane_count: count_used_planes(&scene),
            screen: screen.unwrap_or(scene.size()),
            screen_mode,
            scene,
            player,
            warnings,
        })
    }

    /// The screen position of the scene's top left corner.
    pub fn get_origin(&self) -> [usize; 2] {
        let size = self.scene.size();
        [Size::width, Size::height].map(|side| (side(self.screen) - side(size)) / 2)
    }

    /// Centres one of the scene's bitmaps on a screen of entry 0.
    pub fn pad_to_screen(&self, bitmap: &Bitmap) -> Bitmap {
        if bitmap.size() == self.screen {
            return bitmap.clone();
        }
        let [left, top] = self.get_origin().map(|v| -(v as isize));
        bitmap.crop(left, top, self.screen, 0)
    }

    /// The whole screen at time 0.
    pub fn build_initial_screen(&self) -> Bitmap {
        self.pad_to_screen(&self.scene.bitmap_at(0.0))
    }

    /// Starts a stream for `entry_count` palette registers. The caller appends the pixel track.
    pub fn start_stream(&mut self, entry_count: usize) -> Result<CommandStream> {
        start_stream(&self.scene, entry_count, &mut self.warnings)
    }

    /// Checks that `byte_count` bytes fit in the machine's memory.
    pub fn check_memory(&self, byte_count: usize) -> Result<()> {
        ensure!(
            byte_count <= self.player.memory_kilobytes * 1024,
            ExportError::ProgramTooLarge {
                kilobytes: byte_count.div_ceil(1024),
                model: self.player.model,
                max_kilobytes: self.player.memory_kilobytes,
            }
        );
        Ok(())
    }

    pub fn into_output(self, bytes: Vec<u8>) -> EncodedOutput {
        EncodedOutput {
            warnings: self.warnings,
            ..bytes.into()
        }
    }
}

/// Among the targets of `platform`: the scene's own, or else the first that shows its opaque
/// colours unchanged, or else the last, which is the most capable.
fn select_target(scene: &Scene, platform: Platform) -> (&'static Target, Player) {
    let mut candidates = (Target::all().iter())
        .filter_map(|target| Some((target, target.player.filter(|p| p.platform == platform)?)));
    let is_exact = |target: &Target| {
        (target.find_mismatches(scene)).all(|m| matches!(m, TargetError::UnsupportedAlpha { .. }))
            && !target.rejects_screen_mode(scene)
    };
    (candidates
        .clone()
        .find(|&(target, _)| target == scene.target))
    .or_else(|| candidates.clone().find(|(target, _)| is_exact(target)))
    .or_else(|| candidates.next_back())
    .expect("every platform has a row in the table of targets")
}

/// Removes the entries from `entry_count` on, which are unused, and the idle ranges among them.
fn remove_entries_from(data: &mut SceneData, entry_count: usize) {
    (data.palettes.iter_mut()).for_each(|palette| palette.truncate(entry_count));
    (data.cycle_ranges).retain(|range| range.entries().all(|e| usize::from(e) < entry_count));
}

/// Entry 0 is also the border colour, so this moves the darkest static entry there, or inserts a
/// black one if an entry is free. The other entries keep their order, so ranges stay contiguous.
fn darken_border(data: &mut SceneData, max_entry_count: usize) {
    if data.mode != Mode::Indexed || data.blit_sequence.is_animated() {
        return;
    }
    let entry_count = data.palettes[0].len();
    let compute_max_brightness = |&entry: &usize| {
        let colors = data.palettes.iter().map(|palette| palette[entry]);
        let sum_channels = |color: Rgba| color.channels().map(u32::from).iter().sum::<u32>();
        colors.map(sum_channels).max().unwrap_or(0)
    };
    let is_static = |&entry: &usize| {
        let mut ranges = data.cycle_ranges.iter().filter(|range| range.is_animated());
        ranges.all(|range| range.entries().all(|other| other as usize != entry))
    };
    let darkest = (0..entry_count)
        .filter(is_static)
        .min_by_key(compute_max_brightness);
    let border_entry = match darkest {
        Some(entry) if compute_max_brightness(&entry) == 0 => entry,
        _ if entry_count < max_entry_count => entry_count,
        _ => darkest.unwrap_or(0),
    };
    for palette in &mut data.palettes {
        palette.resize(entry_count.max(border_entry + 1), Rgba::BLACK);
        palette[..=border_entry].rotate_right(1);
    }
    let remap_index = |index: &mut u8| {
        *index = match (*index as usize).cmp(&border_entry) {
            std::cmp::Ordering::Less => *index + 1,
            std::cmp::Ordering::Equal => 0,
            std::cmp::Ordering::Greater => *index,
        };
    };
    data.bitmap.pixels_mut().iter_mut().for_each(remap_index);
    for cell in data
        .cycle_ranges
        .iter_mut()
        .flat_map(|range| &mut range.cells)
    {
        if let Cell::Entry(entry) = cell {
            remap_index(entry);
        }
    }
}

//! Tests on files built from the format specifications, and round-trip tests.

mod damage;
mod iff;
mod other_formats;
mod png_and_gif;
mod round_trip;

use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::limits::Budget;
use crate::scene::SceneData;
use crate::{Bitmap, Result, Rgba, Scene, Size, Target};

fn read_with(bytes: &[u8], configure: impl FnOnce(&mut Reading)) -> Result<Document> {
    let budget = Budget::new(1 << 22);
    let mut reading = Reading::new(&budget);
    configure(&mut reading);
    Ok(crate::read(bytes, &mut reading)?.0)
}

fn read(bytes: &[u8]) -> Document {
    read_with(bytes, |_| {}).unwrap()
}

/// Reads a scene, with a blit sequence if its bitmap changes.
fn read_scene(bytes: &[u8]) -> Scene {
    match read_with(bytes, |reading| reading.keep_indices = true).unwrap() {
        Document::Scene(scene) => scene,
        other => panic!("not a scene: {other:?}"),
    }
}

/// Returns the pixels of every frame.
fn render_frames(document: Document) -> Vec<Vec<Rgba>> {
    let frames = document.into_frames().unwrap().into_vec();
    frames
        .into_iter()
        .map(|frame| frame.picture.into_pixels())
        .collect()
}

fn write(format: &str, data: SceneData) -> EncodedOutput {
    let format = crate::format_named(format).unwrap();
    format
        .write(&Scene::new(data).unwrap(), &WriteOptions::default())
        .unwrap()
}

/// Creates a picture of runs and noise whose palette has a duplicate entry.
fn create_random_still(rng: &mut fastrand::Rng, size: Size, entry_count: usize) -> SceneData {
    let mut palette: Vec<_> = (0..entry_count)
        .map(|_| Rgba::from([(); 3].map(|()| rng.u8(..))))
        .collect();
    palette[entry_count - 1] = palette[0];
    let mut index = 0;
    let bitmap = Bitmap::from_fn(size, |_, y| {
        if rng.usize(..=y * y % 200) == 0 {
            index = rng.usize(..entry_count) as u8;
        }
        index
    });
    SceneData::still(Target::RGB24, bitmap, palette)
}

fn create_gray(value: u8) -> Rgba {
    Rgba::rgb(value, value, value)
}

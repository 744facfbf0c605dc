//! The checks that all fuzz targets share.

use palweave::animation::FrameSequence;
use palweave::error::ErrorKind;
use palweave::format::{Reading, WriteOptions};
use palweave::limits::Budget;
use palweave::{Document, Rgba};

/// Reads `bytes` as each of `formats`. Any document must render, and any scene must
/// round-trip through the scene file.
pub fn read_as_formats(formats: &[&str], bytes: &[u8]) {
    for name in formats {
        let format = palweave::format_named(name).expect("a format of that name");
        let budget = Budget::new(1 << 19);
        let mut reading = Reading {
            extension: format.extensions[bytes.len() % format.extensions.len()],
            keep_indices: bytes.len().is_multiple_of(2),
            width: Some(3),
            palettes: &[vec![Rgba::WHITE]],
            ..Reading::new(&budget)
        };
        match format.read(bytes, &mut reading) {
            Some(Ok(document)) => check_document(&document),
            Some(Err(error)) => assert_ne!(error.kind(), ErrorKind::InvalidParameter, "{error}"),
            None => {}
        }
    }
}

fn check_document(document: &Document) {
    document.picture_at(1.3);
    let Document::Scene(scene) = document else {
        return;
    };
    if scene.size().area() > 4096 {
        return;
    }
    if let Ok(sequence) = FrameSequence::new(scene, 2.0) {
        assert!(sequence.frames.iter().all(|frame| frame.duration > 0.0));
    }
    let format = palweave::format_named("scene").expect("the scene format");
    let bytes = format
        .write(scene, &WriteOptions::default())
        .expect("any scene is written")
        .bytes;
    let decoded = format.read(&bytes, &mut Reading::new(&Budget::default()));
    assert_eq!(decoded.and_then(Result::ok).as_ref(), Some(document));
}

use super::{create_random_still, iff, other_formats, png_and_gif, read_with, write};
use crate::scene::CycleRange;
use crate::{Error, Size};

/// Returns the name of each readable and writable format, with a small file in it.
fn write_sample_files() -> Vec<(&'static str, Vec<u8>)> {
    let mut data = create_random_still(
        &mut fastrand::Rng::with_seed(1),
        Size::new_unchecked(21, 9),
        16,
    );
    data.cycle_ranges = vec![CycleRange::from_bounds(0, 15, 8.0)];
    let formats = crate::format::TABLE
        .iter()
        .filter(|f| f.can_read() && f.can_write() && f.name != "raw");
    formats
        .map(|format| (format.name, write(format.name, data.clone()).bytes))
        .collect()
}

#[test]
fn truncated_file_is_rejected() {
    // A text palette truncated between two colours is still valid.
    for (name, bytes) in write_sample_files()
        .into_iter()
        .filter(|file| !["gpl", "hex"].contains(&file.0))
    {
        for length in [0, 5, 20, bytes.len() / 3, bytes.len() / 2 + 1] {
            let result = read_with(&bytes[..length], |reading| reading.extension = name);
            assert!(
                matches!(result, Err(Error::Damaged { .. } | Error::UnknownFormat)),
                "{name} at {length}: {result:?}"
            );
        }
    }
}

#[test]
fn errors_name_the_chunk() {
    for (name, expected) in [
        ("ilbm", "BODY needs"),
        ("flc", "of frame"),
        ("aseprite", "of frame"),
        ("gif", "frame 16"),
    ] {
        let bytes = write_sample_files()
            .into_iter()
            .find(|file| file.0 == name)
            .unwrap()
            .1;
        let removed_length = if name == "flc" { 200 } else { 9 };
        let error = read_with(&bytes[..bytes.len() - removed_length], |_| {})
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn oversized_picture_is_rejected_before_decoding() {
    for (name, offset) in [
        ("ilbm", 20),
        ("pcx", 8),
        ("bmp", 18),
        ("flc", 8),
        ("aseprite", 8),
        ("gif", 6),
    ] {
        let mut bytes = write_sample_files()
            .into_iter()
            .find(|file| file.0 == name)
            .unwrap()
            .1;
        bytes[offset..offset + 2].fill(0x7f);
        assert!(
            matches!(
                read_with(&bytes, |_| {}),
                Err(Error::Size(crate::error::SizeError::TooLarge { .. }))
            ),
            "{name}"
        );
    }
}

#[test]
fn mutated_files_never_panic() {
    let handwritten_files = iff::create_samples().into_iter().chain([
        png_and_gif::create_disposal_gif(),
        other_formats::create_sprite(),
        other_formats::create_swatches(),
    ]);
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut read_count, mut rejected_count) = (0, 0);
    for (name, bytes) in write_sample_files()
        .into_iter()
        .chain(handwritten_files.map(|bytes| ("", bytes)))
    {
        for _ in 0..150 {
            let mut bytes = bytes.clone();
            for max_offset in [bytes.len(), bytes.len().min(160)] {
                bytes[rng.usize(..max_offset)] = [0, 1, 128, 255, rng.u8(..)][rng.usize(..5)];
            }
            match read_with(&bytes, |reading| reading.extension = name) {
                Ok(document) => read_count += usize::from(document.picture_at(0.3).is_some()),
                Err(error) if error.kind() == crate::error::ErrorKind::InvalidParameter => {
                    panic!("{name} reports file damage as an invalid parameter: {error}")
                }
                Err(_) => rejected_count += 1,
            }
        }
    }
    assert!(
        read_count > 500 && rejected_count > 500,
        "{read_count} read, {rejected_count} refused"
    );
}

//! Pixel aspects, Amiga screen modes, and other data of IFF files.

use crate::support::{Sandbox, get_corpus_path};
use palweave::scene::{CycleRange, SceneData};
use palweave::{Bitmap, Document, Rgba, Scene, Size, Target};

const CAMG_HIRES: u32 = 0x8000;
const CAMG_INTERLACED: u32 = 4;

/// An ILBM of index 0 with 32 colours, whose pixels are 22 wide and 44 high.
fn encode_ilbm([width, height]: [u16; 2], plane_count: u8, camg: u32) -> Vec<u8> {
    let encode_chunk =
        |name: &[u8], data: &[u8]| [name, &(data.len() as u32).to_be_bytes(), data].concat();
    let size = [width, height].map(u16::to_be_bytes).concat();
    let header = [
        &size[..],
        &[0, 0, 0, 0, plane_count, 0, 0, 0x80, 0, 0, 22, 44],
        &size,
    ]
    .concat();
    let colors: Vec<u8> = (0..96).map(|i| i % 16 * 17).collect();
    let body = vec![0; usize::from(width / 8) * usize::from(height) * usize::from(plane_count)];
    let chunks = [
        encode_chunk(b"BMHD", &header),
        encode_chunk(b"CMAP", &colors),
        encode_chunk(b"CAMG", &camg.to_be_bytes()),
        encode_chunk(b"BODY", &body),
    ];
    encode_chunk(b"FORM", &[b"ILBM", &chunks.concat()[..]].concat())
}

fn find_chunk(bytes: &[u8], name: &[u8]) -> Vec<u8> {
    let position = bytes.windows(4).position(|window| window == name).unwrap();
    bytes[position + 4..].to_vec()
}

/// The plane count and the `CAMG` flags of an ILBM.
fn read_display(bytes: &[u8]) -> (u8, u32) {
    let flags = find_chunk(bytes, b"CAMG")[4..8].try_into().unwrap();
    (find_chunk(bytes, b"BMHD")[12], u32::from_be_bytes(flags))
}

#[test]
fn the_pixel_aspect_is_in_each_formats_own_field() {
    let sandbox = Sandbox::new();
    sandbox.write("in.iff", encode_ilbm([32, 8], 5, 0));
    let names = [
        "o.iff", "o.lbm", "o.flc", "o.png", "o.apng", "o.gif", "o.bmp", "o.pcx",
    ];
    sandbox.run_successfully(&format!(
        "convert in.iff -o {}",
        names.join(" -o ").replace("o.lbm", "pbm:o.lbm")
    ));
    for name in names {
        let ratio = sandbox
            .read_document(name)
            .metadata()
            .unwrap()
            .get_pixel_aspect_ratio();
        assert_eq!(ratio, Some(0.5), "{name}");
    }
    let read_word = |name, offset: usize| {
        let bytes = sandbox.read(name);
        u16::from_le_bytes([bytes[offset], bytes[offset + 1]])
    };
    assert_eq!(
        find_chunk(&sandbox.read("o.iff"), b"BMHD")[18..20],
        [22, 44]
    );
    assert_eq!(
        find_chunk(&sandbox.read("o.png"), b"pHYs")[..9],
        [0, 0, 0, 44, 0, 0, 0, 22, 0]
    );
    assert_eq!(sandbox.read("o.gif")[12], 32 - 15);
    // These fields count pixels across and down the same distance.
    for (name, across, down) in [("o.flc", 38, 40), ("o.bmp", 38, 42), ("o.pcx", 12, 14)] {
        assert_eq!(read_word(name, across), 2 * read_word(name, down), "{name}");
    }
}

#[test]
fn the_screen_mode_comes_from_the_file_and_not_from_its_size() {
    let sandbox = Sandbox::new();
    for (size, plane_count, camg) in [
        ([640, 400], 5, 0),
        ([64, 16], 4, CAMG_HIRES | CAMG_INTERLACED),
        ([640, 256], 4, CAMG_HIRES),
        ([320, 512], 5, CAMG_INTERLACED),
    ] {
        sandbox.write("in.iff", encode_ilbm(size, plane_count, camg));
        sandbox.run_successfully("convert in.iff -o out.iff");
        assert_eq!(read_display(&sandbox.read("out.iff")), (plane_count, camg));
    }
}

#[test]
fn ocs_never_gets_five_hires_planes() {
    let sandbox = Sandbox::new();
    let bitmap = Bitmap::from_fn(Size::new(32, 1).unwrap(), |x, _| x as u8);
    let palette = (0..32)
        .map(|i| Rgba::rgb(i % 16 * 17, i / 16 * 17, 0))
        .collect();
    let mut data = SceneData::still(Target::AMIGA_OCS, bitmap, palette);
    data.metadata.screen_mode = Some(palweave::picture::ScreenMode {
        hires: true,
        interlace: false,
    });
    sandbox.save_scene("in.json", &Scene::new(data).unwrap());
    let summary = sandbox.run_json("convert in.json -o ocs.iff");
    assert!(summary.to_string().contains("screen mode"), "{summary}");
    assert_eq!(read_display(&sandbox.read("ocs.iff")), (5, 0));
    sandbox.run_successfully("convert in.json --target amiga-aga -o aga.iff");
    assert_eq!(read_display(&sandbox.read("aga.iff")), (5, CAMG_HIRES));
}

#[test]
#[ignore = "needs the corpus"]
fn hires_and_interlaced_pictures_keep_their_size_on_a_disk() {
    let sandbox = Sandbox::new();
    for (path, flags) in [
        ("ilbm-cycling/IKKEGOD.iff", ""),
        ("ilbm-cycling/enterprise.iff", ""),
        ("ilbm-ham/A4000T_HAM6.IFF", "--target amiga-ocs"),
        ("ilbm-ham/A4000T_HAM8.IFF", ""),
    ] {
        sandbox.copy(&get_corpus_path(path), "in.iff");
        let summary = sandbox.run_json(&format!("convert in.iff {flags} -o out.adf"));
        let size = sandbox.read_scene("in.iff").size();
        let written_size = [&summary["width"], &summary["height"]];
        assert_eq!(written_size, [size.width(), size.height()], "{summary}");
    }
}

#[test]
fn an_ilbm_without_pixels_is_a_palette() {
    let sandbox = Sandbox::new();
    for plane_count in [0, 5] {
        sandbox.write("in.iff", encode_ilbm([0, 0], plane_count, 0));
        let document = sandbox.read_document("in.iff");
        assert!(matches!(document, Document::Palette(colors) if colors.len() == 32));
    }
}

#[test]
fn an_ilbm_keeps_a_range_that_a_lock_scatters() {
    let sandbox = Sandbox::new();
    let bitmap = Bitmap::from_fn(Size::new(8, 1).unwrap(), |x, _| x as u8);
    let palette = (0..8).map(|i| Rgba::rgb(i * 17, 34, 0)).collect();
    let data = SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(1, 5, 15.0)],
        ..SceneData::still(Target::AMIGA_OCS, bitmap, palette)
    };
    let scene = Scene::new(data).unwrap();
    sandbox.save_scene("in.json", &scene);
    sandbox.run_successfully("convert in.json --lock '3=#fff' -o out.iff");
    let written = sandbox.read_scene("out.iff");
    assert_eq!(written.palettes[0][3], Rgba::WHITE);
    for time in (0..6).map(|step| f64::from(step) / 15.0) {
        assert_eq!(written.render(time), scene.render(time));
    }
}

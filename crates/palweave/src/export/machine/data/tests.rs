use super::*;
use crate::scene::{Mode, SceneData};
use crate::target::ByteOrder;
use crate::{Bitmap, Rgba, Size, Target};

/// Two rows of 17 pixels; entry 1 is transparent.
fn build_sprite(target: &'static Target) -> Scene {
    let bitmap = Bitmap::from_fn(Size::new_unchecked(17, 2), |x, y| [1, 2, 3, 0][(x + y) % 4]);
    let palette = vec![
        Rgba::BLACK,
        Rgba::TRANSPARENT,
        Rgba::rgb(255, 0x12, 0),
        Rgba::WHITE,
    ];
    Scene::new(SceneData::still(target, bitmap, palette)).unwrap()
}

fn encode_words(scene: &Scene, table: Table) -> Vec<u32> {
    let bytes = write_tables(scene, Syntax::Binary, &[table], "x")
        .unwrap()
        .bytes;
    bytes
        .chunks(2)
        .map(|word| ByteOrder::Big.decode_value(word))
        .collect()
}

#[test]
fn planes_and_masks_have_their_layouts() {
    let amiga = build_sprite(Target::AMIGA_OCS);
    let [a, b, c, d] = [[0xaaaa, 0x8000], [0x5555, 0], [0x6666, 0], [0xcccc, 0x8000]];
    assert_eq!(encode_words(&amiga, Table::Pixels), [a, b, c, d].concat());
    assert_eq!(
        encode_words(&amiga, Table::Interleaved),
        [a, c, b, d].concat()
    );
    let [first_row, second_row] = [[0x7777, 0], [0xeeee, 0x8000]];
    assert_eq!(
        encode_words(&amiga, Table::Mask),
        [first_row, second_row].concat()
    );
    assert_eq!(
        encode_words(&amiga, Table::InterleavedMask),
        [first_row, first_row, second_row, second_row].concat()
    );
    assert_eq!(
        encode_words(&build_sprite(Target::ST), Table::Pixels)[..8],
        [0xaaaa, 0x6666, 0, 0, 0x8000, 0, 0, 0]
    );
}

#[test]
fn ham8_planes_are_in_the_hardware_order() {
    let mut data = build_sprite(Target::AMIGA_AGA).into_data();
    (data.mode, data.bitmap) = (
        Mode::Ham8,
        Bitmap::filled(Size::new_unchecked(16, 1), 0b0100_0010),
    );
    let planes = encode_words(&Scene::new(data).unwrap(), Table::Planes);
    assert_eq!(planes, [0xffff, 0, 0, 0xffff, 0, 0, 0, 0]);
}

#[test]
fn copper_lists_load_both_nibbles_of_a_color() {
    let ocs = [
        0x180, 0, 0x182, 0, 0x184, 0xf10, 0x186, 0xfff, 0xffff, 0xfffe,
    ];
    assert_eq!(
        encode_words(&build_sprite(Target::AMIGA_OCS), Table::Copper),
        ocs
    );
    let aga = encode_words(&build_sprite(Target::AMIGA_AGA), Table::Copper);
    assert_eq!(aga[..2], [0x106, 0xc00]);
    assert_eq!(aga[2..10], ocs[..8]);
    assert_eq!(
        aga[10..18],
        [0x106, 0xe00, 0x180, 0, 0x182, 0, 0x184, 0xf20]
    );
    let result = write_tables(&build_sprite(Target::VGA), Syntax::C, &[Table::Copper], "x");
    assert!(matches!(
        result,
        Err(Error::Export(ExportError::CopperNeedsAmiga { .. }))
    ));
}

#[test]
fn default_binary_tables_are_sidecar_files() {
    let output = write_tables(&build_sprite(Target::VGA), Syntax::Binary, &[], "x").unwrap();
    assert_eq!(output.bytes, build_sprite(Target::VGA).bitmap.pixels());
    let [(mask, _), (palettes, colors)] = &output.sidecar_files[..] else {
        panic!("{:?}", output.sidecar_files);
    };
    assert_eq!([mask, palettes], ["-mask.bin", "-palettes.bin"]);
    assert_eq!(colors[6..], [63, 4, 0, 63, 63, 63]);
}

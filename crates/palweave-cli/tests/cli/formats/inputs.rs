use super::{distance, gradient, shell, with_stripes};
use crate::support::{Sandbox, create_picture};
use palweave::Rgba;

fn reds(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    sandbox.run_successfully(&format!("weave {arguments} -o out.json"));
    sandbox
        .read_scene("out.json")
        .palettes
        .iter()
        .map(|palette| palette[0].r)
        .collect()
}

#[test]
fn directories_and_sheets_are_frames_in_order() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("frames")).unwrap();
    for number in [10, 2, 1] {
        sandbox.save_picture(
            &format!("frames/f{number}.png"),
            &create_picture(2, 2, |_, _| Rgba::rgb(number, 0, 0)),
        );
    }
    sandbox.write("frames/notes.txt", "not a frame");
    assert_eq!(reds(&sandbox, "frames"), [1, 2, 10]);
    assert_eq!(
        reds(&sandbox, "frames --fps 10 --from 0.1 --to 0:00.3"),
        [2, 10]
    );
    assert!(
        sandbox
            .run_expecting_failure("weave frames --from 9", 2)
            .contains("it lasts 0.24 s")
    );
    sandbox.save_picture(
        "sheet.png",
        &create_picture(4, 4, |x, y| Rgba::rgb((x / 2 + y / 2 * 2) as u8, 0, 0)),
    );
    assert_eq!(reds(&sandbox, "sheet.png --sheet 2x2"), [0, 1, 2, 3]);
}

#[test]
fn a_copy_of_a_frame_follows_its_original() {
    let files = ["walk (10).png", "walk (2).png", "walk.png"].map(std::path::PathBuf::from);
    let sorted = palweave::pipeline::select_frame_files(files.clone());
    assert_eq!(sorted, [&*files[2], &files[1], &files[0]]);
}

#[test]
fn a_sheet_may_have_a_margin_and_spacing() {
    let sandbox = Sandbox::new();
    // Cells of 2x2 start at 1 and 6 on both axes, and a trailing spacing is allowed.
    let get_cell = |position: usize| {
        [1, 6]
            .iter()
            .position(|start| (*start..start + 2).contains(&position))
    };
    let sheet = create_picture(9, 11, |x, y| match get_cell(x).zip(get_cell(y)) {
        Some((column, row)) => Rgba::rgb((column + 2 * row) as u8, 0, 0),
        None => Rgba::WHITE,
    });
    sandbox.save_picture("sheet.png", &sheet);
    assert_eq!(
        reds(
            &sandbox,
            "sheet.png --sheet 2x2 --sheet-margin 1 --sheet-spacing 3"
        ),
        [0, 1, 2, 3]
    );
    assert_eq!(reds(&sandbox, "sheet.png --sheet 2x2+1+3"), [0, 1, 2, 3]);
    assert!(
        sandbox
            .run_expecting_failure("weave sheet.png --sheet 2x2", 2)
            .contains("margin")
    );
}

#[test]
fn a_picture_with_ranges_keeps_them_unless_the_bitmaps_differ() {
    let sandbox = with_stripes();
    assert_eq!(reds(&sandbox, "in.json").len(), 1);
    assert_eq!(sandbox.read_scene("out.json"), super::stripes());
    assert_eq!(reds(&sandbox, "in.json in.json").len(), 2);
    assert_eq!(
        sandbox.read_scene("out.json").cycle_ranges,
        super::stripes().cycle_ranges
    );
    sandbox.save_picture(
        "other.png",
        &create_picture(320, 200, |x, _| Rgba::rgb(x as u8, 0, 0)),
    );
    assert!(
        sandbox
            .run_successfully("weave in.json other.png --effort 1")
            .contains("without its cycling")
    );
}

#[test]
fn photographs_are_known_by_content_and_refused_when_cut() {
    use image::ImageFormat::{Bmp, Jpeg, Tga, WebP};
    let sandbox = Sandbox::new();
    let source = image::RgbaImage::from_raw(64, 48, gradient(9).as_bytes().to_vec()).unwrap();
    let source = image::DynamicImage::from(source).into_rgb8();
    for (format, error) in [(Jpeg, 8), (WebP, 0), (Bmp, 0), (Tga, 0)] {
        source
            .save_with_format(sandbox.path("wrong.png"), format)
            .unwrap();
        sandbox.run_successfully("render wrong.png -o out.png");
        assert!(
            distance(
                sandbox.read_picture("out.png").as_bytes(),
                gradient(9).as_bytes()
            ) <= error,
            "{format:?}"
        );
        let bytes = sandbox.read("wrong.png");
        sandbox.write("cut.png", &bytes[..bytes.len() * 9 / 10]);
        assert!(
            sandbox
                .run_expecting_failure("info cut.png", 1)
                .contains("cut.png: damaged"),
            "{format:?}"
        );
    }
}

#[test]
fn other_files_get_one_clear_error() {
    let sandbox = Sandbox::new();
    for (name, contents) in [
        ("page.jpg", "<html>Not found</html>"),
        ("notes.txt", &"Some words.\n".repeat(99)),
    ] {
        sandbox.write(name, contents);
        assert!(
            sandbox
                .run_expecting_failure(&format!("info {name}"), 1)
                .contains(&format!("{name}: not a picture"))
        );
    }
    sandbox.write("empty.png", "");
    assert!(
        sandbox
            .run_expecting_failure("info empty.png", 1)
            .contains("is empty")
    );
    sandbox.write("a.raw", [0; 6]);
    assert!(
        sandbox
            .run_expecting_failure("info a.raw", 1)
            .contains("give the raw width")
    );
    assert!(
        sandbox
            .run_expecting_failure("info a.raw --raw-width 3", 1)
            .contains("put a .pal file")
    );
}

#[test]
fn video_without_ffmpeg_says_what_to_install() {
    let sandbox = with_stripes();
    sandbox.write("in.mp4", "video");
    for arguments in ["info in.mp4", "convert in.json -o out.webm"] {
        let mut command = sandbox.create_command(env!("CARGO_BIN_EXE_palweave"));
        let output = command
            .env("PATH", sandbox.path(""))
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains("install ffmpeg"));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn video_goes_out_and_comes_back() {
    let sandbox = with_stripes();
    let colors: [Rgba; 4] = [[200, 30, 30], [30, 200, 30], [30, 30, 200], [128; 3]].map(Rgba::from);
    sandbox.save_picture(
        "sheet.png",
        &create_picture(4 * 33, 20, |x, _| colors[x / 33]),
    );
    for name in ["-a b.mp4", "a.webm"] {
        let report = sandbox.run_successfully(&format!(
            "weave sheet.png --sheet 33x20 --hold 1 -o './{name}'"
        ));
        assert!(report.contains("even sides"), "{report}");
        sandbox.run_successfully(&format!(
            "convert --from 1 --to 3 --fps 2 -o out.apng -- '{name}'"
        ));
        for (time, expected) in [(0.25, colors[1]), (1.25, colors[2]), (2.25, colors[1])] {
            let seen = sandbox.read_document("out.apng").picture_at(time).unwrap()[(9, 9)];
            assert!(
                distance(&seen.channels(), &expected.channels()) <= 4,
                "{name}: {seen} at {time}"
            );
        }
    }
    sandbox.run_successfully("convert in.json -o loop.mp4");
    assert_eq!(sandbox.run_json("info loop.mp4")["frames"], 75);
    assert!(
        sandbox
            .run_expecting_failure("info loop.mp4 --fps 9000", 1)
            .contains("--fps")
    );
    shell(
        &sandbox,
        "ffmpeg -v error -i loop.mp4 -f nut unknown; head -c 900 loop.mp4 >cut.mp4",
    );
    assert_eq!(sandbox.run_json("info unknown")["format"], "video");
    assert!(
        sandbox
            .run_expecting_failure("info cut.mp4", 1)
            .contains("cut.mp4")
    );
}

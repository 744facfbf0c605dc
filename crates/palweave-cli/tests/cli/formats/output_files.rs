//! Which files on disk a run may change.

use super::{gradient, shell, stripes, with_stripes};
use crate::support::{Sandbox, create_picture};
use palweave::scene::{Repeat, SceneData, Timeline};
use palweave::{Rgba, Scene};

/// `in.json` with one palette, and `two.json` with two.
fn with_two_scenes() -> Sandbox {
    let sandbox = with_stripes();
    let palettes = vec![vec![Rgba::WHITE; 16], vec![Rgba::BLACK; 16]];
    let timeline = Timeline::uniform(2, 1.0, 1.0, Repeat::Loop);
    sandbox.save_scene(
        "two.json",
        &Scene::new(SceneData {
            palettes,
            timeline,
            ..stripes().into_data()
        })
        .unwrap(),
    );
    sandbox
}

#[test]
fn a_sidecar_file_never_replaces_a_file_of_the_user() {
    let sandbox = with_two_scenes();
    for (output, sidecar) in [
        ("a.raw", "a.pal"),
        ("a.tscn", "a-palette.png"),
        ("a.gpl", "a-2.gpl"),
    ] {
        let arguments = format!("convert two.json -o {output}");
        sandbox.write(sidecar, "the user's");
        assert!(
            sandbox
                .run_expecting_failure(&arguments, 1)
                .contains(sidecar)
        );
        assert_eq!(sandbox.read(sidecar), b"the user's");
        assert!(!sandbox.path(output).exists());

        std::fs::remove_file(sandbox.path(sidecar)).unwrap();
        sandbox.run_successfully(&arguments);
        let first = sandbox.read(sidecar);
        sandbox.run_successfully(&format!("fade in.json --steps 1 --to red -o {output}"));
        assert_ne!(sandbox.read(sidecar), first);

        sandbox.write(sidecar, "edited");
        sandbox.run_expecting_failure(&arguments, 1);
        assert_eq!(sandbox.read(sidecar), b"edited");
    }
}

#[test]
fn the_sidecar_files_of_an_earlier_run_are_removed() {
    let sandbox = with_two_scenes();
    sandbox.run_successfully("convert two.json -o a.raw -o a.gpl");
    sandbox.write("a-2.gpl", "edited");
    sandbox.run_successfully("convert in.json -o a.raw -o a.gpl");
    assert!(!sandbox.path("a-2.pal").exists());
    assert_eq!(sandbox.read("a-2.gpl"), b"edited");
    assert_eq!(
        sandbox.run_json("info a.raw")["palettes"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_failed_output_leaves_the_others_unwritten() {
    let sandbox = with_stripes();
    sandbox.write("old.gif", "old");
    let mut failing_outputs = vec![format!("{}.png", "n".repeat(300))];
    failing_outputs.extend(cfg!(target_os = "linux").then(|| "png:/dev/full".into()));
    for output in failing_outputs {
        sandbox.run_expecting_failure(
            &format!("convert in.json -o old.gif -o new.raw -o {output}"),
            1,
        );
        assert_eq!(sandbox.read("old.gif"), b"old");
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    }
}

#[test]
fn the_depfile_lists_the_parts_of_a_bob() {
    let sandbox = Sandbox::new();
    sandbox.save_picture("back.png", &gradient(9));
    sandbox.save_picture("dot.png", &create_picture(4, 4, |_, _| Rgba::WHITE));
    sandbox
        .run_successfully("bob back.png dot.png --effort 1 -o a.json --parts p.iff --depfile a.d");
    assert!(
        String::from_utf8(sandbox.read("a.d"))
            .unwrap()
            .starts_with("a.json p-background.iff ")
    );
}

#[test]
#[ignore = "needs GNU Make"]
fn make_reads_backslashes_in_the_depfile() {
    let script = r#"
        for name in 'a\b.json' 'a\ b.json' 'a\\#b.json' 'a\:b.json'; do
            cp in.json "$name"
            touch -d '1 hour ago' "$name"
            $PALWEAVE convert "$name" -o out.gif --depfile out.d -q
            printf 'out.gif:\n\ttrue\ninclude out.d\n' >Makefile
            make -q out.gif
            touch -d '2 hours ago' out.gif
            if make -q out.gif; then exit 1; fi
        done
        echo done"#;
    assert_eq!(shell(&with_stripes(), script), b"done\n");
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_interrupted_video_leaves_nothing_behind() {
    let script = r"
        mkdir temporary
        set -m
        TMPDIR=$PWD/temporary $PALWEAVE convert two.json --hold 1500 -o a.mp4 2>error &
        until ls temporary/.tmp*/video >/dev/null 2>&1; do kill -0 $!; sleep 0.05; done
        kill -INT -- -$!
        if wait $!; then exit 1; fi
        ls -A temporary
        cat error";
    assert_eq!(
        String::from_utf8(shell(&with_two_scenes(), script)).unwrap(),
        "palweave: stopped\n"
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn transparent_webm_reads_back_transparent() {
    let sandbox = Sandbox::new();
    sandbox.save_picture(
        "in.png",
        &create_picture(32, 16, |x, _| {
            Rgba::new(255, 0, 0, if x < 16 { 0 } else { 255 })
        }),
    );
    sandbox.run_successfully("convert in.png -o a.webm");
    sandbox.run_successfully("render a.webm -o out.png");
    let picture = sandbox.read_picture("out.png");
    assert_eq!([picture[(4, 8)].a, picture[(28, 8)].a], [0, 255]);
}

//! `@flags` files and `--depfile`.

use crate::support::{Sandbox, create_picture};
use palweave::Rgba;
use std::time::{Duration, SystemTime};

fn create_sandbox_with_pictures(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.save_picture(
            name,
            &create_picture(4, 4, |x, _| Rgba::rgb(60 * x as u8, 0, 0)),
        );
    }
    sandbox
}

#[test]
fn a_flag_file_is_equivalent_to_command_line_flags() {
    let sandbox = create_sandbox_with_pictures(&["my sky.png"]);
    sandbox
        .run_successfully("fade 'my sky.png' --target st --to '#ff8800' --steps 4 -o plain.json");
    let text = "\u{feff}# The sky's fade\r\n\"my sky.png\" @st.flags\r\n\r\n\
                --to #ff8800 --steps 4  # dusk\r\n";
    sandbox.write("st.flags", "--target\nst");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        sandbox.write("sky.flags", bytes);
        sandbox.run_successfully("fade @sky.flags -o flagged.json");
        assert_eq!(sandbox.read("flagged.json"), sandbox.read("plain.json"));
    }
}

#[test]
fn flag_file_errors_name_the_file() {
    let sandbox = create_sandbox_with_pictures(&["@2x.png"]);
    sandbox.run_successfully("convert @2x.png -o @out.json");
    assert!(
        sandbox
            .run_expecting_failure("convert @none.flags", 1)
            .contains("none.flags")
    );
    sandbox.write("a.flags", "@b.flags");
    sandbox.write("b.flags", "@a.flags");
    assert!(
        sandbox
            .run_expecting_failure("convert @a.flags", 2)
            .contains("includes itself")
    );
    sandbox.write("a.flags", "\n'open");
    assert!(
        sandbox
            .run_expecting_failure("convert @a.flags", 2)
            .contains("a.flags: line 2")
    );
    sandbox.write("a.h", "@2x.png");
    assert!(
        sandbox
            .run_expecting_failure("convert @a.h -o a.h", 2)
            .contains("also an input")
    );
}

#[test]
fn the_depfile_lists_every_file_read_and_written() {
    let sandbox = create_sandbox_with_pictures(&["a b.png", "mask.png"]);
    sandbox.write("x.flags", "--weights mask.png");
    sandbox.run_successfully("weave 'a b.png' @x.flags -o x.bin --depfile x.d");
    let rule = "x.bin x-palettes.bin: a\\ b.png \\\n  mask.png \\\n  x.flags\n\n\
                a\\ b.png:\nmask.png:\nx.flags:\n";
    assert_eq!(String::from_utf8(sandbox.read("x.d")).unwrap(), rule);
}

#[test]
#[ignore = "needs GNU Make"]
fn make_runs_the_command_again_when_any_input_changes() {
    let inputs = [
        "a b.png", "$1#.png", "c:d.png", "50%.png", "e=f.png", "g[1].png",
    ];
    let sandbox = create_sandbox_with_pictures(&inputs);
    sandbox.write("x.flags", inputs.map(|name| format!("'{name}'\n")).concat());
    let command = env!("CARGO_BIN_EXE_palweave");
    let recipe = format!("'{command}' weave @x.flags -o $@ --depfile x.d");
    sandbox.write("Makefile", format!("x.h:\n\t{recipe}\n-include x.d\n"));
    super::run_tool(&sandbox, "make");
    let query_make_status = || {
        sandbox
            .create_command("make")
            .arg("-q")
            .output()
            .unwrap()
            .status
            .code()
    };
    let set_modified_time = |name: &str, time| {
        let file = std::fs::File::options()
            .write(true)
            .open(sandbox.path(name));
        file.unwrap().set_modified(time).unwrap();
    };
    let minute = Duration::from_mins(1);
    for name in inputs.into_iter().chain(["x.flags"]) {
        assert_eq!(query_make_status(), Some(0), "before {name}");
        set_modified_time(name, SystemTime::now() + minute);
        assert_eq!(query_make_status(), Some(1), "{name}");
        set_modified_time(name, SystemTime::now() - minute);
    }
    for name in inputs {
        std::fs::remove_file(sandbox.path(name)).unwrap();
        assert_eq!(query_make_status(), Some(1), "without {name}");
    }
}

use super::{distance, shell, stripes, with_stripes};
use crate::support::{Sandbox, create_picture};
use base64::prelude::{BASE64_STANDARD, Engine};
use palweave::Rgba;

#[test]
fn render_shows_one_moment() {
    let sandbox = with_stripes();
    sandbox.run_successfully("render in.json --at 0.35 --scale 2 -o a.png");
    assert!(sandbox.read_picture("a.png") == stripes().render(0.35).enlarge(2).unwrap());
    assert!(
        sandbox
            .run_expecting_failure("render in.json -o a.pcx", 2)
            .contains("use .png")
    );
    assert!(
        sandbox
            .run_expecting_failure("render a.png -o a.png", 2)
            .contains("also an input")
    );
}

#[test]
fn info_draws_the_palette_with_its_ranges() {
    let sandbox = with_stripes();
    let text = sandbox.run_successfully("info in.json");
    assert!(text.contains("   0 #00ff00  #11ee55A #22ddaaA"), "{text}");
    assert!(
        text.contains("A range 1-15: forward, 10.00 steps a second"),
        "{text}"
    );
    let facts = sandbox.run_json("info in.json");
    assert_eq!(
        (&facts["kind"], &facts["used"]),
        (&"scene".into(), &16.into())
    );
    assert_eq!(facts["cycles"][0]["rate"], 10.0);
}

#[test]
fn every_listed_format_has_a_name_of_its_own() {
    let listed = Sandbox::new().run_json("formats");
    let mut names: Vec<_> = listed["formats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|f| &f["name"])
        .collect();
    names.dedup();
    assert_eq!(names.len(), palweave::formats().count());
}

#[test]
fn play_prints_half_blocks_or_kitty_graphics() {
    let sandbox = Sandbox::new();
    let source = create_picture(80, 2, |_, y| Rgba::rgb(y as u8, 7, 9));
    sandbox.save_picture("in.png", &source);
    let blocks = format!(
        "\x1b[38;2;0;7;9m\x1b[48;2;1;7;9m{}\x1b[0m\n",
        "▀".repeat(80)
    );
    assert_eq!(sandbox.run_successfully("play in.png"), blocks);
    let text = sandbox.run_successfully("play in.png --graphics kitty");
    let pieces = text
        .split("\x1b\\")
        .filter_map(|piece| Some(piece.split_once(';')?.1));
    sandbox.write(
        "sent.png",
        BASE64_STANDARD.decode(pieces.collect::<String>()).unwrap(),
    );
    assert!(sandbox.read_picture("sent.png") == source.enlarge(8).unwrap());
}

#[test]
#[ignore = "needs ImageMagick"]
fn another_decoder_reads_the_sixels() {
    let sandbox = with_stripes();
    let seen = shell(
        &sandbox,
        "$PALWEAVE play in.json --graphics sixel >a.six; convert sixel:a.six a.png; convert a.png -depth 8 rgba:-",
    );
    assert!(distance(&seen, stripes().render(0.0).as_bytes()) <= 2);
}

#[test]
#[ignore = "needs tmux"]
fn play_moves_in_a_terminal_and_leaves_it_as_it_was() {
    let script = r#"
        t() { tmux -S socket -u "$@"; }
        trap 't kill-server' EXIT
        until_true() { for _ in $(seq 300); do eval "$1" && return; sleep 0.1; done; false; }
        t new-session -d -x 80 -y 24 "stty -g >before; $PALWEAVE play in.json; stty -g >after; echo ended \$?; sleep 60"
        until_true 't capture-pane -pe >first; grep -q ▀ first'
        until_true 't capture-pane -pe >next; ! cmp -s first next'
        t send-keys q
        until_true 't capture-pane -p >last; grep -q ended last'
        cmp before after
        cat last"#;
    assert_eq!(
        String::from_utf8(shell(&with_stripes(), script))
            .unwrap()
            .trim(),
        "ended 0"
    );
}

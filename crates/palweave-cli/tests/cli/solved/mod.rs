mod cycle;
mod drawn_loops;
mod flow;
mod weave;

use crate::support::{Sandbox, get_repository_path};

fn create_sample_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in [
        "day.png",
        "night.png",
        "water.png",
        "lake.png",
        "vortex.gif",
    ] {
        sandbox.copy(
            &get_repository_path(&format!("crates/palweave-cli/samples/{name}")),
            name,
        );
    }
    sandbox
}

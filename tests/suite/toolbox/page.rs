//! The commands of the toolbox's page, run as a reader would.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::server::Server;

/// With `UPDATE_FIGURES` set, this also saves the figures that the commands draw.
#[test]
fn the_pages_commands_draw_its_figures() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let (page, server) = (fs::read_to_string(docs.join("toolbox.md")).unwrap(), Server::start());
    let between = |open: &'static str, close: &'static str| {
        page.split(open).skip(1).map(move |rest| rest.split(close).next().unwrap())
    };
    let script = between("```sh\n", "```").collect::<String>().replace("localhost:8080", &server.address);
    let run =
        Command::new("sh").args(["-ec", &script]).env("no_proxy", "*").current_dir(server.path("")).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let figures: Vec<&str> = between("(figures/toolbox/", ")").collect();
    assert!(!figures.is_empty());
    for name in figures {
        let (drawn, saved) = (fs::read_to_string(server.path(name)).unwrap(), docs.join("figures/toolbox").join(name));
        assert!(drawn.trim_end().ends_with("</svg>"), "{name}: {drawn}");
        if std::env::var_os("UPDATE_FIGURES").is_some() {
            fs::write(&saved, drawn).unwrap();
        }
        assert!(saved.exists(), "{name} is not saved");
    }
}

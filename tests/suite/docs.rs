//! The manual: its commands work as printed, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::support::server::Server;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn between<'a>(text: &'a str, open: &'static str, close: &'static str) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).map(move |rest| rest.split(close).next().unwrap())
}

/// The files that a page links to, each with any heading.
fn links(page: &Path) -> Vec<(PathBuf, Option<String>)> {
    let text = fs::read_to_string(page).unwrap();
    let local = between(&text, "](", ")").filter(|target| !target.contains("://"));
    let split = |target: &str| {
        let (file, heading) =
            target.split_once('#').map_or((target, None), |(file, heading)| (file, Some(heading.to_owned())));
        (if file.is_empty() { page.to_owned() } else { page.with_file_name(file) }, heading)
    };
    local.map(split).collect()
}

/// Runs a page's `sh` blocks against a server. With `UPDATE_FIGURES` set, saves the SVG figures that they draw.
fn run_commands(page: &str) {
    let (page, server) = (root().join(page), Server::start());
    fs::create_dir(server.path("examples")).unwrap();
    fs::copy(root().join("examples/pattern.xy"), server.path("examples/pattern.xy")).unwrap();
    let commands: String = between(&fs::read_to_string(&page).unwrap(), "```sh\n", "```").collect();
    let script = format!(
        r#"curl() {{ command curl --fail-with-body --noproxy '*' "$@"; }}; quietbeam() {{ "$BINARY" "$@"; }}; {}"#,
        commands.replace("localhost:8080", &server.address)
    );
    let mut shell = Command::new("sh");
    let run = shell
        .args(["-ec", &script])
        .env("BINARY", env!("CARGO_BIN_EXE_quietbeam"))
        .current_dir(server.path(""))
        .output()
        .unwrap();
    assert!(!commands.is_empty() && run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    for (figure, _) in links(&page).into_iter().filter(|(file, _)| file.extension().is_some_and(|end| end == "svg")) {
        let drawn = fs::read_to_string(server.path(figure.file_name().unwrap().to_str().unwrap())).unwrap();
        assert!(drawn.trim_end().ends_with("</svg>"), "{figure:?}: {drawn}");
        if env::var_os("UPDATE_FIGURES").is_some() {
            fs::write(figure, drawn).unwrap();
        }
    }
}

#[test]
fn the_readmes_commands_work() {
    run_commands("README.md");
}

#[test]
fn the_denoising_pages_commands_work() {
    run_commands("docs/denoising.md");
    run_commands("docs/lines.md");
}

#[test]
fn the_toolboxs_commands_work() {
    run_commands("docs/toolbox.md");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages =
        fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    for page in pages.chain([root().join("README.md")]) {
        for (file, heading) in links(&page) {
            assert!(file.exists(), "{page:?} links to {file:?}");
            if let Some(heading) = heading {
                let text = fs::read_to_string(&file).unwrap();
                assert!(
                    text.lines().any(|line| line.starts_with('#') && anchor(line) == heading),
                    "{page:?} links to {file:?}#{heading}"
                );
            }
        }
    }
}

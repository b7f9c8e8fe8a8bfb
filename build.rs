//! Takes Plotly's script from its crate, for the binary to serve.

use std::path::Path;
use std::{env, fs};

fn main() {
    let tags = plotly::Plot::offline_js_sources();
    let script = tags.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let (script, _) = script.expect("the crate's first script tag holds Plotly");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("plotly.js"), script).expect("OUT_DIR can be written");
    println!("cargo::rerun-if-changed=build.rs");
}

#![no_main]

use quietbeam_fuzz::{formats, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    macro_rules! each {
        ($($format:ident),*) => {$(
            if formats::$format::recognises(&text) {
                load(formats::$format::read(&text));
            }
        )*};
    }
    each!(gsas, jcamp, mca, orso, pdcif, ras, spe, spec, uxd, xdi, xrdml);
});

#![no_main]

use quietbeam_fuzz::{formats, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| load(formats::text::read(&String::from_utf8_lossy(bytes))));

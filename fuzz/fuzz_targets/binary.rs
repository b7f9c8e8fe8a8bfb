#![no_main]

use quietbeam_fuzz::formats::{bruker_raw, npy};
use quietbeam_fuzz::load;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bruker_raw::recognises(bytes) {
        load(bruker_raw::read(bytes));
    } else if npy::recognises(bytes) {
        load(npy::read(bytes));
    }
});

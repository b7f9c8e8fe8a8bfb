//! The sizes past which a request is refused, before any work.

use crate::error::{Error, Result};

pub const POINTS: usize = 2_000_000;
/// After decompression.
pub const BODY_BYTES: usize = 256 << 20;
pub const DENSE_POINTS: usize = 12_000;
pub const REPLY_NUMBERS: usize = 50_000_000;
/// In all the scans of `repeats` together. Each takes about 100 bytes while the job runs.
pub const REPEATED_POINTS: usize = 20_000_000;
pub const SAMPLES: usize = 1_000_000;

pub fn check_points(points: usize) -> Result<()> {
    if points > POINTS {
        return Err(Error::too_large(format!("a scan may have {POINTS} points, and this has more; bin or split it")));
    }
    Ok(())
}

pub fn check_repeats(points: usize) -> Result<()> {
    if points > REPEATED_POINTS {
        let detail = format!("the scans have over {REPEATED_POINTS} points in all; send fewer at once");
        return Err(Error::too_large(detail).at("scans"));
    }
    Ok(())
}

pub fn check_samples(samples: usize) -> Result<()> {
    if samples > SAMPLES {
        return Err(
            Error::too_large(format!("a request may have {SAMPLES} samples, and this has {samples}")).at("samples")
        );
    }
    Ok(())
}

pub fn check_reply(numbers: usize) -> Result<()> {
    if numbers > REPLY_NUMBERS {
        return Err(Error::too_large(format!(
            "the reply would hold {numbers} numbers, and the limit is {REPLY_NUMBERS}; ask for fewer samples or \
             extras, or for fewer positions with `at`"
        )));
    }
    Ok(())
}

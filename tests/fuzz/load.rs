//! Fuzzes the loading of every stored type, and the use of whatever loads.
//!
//! ```sh
//! mkdir -p tests/fuzz/corpus
//! cargo fuzz run --fuzz-dir tests/fuzz -s none load tests/fuzz/corpus tests/stored/files -- -max_total_time=600
//! ```
#![no_main]

#[path = "../stored/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::file(bytes);
});

//! The `kfind` command, run as a user runs it.

mod reading;
mod results;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

/// Runs the command on `input`, and gives what it printed, or its message if it failed.
fn kfind(input: impl AsRef<[u8]>, flags: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kfind"));
    command
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // It need not read the input to refuse a flag.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [printed, message] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    match output.status.code() {
        Some(0) => Ok(printed),
        Some(1 | 2) => Err(message),
        _ => panic!("it crashed: {message}"),
    }
}

fn report(input: impl AsRef<[u8]>, flags: &[&str]) -> Result<Value, String> {
    let printed = kfind(input, &[flags, &["--json"]].concat())?;
    Ok(serde_json::from_str(&printed).unwrap())
}

/// A path that no other test uses.
fn scratch(name: &str) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    path.to_str().unwrap().into()
}

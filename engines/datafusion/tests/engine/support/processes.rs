//! The command, and its servers on loopback.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::thread::sleep;
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use kfind::estimate::Estimate;
use kfind_datafusion::Float;
use tempfile::TempDir;

use super::assert_says;
use super::tables::{read_files, write_files};

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kfind-engine"));
    command.args(arguments).env_remove("RUST_LOG");
    command
}

/// Waits for what should come soon. The bound only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    for _ in 0..120_000 {
        if is_so() {
            return;
        }
        sleep(Duration::from_millis(5));
    }
    panic!("it never happened");
}

/// A process that ends with its test.
pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).spawn().unwrap())
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn succeeds(mut self) -> bool {
        wait_until(|| !self.is_running());
        self.0.wait().unwrap().success()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// A folder in which a job reads `in`, and writes `model.json` and `out`.
pub struct Site(TempDir);

impl Site {
    pub fn new(files: &[RecordBatch]) -> Self {
        let site = Self(TempDir::new().unwrap());
        fs::create_dir(site.path("in")).unwrap();
        write_files(&site.path("in"), files);
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `kfind-engine estimate`, run here with these arguments alone.
    pub fn estimate(&self, arguments: &[&str]) -> Command {
        let mut command = command(&["estimate"]);
        command.args(arguments).current_dir(&self.0);
        command
    }

    pub fn job(&self, options: &[&str]) -> Command {
        let mut job = self.estimate(&["in", "--model", "model.json", "--labels", "out"]);
        job.args(options);
        job
    }

    /// Runs the job, and gives its report.
    #[track_caller]
    pub fn run(&self, options: &[&str]) -> String {
        report(&mut self.job(options))
    }

    /// Checks that `command` fails in one line with this `cause`, and leaves nothing behind.
    #[track_caller]
    pub fn assert_refused(&self, mut command: Command, cause: &str) {
        let before = self.entries();
        let output = command.output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_says(&message, cause);
        assert_eq!(
            (output.status.code(), message.lines().count()),
            (Some(1), 1),
            "{message}"
        );
        assert!(message.len() < 300, "{message}");
        assert_eq!(self.entries(), before);
    }

    pub fn model<F: Float>(&self) -> Estimate<F> {
        serde_json::from_slice(&fs::read(self.path("model.json")).unwrap()).unwrap()
    }

    pub fn labelled(&self) -> RecordBatch {
        read_files(&self.path("out"))
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(&self.0).sort_by_file_name();
        (entries.into_iter().flatten().map(|entry| entry.into_path())).collect()
    }
}

#[track_caller]
pub fn report(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// A scheduler and its executors, each a process.
pub struct Cluster {
    pub address: String,
    pub executors: Vec<Executor>,
    _scheduler: Process,
}

pub struct Executor {
    _process: Process,
    work_dir: TempDir,
}

impl Executor {
    /// Whether it has written a partial result.
    pub fn has_worked(&self) -> bool {
        has_files(self.work_dir.path())
    }
}

impl Cluster {
    /// Two executors, which are never given up for dead.
    pub fn start() -> Self {
        Self::with(2, "3600")
    }

    pub fn with(executors: usize, timeout_seconds: &str) -> Self {
        let port = free_ports().to_string();
        let address = format!("127.0.0.1:{port}");
        let options = [
            "scheduler",
            "--port",
            &port,
            "--executor-timeout",
            timeout_seconds,
        ];
        let mut scheduler = Process::start(&mut command(&options));
        let mut wait_for_executors = |count: usize| {
            wait_until(|| {
                assert!(scheduler.is_running());
                let answer = minreq::get(format!("http://{address}/readyz")).send();
                let ready = format!("ready: {count}");
                answer.is_ok_and(|answer| answer.as_str().unwrap().contains(&ready))
            });
        };
        wait_for_executors(0);

        let executor = |_| {
            let (port, work_dir) = (free_ports().to_string(), TempDir::new().unwrap());
            let mut executor = command(&["executor", "--scheduler", &address, "--port", &port]);
            executor
                .args(["--cores", "1", "--work-dir"])
                .arg(work_dir.path());
            Executor {
                _process: Process::start(&mut executor),
                work_dir,
            }
        };
        let executors = Vec::from_iter((0..executors).map(executor));
        wait_for_executors(executors.len());
        Self {
            address,
            executors,
            _scheduler: scheduler,
        }
    }

    /// `options`, and then the one that sends a job here.
    pub fn remote<'a>(&'a self, options: &[&'a str]) -> Vec<&'a str> {
        [options, &["--scheduler", &self.address]].concat()
    }
}

fn has_files(folder: &Path) -> bool {
    let mut entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| entry.file_type().is_file())
}

/// The first of two free ports. They lie below those that the system hands to outgoing connections.
pub fn free_ports() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + 100 * (std::process::id() % 100) as u16;
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(2, Ordering::Relaxed));
    ports
        .find(|&port| is_free(port) && is_free(port + 1))
        .unwrap()
}

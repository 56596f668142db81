//! Shows that long work is going on.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kfind::{Observer, Progress};

/// Where standard error is a log and no terminal, it gets a line this often.
const LOG_INTERVAL_SECONDS: u64 = 5;

/// A spinner that clears itself when it is dropped.
#[derive(Debug)]
pub struct Spinner {
    bar: ProgressBar,
    lines: AtomicU64,
}

impl Spinner {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        Self {
            bar: bar
                .with_message("working")
                .with_finish(ProgressFinish::AndClear),
            lines: AtomicU64::new(0),
        }
    }
}

impl Observer for Spinner {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        let seconds = self.bar.elapsed().as_secs();
        if seconds == 0 {
            return ControlFlow::Continue(());
        }
        match progress {
            Progress::Seeding { chosen, k } => self
                .bar
                .set_message(format!("chose {chosen} of {k} centres")),
            Progress::Iteration { k, .. } => self.bar.set_message(format!("fitting {k} centres")),
            Progress::Tried { k } => self.bar.set_message(format!("tried k = {k}")),
            _ => {}
        }
        self.bar.tick();
        let due = seconds / LOG_INTERVAL_SECONDS;
        if self.bar.is_hidden() && self.lines.fetch_max(due, Ordering::Relaxed) < due {
            crate::print_stderr(format_args!("{seconds} s: {}", self.bar.message()));
        }
        ControlFlow::Continue(())
    }
}

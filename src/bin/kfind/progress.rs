//! Shows that long work is going on.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressFinish};
use kfind::{Observer, Progress};

/// Where standard error is a log and no terminal, it gets a line this often.
const SECONDS_A_LINE: u64 = 5;

/// A spinner that clears itself when it is dropped.
#[derive(Debug)]
pub struct Spinner {
    bar: ProgressBar,
    lines: AtomicU64,
}

impl Spinner {
    pub fn new() -> Self {
        Self {
            bar: ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear),
            lines: AtomicU64::new(0),
        }
    }
}

impl Observer for Spinner {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        let seconds = self.bar.elapsed().as_secs();
        let message = || match progress {
            Progress::Seeding { chosen, k } => {
                format!("{seconds} s: chose {chosen} of {k} centres")
            }
            Progress::Iteration { k, .. } => format!("{seconds} s: fitting {k} centres"),
            Progress::Tried { k } => format!("{seconds} s: tried k = {k}"),
            _ => format!("{seconds} s"),
        };
        let due = seconds / SECONDS_A_LINE;
        if seconds > 0 && !self.bar.is_hidden() {
            self.bar.set_message(message());
            self.bar.tick();
        } else if self.lines.fetch_max(due, Ordering::Relaxed) < due {
            crate::tell(format_args!("working, {}", message()));
        }
        ControlFlow::Continue(())
    }
}

//! Which threads take up parallel work.
//!
//! Mostly the caller's pool does. But code that holds a lock must not wait on that pool: a worker
//! that waits takes up another task, which may want the same lock, and an outside thread may wait
//! for workers that are all blocked on it. Such code runs serially on a worker, whose pool has
//! other tasks to keep it busy, and from outside on a pool that takes no task of the caller's.

use std::cell::Cell;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

thread_local! {
    static IS_ISOLATED: Cell<bool> = const { Cell::new(false) };
}

/// While this lives, its thread does not wait on the caller's pool.
pub(super) struct Isolation {
    was_isolated: bool,
}

impl Isolation {
    pub(super) fn new() -> Self {
        let was_isolated = IS_ISOLATED.replace(true);
        Self { was_isolated }
    }
}

impl Drop for Isolation {
    fn drop(&mut self) {
        IS_ISOLATED.set(self.was_isolated);
    }
}

pub(super) enum Pool {
    Callers,
    Private(&'static ThreadPool),
}

impl Pool {
    /// The pool that this thread may wait on, if there is one.
    pub(super) fn current() -> Option<Self> {
        static PRIVATE: OnceLock<Option<ThreadPool>> = OnceLock::new();
        if !IS_ISOLATED.get() {
            return Some(Self::Callers);
        }
        if rayon::current_thread_index().is_some() {
            return None;
        }
        // As large as the global pool, so that a limit on that holds here too.
        let build = || {
            ThreadPoolBuilder::new()
                .num_threads(rayon::current_num_threads())
                .build()
                .ok()
        };
        PRIVATE.get_or_init(build).as_ref().map(Self::Private)
    }

    pub(super) fn run<R: Send>(self, job: impl FnOnce() -> R + Send) -> R {
        match self {
            Self::Callers => job(),
            Self::Private(pool) => pool.install(job),
        }
    }
}

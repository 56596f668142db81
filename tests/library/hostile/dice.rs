//! The random choices of one case.

use std::fmt::Debug;

use kfind::Rng;

pub struct Dice {
    pub rng: Rng,
    /// Whether something was chosen that a call may rightly refuse.
    pub is_spoiled: bool,
    /// Whether a clusterer was chosen whose labels need not be those of `predict`.
    pub has_own_labels: bool,
    /// Whether to print what is chosen.
    is_loud: bool,
}

impl Dice {
    pub fn new(case: u64, is_loud: bool) -> Self {
        Self {
            rng: Rng::new(case),
            is_spoiled: false,
            has_own_labels: false,
            is_loud,
        }
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.rng.index(chances) == 0
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.rng.index(end)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.index(choices.len())].clone()
    }

    /// True now and then, and the case may then end in an error.
    pub fn spoils(&mut self) -> bool {
        let spoils = self.one_in(60);
        self.is_spoiled |= spoils;
        spoils
    }

    /// One of the `legal` values, or now and then one of the others.
    pub fn option<T: Clone>(&mut self, legal: &[T], illegal: &[T]) -> T {
        let choices = if self.spoils() { illegal } else { legal };
        self.pick(choices)
    }

    /// As [`option`](Self::option), for a number that must be finite and not negative.
    pub fn amount(&mut self, legal: &[f64]) -> f64 {
        self.option(legal, &[f64::NAN, -1.0, f64::INFINITY, f64::NEG_INFINITY])
    }

    pub fn seed(&mut self) -> u64 {
        self.pick(&[0, 1, 2, 3, u64::MAX])
    }

    pub fn noted<T: Debug>(&self, value: T) -> T {
        if self.is_loud {
            eprintln!("{value:?}");
        }
        value
    }
}
